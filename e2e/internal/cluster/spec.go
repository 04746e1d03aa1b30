//go:build linux

// Package cluster is what runs for as long as a local cluster is up: a supervisor, and the components under it.
package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/component"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/sandbox"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// The nodes' network exists only inside their sandboxes, or on a machine that one has to itself, so every cluster can use the same addresses.
const (
	nodesRange   = "10.200.0.0/24"
	podsRange    = "10.244.0.0/16"
	serviceRange = "10.96.0.0/16"
	apiService   = "10.96.0.1"
	podBridge    = "cni0"

	innerAPIPort       = 6443
	innerSchedulerPort = 10259
)

// A nodeIndex counts the real nodes from 0.
type nodeIndex int

// firstNode also runs the control plane, and routes between the others.
const firstNode nodeIndex = 0

func (n nodeIndex) name() string {
	if n == firstNode {
		return "local-node"
	}
	return fmt.Sprint("local-node-", n+1)
}

func (n nodeIndex) shortName() string { return fmt.Sprint("node-", n+1) }

func (n nodeIndex) address() string { return fmt.Sprint("10.200.0.", n+1) }

func (n nodeIndex) podRange() string { return fmt.Sprintf("10.244.%d.0/20", 16*n) }

// runtimeRunDir holds the runtime's state and its pods' namespaces.
const runtimeRunDir = "/run/prowgrid-runtime"

// Spec is the cluster to run.
type Spec struct {
	Parts   parts.Set
	LogDir  string
	Timeout time.Duration
	// The ports of the API server and the scheduler on the host's loopback.
	Port, SchedulerPort int

	// Nodes counts the real nodes. It is 0, and their Runtime is empty, if the control plane runs alone.
	Nodes   int
	Runtime string
	// Node is the one that this spec's supervisor runs. Each after the first has its own supervisor.
	Node nodeIndex
	// A real node either has the machine to itself, under systemd, or runs in a sandbox with these cgroups.
	Systemd bool
	Cgroups sandbox.Cgroups

	FakeNodes int
	// Settings are the user's, which go over ours.
	component.Settings
}

func (s *Spec) hasNode() bool { return s.Runtime != "" }

func (s *Spec) sandboxed() bool { return len(s.Cgroups) > 0 }

// Dir is a cluster's private folder: its keys, data and sockets, and the files through which its supervisor reports.
type Dir string

// Path names a file in the folder.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// Kubeconfig is the administrator's, for use on the host.
func (d Dir) Kubeconfig() string { return d.Path("kubeconfig") }

// Description is the file in which the cluster is described to testers.
func (d Dir) Description() string { return d.Path("cluster.json") }

func (d Dir) controlSocket() string { return d.Path("control") }

// ofNode is the folder of a node's own supervisor.
func (d Dir) ofNode(n nodeIndex) Dir {
	if n == firstNode {
		return d
	}
	return Dir(d.Path(n.shortName()))
}

// CheckLength refuses a folder whose sockets could not be named.
func (d Dir) CheckLength(nodes int) error {
	const longest = 107 // the kernel's limit
	lastNode := nodeIndex(max(nodes-1, 0))
	if over := max(len(d.Path(etcdPeerSocket)), len(d.ofNode(lastNode).controlSocket())) - longest; over > 0 {
		return fmt.Errorf("%s is %d bytes too long to hold Unix sockets", d, over)
	}
	return nil
}

func (d Dir) has(name string) bool {
	_, err := os.Stat(d.Path(name))
	return err == nil
}

// Ready says whether the cluster has finished starting.
func (d Dir) Ready() bool { return d.has("ready") }

// Keep lets the cluster outlive the deployer that started it.
func (d Dir) Keep() error { return result.WriteFile(d.Path("keep"), nil) }

// Kept says whether Keep was called.
func (d Dir) Kept() bool { return d.has("keep") }

// Failed says whether the supervisor has given up.
func (d Dir) Failed() bool { return d.has("failure") }

// Failure is why the supervisor gave up, or has gone.
func (d Dir) Failure() error {
	if reason, err := os.ReadFile(d.Path("failure")); err == nil {
		return errors.New(string(reason))
	}
	return errors.New("the cluster's supervisor was killed, or could not write to " + string(d) + ": see supervisor.log in the cluster's logs")
}

func (d Dir) fail(reason error) error {
	return errors.Join(reason, result.WriteFile(d.Path("failure"), []byte(reason.Error())))
}

func (d Dir) writeSpec(spec *Spec) error {
	data, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	return os.WriteFile(d.Path("spec.json"), data, 0o600)
}

func (d Dir) readSpec() (*Spec, error) {
	data, err := os.ReadFile(d.Path("spec.json"))
	if err != nil {
		return nil, err
	}
	spec := &Spec{}
	return spec, json.Unmarshal(data, spec)
}
