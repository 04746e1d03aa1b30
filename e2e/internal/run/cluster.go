package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
)

// jobsDeployerArgs gives those of the job's flags that hold for this deployer, and that the user's do not replace.
func (pl planner) jobsDeployerArgs(given args) args {
	own := args(pl.job.DeployerArgs).without(stepFlags...)
	switch {
	case pl.inPlace:
	case pl.job.Deployer != localDeployer && pl.job.Deployer != vmDeployer:
		return nil
	default:
		// Only kubetest2-vm can fetch the job's Kubernetes.
		own = own.only(func(name string) bool {
			return clusterflags.Has(name) || slices.Contains(runtimeFlags, name) ||
				(name == "kubernetes-version" && pl.deployer == vmDeployer)
		})
	}
	if given.has(kubernetesFlags...) {
		own = own.without(kubernetesFlags...)
	}
	otherRuntime := given.has("runtime") && given.cluster().Runtime != own.cluster().Runtime
	if otherRuntime || given.has(runtimeFlags...) {
		own = own.without(runtimeFlags...)
	}
	return own
}

func (p plan) needsNode() bool { return p.needs == nil || p.needs.Node || p.needs.AnyNode }

// asksForNode reports whether the user's own flags are about a node.
func (p plan) asksForNode() bool {
	return len(p.given.cluster().NeedingNode()) > 0 || p.given.has("runtime") || p.given.has(runtimeFlags...)
}

// keepsNode is true of a command that runs on its own machine: it gets the cluster that it asks for.
func (pl planner) keepsNode() bool { return pl.inPlace && pl.deployer == vmDeployer }

// fitCluster leaves out a node that nothing needs, and a runtime that this machine lacks. The user's own flags always stay.
func (pl planner) fitCluster(p *plan, needsNode bool) {
	given := p.given
	own := pl.jobsDeployerArgs(given)
	switch {
	case !needsNode && !p.asksForNode() && !pl.keepsNode():
		// It starts sooner, needs no root, and has no relay between the watchers and the server.
		nodeFlags := append([]string{"runtime"}, runtimeFlags...)
		for _, flag := range own.cluster().NeedingNode() {
			nodeFlags = append(nodeFlags, flagName(flag))
		}
		own = append(args{"--control-plane-only"}, own.without(nodeFlags...)...)
	case pl.deployer == localDeployer && !pl.inPlace:
		own, p.runtimeNote = fitRuntime(own, given)
	}
	p.deployerArgs = slices.Concat(own, given)
}

// fitRuntime keeps the job's runtime and its version as far as this machine has them, and says what it lacks.
func fitRuntime(own, given args) (fitted args, note string) {
	name := own.cluster().Runtime
	version := own.value("runtime-version")
	binDir := cmp.Or(given.value("runtime-bin-dir"), own.value("runtime-bin-dir"))
	switch {
	case given.has("runtime") && given.cluster().Runtime != name:
		return own, ""
	case name != clusterflags.Containerd && !given.has("runtime") && !parts.HasRuntime(name, binDir):
		return own.without("runtime", "runtime-version", "runtime-bin-dir"),
			fmt.Sprintf("the job's runtime, %s, is not here; put it on PATH, or pass --deployer-flag=--runtime-bin-dir=DIR", name)
	case version == "":
		return own, ""
	case name != clusterflags.Containerd:
		return own.without("runtime-version"), fmt.Sprintf("the job pins %s %s; the one on PATH is used", name, version)
	}
	if _, err := parts.InstalledContainerd(version); err != nil {
		return own.without("runtime-version"), fmt.Sprintf("%v; until then the one on PATH is used", err)
	}
	return own, ""
}

// needsRoot is true if the tester's pods have only a real node to go to.
func (p plan) needsRoot() bool {
	cluster := p.deployerArgs.cluster()
	return p.needs != nil && p.needsNode() && !cluster.ControlPlaneOnly && cluster.FakeNodes == 0
}
