//go:build linux

// Package sandbox gives a node its own network, mounts, processes and cgroups, so that the host's stay as they were.
package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

// CloneFlags are the namespaces in which the process that calls Init must be started.
const CloneFlags = unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC

// Spec describes a sandbox.
type Spec struct {
	Dir      string   // holds its /var/lib and /var/log
	Visible  []string // folders that it needs, which would be hidden if they lie in /run, /var/lib or /var/log
	Hostname string
	Address  net.IP
	Cgroups  Cgroups
}

// Init sets the sandbox up, runs main in it, and returns when main has ended.
// The kernel kills all that is left inside when the caller exits.
func Init(spec Spec, main *exec.Cmd) error {
	if os.Getpid() != 1 {
		return errors.New("refusing to set up a sandbox outside new namespaces")
	}
	// A cgroup namespace belongs to the thread that made it, and to what that thread starts.
	runtime.LockOSThread()
	err := inOrder(
		spec.enterCgroups,
		spec.mountAll,
		func() error { return spec.Cgroups.Join("control-plane") },
		spec.Cgroups.handDown,
		func() error { return os.NewSyscallError("sethostname", unix.Sethostname([]byte(spec.Hostname))) },
		func() error { return AddAddress(spec.Address) },
		main.Start,
	)
	if err != nil {
		return fmt.Errorf("setting up the node's namespaces: %w", err)
	}
	// The first process inherits every orphan, such as containerd's shims, and must reap them.
	for {
		pid, err := unix.Wait4(-1, nil, 0, nil)
		if pid == main.Process.Pid || err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s Spec) enterCgroups() error {
	for _, group := range s.Cgroups {
		if err := moveInto(group.Dir); err != nil {
			return err
		}
	}
	return os.NewSyscallError("unshare", unix.Unshare(unix.CLONE_NEWCGROUP))
}

// AddAddress raises loopback and puts the node's address on it, so that no other machine can reach the node.
func AddAddress(address net.IP) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	alias, err := unix.NewIfreq("lo:node")
	if err != nil {
		return err
	}
	return os.NewSyscallError("configuring loopback", errors.Join(
		unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback),
		alias.SetInet4Addr(address.To4()),
		unix.IoctlIfreq(socket, unix.SIOCSIFADDR, alias),
		alias.SetInet4Addr(net.CIDRMask(32, 32)),
		unix.IoctlIfreq(socket, unix.SIOCSIFNETMASK, alias),
	))
}
