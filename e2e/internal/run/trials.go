package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/e2e/internal/run/plan"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// The defaults of a Call.
const (
	DefaultPairs = 12
	DefaultRuns  = 3
)

// Folders say where ab and sweep write.
type Folders struct {
	// Out gets ab/N or sweep/N, unless Resume names such a folder to go on in.
	Out, Resume string
	// JUnit names a file for ab's verdict, and Result a folder for a limit as a tester's result. Both are for Prow.
	JUnit, Result string
}

// An experiment is what ab and sweep differ in.
type experiment struct {
	sides []side
	// recorded has each side as the record names it.
	recorded []trials.Side
	// checked is how many of the sides, from the first, must be accepted before anything starts.
	checked int
	sweep   *trials.Sweep
	// conduct takes the runs, and puts the outcome in the loop's record. With an error, that is the outcome so far.
	conduct func(*loop) error
}

// Trials runs a call of ab or sweep. Once it has a folder, it gives the record even beside an error.
func Trials(ctx context.Context, job contract.Job, call trials.Call, to Folders, progress io.Writer) (record *trials.Record, err error) {
	defer func() { err = errors.Join(err, writeJUnit(to.JUnit, record, err), writeLimit(to.Result, record, err)) }()
	e := newAB(call)
	if call.Command == trials.SweepCommand {
		e, err = newSweep(call)
	}
	if err != nil {
		return nil, err
	}
	r, err := newRunner(ctx, job, call)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.close(ctx)) }()

	plans, err := r.planAlike(ctx, e.sides[:e.checked])
	if err != nil {
		return nil, err
	}
	if call.Find == trials.FindLimit {
		r.keepLimits(ctx, plans[0])
	}
	record, unlock, err := openRecord(newRecord(call, plans[0], e), to)
	if err != nil {
		return nil, err
	}
	defer unlock()
	r.share(plans, record.Dir)
	record.OneCluster = r.sharing == sharesCluster
	r.hidesJUnit = to.JUnit != "" || to.Result != ""
	introduce(progress, r, plans, record)

	l := newLoop(ctx, r, record, e.sides, progress)
	err = e.conduct(l)
	if ctx.Err() != nil {
		err = ErrInterrupted
	}
	record.Finished = err == nil
	record.Resume = resumeCommand(record)
	return record, errors.Join(err, l.save(), writeComparison(record))
}

func introduce(progress io.Writer, r *runner, plans []plan.Plan, record *trials.Record) {
	if !r.planner.Place.JobsOwn {
		fmt.Fprintln(progress, strings.TrimSpace(plans[0].Differences()))
	}
	fmt.Fprintf(progress, "Taking runs, %s. Results and logs go to %s\n", r.sharing, record.Dir)
	if len(record.Runs) > 0 {
		fmt.Fprintf(progress, "Going on from the %d that are there\n", len(record.Runs))
	}
}
