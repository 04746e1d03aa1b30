//go:build linux

// Package systemd runs a node as production does: on the machine's own network, with the kubelet and the runtime as units.
// It takes the machine over, so it is for a VM that will be thrown away.
package systemd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/shellword"
)

// The cluster's units. The services end with the scope, which holds the supervisor and the control plane.
const (
	ControlPlane = "prowgrid-control-plane.scope"
	Runtime      = "prowgrid-runtime.service"
	Kubelet      = "prowgrid-kubelet.service"
)

// Cgroup is where systemd puts a unit.
func Cgroup(unit string) string { return "/system.slice/" + unit }

// Check refuses a machine that has no systemd, or that is somebody's node already.
func Check(ctx context.Context) error {
	if _, err := os.Stat("/run/systemd/system"); err != nil {
		return errors.New("--systemd needs a machine that systemd booted: leave it out, and the cluster keeps to its namespaces")
	}
	if isActive(ctx, ControlPlane) {
		return errors.New("--systemd allows one cluster on a machine, and one is up: remove it with --down")
	}
	if isActive(ctx, "kubelet.service") {
		return errors.New("--systemd takes over the machine, which already runs kubelet.service: leave it out, or use another machine")
	}
	return nil
}

func isActive(ctx context.Context, unit string) bool {
	return run(ctx, "systemctl", "is-active", "--quiet", unit) == nil
}

// InScope runs argv in the control plane's scope. It keeps the process id and the descriptors that it is given.
func InScope(argv ...string) *exec.Cmd {
	return exec.Command("systemd-run", append([]string{"--quiet", "--collect", "--scope", "--unit=" + ControlPlane, "--"}, argv...)...)
}

// A Service is a program to run as a transient unit.
type Service struct {
	Unit      string
	Argv, Env []string
	Dir       string
	Log       string
	// Script is where to write the file that starts it.
	Script string
}

// Command gives a command that lasts as long as the service, and has its exit status.
// A shell starts the program: under SELinux, systemd itself may not run a file that has no program's label, or open a user's log.
func (s Service) Command() (*exec.Cmd, error) {
	script := fmt.Sprintf("cd %s && exec %s >>%s 2>&1\n",
		shellword.Quote(s.Dir), shellword.Join(slices.Concat([]string{"env"}, s.Env, s.Argv)), shellword.Quote(s.Log))
	if err := os.WriteFile(s.Script, []byte(script), 0o600); err != nil {
		return nil, err
	}
	return exec.Command("systemd-run", "--quiet", "--collect", "--wait", "--unit="+s.Unit,
		"--property=BindsTo="+ControlPlane,
		"--property=After="+ControlPlane,
		"--property=Delegate=yes",
		"--property=TasksMax=infinity",
		"--property=LimitNOFILE=1048576",
		"--property=KillSignal=SIGKILL",
		"--", "/bin/sh", strings.ReplaceAll(s.Script, "$", "$$")), nil
}

func run(ctx context.Context, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd, err, bytes.TrimSpace(out))
	}
	return nil
}

func stopIfActive(ctx context.Context, units ...string) error {
	for _, unit := range units {
		if !isActive(ctx, unit) {
			continue
		}
		// A transient unit may end by itself meanwhile, and then systemd no longer knows it.
		if err := run(ctx, "systemctl", "stop", unit); err != nil && isActive(ctx, unit) {
			return err
		}
	}
	return nil
}
