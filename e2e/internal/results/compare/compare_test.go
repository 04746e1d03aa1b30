package compare

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

func runsOf(name string, worse result.Direction, values ...float64) []Measurement {
	runs := make([]Measurement, len(values))
	for i, value := range values {
		runs[i].Figures = []result.Figure{result.Measured(name, "", worse, value)}
	}
	return runs
}

// noisy makes six runs with every headline figure, of which one is scaled.
func noisy(random *rand.Rand, noise float64, scaled string, scale float64) []Measurement {
	runs := make([]Measurement, 6)
	for i := range runs {
		for _, name := range defaultGate {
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

func (c Comparison) callsAChange() bool { return c.Verdict == Worse || c.Verdict == Better }

// With no least change, and "better" counted too, this is the test's own error rate at any noise.
func TestLikeWithLikeRaisesAFalseAlarmInAtMostOneOfTwenty(t *testing.T) {
	if len(defaultGate) > 8 {
		t.Fatalf("%d headline figures are too many for six runs a side", len(defaultGate))
	}
	random := rand.New(rand.NewPCG(1, 2))
	alarms := 0
	for range trials {
		if Runs(noisy(random, 0.2, "", 1), noisy(random, 0.2, "", 1), 0).callsAChange() {
			alarms++
		}
	}
	t.Logf("%d of %d", alarms, trials)
	if alarms > trials/20 {
		t.Error("too many false alarms")
	}
}

func TestAShiftOfAFifthIsFoundNineTimesInTen(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	found := 0
	for i := range trials {
		shifted := defaultGate[i%len(defaultGate)]
		for _, m := range Runs(noisy(random, 0.05, "", 1), noisy(random, 0.05, shifted, 1.2), DefaultLeastChange).Headlines(Worse) {
			if m.Name == shifted {
				found++
			}
		}
	}
	t.Logf("%d of %d", found, trials)
	if found < trials*9/10 {
		t.Error("too few found")
	}
}

func TestVerdicts(t *testing.T) {
	low := []float64{100, 101, 102, 103, 104, 105}
	high := []float64{130, 131, 132, 133, 134, 135}
	zero := make([]float64, 6)
	for name, test := range map[string]struct {
		figure          string
		worse           result.Direction
		a, b            []float64
		metric, overall Verdict
	}{
		"slower":               {"startup_p99_ms", result.Higher, low, high, Worse, Worse},
		"faster":               {"startup_p99_ms", result.Higher, high, low, Better, Better},
		"sure but small":       {"startup_p99_ms", result.Higher, low, []float64{106, 107, 108, 109, 110, 111}, Same, Same},
		"large but unsure":     {"startup_p99_ms", result.Higher, low, []float64{90, 91, 200, 201, 202, 203}, Unclear, Unclear},
		"lower is worse":       {"achieved_rate", result.Lower, high, low, Worse, TooFew},
		"all alike":            {"events_missed", result.Higher, zero, zero, Same, Same},
		"up from zero":         {"events_missed", result.Higher, zero, low, Worse, Worse},
		"three a side":         {"startup_p99_ms", result.Higher, low[:3], high[:3], TooFew, TooFew},
		"absent from one side": {"startup_p99_ms", result.Higher, low, nil, TooFew, TooFew},
	} {
		c := Runs(runsOf(test.figure, test.worse, test.a...), runsOf(test.figure, test.worse, test.b...), DefaultLeastChange)
		if c.Metrics[0].Verdict != test.metric || c.Verdict != test.overall {
			t.Errorf("%s: the figure is %s and the whole %s, want %s and %s",
				name, c.Metrics[0].Verdict, c.Verdict, test.metric, test.overall)
		}
	}
}

func TestTheRunsThatItAsksForAreEnough(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	a := noisy(random, 0.01, "", 1)
	b := noisy(random, 0.01, "startup_p50_ms", 2)
	few := Runs(a[:5], b[:5], DefaultLeastChange)
	if few.Verdict != TooFew || !strings.Contains(few.Summary(), "at least 6 a side") {
		t.Errorf("five a side: %s", few.Summary())
	}
	if enough := Runs(a, b, DefaultLeastChange); enough.Verdict != Worse {
		t.Errorf("six a side: %s", enough.Summary())
	}
}

func TestAFigureThatOnlyDescribesTheRunIsNotJudged(t *testing.T) {
	c := Runs(runsOf("pods_wanted", result.Neither, 1), runsOf("pods_wanted", result.Neither, 2), DefaultLeastChange)
	if len(c.Metrics) != 0 {
		t.Errorf("got %+v", c.Metrics)
	}
}

func TestSameIsSaidOnlyWhenAChangeIsRuledOut(t *testing.T) {
	steady := []float64{100, 101, 102, 103, 104, 105}
	for name, test := range map[string]struct {
		a, b []float64
		want Verdict
	}{
		"close":               {steady, []float64{102, 103, 104, 105, 106, 107}, "same"},
		"all zero":            {make([]float64, 6), make([]float64, 6), "same"},
		"sevenfold but mixed": {steady, []float64{90, 91, 700, 701, 702, 703}, "unclear"},
		"tied at zero":        {[]float64{0, 0, 0, 5, 8, 9}, make([]float64, 8), "unclear"},
	} {
		a := runsOf("events_missed", result.Higher, test.a...)
		b := runsOf("events_missed", result.Higher, test.b...)
		for _, c := range []Comparison{Runs(a, b, DefaultLeastChange), Runs(b, a, DefaultLeastChange)} {
			isUnclear := test.want == "unclear"
			if c.Verdict != test.want || c.Conclusive == isUnclear || c.Metrics[0].Verdict != test.want {
				t.Errorf("%s: got %+v", name, c)
			}
			if strings.Contains(c.Summary(), "a side would tell") != isUnclear {
				t.Errorf("%s: %s", name, c.Summary())
			}
		}
	}
}

func TestADoubtSaysWhenWorseIsRuledOut(t *testing.T) {
	const notWorse = "not worse, and perhaps better"
	steady := runsOf("startup_p50_ms", result.Higher, 100, 101, 102, 103, 104, 105)
	sometimesQuicker := runsOf("startup_p50_ms", result.Higher, 70, 71, 72, 102.5, 103.5, 104.5)
	if summary := Runs(steady, sometimesQuicker, DefaultLeastChange).Summary(); !strings.Contains(summary, notWorse) {
		t.Errorf("B is sometimes quicker: %s", summary)
	}
	if summary := Runs(sometimesQuicker, steady, DefaultLeastChange).Summary(); strings.Contains(summary, notWorse) {
		t.Errorf("A is sometimes quicker: %s", summary)
	}
}

func TestTheMoreRunsThatItAsksForUsuallySettleIt(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	more := func(runs []Measurement, count int) []Measurement {
		for range count {
			runs = append(runs, runsOf("startup_p50_ms", result.Higher, 100+8*random.NormFloat64())...)
		}
		return runs
	}
	var asked, settled int
	for range 200 {
		a := more(nil, 6)
		b := more(nil, 6)
		wanted := Runs(a, b, DefaultLeastChange).Metrics[0].MoreRuns
		if wanted == 0 || wanted > 40 {
			continue
		}
		asked++
		if Runs(more(a, wanted), more(b, wanted), DefaultLeastChange).Conclusive {
			settled++
		}
	}
	if asked < 50 || settled < asked*2/3 {
		t.Errorf("%d of %d were settled", settled, asked)
	}
}

func TestAResultsGateChoosesTheHeadlines(t *testing.T) {
	a := runsOf("achieved_rate", result.Lower, 50, 51, 52, 53, 54, 55)
	b := runsOf("achieved_rate", result.Lower, 30, 31, 32, 33, 34, 35)
	b[0].Gate = []string{"achieved_rate", "relists"}
	b[0].Figures = append(b[0].Figures, result.Unmeasured("relists", "", result.Higher, "no watch"))
	c := Runs(a, b, DefaultLeastChange)
	if c.Verdict != Worse || !strings.Contains(c.Summary(), "No run measured relists.") {
		t.Errorf("got %s", c.Summary())
	}
}
