package tester

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// With fewer samples than this, a p99 is only the slowest one.
const samplesForP99 = 100

// gate is the suite's own figures, and those of --gate.
func gate(suite Suite, opts options) []string {
	return lists.AppendNew(nil, append(suite.Gate(), opts.gate...)...)
}

// ReplaceGated gates one figure in place of others, if any of those was gated.
func ReplaceGated(run *result.Result, name string, others ...string) {
	before := len(run.Gate)
	run.Gate = slices.DeleteFunc(run.Gate, func(gated string) bool { return slices.Contains(others, gated) })
	if len(run.Gate) < before {
		run.Gate = append(run.Gate, name)
	}
}

// gateMediansOfShortRuns puts the median in the place of a p99 that has too few samples, unless --gate asked for it.
func (s *Session) gateMediansOfShortRuns(run *result.Result) {
	for i, name := range run.Gate {
		figure, _ := run.Figure(name)
		if figure.Samples == 0 || figure.Samples >= samplesForP99 || slices.Contains(s.opts.gate, name) {
			continue
		}
		run.Gate[i] = strings.Replace(name, "_p99_", "_p50_", 1)
	}
	run.Gate = lists.AppendNew(nil, run.Gate...)
}

// headline gives the figures that the terminal shows: the gated ones, the user's own, and those with a limit, unless they are 0.
func (s *Session) headline() []result.Figure {
	if s.opts.allFigures {
		return s.run.Figures
	}
	return slices.DeleteFunc(slices.Clone(s.run.Figures), func(f result.Figure) bool {
		limited := f.Limit != nil && (f.Value == nil || *f.Value != 0)
		return !limited && !s.Limits(f.Name) && !slices.Contains(s.run.Gate, f.Name) && !s.opts.metrics.Has(f.Name)
	})
}
