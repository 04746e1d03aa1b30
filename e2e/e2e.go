// Package e2e is the results side of prowgrid: it runs a job on this machine, compares runs, and reports on them.
package e2e

import (
	"context"
	"io"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/e2e/internal/run"
	runplan "github.com/prowgrid/prowgrid/e2e/internal/run/plan"
	"github.com/prowgrid/prowgrid/e2e/internal/run/rehearse"
	"github.com/prowgrid/prowgrid/e2e/internal/run/rehearse/standin"
	"github.com/prowgrid/prowgrid/internal/contract"
)

type (
	// A Comparison is the statistics between two sets of runs. It marshals as `prowgrid compare -o json` prints it.
	Comparison = compare.Outcome
	// A Call is what run, ab or sweep is asked for.
	Call = trials.Call
	// Folders say where ab and sweep write.
	Folders = run.Folders
	// A Record is a call of ab or sweep, with its runs and its outcome.
	Record = trials.Record
	// A Sweep is the outcome of sweep.
	Sweep = trials.Sweep

	// A RehearsalJob is a job as Prow would start it.
	RehearsalJob = rehearse.Job
	// RehearsalOptions say where and on what jobs are rehearsed.
	RehearsalOptions = rehearse.Options
	// A Rehearsal is the outcome of each job. It marshals as `prowgrid rehearse -o json` prints it.
	Rehearsal = rehearse.Report
	// A PassedOverJob was not rehearsed, because a similar job was.
	PassedOverJob = rehearse.Skipped
)

// Defaults, and the words of a Call and of a verdict.
const (
	DefaultLeastChange = compare.DefaultLeastChange
	DefaultPairs       = run.DefaultPairs
	DefaultRuns        = run.DefaultRuns
	FewestPairs        = compare.FewestPairs

	FindLimit  = trials.FindLimit
	FindChange = trials.FindChange

	Worse  = compare.Worse
	Better = compare.Better
)

// ErrFlags marks flags that the deployer or the tester refused, before anything started.
var ErrFlags = runplan.ErrFlags

// Compare reads the testers' results at any depth under two folders.
func Compare(dirA, dirB string, leastChange float64) (*Comparison, error) {
	return compare.Folders(dirA, dirB, leastChange)
}

// JobOfCommand reads a whole kubetest2 command as a job.
func JobOfCommand(argv []string) (contract.Job, error) { return runplan.JobOfCommand(argv) }

// Run runs a job's tester call.Runs times, and reports whether every run passed.
func Run(ctx context.Context, job contract.Job, call Call, out string, stdout, stderr io.Writer) (passed bool, err error) {
	return run.Repeat(ctx, job, call, out, stdout, stderr)
}

// Trials runs a call of ab or sweep, and leaves its page. Once it has a folder, it gives the record even beside an error.
func Trials(ctx context.Context, job contract.Job, call Call, to Folders, progress io.Writer) (*Record, error) {
	record, err := run.Trials(ctx, job, call, to, progress)
	if record != nil {
		leavePage(ctx, record, progress)
	}
	return record, err
}

// ReadRecord opens a folder that ab or sweep left.
func ReadRecord(dir string) (*Record, error) { return trials.Read(dir) }

// Rehearse runs jobs as the pods that Prow would make. With an error, it gives the outcomes so far.
func Rehearse(ctx context.Context, jobs []RehearsalJob, options RehearsalOptions) (Rehearsal, error) {
	results, err := rehearse.Run(ctx, jobs, options)
	// Jobs is never nil, so that JSON shows an empty list as [].
	return Rehearsal{Jobs: append([]rehearse.Result{}, results...)}, err
}

// StandInCommand is the subcommand by which a rehearsed pod runs StandIn.
const StandInCommand = standin.Command

// StandIn takes the place of the program argv[0] inside a rehearsed pod.
// commandOf names the command that prowgrid would run with some arguments.
func StandIn(argv []string, commandOf func(args []string) string, stdout, stderr io.Writer) error {
	return standin.Serve(argv, commandOf, stdout, stderr)
}
