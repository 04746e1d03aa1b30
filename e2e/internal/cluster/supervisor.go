//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
	"github.com/prowgrid/prowgrid/e2e/internal/image"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// supervisor starts the components, and ends them all when one dies or it is told to stop.
type supervisor struct {
	*Spec
	dir Dir
	// abort ends the cluster. The first reason given is the one reported.
	abort context.CancelCauseFunc

	admin  *rest.Config
	core   *corev1.CoreV1Client
	leases *coordinationv1.CoordinationV1Client

	registry *image.Registry
	cri      *grpc.ClientConn

	mu       sync.Mutex
	settings map[string]map[string]string // of each component, for the description
	children map[string]*process.Child
	logs     map[string]*os.File
	etcdTurn sync.Mutex // held through a whole stop or start of etcd
}

const pollPeriod = 50 * time.Millisecond

var errStopped = errors.New("the cluster was stopped, by --down or a signal")

func supervise(signalled context.Context, dir Dir, spec *Spec) error {
	log.SetFlags(log.Ltime | log.Lmicroseconds)
	ctx, abort := context.WithCancelCause(context.Background())
	defer abort(nil)
	s := &supervisor{
		Spec:     spec,
		dir:      dir,
		abort:    abort,
		settings: map[string]map[string]string{},
		children: map[string]*process.Child{},
		logs:     map[string]*os.File{},
	}
	defer s.killAll()
	context.AfterFunc(signalled, func() { abort(errStopped) })
	if s.Node == firstNode {
		syscall.CloseOnExec(apiPortFD)
		syscall.CloseOnExec(schedulerPortFD)
		go s.watchLifeline()
	}

	if err := s.startAll(ctx); err != nil {
		abort(err)
	}
	<-ctx.Done()
	// The reason is on disk before the components go, so that whoever sees them gone can read it.
	if err := dir.fail(context.Cause(ctx)); !errors.Is(err, errStopped) {
		return err
	}
	return nil
}

func (s *supervisor) watchLifeline() {
	_, _ = io.Copy(io.Discard, os.Stdin) // It carries nothing; only its end counts.
	if !s.dir.Kept() {
		s.abort(errors.New("the deployer was killed"))
	}
}

func (s *supervisor) startAll(ctx context.Context) error {
	if s.Node == firstNode {
		if err := s.writeCredentials(); err != nil {
			return err
		}
	}
	if err := s.connect(); err != nil {
		return err
	}
	if err := s.serveControl(ctx); err != nil {
		return err
	}
	starting, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	for _, stage := range s.stages(ctx) {
		group, ctx := errgroup.WithContext(starting)
		for _, step := range stage {
			group.Go(func() error { return step(ctx) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return result.WriteFile(s.dir.Path("ready"), nil)
}

type step func(context.Context) error

// stages lists the steps of a start in order. Those of one stage run side by side.
func (s *supervisor) stages(lifetime context.Context) [][]step {
	if s.Node != firstNode {
		return s.otherNodeStages()
	}
	var machine []step
	servers := []step{s.startEtcdAndAPIServer}
	// These would each wait out a back-off if they found no API server.
	clients := []step{s.startControllerManager, s.startScheduler}
	checks := []step{s.awaitNodes, s.describe}
	if s.Systemd {
		machine = append(machine, s.prepareMachine)
	}
	if s.sandboxed() {
		servers = append(servers, s.startRelays)
	}
	if s.hasNode() {
		servers = append(servers, s.startRuntime)
		clients = append(clients, s.startKubelet, s.startKubeProxy)
		checks = append(checks, s.runFirstPod)
	}
	for _, n := range s.otherNodes() {
		machine = append(machine, func(context.Context) error { return s.startOtherNode(n) })
	}
	if s.FakeNodes > 0 {
		clients = append(clients, func(starting context.Context) error { return s.startFakeNodes(starting, lifetime) })
	}
	return [][]step{machine, servers, clients, checks}
}

// command runs one of the cluster's parts.
func (s *supervisor) command(name string, args ...string) *exec.Cmd {
	return exec.Command(s.Parts.Programs[name], args...)
}

// run starts a component and waits until ready returns nil. From then on its death ends the cluster.
func (s *supervisor) run(ctx context.Context, name string, cmd *exec.Cmd, ready func(context.Context) error) error {
	if err := s.start(name, cmd); err != nil {
		return err
	}
	return s.await(ctx, name, ready)
}

func (s *supervisor) start(name string, cmd *exec.Cmd) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.logs[name] == nil {
		s.logs[name], err = newLog(s.LogDir, name)
		if err != nil {
			return err
		}
	}
	log.Printf("starting %s: %q", name, cmd.Args)
	cmd.Dir = string(s.dir)
	child, err := process.Start(name, cmd, s.logs[name])
	if err != nil {
		return err
	}
	s.children[name] = child
	go func() {
		if err := child.Crash(); err != nil {
			s.abort(s.nameNode(name, err))
		}
	}()
	return nil
}

// await polls until ready returns nil. If time runs out, it blames the named component.
func (s *supervisor) await(ctx context.Context, name string, ready func(context.Context) error) error {
	started := time.Now()
	var last error
	for {
		err := ready(ctx)
		if err == nil {
			log.Printf("%s is ready", name)
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			s.mu.Lock()
			defer s.mu.Unlock()
			return process.WithLog(fmt.Errorf("%s was not ready within --up-timeout=%s: %w", name, s.Timeout, last), s.logs[name])
		// On a slow machine, frequent checks would take the CPU from the component that they wait for.
		case <-time.After(max(pollPeriod, time.Since(started)/50)):
		}
	}
}

// take removes a component from the supervisor's care. It is nil if it does not run.
func (s *supervisor) take(name string) *process.Child {
	s.mu.Lock()
	defer s.mu.Unlock()
	child := s.children[name]
	delete(s.children, name)
	return child
}

// killAll does not ask first: the data goes with the cluster, and an API server takes seconds to drain.
func (s *supervisor) killAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, child := range s.children {
		child.Kill()
	}
}
