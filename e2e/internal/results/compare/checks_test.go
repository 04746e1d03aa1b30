package compare

import (
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// steadyRuns have like figures. The first few fail a check.
func steadyRuns(runs, failing int) []Measurement {
	var all []Measurement
	for i := range runs {
		run := result.New("watch-load", nil)
		run.SetFigures(result.Measured("apiserver_cpu_seconds", "s", result.Higher, 100+float64(i)/10))
		if i < failing {
			run.SetCase(result.Case{Name: "Events came in order", Failure: "they did not"})
		}
		run.End(nil)
		all = append(all, NewMeasurement("", run))
	}
	return all
}

func TestACheckThatOnlyBFailsIsNeverGreen(t *testing.T) {
	for name, test := range map[string]struct {
		failingA, failingB int
		paired             bool
		verdict            Verdict
		conclusive         bool
		says               string
	}{
		"in every pair":  {0, 6, true, Worse, true, `B is worse. B failed the check "Events came in order" in 6 of 6 runs`},
		"in some pairs":  {0, 2, true, Unclear, false, "in 2 of 6 runs, and A in none"},
		"not in turn":    {0, 6, false, Unclear, false, "in 6 of 6 runs"},
		"A fails it too": {1, 6, true, Same, true, "B is the same as A"},
	} {
		a, b := steadyRuns(6, test.failingA), steadyRuns(6, test.failingB)
		c := Runs(a, b, DefaultLeastChange)
		if test.paired {
			c, _ = Schedule{MostPairs: 6, LeastChange: DefaultLeastChange}.Judge(a, b)
		}
		if c.Verdict != test.verdict || c.Conclusive != test.conclusive || !strings.Contains(c.Summary(), test.says) {
			t.Errorf("%s: %s, conclusive %t: %s", name, c.Verdict, c.Conclusive, c.Summary())
		}
	}
}

func TestAHeadlineThatNoRunMeasuredLeavesItUnclear(t *testing.T) {
	runs := steadyRuns(6, 0)
	for i := range runs {
		runs[i].Gate = []string{"apiserver_cpu_seconds", "misspelt_mb"}
	}
	if c := Runs(runs, runs, DefaultLeastChange); c.Verdict != Unclear || !strings.Contains(c.Summary(), "No run measured misspelt_mb") {
		t.Errorf("conclusive %t: %s", c.Conclusive, c.Summary())
	}
}

func TestItGoesOnWhileAHeadlineLacksAPair(t *testing.T) {
	a, b := steadyRuns(4, 0), steadyRuns(4, 0)
	for i := 1; i < 4; i++ {
		a[i].Figures = append(a[i].Figures, result.Measured("delivery_p50_ms", "ms", result.Higher, 1))
		b[i].Figures = append(b[i].Figures, result.Measured("delivery_p50_ms", "ms", result.Higher, 3))
	}
	if c, stop := (Schedule{MostPairs: 12, LeastChange: DefaultLeastChange}).Judge(a, b); stop {
		t.Errorf("it stopped at: %s", c.Summary())
	}
}

func TestBetterIsConclusiveOnlyIfNothingMayBeWorse(t *testing.T) {
	a, b := steadyRuns(6, 0), runsOf("apiserver_cpu_seconds", result.Higher, 50, 51, 52, 53, 54, 55)
	for i, noisy := range []float64{5, 9, 16, 17, 45, 60} {
		a[i].Figures = append(a[i].Figures, result.Measured("delivery_p99_ms", "ms", result.Higher, 10+float64(i)))
		b[i].Figures = append(b[i].Figures, result.Measured("delivery_p99_ms", "ms", result.Higher, noisy))
		b[i].Tester = a[i].Tester
	}
	if c := Runs(a, b, DefaultLeastChange); c.Verdict != Better || c.Conclusive {
		t.Errorf("%s, conclusive %t: %s", c.Verdict, c.Conclusive, c.Summary())
	}
	b[0].SetCase(result.Case{Name: "Events came in order", Failure: "they did not"})
	if c := Runs(a, b, DefaultLeastChange); c.Verdict != Unclear {
		t.Errorf("with a broken check it is %s", c.Verdict)
	}
}
