// Package e2e is the results side of prowgrid: it runs a job on this machine, compares runs, and reports on them.
package e2e

import (
	"context"
	"encoding/json"
	"io"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/run"
	"github.com/prowgrid/prowgrid/internal/contract"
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
type Job contract.Job

// RunOptions change how a job runs here.
type RunOptions run.Options

// ErrFlags marks flags that the deployer or the tester refused, before anything started.
var ErrFlags = run.ErrFlags

// RunsLocally reports whether Run can run the jobs of a tester.
func RunsLocally(tester string) bool { return contract.IsSuite(tester) }

// Run runs a job's tester on this machine or on options.Host, and reports whether every run passed.
func Run(ctx context.Context, job Job, options RunOptions, stdout, stderr io.Writer) (passed bool, err error) {
	return run.Run(ctx, contract.Job(job), run.Options(options), stdout, stderr)
}

// ABOptions say how two sides differ, and how they are judged.
type ABOptions = run.ABOptions

// The pairs of runs that AB takes at most by default, and the fewest that can give a verdict.
const (
	DefaultPairs = run.DefaultPairs
	FewestPairs  = compare.FewestPairs
)

// ParseCommand reads a kubetest2 command as a job, for AB with InPlace.
func ParseCommand(argv []string) (Job, error) {
	job, err := run.ParseCommand(argv)
	return Job(job), err
}

// AB runs two sides of a job in turn until the answer is clear.
// If it breaks off after it began, it gives the comparison of the pairs so far beside the error.
func AB(ctx context.Context, job Job, options ABOptions, progress io.Writer) (*Comparison, error) {
	outcome, err := run.AB(ctx, contract.Job(job), options, progress)
	if outcome == nil {
		return nil, err
	}
	return &Comparison{outcome}, err
}
