package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

// The flags that choose the cluster's programs. A deployer takes one of each list, so the user's replaces the job's.
var (
	kubernetesFlags = []string{"kubernetes-version", "kubernetes-bin-dir", "build"}
	runtimeFlags    = []string{"runtime-version", "runtime-bin-dir"}
	anyRuntimeFlag  = append([]string{"runtime"}, runtimeFlags...)
)

// fitCluster leaves out a node that nothing needs, and a runtime that this machine lacks. The user's own flags always stay.
func (pl Planner) fitCluster(p *Plan, given Flags) error {
	own := p.jobsDeployerFlags(given)
	asksForNode := len(given.Cluster().NeedingNode()) > 0 || given.Has(anyRuntimeFlag...)
	onOwnMachine := p.inPlace && p.Deployer == VM
	if !p.needsNode() && !asksForNode && !onOwnMachine && !pl.Place.WithNode {
		// It starts sooner, needs no root, and has no relay between the watchers and the server.
		own = append(Flags{kubetest2.NewFlag("control-plane-only", "true")}, withoutNode(own)...)
	}
	own, err := settle(own, given, clusterflags.Repeats, "--deployer-flag=")
	if p.Deployer == Local && !p.inPlace {
		own, p.RuntimeNote = fitRuntime(own, given)
	}
	p.DeployerFlags = slices.Concat(own, given)
	return err
}

// jobsDeployerFlags gives those of the job's flags that hold for this deployer, and that the user's do not replace.
func (p Plan) jobsDeployerFlags(given Flags) Flags {
	jobs := p.Job.Command.Deployer
	own := Flags(jobs.Flags).Without(StepFlags...)
	switch {
	case p.inPlace:
	case !isOurs(jobs.Name.Text):
		return nil
	default:
		// Only kubetest2-vm can fetch the job's Kubernetes.
		own = own.Only(func(name string) bool {
			return clusterflags.Has(name) || slices.Contains(runtimeFlags, name) || (name == "kubernetes-version" && p.Deployer == VM)
		})
	}
	if given.Has(kubernetesFlags...) {
		own = own.Without(kubernetesFlags...)
	}
	otherRuntime := given.Has("runtime") && given.Cluster().Runtime != own.Cluster().Runtime
	if otherRuntime || given.Has(runtimeFlags...) {
		own = own.Without(runtimeFlags...)
	}
	return own
}

func withoutNode(flags Flags) Flags {
	names := slices.Clone(anyRuntimeFlag)
	for _, flag := range flags.Cluster().NeedingNode() {
		names = append(names, strings.TrimPrefix(flag, "--"))
	}
	return flags.Without(names...)
}

// fitRuntime keeps the job's runtime and its version as far as this machine has them, and says what it lacks.
func fitRuntime(own, given Flags) (fitted Flags, note string) {
	name := own.Cluster().Runtime
	version := own.Value("runtime-version")
	binDir := cmp.Or(given.Value("runtime-bin-dir"), own.Value("runtime-bin-dir"))
	switch {
	case given.Has("runtime") && given.Cluster().Runtime != name:
		return own, ""
	case name != clusterflags.Containerd && !given.Has("runtime") && !parts.HasRuntime(name, binDir):
		return own.Without(anyRuntimeFlag...),
			fmt.Sprintf("the job's runtime, %s, is not here; put it on PATH, or pass --deployer-flag=--runtime-bin-dir=DIR", name)
	case version == "":
		return own, ""
	case name != clusterflags.Containerd:
		return own.Without("runtime-version"), fmt.Sprintf("the job pins %s %s; the one on PATH is used", name, version)
	}
	if _, err := parts.InstalledContainerd(version); err != nil {
		return own.Without("runtime-version"), fmt.Sprintf("%v; until then the one on PATH is used", err)
	}
	return own, ""
}

func (p Plan) needsNode() bool { return p.Needs.Node || p.Needs.AnyNode }

// HasNode is true if the cluster gets a real node.
func (p Plan) HasNode() bool { return !p.DeployerFlags.Cluster().ControlPlaneOnly }

// NeedsRoot is true if the tester's pods have only a real node of this machine to go to.
func (p Plan) NeedsRoot() bool {
	return p.Deployer == Local && p.needsNode() && p.HasNode() && p.DeployerFlags.Cluster().FakeNodes == 0
}

// MachineFlags are the deployer's flags less those that only --up reads.
func (p Plan) MachineFlags() Flags {
	upFlags := slices.Concat(kubernetesFlags, runtimeFlags, []string{"repo-root"})
	return p.DeployerFlags.Without(upFlags...).Only(isNotOfCluster)
}

func isNotOfCluster(name string) bool { return !clusterflags.Has(name) }

// MachineKey is equal in plans that can share a machine.
func (p Plan) MachineKey() string { return keyOf(p.MachineFlags()) }

// ClusterKey is equal in plans that can share a cluster. A default that is written out makes no difference.
func (p Plan) ClusterKey() string {
	return fmt.Sprintf("%q", p.DeployerFlags.Cluster().Values()) + keyOf(p.DeployerFlags.Only(isNotOfCluster))
}

// Key is equal in plans that would run the same thing.
func (p Plan) Key() string { return fmt.Sprintf("%q", p.Needs.Flags) + p.ClusterKey() }

// keyOf orders flags by name, without those that only repeat the one before.
func keyOf(flags Flags) string {
	sorted := slices.Clone(flags)
	slices.SortStableFunc(sorted, func(x, y kubetest2.Flag) int { return strings.Compare(x.Name, y.Name) })
	return fmt.Sprintf("%q", slices.Compact(sorted.Strings()))
}
