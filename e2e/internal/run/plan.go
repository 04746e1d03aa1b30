// Package run tries a Prow job's tester on the local cluster, and records the runs as Prow would.
package run

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const (
	localDeployer = "local"
	deployer      = "kubetest2-" + localDeployer
)

// A Job is what a generated job asks of kubetest2.
type Job struct {
	Name, Grid, Kind         string
	Axes                     map[string]string
	Deployer, Tester         string
	DeployerArgs, TesterArgs []string
	// Unresolved are the tester's args that only the job's own shell can work out.
	Unresolved []string
}

// Options change how a job runs here.
type Options struct {
	// Out is the root of the artifact layout.
	Out    string
	Repeat int
	// The args come after the job's own, and so override them.
	DeployerArgs, TesterArgs []string
}

// IsLocal reports whether a tester can run on the local cluster.
func IsLocal(tester string) bool { return tester == result.NodeDensity || tester == result.WatchLoad }

// placeBound are the testers' flags that name something of the real job's: its cluster, its folders, a registry.
// The local cluster supplies its own, and a job's outage commands must never run against this machine's cloud account.
var placeBound = []string{"kubeconfig", "artifacts", "image", "worker-image", "etcd-stop-command", "etcd-start-command"}

// A plan is the deployer's command line, less the folders of one run.
type plan struct {
	job                      Job
	deployerArgs, testerArgs []string
	dropped                  []string
}

func newPlan(job Job, options Options) (plan, error) {
	p := plan{job: job}
	for _, arg := range job.Unresolved {
		name := flagName(arg)
		if !slices.Contains(placeBound, name) && !slices.ContainsFunc(options.TesterArgs, func(given string) bool { return flagName(given) == name }) {
			return p, fmt.Errorf("%w: the job's shell works out %s; give its value here, as in: prowgrid run %s -- --%s=VALUE", ErrFlags, arg, job.Name, name)
		}
		p.dropped = append(p.dropped, arg)
	}
	for _, arg := range job.TesterArgs {
		if slices.Contains(placeBound, flagName(arg)) && job.Deployer != localDeployer {
			p.dropped = append(p.dropped, arg)
		} else {
			p.testerArgs = append(p.testerArgs, arg)
		}
	}
	p.testerArgs = append(p.testerArgs, options.TesterArgs...)
	if job.Tester == result.WatchLoad && cmp.Or(flagValue(p.testerArgs, "workers"), "0") == "0" {
		// It starts sooner, needs no root, and has no relay between the watchers and the server.
		p.deployerArgs = append(p.deployerArgs, "--control-plane-only")
	}
	if job.Deployer == localDeployer {
		p.deployerArgs = append(p.deployerArgs, job.DeployerArgs...)
	}
	p.deployerArgs = append(p.deployerArgs, options.DeployerArgs...)
	return p, nil
}

// needsRoot is true if the tester's pods have only a real node to go to.
func (p plan) needsRoot() bool {
	return !slices.Contains(p.deployerArgs, "--control-plane-only") && flagValue(p.deployerArgs, "fake-nodes") == ""
}

// args puts ours last among the deployer's flags, so that they win.
func (p plan) args(ours ...string) []string {
	return slices.Concat(p.deployerArgs, ours, []string{"--test=" + p.job.Tester, "--"}, p.testerArgs)
}

func flagName(arg string) string {
	name, _, _ := strings.Cut(arg, "=")
	return strings.TrimPrefix(name, "--")
}

// flagValue gives a flag's last value, written as --name=value or as two words.
func flagValue(args []string, name string) (value string) {
	for i, arg := range args {
		if attached, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			value = attached
		} else if arg == "--"+name && i+1 < len(args) {
			value = args[i+1]
		}
	}
	return value
}

// differences sets the real job beside this run: what, the job's, ours.
func (p plan) differences() [][3]string {
	axis := func(name string) string { return cmp.Or(p.job.Axes[name], "as deployed") }
	cluster := deployer + ", one node"
	if slices.Contains(p.deployerArgs, "--control-plane-only") {
		cluster = deployer + ", no node"
	}
	version := cmp.Or(flagValue(p.deployerArgs, "kubernetes-bin-dir"), flagValue(p.deployerArgs, "kubernetes-version"), parts.DefaultVersion)
	rows := [][3]string{
		{"cluster", "kubetest2-" + p.job.Deployer, cluster},
		{"OS", axis("os"), hostOS()},
		{"architecture", axis("arch"), runtime.GOARCH},
		{"Kubernetes", axis("release"), version},
	}
	for _, arg := range p.dropped {
		_, value, _ := strings.Cut(arg, "=")
		rows = append(rows, [3]string{"--" + flagName(arg), value, cmp.Or(flagValue(p.testerArgs, flagName(arg)), "the local cluster's own")})
	}
	return rows
}

func hostOS() string {
	release, _ := os.ReadFile("/etc/os-release") // Without it, the kernel's name will do.
	for line := range strings.Lines(string(release)) {
		if name, ok := strings.CutPrefix(line, "PRETTY_NAME="); ok {
			return strings.Trim(name, "\"'\n")
		}
	}
	return runtime.GOOS
}
