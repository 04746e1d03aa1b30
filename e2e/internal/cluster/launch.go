//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/sandbox"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/systemd"
)

// RoleCommand is the first argument with which the deployer runs itself as a part of a cluster.
const RoleCommand = "cluster-role"

// The descriptors on which the supervisor gets its ports on the host.
const (
	apiPortFD       = 3
	schedulerPortFD = 4
)

// Launch starts a cluster's supervisor, and does not wait for the cluster.
// Unless dir is kept by then, the cluster ends when the lifeline closes, as it does if this process is killed.
func Launch(dir Dir, spec *Spec, apiPort, schedulerPort *os.File) (supervisor process.ID, lifeline *os.File, err error) {
	if err := errors.Join(dir.writeSpec(spec), os.MkdirAll(spec.LogDir, 0o755)); err != nil {
		return process.ID{}, nil, err
	}
	cmd, err := supervisorCommand(dir, spec)
	if err != nil {
		return process.ID{}, nil, err
	}
	log, err := newLog(spec.LogDir, "supervisor")
	if err != nil {
		return process.ID{}, nil, err
	}
	defer log.Close()
	farEnd, lifeline, err := os.Pipe()
	if err != nil {
		return process.ID{}, nil, err
	}
	defer farEnd.Close()

	cmd.Dir = "/"
	cmd.Env = environment(spec)
	cmd.Stdin = farEnd
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.ExtraFiles = []*os.File{apiPort, schedulerPort}
	if err := cmd.Start(); err != nil {
		lifeline.Close()
		return process.ID{}, nil, fmt.Errorf("starting the cluster's supervisor: %w", err)
	}
	supervisor = process.Identify(cmd.Process.Pid)
	go func() { _ = cmd.Wait() }() // It reports through its folder.
	// Inside its sandbox, the supervisor cannot learn this.
	if err := os.WriteFile(dir.Path(pidFile), []byte(strconv.Itoa(supervisor.PID)), 0o600); err != nil {
		return process.ID{}, nil, errors.Join(err, lifeline.Close())
	}
	return supervisor, lifeline, nil
}

func supervisorCommand(dir Dir, spec *Spec) (*exec.Cmd, error) {
	cmd := process.Self(RoleCommand, "supervisor", string(dir))
	// In a session of its own, so that a Ctrl-C reaches the deployer alone, which decides what to stop.
	attributes := &syscall.SysProcAttr{Setsid: true}
	switch {
	case spec.sandboxed():
		cmd = process.Self(RoleCommand, "init", string(dir))
		attributes.Cloneflags = sandbox.CloneFlags
	case spec.Systemd:
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		cmd = systemd.InScope(self, RoleCommand, "supervisor", string(dir))
	}
	cmd.SysProcAttr = attributes
	return cmd, nil
}

// ClearMachine removes what a node under systemd has left running and mounted. Its supervisor must have ended.
func ClearMachine(ctx context.Context, dir Dir) error {
	if err := systemd.Clear(ctx, podBridge, string(dir), runtimeRunDir); err != nil {
		return err
	}
	return os.RemoveAll(runtimeRunDir)
}

// newLog makes a new file rather than truncating one to which another cluster may still write.
func newLog(logDir, name string) (*os.File, error) {
	path := filepath.Join(logDir, name+".log")
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
}

func programDirs(spec *Spec) []string {
	dirs := map[string]bool{}
	for _, program := range spec.Parts.Programs {
		dirs[filepath.Dir(program)] = true
	}
	return slices.Sorted(maps.Keys(dirs))
}

// environment leaves out what would point a component at a proxy, or at the cluster that a CI job itself runs in.
func environment(spec *Spec) []string {
	path := slices.Concat([]string{os.Getenv("PATH")}, programDirs(spec), []string{"/usr/sbin:/usr/bin:/sbin:/bin"})
	env := []string{"PATH=" + strings.Join(path, ":")}
	for _, entry := range os.Environ() {
		if strings.HasPrefix(entry, "GO") || strings.HasPrefix(entry, "KUBE_") {
			env = append(env, entry)
		}
	}
	return env
}

// RunRole is the main function of the processes that Launch gives rise to. args follow RoleCommand.
func RunRole(ctx context.Context, args []string) error {
	if len(args) < 2 {
		return fmt.Errorf("%s is for the deployer's own use", RoleCommand)
	}
	role := args[0]
	dir := Dir(args[1])
	args = args[2:]
	spec, err := dir.readSpec()
	if err != nil {
		return err
	}
	switch {
	case role == "init":
		return runInit(ctx, dir, spec)
	case role == "supervisor":
		return supervise(ctx, dir, spec)
	case role == "etcd":
		return runEtcd(ctx, dir)
	case role == "in-cgroup" && len(args) > 1:
		// A program that moved itself later would leave its memory charged to the supervisor's cgroup.
		if err := spec.Cgroups.Join(args[0]); err != nil {
			return err
		}
		return syscall.Exec(args[1], args[1:], os.Environ())
	default:
		return fmt.Errorf("unknown role %q", role)
	}
}

func runInit(ctx context.Context, dir Dir, spec *Spec) error {
	supervisor := process.Self(RoleCommand, "supervisor", string(dir))
	supervisor.Stdin, supervisor.Stdout, supervisor.Stderr = os.Stdin, os.Stdout, os.Stderr
	if spec.Node == firstNode {
		supervisor.ExtraFiles = []*os.File{os.NewFile(apiPortFD, "API port"), os.NewFile(schedulerPortFD, "scheduler port")}
	}
	ended := make(chan error)
	go func() {
		ended <- sandbox.Init(sandbox.Spec{
			Dir:      dir.Path("node"),
			Visible:  append(programDirs(spec), spec.Parts.CNIDir, spec.LogDir, string(dir)),
			Hostname: spec.Node.name(),
			Address:  net.ParseIP(spec.Node.address()),
			Cgroups:  spec.Cgroups,
		}, supervisor)
	}()
	select {
	case err := <-ended:
		if err != nil {
			return dir.fail(err)
		}
		return nil
	case <-ctx.Done():
		return nil
	}
}
