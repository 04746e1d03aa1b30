package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// The deployers that a job can be moved to.
const (
	localDeployer = "local"
	vmDeployer    = "vm"
)

// ErrFlags marks flags that were refused, before anything started.
var ErrFlags = errors.New("nothing was run")

// Options change how a job runs here.
type Options struct {
	// Out is the root of the artifact layout.
	Out    string
	Repeat int
	// The args come after the job's own, and so override them.
	DeployerArgs, TesterArgs []string
	// Host is USER@ADDRESS[:PORT], to run there through kubetest2-vm. It is empty for this machine.
	Host string
}

func (o Options) deployer() string {
	if o.Host != "" {
		return vmDeployer
	}
	return localDeployer
}

// The flags that choose the cluster's programs. A deployer takes one of each list, so the user's replaces the job's.
var (
	kubernetesFlags = []string{"kubernetes-version", "kubernetes-bin-dir", "build"}
	runtimeFlags    = []string{"runtime-version", "runtime-bin-dir"}
)

// stepFlags say which steps a deployer's call takes, and where its files go. They are ours to give.
var stepFlags = []string{"up", "down", "test", "artifacts", "rundir", "run-id", "rundir-in-artifacts", "keep-machine"}

// silentPlaceBound stands in for Needs.PlaceBound with a tester that announces no needs, as the first release's do not.
// A job's outage commands must never run against this machine's cloud account.
var silentPlaceBound = []string{"kubeconfig", "artifacts", "image", "worker-image", "etcd-stop-command", "etcd-start-command"}

// A plan is a job's command line for the deployer that will run it, less the steps and folders of one call.
type plan struct {
	job                      contract.Job
	deployerArgs, testerArgs args
	// given are the user's flags for the deployer. fitCluster puts the job's before them, in deployerArgs.
	given args
	// needs is nil if the tester does not say.
	needs *suite.Needs
	// dropped are the job's tester flags that do not hold here.
	dropped args
	// runtimeNote says why the job's runtime is not used.
	runtimeNote string
}

// A planner fits one job to a deployer.
type planner struct {
	job      contract.Job
	deployer string
	// inPlace is true if the deployer and its machine are the job's own, so that all its flags hold.
	inPlace bool
	// probe gives a tester's needs with these args.
	probe func(ctx context.Context, testerArgs []string) (*suite.Needs, error)
}

// plan fits the tester's flags. fitCluster comes next, once it is known whether any run needs a node.
func (pl planner) plan(ctx context.Context, options Options) (plan, error) {
	p := plan{job: pl.job}
	if !filepath.IsLocal(p.job.Name) || strings.Contains(p.job.Name, "/") {
		return p, fmt.Errorf("the job's name, %q, cannot name a folder", p.job.Name)
	}
	if err := p.fitTester(pl.placeBound(ctx), pl.inPlace, options.TesterArgs); err != nil {
		return p, err
	}
	// The deployer probes the tester too, and it is the one to report a refusal.
	p.needs, _ = pl.probe(ctx, p.testerArgs)

	p.given = options.DeployerArgs
	if options.Host != "" {
		p.given = append(args{"--host=" + options.Host}, p.given...)
	}
	return p, nil
}

func (pl planner) placeBound(ctx context.Context) []string {
	needs, err := pl.probe(ctx, nil)
	if err != nil || needs == nil {
		return silentPlaceBound
	}
	return needs.PlaceBound
}

func (p *plan) fitTester(placeBound []string, inPlace bool, given args) error {
	for _, arg := range p.job.Unresolved {
		name := flagName(arg)
		if !slices.Contains(placeBound, name) && !given.has(name) {
			return fmt.Errorf("%w: the job's shell works out %s; give its value here, as in: prowgrid run %s -- --%s=VALUE",
				ErrFlags, arg, p.job.Name, name)
		}
		p.dropped = append(p.dropped, arg)
	}
	for _, arg := range p.job.TesterArgs {
		if !inPlace && slices.Contains(placeBound, flagName(arg)) {
			p.dropped = append(p.dropped, arg)
		} else {
			p.testerArgs = append(p.testerArgs, arg)
		}
	}
	p.testerArgs = append(p.testerArgs, given...)
	return nil
}

// command puts ours last among the deployer's flags, so that they win.
func (p plan) command(ours ...string) []string {
	return slices.Concat(p.deployerArgs, ours, []string{"--test=" + p.job.Tester, "--"}, p.testerArgs)
}
