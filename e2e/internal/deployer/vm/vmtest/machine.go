//go:build linux

// Package vmtest stands in, on loopback, for all that kubetest2-vm talks to: Compute Engine, EC2, Boskos,
// the projects' release servers, and a machine. The machine is a real sshd in namespaces, or a VM under QEMU.
package vmtest

import (
	"io"
	"net"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A Guest is what a cloud tells a new machine.
type Guest struct {
	User, PublicKey string
	// UserData is for cloud-init, and holds the same user and key.
	UserData []byte
}

// A Machine runs sshd.
type Machine interface {
	// Dial connects to its sshd.
	Dial() (net.Conn, error)
	Console() []byte
	// Running is false once it has been stopped, or has powered itself off.
	Running() bool
	// Stop cuts its power, and removes all that it had.
	Stop() error
}

// A Boot starts a machine, and does not wait for it.
type Boot func(Guest) (Machine, error)

// HungConsole is the console of a machine that NeverBoots gives.
const HungConsole = "Kernel panic - not syncing: VFS: Unable to mount root fs\n"

// NeverBoots gives a machine whose sshd never answers.
func NeverBoots(Guest) (Machine, error) { return hungMachine{}, nil }

type hungMachine struct{}

func (hungMachine) Dial() (net.Conn, error) { return nil, syscall.ECONNREFUSED }
func (hungMachine) Console() []byte         { return []byte(HungConsole) }
func (hungMachine) Running() bool           { return true }
func (hungMachine) Stop() error             { return nil }

// A child is the process that a machine consists of. It dies with the test binary.
type child struct {
	command *exec.Cmd
	ended   chan struct{}
}

func startChild(command *exec.Cmd, cloneFlags uintptr) (*child, error) {
	c := &child{command: command, ended: make(chan struct{})}
	command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: cloneFlags, Pdeathsig: syscall.SIGKILL}
	started := make(chan error)
	go func() {
		// The kernel sends Pdeathsig when the starting thread ends.
		runtime.LockOSThread()
		defer close(c.ended)
		started <- command.Start()
		_ = command.Wait() // It ends by being killed.
	}()
	return c, <-started
}

func (c *child) Running() bool {
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

func (c *child) kill() {
	_ = c.command.Process.Kill() // It may have ended.
	<-c.ended
}

// A Link is the network between the deployer and a machine: a port on loopback, which a test can cut.
type Link struct {
	listener net.Listener

	mu          sync.Mutex
	machine     Machine
	downUntil   time.Time
	connections []net.Conn
}

// NewLink listens until the test ends.
func NewLink(t testing.TB) *Link {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	link := &Link{listener: listener}
	t.Cleanup(func() {
		listener.Close()
		link.Cut(0)
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go link.carry(near)
		}
	}()
	return link
}

// Port is where the machine's sshd answers, on 127.0.0.1.
func (l *Link) Port() int { return l.listener.Addr().(*net.TCPAddr).Port }

// LeadTo sets the machine at the far end.
func (l *Link) LeadTo(machine Machine) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.machine = machine
}

// Cut drops every connection, and lets no new one through for a time.
func (l *Link) Cut(duration time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.downUntil = time.Now().Add(duration)
	for _, connection := range l.connections {
		connection.Close()
	}
	l.connections = nil
}

func (l *Link) carry(near net.Conn) {
	defer near.Close()
	l.mu.Lock()
	machine := l.machine
	down := time.Now().Before(l.downUntil)
	l.connections = append(l.connections, near)
	l.mu.Unlock()
	if machine == nil || down {
		return
	}
	far, err := machine.Dial()
	if err != nil {
		return
	}
	// Either side sees a failure as the end of its connection.
	go func() {
		defer far.Close()
		_, _ = io.Copy(far, near)
	}()
	_, _ = io.Copy(near, far)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
