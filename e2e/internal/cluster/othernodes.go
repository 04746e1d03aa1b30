//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/sandbox"
)

// Each node after the first is a sandbox inside the first one's, with a supervisor of its own.
// So whatever ends the first ends them all, and removing its cgroups and its folder removes theirs.

// otherNodes are those that this supervisor must start. Only the first node's has any.
func (s *Spec) otherNodes() (others []nodeIndex) {
	if s.Node != firstNode {
		return nil
	}
	for n := 1; n < s.Nodes; n++ {
		others = append(others, nodeIndex(n))
	}
	return others
}

// startOtherNode does not wait: the node starts its runtime while the control plane starts here.
func (s *supervisor) startOtherNode(n nodeIndex) error {
	dir := s.dir.ofNode(n)
	spec := *s.Spec
	spec.Node = n
	spec.Cgroups = s.Cgroups.Below(n.shortName())
	spec.LogDir = filepath.Join(s.LogDir, n.name())
	if err := errors.Join(dir.writeSpec(&spec), os.MkdirAll(spec.LogDir, 0o755), spec.Cgroups.Create()); err != nil {
		return err
	}
	cmd := process.Self(RoleCommand, "init", string(dir))
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: sandbox.CloneFlags}
	if err := s.start(n.name(), cmd); err != nil {
		return err
	}
	near := sandbox.End{Interface: n.shortName(), Address: net.ParseIP(firstNode.address()), Behind: []string{nodesRange, podsRange}}
	far := sandbox.End{Interface: "eth0", Address: net.ParseIP(n.address()), Behind: []string{n.podRange()}}
	if err := sandbox.Link(near, far, cmd.Process.Pid); err != nil {
		return fmt.Errorf("linking node %s to the first: %w", n.name(), err)
	}
	return nil
}

// otherNodeStages are the stages of such a node's own supervisor.
func (s *supervisor) otherNodeStages() [][]step {
	awaitAPI := func(ctx context.Context) error { return s.await(ctx, "kube-apiserver", s.apiReady) }
	return [][]step{
		{s.startRuntime, awaitAPI},
		{s.startKubelet, s.startKubeProxy, s.awaitDefaultAccount},
		{s.runFirstPod},
	}
}

func (s *supervisor) awaitOtherNodes(ctx context.Context) error {
	for _, n := range s.otherNodes() {
		err := s.await(ctx, n.name(), func(context.Context) error {
			if !s.dir.ofNode(n).Ready() {
				return errors.New("it has not yet run a pod")
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// nameNode says which node a child's crash was on, where there are several.
func (s *supervisor) nameNode(child string, crash error) error {
	for _, n := range s.otherNodes() {
		switch dir := s.dir.ofNode(n); {
		case child == n.name() && dir.Failed():
			return fmt.Errorf("node %s: %w", child, dir.Failure())
		case slices.Contains([]string{"kubelet", "kube-proxy", s.Runtime}, child):
			return fmt.Errorf("node %s: %w", firstNode.name(), crash)
		}
	}
	return crash
}
