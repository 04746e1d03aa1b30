//go:build linux

package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/prowgrid/prowgrid/e2e/internal/image"
)

// An AppArmor profile would be loaded into the host's kernel, and the opt plugin would write to the host's /opt.
const containerdConfig = `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[grpc]
  address = %q
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = %q
  restrict_oom_score_adj = true
  disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = %q
  conf_dir = %q
`

const cniConfig = `{
  "cniVersion": "0.4.0",
  "name": "local",
  "plugins": [{
    "type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
    "ipam": {"type": "host-local", "subnet": "` + podRange + `"}
  }]
}`

func (s *supervisor) startContainerd(ctx context.Context) error {
	// cAdvisor, inside the kubelet, looks for containerd at its usual address.
	const usualSocket = "/run/containerd/containerd.sock"
	config, cni, pause := s.dir.Path("containerd.toml"), s.dir.Path("cni"), s.dir.Path("pause.tar")
	err := errors.Join(
		os.WriteFile(config, fmt.Appendf(nil, containerdConfig, s.dir.containerdSocket(), image.PauseName, s.Parts.CNIDir, cni), 0o600),
		os.Mkdir(cni, 0o700),
		os.WriteFile(filepath.Join(cni, "local.conflist"), []byte(cniConfig), 0o600),
		os.MkdirAll(filepath.Dir(usualSocket), 0o711),
		os.Symlink(s.dir.containerdSocket(), usualSocket),
		image.Pause(pause),
	)
	if err != nil {
		return err
	}
	err = s.run(ctx, "containerd", s.commandIn("runtime", "containerd", "--config="+config), func(ctx context.Context) error {
		// Without the socket ctr would back off for a second. With it, containerd may still not serve.
		if _, err := os.Stat(s.dir.containerdSocket()); err != nil {
			return err
		}
		_, err := runCtr(ctx, s.dir, s.Parts.Programs["ctr"], "version")
		return err
	})
	if err != nil {
		return err
	}
	return LoadImage(ctx, s.dir, s.Parts.Programs["ctr"], pause)
}

// LoadImage imports the images of a tarball into the node. It works from outside the sandbox too.
func LoadImage(ctx context.Context, dir Dir, ctr, tarball string) error {
	out, err := runCtr(ctx, dir, ctr, "images", "import", tarball)
	switch {
	case err != nil:
		return fmt.Errorf("loading the image %s: %w", tarball, err)
	case len(out) == 0:
		return fmt.Errorf("loading the image %s: it holds no named image", tarball)
	}
	return nil
}

func runCtr(ctx context.Context, dir Dir, ctr string, args ...string) ([]byte, error) {
	args = append([]string{"--address=" + dir.containerdSocket(), "--namespace=k8s.io"}, args...)
	out, err := exec.CommandContext(ctx, ctr, args...).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, bytes.TrimSpace(out))
	}
	return out, nil
}
