package run

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/e2e/internal/run/search"
)

const (
	// A function that grew this many times over is a clear cause. A smaller growth takes more profiles, to stand out from their noise.
	clearGrowth       = 3
	mostProfiledPairs = 3
)

func newAB(call trials.Call) experiment {
	e := experiment{checked: 2, conduct: (*loop).compareSides}
	for i, args := range [][]string{call.A, call.B} {
		name := "AB"[i : i+1]
		e.sides = append(e.sides, side{name: "side " + name, args: args})
		e.recorded = append(e.recorded, trials.Side{Value: name, Flags: trials.Conceal(args), Dir: strings.ToLower(name)})
	}
	return e
}

func (l *loop) schedule() compare.Schedule {
	return compare.Schedule{MostPairs: l.record.Call.Pairs, LeastChange: l.record.Call.LeastChange}
}

func (l *loop) compareSides() error {
	pairs, err := search.Compare(l, 0, 1, l.schedule())
	l.record.Comparison = l.outcome(pairs)
	l.record.Summary = pairs.Summary()
	if err == nil {
		l.explain(pairs)
	}
	return l.withLog(err)
}

// withLog names the side that gave nothing to judge, and quotes its log.
func (l *loop) withLog(err error) error {
	unusable, ok := errors.AsType[*search.UnusableSide](err)
	if !ok {
		return err
	}
	return fmt.Errorf("%s %s, so it is not judged; %s", l.sides[unusable.Side].name, unusable.Status.Phrase(), endOfLog(l.logOf(unusable.Trial)))
}

// outcome adds to a comparison its sides' flags, and the runs that were left out of it.
func (l *loop) outcome(pairs search.Pairs) *compare.Outcome {
	var sides [2]compare.Side
	for i, index := range pairs.Sides {
		recorded := l.record.Sides[index]
		sides[i] = compare.NewSide(filepath.Join(l.record.Dir, recorded.Dir))
		sides[i].Flags = recorded.Flags
		for _, run := range pairs.Runs[i] {
			sides[i].Add(run)
		}
		for _, run := range l.record.Runs {
			if run.Side == index && run.Against == pairs.Sides[1-i] && !run.Status.Counts() && !run.Profiled {
				sides[i].LeaveOut(filepath.Join(l.record.Dir, run.Dir), "it "+run.Status.Phrase()+": "+run.Reason)
			}
		}
	}
	return compare.NewOutcome(sides[0], sides[1], pairs.Comparison)
}

// explain takes further runs with profiles, which would have disturbed the judged ones. The verdict stands if they fail.
func (l *loop) explain(pairs search.Pairs) {
	outcome := l.record.Comparison
	if len(outcome.Headlines(compare.Worse)) == 0 || compare.HaveProfiles(pairs.Runs[1]) {
		return
	}
	fmt.Fprintf(l.progress, "%s is worse. Taking more runs, with profiles, to find out why\n", l.sides[pairs.Sides[1]].name)
	var profiled [2][]compare.Measurement
	for pair := range mostProfiledPairs {
		for _, i := range compare.Order(pair) {
			sample, err := l.take(request{side: pairs.Sides[i], against: pairs.Sides[1-i], profiled: true})
			if err == nil && !sample.Status.Counts() && sample.Status != trials.Busy {
				err = errors.New(sample.Reason)
			}
			if err != nil {
				outcome.Unexplained = append(outcome.Unexplained, "A run with profiles failed: "+brief(err.Error()))
				return
			}
			profiled[i] = append(profiled[i], sample.Measured)
		}
		outcome.Explain(profiled[0], profiled[1])
		if len(outcome.Why) > 0 && outcome.Why[0].B >= clearGrowth*outcome.Why[0].A {
			return
		}
	}
}
