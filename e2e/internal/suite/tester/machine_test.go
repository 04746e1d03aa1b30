package tester

import (
	"context"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

func TestABusyMachineLeavesAMissedTimingUnjudged(t *testing.T) {
	foreign := func(cores float64) result.Figure {
		return result.Measured(result.ForeignCPUFigure, "cores", result.Neither, cores)
	}
	unknown := result.Unmeasured(result.ForeignCPUFigure, "cores", result.Neither, "another deployer")
	for name, c := range map[string]struct {
		foreign       result.Figure
		limits, fails string
		namesMachine  bool
		unjudgedAlone bool
	}{
		"missed, by its own load":  {foreign(0), "--limit=wait_ms=5", LimitsCase, false, false},
		"missed, beside others":    {foreign(1.5), "--limit=wait_ms=5", result.MachineCase, true, true},
		"held, beside others":      {foreign(1.5), "--limit=wait_ms=50", "", true, false},
		"a count is judged anyway": {foreign(1.5), "--limit=wait_ms=5 --limit=lost=0", LimitsCase, true, false},
		"whose load is not known":  {unknown, "--limit=wait_ms=5", LimitsCase, true, false},
	} {
		artifacts := cluster(t, nil)
		code, stdout, _ := call(demo(func(_ context.Context, s *Session) error {
			s.Record(func(r *result.Result) {
				r.Machine = &result.Machine{Cores: 2, CPUPressure: new(0.98)}
				r.SetFigures(c.foreign, result.Measured("wait_ms", "ms", result.Higher, 10), result.Measured("lost", "", result.Higher, 1))
			})
			return nil
		}), strings.Fields(c.limits)...)
		run := read(t, artifacts)
		var failed string
		for _, failure := range run.Failures() {
			failed += failure.Name
		}
		named := strings.Contains(strings.Join(run.Warnings, ""), "overloaded")
		if failed != c.fails || (code == 0) != (c.fails == "") || named != c.namesMachine || run.Unjudged() != c.unjudgedAlone {
			t.Errorf("%s: status %d, warnings %q:\n%s", name, code, run.Warnings, stdout)
		}
	}
}
