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
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/sandbox"
)

// RoleCommand is the first argument with which the deployer runs itself as a part of a cluster.
const RoleCommand = "cluster-role"

// portFD is the descriptor on which the supervisor gets the API's port on the host.
const portFD = 3

// Launch starts a cluster's supervisor, in a sandbox if there is a node, and does not wait for the cluster.
// Unless dir is kept by then, the cluster ends when the lifeline closes, as it does if this process is killed.
func Launch(dir Dir, spec *Spec, port *os.File) (supervisor process.ID, lifeline *os.File, err error) {
	if err := errors.Join(dir.writeSpec(spec), os.MkdirAll(spec.LogDir, 0o755)); err != nil {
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

	cmd := process.Self(RoleCommand, "supervisor", string(dir))
	// In a session of its own, so that a ^C reaches the deployer alone, which decides what to stop.
	attributes := &syscall.SysProcAttr{Setsid: true}
	if spec.hasNode() {
		cmd = process.Self(RoleCommand, "init", string(dir))
		attributes.Cloneflags = sandbox.CloneFlags
	}
	cmd.SysProcAttr, cmd.Dir, cmd.Env = attributes, "/", environment(spec)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = farEnd, log, log, []*os.File{port}
	if err := cmd.Start(); err != nil {
		lifeline.Close()
		return process.ID{}, nil, fmt.Errorf("starting the cluster's supervisor: %w", err)
	}
	supervisor = process.Identify(cmd.Process.Pid)
	go func() { _ = cmd.Wait() }() // It reports through its folder.
	return supervisor, lifeline, nil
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
	env := []string{"PATH=" + strings.Join(slices.Concat([]string{os.Getenv("PATH")}, programDirs(spec), []string{"/usr/sbin:/usr/bin:/sbin:/bin"}), ":")}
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
	role, dir, args := args[0], Dir(args[1]), args[2:]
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
	supervisor.ExtraFiles = []*os.File{os.NewFile(portFD, "port")}
	ended := make(chan error)
	go func() {
		ended <- sandbox.Init(sandbox.Spec{
			Dir:      dir.Path("node"),
			Visible:  append(programDirs(spec), spec.Parts.CNIDir, spec.LogDir, string(dir)),
			Hostname: nodeName,
			Address:  net.ParseIP(nodeAddress),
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
