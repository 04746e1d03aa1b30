// Package e2e is the results side of prowgrid: it runs a job on this machine, compares runs, and reports on them.
package e2e

import (
	"context"
	"encoding/json"
	"io"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/run"
)

// DefaultLeastChange is the smallest change of a median that counts, as a fraction.
const DefaultLeastChange = compare.DefaultLeastChange

// A Comparison is the statistics between two folders of runs. It marshals as `prowgrid compare -o json` prints it.
type Comparison struct{ outcome *compare.Outcome }

// Compare reads the testers' results at any depth under two folders.
func Compare(dirA, dirB string, leastChange float64) (Comparison, error) {
	outcome, err := compare.Folders(dirA, dirB, leastChange)
	return Comparison{outcome}, err
}

// Worse reports whether B is worse in a headline figure.
func (c Comparison) Worse() bool { return c.outcome.Verdict == compare.Worse }

// Text is the comparison for a terminal.
func (c Comparison) Text() string { return c.outcome.Text() }

// Markdown is the comparison for a pull request.
func (c Comparison) Markdown() string { return c.outcome.Markdown() }

// MarshalJSON implements json.Marshaler.
func (c Comparison) MarshalJSON() ([]byte, error) { return json.Marshal(c.outcome) }

// A Job is what a generated job asks of kubetest2.
type Job struct {
	Name, Grid, Kind         string
	Axes                     map[string]string
	Deployer, Tester         string
	DeployerArgs, TesterArgs []string
	// Unresolved are the tester's args that only the job's own shell can work out.
	Unresolved []string
}

// RunOptions change how a job runs on this machine.
type RunOptions struct {
	// Out is the root of the artifact layout.
	Out    string
	Repeat int
	// The args come after the job's own, and so override them.
	DeployerArgs, TesterArgs []string
}

// ErrFlags marks flags that the deployer or the tester refused, before anything started.
var ErrFlags = run.ErrFlags

// RunsLocally reports whether Run can run the jobs of a tester.
func RunsLocally(tester string) bool { return run.IsLocal(tester) }

// Run runs a job's tester through kubetest2-local, and reports whether every run passed.
func Run(ctx context.Context, job Job, options RunOptions, stdout, stderr io.Writer) (passed bool, err error) {
	return run.Run(ctx, run.Job(job), run.Options(options), stdout, stderr)
}
