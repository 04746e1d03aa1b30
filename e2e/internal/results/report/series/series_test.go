package series

import (
	"math"
	"math/rand/v2"
	"testing"
)

// stockSeries is about how many figures the gate judges in the stock grid: four in each load job.
const stockSeries = 240

var stock = Options{LeastChange: 0.1, Recent: 6, Series: stockSeries}

// history has log-normal noise, and one run in fifty at 1.5 times.
func history(random *rand.Rand, runs int, noise float64, factor func(run int) float64) []float64 {
	values := make([]float64, runs)
	for i := range values {
		values[i] = 100 * factor(i) * math.Exp(noise*random.NormFloat64())
		if random.Float64() < 0.02 {
			values[i] *= 1.5
		}
	}
	return values
}

func steady(int) float64 { return 1 }

func step(at int, factor float64) func(int) float64 {
	return func(run int) float64 {
		if run >= at {
			return factor
		}
		return 1
	}
}

func share(trials int, holds func() bool) float64 {
	count := 0
	for range trials {
		if holds() {
			count++
		}
	}
	return float64(count) / float64(trials)
}

// The bar must hold for histories and noise that it was not chosen on. Ten series share the chance here, so that few trials show it.
func TestQuietSeries(t *testing.T) {
	options := Options{LeastChange: 0.1, Recent: 6, Series: 10}
	for _, runs := range []int{6, 12, 30} {
		for _, noise := range []float64{0.02, 0.15, 0.6} {
			random := rand.New(rand.NewPCG(uint64(runs), uint64(100*noise)))
			alarms := 10 * share(3000, func() bool { return Judge(history(random, runs, noise, steady), options).Verdict == Worse })
			t.Logf("%d runs, noise %v: %.1f%% of grids alarm", runs, noise, 100*alarms)
			if alarms > FalseAlarms {
				t.Errorf("%d runs, noise %v: more than %v", runs, noise, FalseAlarms)
			}
		}
	}
}

func TestLongQuietSeries(t *testing.T) {
	options := Options{LeastChange: 0.1, Recent: 6, Series: 2}
	random := rand.New(rand.NewPCG(500, 30))
	alarms := 2 * share(400, func() bool { return Judge(history(random, 500, 0.3, steady), options).Verdict == Worse })
	t.Logf("500 runs, noise 0.3: %.1f%% of grids alarm", 100*alarms)
	if alarms > FalseAlarms {
		t.Errorf("more than %v", FalseAlarms)
	}
}

func TestAStepThatNoiseBlursIsGivenARangeThatHoldsIt(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var caught, exact, held int
	for range 300 {
		got := Judge(history(random, 60, 0.1, step(30, 1.25)), stock)
		if got.Verdict != Worse || got.Standing.Creep {
			continue
		}
		caught++
		if got.Standing.At == 30 {
			exact++
		}
		if got.Standing.LastOld < 30 && got.Standing.FirstNew >= 30 {
			held++
		}
	}
	t.Logf("of %d caught, %d are placed exactly, and the range holds %d", caught, exact, held)
	if caught < 200 || held < caught*9/10 {
		t.Error("want the range to hold nine in ten")
	}
}

func TestChangesThatAreCaught(t *testing.T) {
	for name, test := range map[string]struct {
		runs   int
		factor func(int) float64
		least  float64
	}{
		"a doubling, by its second run":     {30, step(28, 2), 0.98},
		"the same in a young job":           {10, step(8, 2), 0.8},
		"30%, by its fifth run":             {30, step(25, 1.3), 0.9},
		"30% that has lasted":               {30, step(5, 1.3), 0.85},
		"1% a run":                          {30, func(run int) float64 { return math.Pow(1.01, float64(run)) }, 0.9},
		"0.3% a run, in a longer history":   {90, func(run int) float64 { return math.Pow(1.003, float64(run)) }, 0.95},
		"a doubling that was half mended":   {30, func(run int) float64 { return step(10, 2)(run) * step(20, 0.7)(run) }, 0.85},
		"halved for four runs, long ago":    {1000, func(run int) float64 { return step(400, 0.5)(run) * step(404, 2)(run) }, 0.95},
		"a doubling after a planned saving": {30, func(run int) float64 { return step(10, 0.5)(run) * step(28, 2)(run) }, 0.9},
	} {
		random := rand.New(rand.NewPCG(1, 1))
		caught := share(100, func() bool { return Judge(history(random, test.runs, 0.05, test.factor), stock).Verdict == Worse })
		t.Logf("%s: caught %.0f%%", name, 100*caught)
		if caught < test.least {
			t.Errorf("%s: want %v", name, test.least)
		}
	}
}

func TestVerdicts(t *testing.T) {
	quiet := []float64{100, 102, 99, 101, 98, 100, 101, 99, 100, 102}
	after := func(values ...float64) []float64 { return append(quiet[:len(quiet):len(quiet)], values...) }
	for name, test := range map[string]struct {
		values []float64
		want   Verdict
	}{
		"steady":                {quiet, Same},
		"five runs":             {quiet[:5], TooFew},
		"too noisy to tell":     {[]float64{100, 140, 80, 120, 70, 150, 90, 130}, Unclear},
		"one run far off":       {after(700), Unclear},
		"one run at twice":      {after(200), Unclear},
		"and it was a stray":    {after(700, 100, 101), Same},
		"two runs far off":      {after(700, 710), Worse},
		"two strays":            {after(150, 150), Unclear},
		"sure, but small":       {after(106, 107, 106, 105, 106, 107, 106, 106, 105, 106), Same},
		"halved":                {after(50, 51, 50), Better},
		"mended":                {after(200, 201, 199, 200, 100, 101), Better},
		"always zero":           {make([]float64, 10), Same},
		"no longer zero":        {append(make([]float64, 10), 40, 38), Worse},
		"beyond any real range": {[]float64{-1e308, 1e308, 0, 5e-324, 1e308, -1e308}, Unclear},
	} {
		if got := Judge(test.values, stock); got.Verdict != test.want {
			t.Errorf("%s: got %+v, want %s", name, got, test.want)
		}
	}
	lower := stock
	lower.LowerIsWorse = true
	if got := Judge(after(50, 51), lower); got.Verdict != Worse || got.Standing.At != len(quiet) || got.Standing.After != 50.5 {
		t.Errorf("a rate that halved: %+v", got)
	}
}
