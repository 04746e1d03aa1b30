// Package plan fits a job to another place than its own: from a job, a place and overrides, to a cluster and a tester.
// It starts nothing.
package plan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

// The deployers that a job can be moved to.
const (
	Local = "local"
	VM    = "vm"
)

// ErrFlags marks flags that were refused, before anything started.
var ErrFlags = errors.New("nothing was run")

// StepFlags say which steps a deployer's call takes, and where its files go. They are its caller's to give.
var StepFlags = []string{"up", "down", "test", "artifacts", "rundir", "run-id", "rundir-in-artifacts", "keep-machine"}

// A Place is where a job is to run. The zero Place is this machine.
type Place struct {
	// Host is USER@ADDRESS[:PORT], to run there through kubetest2-vm.
	Host string
	// JobsOwn runs the job with its own deployer, and all its flags.
	JobsOwn bool
	// WithNode keeps the node and its flags, even if the tester needs none.
	WithNode bool
}

// Deployer names the deployer that runs the job here.
func (p Place) Deployer(job contract.Job) string {
	switch {
	case p.JobsOwn:
		return job.Command.Deployer.Name.Text
	case p.Host != "":
		return VM
	}
	return Local
}

// Overrides come after the job's own flags, and so win.
type Overrides struct{ Deployer, Tester Flags }

// With puts more overrides after these.
func (o Overrides) With(more Overrides) Overrides {
	return Overrides{Deployer: slices.Concat(o.Deployer, more.Deployer), Tester: slices.Concat(o.Tester, more.Tester)}
}

// FindProgram looks beside prowgrid first, so that bin/prowgrid uses the programs that were built with it.
func FindProgram(name string) (string, error) {
	if self, err := os.Executable(); err == nil {
		if found, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
			return found, nil
		}
	}
	found, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is neither beside prowgrid nor on PATH; `make build` or `go install ./cmd/...` makes it", name)
	}
	return found, nil
}

// A Probe has a tester check its arguments, and say what they need.
type Probe func(ctx context.Context, testerArgs []string) (suite.Needs, error)

// ProbeOf asks the tester at this path.
func ProbeOf(tester string) Probe {
	return func(ctx context.Context, testerArgs []string) (suite.Needs, error) {
		probed, err := suite.Probe(ctx, tester, testerArgs)
		switch {
		case errors.Is(err, suite.ErrRefused) && ctx.Err() == nil:
			return suite.Needs{}, fmt.Errorf("%w: %w", ErrFlags, err)
		case err != nil:
			return suite.Needs{}, err
		case probed.Needs == nil || probed.Needs.Flags == nil:
			return suite.Needs{}, fmt.Errorf("%s is older than this prowgrid; install the two from one release", tester)
		}
		return *probed.Needs, nil
	}
}

// A Planner fits one job to one place.
type Planner struct {
	Job   contract.Job
	Place Place

	probe Probe
	// defaults is what the tester says with no flags.
	defaults suite.Needs
}

// New refuses a job whose command has words that are not flags.
func New(ctx context.Context, job contract.Job, place Place, probe Probe) (planner Planner, err error) {
	planner = Planner{Job: job, Place: place, probe: probe}
	if !filepath.IsLocal(job.Name) || strings.Contains(job.Name, "/") {
		return planner, fmt.Errorf("the job's name, %q, cannot name a folder", job.Name)
	}
	calls := []kubetest2.Call{job.Command.Tester}
	if isOurs(job.Command.Deployer.Name.Text) {
		calls = append(calls, job.Command.Deployer)
	}
	for _, call := range calls {
		call.Flags = nil
		if _, err := call.Args(); err != nil {
			return planner, fmt.Errorf("%w: %w; write each of the job's flags as --name=value", ErrFlags, err)
		}
	}
	planner.defaults, err = probe(ctx, nil)
	return planner, err
}

func isOurs(deployer string) bool { return deployer == Local || deployer == VM }

// TesterHas reports whether the tester has a flag of this name.
func (pl Planner) TesterHas(name string) bool {
	_, found := pl.defaults.Flags[name]
	return found
}

// TesterAccepts reports whether the tester takes these flags together.
func (pl Planner) TesterAccepts(ctx context.Context, flags Flags) bool {
	_, err := pl.probe(ctx, flags.Strings())
	return err == nil
}

// TesterRepeats reports whether the tester takes a flag more than once.
func (pl Planner) TesterRepeats(name string) bool {
	return pl.defaults.Flags[name] == "[]" || name == "profile"
}

// inPlace is true if the deployer and its machine are the job's own, so that all its flags hold.
func (pl Planner) inPlace() bool {
	return pl.Place.JobsOwn || (pl.Place.Host == "" && pl.Job.Command.Deployer.Name.Text == Local)
}

// A Plan is a job's command for the deployer that will run it, less the steps and folders of one call.
type Plan struct {
	Job                        contract.Job
	Deployer                   string
	DeployerFlags, TesterFlags Flags
	Needs                      suite.Needs
	// PlaceBound are the job's tester flags that name something of its own cluster, and so are dropped.
	PlaceBound Flags
	// RuntimeNote says why the job's runtime is not used.
	RuntimeNote string

	inPlace bool
}

// Plan gives the job's command, with the overrides, as far as it holds in the place.
func (pl Planner) Plan(ctx context.Context, given Overrides) (p Plan, err error) {
	p = Plan{Job: pl.Job, Deployer: pl.Place.Deployer(pl.Job), inPlace: pl.inPlace()}
	if steps := given.Deployer.Named(StepFlags...); len(steps) > 0 {
		return p, fmt.Errorf("%w: --%s cannot be given: prowgrid runs the steps and keeps the results itself", ErrFlags, steps[0].Name)
	}
	if pl.Place.Host != "" {
		given.Deployer = append(Flags{kubetest2.NewFlag("host", pl.Place.Host)}, given.Deployer...)
	}
	if err := pl.fitTester(&p, given.Tester); err != nil {
		return p, err
	}
	p.Needs, err = pl.probe(ctx, p.TesterFlags.Strings())
	if err != nil {
		return p, err
	}
	return p, pl.fitCluster(&p, given.Deployer)
}

func (pl Planner) fitTester(p *Plan, given Flags) error {
	var own Flags
	for _, flag := range pl.Job.Command.Tester.Flags {
		if slices.Contains(pl.defaults.PlaceBound, flag.Name) && (!p.inPlace || flag.Value.Dynamic) {
			p.PlaceBound = append(p.PlaceBound, flag)
		} else {
			own = append(own, flag)
		}
	}
	own, err := settle(own, given, pl.TesterRepeats, "-- ")
	p.TesterFlags = slices.Concat(own, given)
	return err
}

// Tester names the job's tester.
func (p Plan) Tester() string { return p.Job.Command.Tester.Name.Text }

// Args are those of the deployer's program, to run the tester.
func (p Plan) Args() []string {
	command := kubetest2.Command{
		Deployer: kubetest2.Call{Flags: p.DeployerFlags},
		Tester:   kubetest2.Call{Name: p.Job.Command.Tester.Name, Flags: p.TesterFlags},
	}
	args, _ := command.Args() // Plan has settled every word.
	return args
}

// JobOfCommand reads a whole kubetest2 command as a job, named after its suite.
func JobOfCommand(argv []string) (contract.Job, error) {
	command, ok := kubetest2.Read(kubetest2.Words(argv...), nil)
	deployer := command.Deployer.Name.Text
	job := contract.Job{Name: command.Tester.Name.Text, Command: command}
	switch {
	case !ok || len(command.Wrapper) > 0:
		return job, fmt.Errorf("%w: name a job, or put a whole kubetest2 command after --", ErrFlags)
	case !isOurs(deployer):
		return job, fmt.Errorf("%w: the deployer must be %s or %s, not %q", ErrFlags, Local, VM, deployer)
	case !contract.IsSuite(job.Name):
		return job, fmt.Errorf("%w: the command's --test must be %s", ErrFlags, strings.Join(contract.Suites, " or "))
	}
	if _, err := command.Args(); err != nil {
		return job, fmt.Errorf("%w: %w", ErrFlags, err)
	}
	return job, nil
}
