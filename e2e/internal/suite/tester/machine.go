package tester

import (
	"errors"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// nameMachine says, beside every failure, that the machine was busy.
// Where others' load was measured, a timing limit that was missed is not held against the cluster: its case is skipped,
// and MachineCase fails instead, so that the run is not green either. A limit that held in spite of the load stays passed.
func (s *Session) nameMachine(run *result.Result) {
	busy := run.Busy()
	if busy == "" {
		return
	}
	s.warn(run, busy)

	var missed []string
	if _, certain := run.Value(result.ForeignCPUFigure); certain {
		missed = missedTimings(run, s.opts.limits)
	}
	var unjudged []string
	for i := range run.Cases {
		c := &run.Cases[i]
		switch {
		case c.Failure == "":
		case onlyOf(c.Failure, missed):
			unjudged = append(unjudged, c.Failure)
			c.Skipped = "not judged, because " + busy
			c.Failure = ""
		default:
			c.Failure += "\n" + busy
		}
	}
	if len(unjudged) > 0 {
		run.Check(result.MachineCase, errors.New(busy+"\nso this is not judged; run it again on a quiet machine:\n"+
			strings.Join(unjudged, "\n")))
	}
}

// missedTimings gives the breach of each timed figure that was measured, and is past a limit of its own or of --limit.
func missedTimings(run *result.Result, limits map[string]float64) []string {
	var breaches []string
	for _, figure := range run.Figures {
		if figure.Value == nil || figure.Worse == result.Neither || !result.Timed(figure.Name) {
			continue
		}
		limited := []result.Figure{figure}
		if limit, ok := limits[figure.Name]; ok {
			limited = append(limited, figure.WithLimit(limit))
		}
		for _, f := range limited {
			if breach := f.Breach(); breach != nil {
				breaches = append(breaches, breach.Error())
			}
		}
	}
	return breaches
}

// onlyOf tells whether each line of a failure is one of the breaches.
func onlyOf(failure string, breaches []string) bool {
	for line := range strings.SplitSeq(failure, "\n") {
		if !slices.ContainsFunc(breaches, func(breach string) bool { return strings.HasPrefix(line, breach) }) {
			return false
		}
	}
	return true
}
