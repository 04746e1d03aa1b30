// Package run tries a Prow job on another cluster than its own, and records the runs as Prow would.
// It runs the job as it is, as two sides, or over a flag's values.
//
// Package plan makes each run's command, and package search chooses the runs. This one takes them, through the deployer's command line.
package run

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// ErrInterrupted marks a call that a signal ended.
var ErrInterrupted = errors.New("interrupted")

// Repeat runs a job call.Runs times under out, each on a new cluster, and reports whether every run passed.
// Each run's outcome and folder go to stdout, and the programs' own output to stderr.
func Repeat(ctx context.Context, job contract.Job, call trials.Call, out string, stdout, stderr io.Writer) (passed bool, err error) {
	r, err := newRunner(ctx, job, call)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, r.close(ctx)) }()

	p, err := r.plan(ctx, r.overrides)
	if err != nil {
		return false, err
	}
	fmt.Fprint(stderr, p.Differences())
	passed = true
	for i := range call.Runs {
		fmt.Fprintf(stderr, "\nRun %d of %d\n", i+1, call.Runs)
		dir, outcome, err := r.run(ctx, p, out, stderr)
		if err != nil {
			return false, err
		}
		fmt.Fprintln(stdout, outcome, dir)
		if ctx.Err() != nil {
			return false, ErrInterrupted
		}
		passed = passed && outcome == artifacts.Passed
	}
	return passed, nil
}
