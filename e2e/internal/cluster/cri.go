//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/runtime"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/sandbox"
	"github.com/prowgrid/prowgrid/e2e/internal/image"
)

const cniConfig = `{
  "cniVersion": "0.4.0",
  "name": "local",
  "plugins": [{
    "type": "bridge", "bridge": %q, "isDefaultGateway": true, "hairpinMode": true,
    "ipam": {"type": "host-local", "subnet": %q, "dataDir": %q}
  }]
}`

func (s *Spec) runtime() runtime.Runtime { return runtime.ByName[s.Runtime] }

// runtimeNode is the node as the runtime must know it. The registry has to be serving.
func (s *supervisor) runtimeNode() runtime.Node {
	node := runtime.Node{
		ConfigDir:        s.dir.Path("runtime-config"),
		DataDir:          sandbox.RuntimeDataDir,
		RunDir:           runtimeRunDir,
		Programs:         s.Parts.Programs,
		CNIConfigDir:     s.dir.Path("cni"),
		CNIPluginDir:     s.Parts.CNIDir,
		PauseImage:       image.PauseName,
		MirrorAddress:    s.registry.Address,
		Systemd:          s.Systemd,
		MayLowerOOMScore: parts.MayLowerOOMScore(),
	}
	if s.Systemd {
		node.DataDir = s.dir.Path("runtime")
	}
	return node
}

func (s *supervisor) startRuntime(ctx context.Context) (err error) {
	s.registry, err = image.Serve(s.dir.Path("registry"))
	if err != nil {
		return err
	}
	node := s.runtimeNode()
	network := fmt.Appendf(nil, cniConfig, podBridge, s.Node.podRange(), s.dir.Path("pod-addresses"))
	pause := s.dir.Path("pause.tar")
	err = errors.Join(
		os.Mkdir(node.CNIConfigDir, 0o700),
		os.WriteFile(filepath.Join(node.CNIConfigDir, "local.conflist"), network, 0o600),
		image.Pause(pause),
	)
	if err != nil {
		return err
	}
	args, env, err := s.runtime().Configure(node)
	if err != nil {
		return err
	}
	cmd, err := s.nodeCommand(runtimeDaemon, s.Runtime, args, env)
	if err != nil {
		return err
	}
	s.cri, err = dialRuntime(s.runtime().Socket())
	if err != nil {
		return err
	}
	err = s.run(ctx, s.Runtime, cmd, func(ctx context.Context) error {
		_, err := cri.NewRuntimeServiceClient(s.cri).Status(ctx, &cri.StatusRequest{})
		return err
	})
	if err != nil {
		return err
	}
	return s.loadImages(ctx, pause)
}

func dialRuntime(socket string) (*grpc.ClientConn, error) {
	// By default gRPC waits a second or more before it tries a missing socket again.
	quickly := backoff.Config{BaseDelay: pollPeriod, Multiplier: 1, MaxDelay: pollPeriod}
	return grpc.NewClient("unix://"+socket,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: quickly, MinConnectTimeout: time.Minute}))
}
