package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/held"
	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/e2e/internal/run/plan"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// linesOfLog is how much of a log's end a failure quotes.
const linesOfLog = 15

// A sharing is what a runner keeps between runs. Each value is how that is announced.
type sharing string

const (
	sharesNothing sharing = "each run on a new cluster"
	sharesMachine sharing = "each run on a new cluster, on one machine"
	sharesCluster sharing = "on one cluster"
)

// A runner runs plans of one job, in one place.
type runner struct {
	deployer *held.Deployer
	planner  plan.Planner
	// overrides are the user's flags for every run.
	overrides plan.Overrides

	sharing sharing
	// shared has the flags of the cluster or the machine that is kept, and sharedDir takes its logs.
	shared    plan.Plan
	sharedDir string
	// holding is true once there may be something to take down, and clusterIsUp while a kept cluster is fit to use.
	holding, clusterIsUp bool
	// hidesJUnit keeps Prow from showing the cases of every run beside the verdict.
	hidesJUnit bool
}

func newRunner(ctx context.Context, job contract.Job, call trials.Call) (*runner, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("the deployers need Linux; `prowgrid run JOB --print` gives the job's command")
	}
	place := plan.Place{Host: call.Host, JobsOwn: call.Kubetest2 != nil}
	deployer, deployerErr := plan.FindProgram(kubetest2.DeployerProgram(place.Deployer(job)))
	tester, testerErr := plan.FindProgram(contract.TesterProgram(job.Command.Tester.Name.Text))
	deployerFlags, deployerFlagsErr := plan.ParseFlags(kubetest2.Deployer, call.DeployerFlags...)
	testerFlags, testerFlagsErr := plan.ParseFlags(kubetest2.Tester, call.TesterFlags...)
	err := errors.Join(deployerErr, testerErr, deployerFlagsErr, testerFlagsErr)
	if err != nil {
		return nil, err
	}
	r := &runner{overrides: plan.Overrides{Deployer: deployerFlags, Tester: testerFlags}, sharing: sharesNothing}
	r.planner, err = plan.New(ctx, job, place, plan.ProbeOf(tester))
	if err != nil {
		return nil, err
	}
	r.deployer, err = held.Open(deployer, filepath.Dir(tester))
	return r, err
}

// plan has both programs check their flags, so that a typo is not recorded as a failed run.
func (r *runner) plan(ctx context.Context, overrides plan.Overrides) (plan.Plan, error) {
	p, err := r.planner.Plan(ctx, overrides)
	if err != nil {
		return p, err
	}
	if p.NeedsRoot() && !parts.Privileged() {
		return p, fmt.Errorf("%s runs real pods, and a local node needs root", p.Job.Name)
	}
	// With none of these, a call has no step, and only checks its flags.
	stepless := p.DeployerFlags.Without("build", "pre-test-cmd", "post-test-cmd", "load-image", "postgres-image", "watch-load-image")
	for _, args := range [][]string{append([]string{"--help"}, p.Args()...), stepless.Strings()} {
		refusal, err := r.deployer.Check(ctx, args)
		if refusal != "" {
			return p, fmt.Errorf("%w: %s", plan.ErrFlags, refusal)
		}
		if err != nil {
			return p, err
		}
	}
	return p, nil
}

// share keeps between runs whatever the plans have in common.
func (r *runner) share(plans []plan.Plan, dir string) {
	r.shared = plans[0]
	r.sharedDir = dir
	allHave := func(key func(plan.Plan) string) bool {
		return !slices.ContainsFunc(plans, func(p plan.Plan) bool { return key(p) != key(r.shared) })
	}
	judgesMemory := func(p plan.Plan) bool { return slices.ContainsFunc(p.Needs.Judged, trials.OutlastsARun) }
	switch {
	case allHave(plan.Plan.ClusterKey) && !slices.ContainsFunc(plans, judgesMemory):
		r.sharing = sharesCluster
	case r.shared.Deployer == plan.VM && allHave(plan.Plan.MachineKey):
		r.sharing = sharesMachine
	}
	r.shared.DeployerFlags = r.shared.DeployerFlags.Without("pre-test-cmd", "post-test-cmd")
}

// run records one run of a plan, as its job's next under root.
func (r *runner) run(ctx context.Context, p plan.Plan, root string, terminal io.Writer) (dir string, outcome artifacts.Outcome, err error) {
	if err := r.prepare(ctx); err != nil {
		return "", "", err
	}
	steps := []string{"--up", "--down"}
	record, err := artifacts.Begin(root, p.Job.Name, p.Job.Grid, p.Job.Kind, p.Axes(), trials.Conceal(p.TesterFlags.Strings()))
	if err != nil {
		return "", "", err
	}
	switch r.sharing {
	case sharesCluster:
		steps = nil
		p.DeployerFlags = p.MachineFlags()
	case sharesMachine:
		steps = append(steps, "--keep-machine")
	}
	r.deployer.AbortOnKill(record.Dir)
	args := slices.Concat(steps, []string{"--artifacts=" + record.Artifacts()}, p.Args())
	passed, err := r.deployer.Call(ctx, args, filepath.Join(record.Dir, artifacts.LogFile), terminal)
	outcome = artifacts.Failed
	switch {
	case ctx.Err() != nil:
		outcome = artifacts.Aborted
		err = nil
	case passed:
		outcome = artifacts.Passed
	case err != nil:
		outcome = artifacts.Aborted
	}
	return record.Dir, outcome, errors.Join(err, record.End(outcome), r.hideJUnit(record.Artifacts()))
}

// prepare starts the cluster that is shared, if there is one, or starts it anew.
func (r *runner) prepare(ctx context.Context) error {
	if r.sharing == sharesNothing || r.clusterIsUp {
		return nil
	}
	wasUp := r.holding
	r.holding = true
	r.deployer.DownOnKill(r.downArgs())
	if r.sharing == sharesMachine {
		return nil
	}
	if wasUp {
		args := r.downArgs()
		if r.shared.Deployer == plan.VM {
			args = append(args, "--keep-machine")
		}
		if err := r.callShared(ctx, "the cluster could not be replaced", args); err != nil {
			return err
		}
	}
	err := r.callShared(ctx, "the cluster did not start", append(r.shared.DeployerFlags.Strings(), "--up", "--artifacts="+r.clusterDir()))
	r.clusterIsUp = err == nil
	return err
}

// distrustCluster gives the next run a new cluster: this one may have died, or still hold a load.
func (r *runner) distrustCluster() { r.clusterIsUp = false }

func (r *runner) clusterDir() string { return filepath.Join(r.sharedDir, "cluster") }

func (r *runner) downArgs() []string {
	return append(r.shared.MachineFlags().Strings(), "--down", "--artifacts="+r.clusterDir())
}

func (r *runner) callShared(ctx context.Context, failure string, args []string) error {
	log := filepath.Join(r.sharedDir, "cluster-log.txt")
	passed, err := r.deployer.Call(ctx, args, log, io.Discard)
	if err == nil && !passed {
		return fmt.Errorf("%s; %s", failure, endOfLog(log))
	}
	return err
}

// close takes down what was kept, even after an interrupt.
func (r *runner) close(ctx context.Context) error {
	var err error
	if r.holding {
		err = r.callShared(context.WithoutCancel(ctx), "the cluster may be left", r.downArgs())
		err = errors.Join(err, r.hideJUnit(r.clusterDir()))
	}
	return errors.Join(err, r.deployer.Close())
}

// hideJUnit renames junit_NAME.xml to cases_NAME.xml: Prow and TestGrid read every junit*.xml under a job's artifacts.
func (r *runner) hideJUnit(dir string) error {
	if !r.hidesJUnit {
		return nil
	}
	// A call that failed at once has left no folder.
	entries, _ := os.ReadDir(dir)
	var errs []error
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), "junit"); ok {
			errs = append(errs, os.Rename(filepath.Join(dir, entry.Name()), filepath.Join(dir, "cases"+rest)))
		}
	}
	return errors.Join(errs...)
}

func endOfLog(file string) string {
	content, err := os.ReadFile(file)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	text := file + " ends:"
	for _, line := range lines[max(0, len(lines)-linesOfLog):] {
		text += "\n  " + plaintext.Blanked(line)
	}
	return text
}
