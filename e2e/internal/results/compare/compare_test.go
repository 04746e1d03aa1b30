package compare

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

var defaults = Options{LeastChange: DefaultLeastChange}

func runsOf(name string, worse result.Direction, values ...float64) []Run {
	runs := make([]Run, len(values))
	for i, value := range values {
		runs[i].Figures = []result.Figure{result.Measured(name, "", worse, value)}
	}
	return runs
}

// noisy makes six runs with every headline figure, of which one is scaled.
func noisy(random *rand.Rand, noise float64, scaled string, scale float64) []Run {
	runs := make([]Run, 6)
	for i := range runs {
		for _, name := range headlines {
			value := 100 * (1 + noise*random.NormFloat64())
			if name == scaled {
				value *= scale
			}
			runs[i].Figures = append(runs[i].Figures, result.Measured(name, "", result.Higher, value))
		}
	}
	return runs
}

const trials = 1000

// With no least change, and any verdict but "same" counted, this is the test's own error rate at any noise.
func TestLikeWithLikeRaisesAFalseAlarmInAtMostOneOfTwenty(t *testing.T) {
	if len(headlines) > 8 {
		t.Fatalf("%d headline figures are too many for six runs a side", len(headlines))
	}
	random := rand.New(rand.NewPCG(1, 2))
	alarms := 0
	for range trials {
		if Runs(noisy(random, 0.2, "", 1), noisy(random, 0.2, "", 1), Options{}).Verdict != Same {
			alarms++
		}
	}
	if t.Logf("%d of %d", alarms, trials); alarms > trials/20 {
		t.Error("too many false alarms")
	}
}

func TestAShiftOfAFifthIsFoundNineTimesInTen(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	found := 0
	for i := range trials {
		shifted := headlines[i%len(headlines)]
		for _, m := range Runs(noisy(random, 0.05, "", 1), noisy(random, 0.05, shifted, 1.2), defaults).Headlines(Worse) {
			if m.Name == shifted {
				found++
			}
		}
	}
	if t.Logf("%d of %d", found, trials); found < trials*9/10 {
		t.Error("too few found")
	}
}

func TestVerdicts(t *testing.T) {
	low, high, zero := []float64{100, 101, 102, 103, 104, 105}, []float64{130, 131, 132, 133, 134, 135}, make([]float64, 6)
	for name, test := range map[string]struct {
		figure          string
		worse           result.Direction
		a, b            []float64
		metric, overall Verdict
	}{
		"slower":               {"startup_p99_ms", result.Higher, low, high, Worse, Worse},
		"faster":               {"startup_p99_ms", result.Higher, high, low, Better, Better},
		"sure but small":       {"startup_p99_ms", result.Higher, low, []float64{106, 107, 108, 109, 110, 111}, Same, Same},
		"large but unsure":     {"startup_p99_ms", result.Higher, low, []float64{90, 91, 200, 201, 202, 203}, Same, Same},
		"lower is worse":       {"achieved_rate", result.Lower, high, low, Worse, TooFew},
		"all alike":            {"events_missed", result.Higher, zero, zero, Same, Same},
		"up from zero":         {"events_missed", result.Higher, zero, low, Worse, Worse},
		"three a side":         {"startup_p99_ms", result.Higher, low[:3], high[:3], TooFew, TooFew},
		"absent from one side": {"startup_p99_ms", result.Higher, low, nil, TooFew, TooFew},
	} {
		c := Runs(runsOf(test.figure, test.worse, test.a...), runsOf(test.figure, test.worse, test.b...), defaults)
		if c.Metrics[0].Verdict != test.metric || c.Verdict != test.overall {
			t.Errorf("%s: the figure is %s and the whole %s, want %s and %s", name, c.Metrics[0].Verdict, c.Verdict, test.metric, test.overall)
		}
	}
}

func TestTheRunsThatItAsksForAreEnough(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	a, b := noisy(random, 0.01, "", 1), noisy(random, 0.01, "startup_p50_ms", 2)
	few := Runs(a[:5], b[:5], defaults)
	if few.Verdict != TooFew || !strings.Contains(few.Summary(), "at least 6 a side") {
		t.Errorf("five a side: %s", few.Summary())
	}
	if enough := Runs(a, b, defaults); enough.Verdict != Worse {
		t.Errorf("six a side: %s", enough.Summary())
	}
}

func TestAFigureThatOnlyDescribesTheRunIsNotJudged(t *testing.T) {
	if c := Runs(runsOf("pods_wanted", result.Neither, 1), runsOf("pods_wanted", result.Neither, 2), defaults); len(c.Metrics) != 0 {
		t.Errorf("got %+v", c.Metrics)
	}
}
