//go:build linux

package cluster

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/sandbox"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/systemd"
)

// A daemon is one of the node's two. Each has a cgroup of its own, in which the kubelet measures it.
type daemon struct {
	sandboxCgroup string
	unit          string
}

var (
	kubeletDaemon = daemon{"kubelet", systemd.Kubelet}
	runtimeDaemon = daemon{"runtime", systemd.Runtime}
)

func (s *supervisor) cgroupOf(d daemon) string {
	if s.Systemd {
		return systemd.Cgroup(d.unit)
	}
	return "/" + d.sandboxCgroup
}

// nodeCommand runs the named program as the daemon.
func (s *supervisor) nodeCommand(d daemon, name string, args, env []string) (*exec.Cmd, error) {
	argv := append([]string{s.Parts.Programs[name]}, args...)
	env = append(os.Environ(), env...)
	if s.Systemd {
		return systemd.Service{
			Unit:   d.unit,
			Argv:   argv,
			Env:    env,
			Dir:    string(s.dir),
			Log:    filepath.Join(s.LogDir, name+".log"),
			Script: s.dir.Path(name + ".sh"),
		}.Command()
	}
	cmd := process.Self(slices.Concat([]string{RoleCommand, "in-cgroup", string(s.dir), d.sandboxCgroup}, argv)...)
	cmd.Env = env
	return cmd, nil
}

func (s *supervisor) prepareMachine(ctx context.Context) error {
	if err := systemd.Prepare(ctx, s.Parts.Programs["iptables"], podBridge); err != nil {
		return err
	}
	return sandbox.AddAddress(net.ParseIP(s.Node.address()))
}
