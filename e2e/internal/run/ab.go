package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

const (
	// DefaultPairs is the most pairs that are taken.
	DefaultPairs = 12
	// mostLostPairs may break off, and be taken again, before the comparison does.
	mostLostPairs = 2
	// A function that grew this many times over is a clear cause. A smaller growth takes more profiles, to stand out from their noise.
	clearGrowth       = 3
	mostProfiledPairs = 3
)

// ABOptions say how the two sides differ, and how they are judged. Repeat is not used.
type ABOptions struct {
	Options
	// Sides holds the flags of A and of B. Each goes to the tester if it has such a flag, and else to the deployer.
	Sides       [2][]string
	MostPairs   int
	LeastChange float64
	// InPlace runs the job with its own deployer and all its flags, as for one from ParseCommand.
	InPlace bool
	// JUnit names a file for the verdict, or is empty.
	JUnit string
}

// A trial takes two sides in turn.
type trial struct {
	ABOptions
	*stage
	schedule compare.Schedule
	plans    [2]plan
	sides    [2]compare.Side
	progress io.Writer
}

// AB runs two sides of a job in turn until the answer is clear, and compares them as pairs.
// If it breaks off after it began, it gives the comparison of the pairs so far beside the error.
func AB(ctx context.Context, job contract.Job, options ABOptions, progress io.Writer) (outcome *compare.Outcome, err error) {
	defer func() { err = errors.Join(err, writeJUnit(options.JUnit, outcome, err)) }()
	deployer := options.deployer()
	if options.InPlace {
		deployer = job.Deployer
	}
	d, err := newDriver(deployer, job.Tester)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, d.close()) }()

	pl := d.planner(job)
	pl.inPlace = pl.inPlace || options.InPlace
	t := &trial{ABOptions: options, progress: progress}
	t.schedule = compare.Schedule{MostPairs: options.MostPairs, LeastChange: options.LeastChange}
	t.plans, err = planSides(ctx, d, pl, options)
	if err != nil {
		return nil, err
	}
	dir, err := claimFolder(filepath.Join(options.Out, "ab"))
	if err != nil {
		return nil, err
	}
	t.stage = newStage(d, dir, t.plans, options.JUnit != "")
	for side := range t.sides {
		t.sides[side] = compare.NewSide(sideDir(dir, side))
		t.sides[side].Flags = options.Sides[side]
	}
	outcome, err = t.run(ctx)
	return outcome, errors.Join(err, writeOutcome(dir, outcome))
}

// claimFolder makes the first of parent/1, parent/2... that is free.
func claimFolder(parent string) (string, error) {
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	for n := 1; ; n++ {
		dir := filepath.Join(parent, strconv.Itoa(n))
		if err := os.Mkdir(dir, 0o755); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

func sideDir(root string, side int) string {
	return filepath.Join(root, strings.ToLower(sideNames[side]))
}

func (t *trial) run(ctx context.Context) (*compare.Outcome, error) {
	t.plans[0].printRuntimeNote(t.progress)
	if t.plans[1].runtimeNote != t.plans[0].runtimeNote {
		t.plans[1].printRuntimeNote(t.progress)
	}
	fmt.Fprintf(t.progress, "Taking pairs of runs, at most %d, %s. Results and logs go to %s\n", t.MostPairs, t.describe(), t.dir)
	err := t.open(ctx)
	if err == nil {
		err = t.takePairs(ctx)
	}
	comparison, _ := t.judge()
	outcome := compare.NewOutcome(t.sides[0], t.sides[1], comparison)
	if err == nil && len(outcome.Headlines(compare.Worse)) > 0 && !compare.HaveProfiles(t.sides[1].Counted()) {
		t.explain(ctx, outcome)
	}
	if ctx.Err() != nil {
		err = errInterrupted
	}
	return outcome, errors.Join(err, t.close(context.WithoutCancel(ctx)))
}

func (t *trial) judge() (c compare.Comparison, stop bool) {
	return t.schedule.Judge(t.sides[0].Counted(), t.sides[1].Counted())
}

func (t *trial) takePairs(ctx context.Context) error {
	began := time.Now()
	for lost := 0; ; {
		pair := t.sides[0].Runs
		runs, err := t.takePair(ctx, pair, t.plans, t.dir)
		failure, broke := errors.AsType[*sideFailure](err)
		if broke {
			t.sides[failure.side].LeaveOut(failure.dir, failure.reason)
			lost++
		}
		switch {
		case broke && pair > 0 && lost <= mostLostPairs:
			fmt.Fprintf(t.progress, "Pair %d is taken again: side %s %s\n", pair+1, sideNames[failure.side], failure.reason)
			continue
		case err != nil:
			return err
		}
		t.sides[0].Add(runs[0])
		t.sides[1].Add(runs[1])
		comparison, stop := t.judge()
		if stop {
			fmt.Fprintf(t.progress, "Pair %d: done\n", pair+1)
			return nil
		}
		perPair := time.Since(began) / time.Duration(pair+1+lost)
		fmt.Fprintf(t.progress, "Pair %d: %s; %s\n", pair+1, soFar(comparison), t.timeLeft(pair+1, perPair))
	}
}

func (t *trial) takePair(ctx context.Context, pair int, plans [2]plan, root string) (runs [2]compare.Run, err error) {
	for _, side := range compare.Order(pair) {
		began := time.Now()
		runs[side], err = t.runSide(ctx, side, plans[side], sideDir(root, side))
		if err != nil {
			return runs, err
		}
		fmt.Fprintf(t.progress, "  %s ran in %.1f s\n", sideNames[side], time.Since(began).Seconds())
	}
	return runs, nil
}

// soFar gives the headline figures' ratios.
func soFar(c compare.Comparison) string {
	var ratios []string
	for _, m := range c.Metrics {
		if m.Headline && m.Ratio != nil {
			ratios = append(ratios, fmt.Sprintf("%s %.2f", plaintext.Blanked(m.Name), *m.Ratio))
		}
	}
	if len(ratios) == 0 {
		return "no ratio yet"
	}
	return "B/A so far is " + strings.Join(ratios, ", ")
}

func (t *trial) timeLeft(taken int, perPair time.Duration) string {
	until := func(pairs int) time.Duration { return (time.Duration(pairs-taken) * perPair).Round(time.Second) }
	nextLook := max(compare.FewestPairs, taken+2-taken%2)
	if nextLook >= t.MostPairs {
		return fmt.Sprintf("about %s left", until(t.MostPairs))
	}
	return fmt.Sprintf("about %s to %s left", until(nextLook), until(t.MostPairs))
}

// explain takes further runs with profiles, which would have disturbed the judged ones. The verdict stands if they fail.
func (t *trial) explain(ctx context.Context, outcome *compare.Outcome) {
	fmt.Fprintln(t.progress, "B is worse. Taking more runs, with profiles, to find out why")
	plans := t.plans
	for side, p := range plans {
		plans[side].testerArgs = append(slices.Clone(p.testerArgs), "--profile="+p.busyComponents())
	}
	var a, b []compare.Run
	for pair := range mostProfiledPairs {
		runs, err := t.takePair(ctx, pair, plans, filepath.Join(t.dir, "profiled"))
		if err != nil {
			reason, _, _ := strings.Cut(err.Error(), "\n")
			outcome.Unexplained = append(outcome.Unexplained, "A run with profiles failed: "+reason)
			return
		}
		a = append(a, runs[0])
		b = append(b, runs[1])
		outcome.Explain(a, b)
		if len(outcome.Why) > 0 && outcome.Why[0].B >= clearGrowth*outcome.Why[0].A {
			return
		}
	}
}

// busyComponents are those that the load reaches.
func (p plan) busyComponents() string {
	switch {
	case p.needs.Node:
		return "apiserver,kubelet,scheduler"
	case p.needs.AnyNode:
		return "apiserver,scheduler"
	}
	return "apiserver"
}
