// Package run tries a Prow job on another cluster than its own, once or as two sides, and records the runs as Prow would.
// It drives the deployers and the testers through their command lines.
package run

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/internal/contract"
)

var errInterrupted = errors.New("interrupted")

// Run runs a job options.Repeat times, each on a new cluster, and reports whether every run passed.
// Each run's outcome and folder go to stdout, and the programs' own output to stderr.
func Run(ctx context.Context, job contract.Job, options Options, stdout, stderr io.Writer) (passed bool, err error) {
	d, err := newDriver(options.deployer(), job.Tester)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, d.close()) }()

	pl := d.planner(job)
	p, err := pl.plan(ctx, options)
	if err != nil {
		return false, err
	}
	pl.fitCluster(&p, p.needsNode())
	if err := d.checkPlan(ctx, p); err != nil {
		return false, err
	}
	if err := p.printDifferences(stderr); err != nil {
		return false, err
	}
	passed = true
	for i := range options.Repeat {
		fmt.Fprintf(stderr, "\nRun %d of %d\n", i+1, options.Repeat)
		run, err := d.record(ctx, options.Out, p, []string{"--up", "--down"}, stderr)
		if err != nil {
			return false, err
		}
		fmt.Fprintln(stdout, run.outcome, run.dir)
		if ctx.Err() != nil {
			return false, errInterrupted
		}
		passed = passed && run.outcome == artifacts.Passed
	}
	return passed, nil
}

func (d *driver) planner(job contract.Job) planner {
	inPlace := job.Deployer == localDeployer && d.deployerName == localDeployer
	return planner{job: job, deployer: d.deployerName, inPlace: inPlace, probe: d.probeTester}
}
