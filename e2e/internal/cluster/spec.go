//go:build linux

// Package cluster is what runs for as long as a local cluster is up: a supervisor, and the components under it.
package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/sandbox"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// The node's network exists only inside its sandbox, so every cluster can use the same addresses.
const (
	nodeName     = "local-node"
	nodeAddress  = "10.200.0.1"
	podRange     = "10.244.0.0/20"
	serviceRange = "10.96.0.0/16"
	apiService   = "10.96.0.1"
	innerAPIPort = 6443
)

// Spec is the cluster to run.
type Spec struct {
	Parts   parts.Set
	LogDir  string
	Port    int // of the API, on the host's loopback
	Timeout time.Duration

	// Cgroups are those of the real node. There are none if the control plane runs alone.
	Cgroups   sandbox.Cgroups
	FakeNodes int
	FakeSize  NodeSize
	NodeTTL   *int

	// The user's settings, which go over ours. The configs are JSON.
	KubeletConfig, SchedulerConfig                                       []byte
	APIServerFlags, ControllerManagerFlags, SchedulerFlags, KubeletFlags Flags
}

func (s *Spec) hasNode() bool { return len(s.Cgroups) > 0 }

// Flags are a component's flags, without dashes. A name has several values if it is repeated.
type Flags map[string][]string

// over gives the arguments for ours, with these in place of any of the same name.
func (f Flags) over(ours map[string]string) []string {
	all := Flags{}
	for name, value := range ours {
		all[name] = []string{value}
	}
	maps.Copy(all, f)
	var args []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		for _, value := range all[name] {
			args = append(args, "--"+name+"="+value)
		}
	}
	return args
}

// Dir is a cluster's private folder: its keys, data and sockets, and the files through which its supervisor reports.
type Dir string

// Path names a file in the folder.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// Kubeconfig is the administrator's, for use on the host.
func (d Dir) Kubeconfig() string { return d.Path("kubeconfig") }

func (d Dir) containerdSocket() string { return d.Path("cri.sock") }

// CheckLength refuses a folder whose sockets could not be named.
func (d Dir) CheckLength() error {
	const longest = 104 // containerd's limit, a little under the kernel's
	if over := len(d.containerdSocket()+".ttrpc") - longest; over > 0 {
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
