package compare

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// A machine gives a figure's value in its nth run, counting both sides.
type machine func(random *rand.Rand, nth int) float64

func noise(random *rand.Rand, size float64) float64 { return math.Exp(size * random.NormFloat64()) }

// simulate takes pairs as ab does. B's first headline figure of four is scaled.
func simulate(random *rand.Rand, schedule Schedule, measure machine, scale float64) (Comparison, int) {
	var sides [2][]Measurement
	for pair := 0; ; pair++ {
		for turn, side := range Order(pair) {
			var run Measurement
			for i, name := range defaultGate[:4] {
				value := measure(random, 2*pair+turn)
				if side == 1 && i == 0 {
					value *= scale
				}
				run.Figures = append(run.Figures, result.Measured(name, "", result.Higher, value))
			}
			sides[side] = append(sides[side], run)
		}
		if pair%2 == 0 {
			continue
		}
		if c, stop := schedule.Judge(sides[0], sides[1]); stop {
			return c, pair + 1
		}
	}
}

func TestStoppingEarlyKeepsFalseAlarmsAtOneInTwenty(t *testing.T) {
	for name, measure := range map[string]machine{
		"steady":     func(r *rand.Rand, _ int) float64 { return noise(r, 0.2) },
		"drifting":   func(r *rand.Rand, nth int) float64 { return math.Pow(1.1, float64(nth)) * noise(r, 0.05) },
		"waves":      func(r *rand.Rand, nth int) float64 { return (2 + math.Sin(float64(nth)/2)) * noise(r, 0.05) },
		"cold start": func(r *rand.Rand, nth int) float64 { return (1 + 1/float64(1+nth*nth)) * noise(r, 0.05) },
		"outliers":   func(r *rand.Rand, _ int) float64 { return 1 / (1 - r.Float64()) },
		"two levels": func(r *rand.Rand, _ int) float64 { return float64(1+r.IntN(2)) * noise(r, 0.02) },
		"ties":       func(r *rand.Rand, _ int) float64 { return float64(1 + r.IntN(2)) },
		"zeros":      func(r *rand.Rand, _ int) float64 { return float64(r.IntN(2) * r.IntN(9)) },
	} {
		random := rand.New(rand.NewPCG(1, 2))
		alarms := 0
		for range trials {
			// With no least change, this is the rule's own error rate.
			if c, _ := simulate(random, Schedule{MostPairs: 12}, measure, 1); c.callsAChange() {
				alarms++
			}
		}
		t.Logf("%s: %d false alarms in %d", name, alarms, trials)
		if alarms > trials/20 {
			t.Errorf("%s: too many false alarms", name)
		}
	}
}

func TestPairsFindAChangeUnderDrift(t *testing.T) {
	for _, test := range []struct {
		scale, noise float64
		leastFound   int
		mostPairs    float64
	}{
		{7, 0.10, 99, 4.1},
		{1.5, 0.10, 98, 9},
		{1.2, 0.05, 95, 10},
		{1.2, 0.10, 55, 12},
	} {
		random := rand.New(rand.NewPCG(3, 4))
		drifting := func(r *rand.Rand, nth int) float64 { return math.Pow(1.02, float64(nth)) * noise(r, test.noise) }
		var found, pairs int
		for range trials {
			c, taken := simulate(random, Schedule{MostPairs: 12, LeastChange: DefaultLeastChange}, drifting, test.scale)
			pairs += taken
			if c.Metrics[0].Verdict == Worse {
				found++
			}
		}
		meanPairs := float64(pairs) / trials
		t.Logf("%v times, noise %v: found in %d of %d, after %.1f pairs", test.scale, test.noise, found, trials, meanPairs)
		if 100*found < test.leastFound*trials || meanPairs > test.mostPairs {
			t.Errorf("want %d%% found, within %v pairs", test.leastFound, test.mostPairs)
		}
	}
}

func TestSteadySidesAreCalledTheSameEarly(t *testing.T) {
	steady := func(r *rand.Rand, _ int) float64 { return noise(r, 0.005) }
	c, pairs := simulate(rand.New(rand.NewPCG(5, 6)), Schedule{MostPairs: 12, LeastChange: DefaultLeastChange}, steady, 1)
	if c.Verdict != Same || !c.Conclusive || pairs != FewestPairs {
		t.Errorf("after %d pairs: %s", pairs, c.Summary())
	}
}

func TestTheLooksShareAllOfAlpha(t *testing.T) {
	for most := FewestPairs; most < 30; most++ {
		schedule := Schedule{MostPairs: most}
		spent := schedule.share(most)
		for pairs := FewestPairs; pairs < most; pairs += 2 {
			spent += schedule.share(pairs)
		}
		if math.Abs(spent-1) > 1e-9 {
			t.Errorf("%d pairs spend %v", most, spent)
		}
	}
}

func TestARowsRatioIsThatOfItsOwnColumns(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 200 {
		var sides [2][]Measurement
		for range 1 + random.IntN(8) {
			for side := range sides {
				value := []float64{0, math.NaN(), noise(random, 1)}[min(2, random.IntN(20))]
				sides[side] = append(sides[side], runsOf("startup_p99_ms", result.Higher, value)...)
			}
		}
		c, _ := Schedule{MostPairs: 12}.Judge(sides[0], sides[1])
		for _, m := range c.Metrics {
			if m.Ratio == nil {
				continue
			}
			outside := m.RatioInterval != nil && (*m.Ratio < m.RatioInterval[0] || *m.Ratio > m.RatioInterval[1])
			if outside || math.Abs(*m.Ratio**m.A-*m.B) > 1e-9 {
				t.Fatalf("A is %v and B %v, beside a ratio of %v in %v", *m.A, *m.B, *m.Ratio, m.RatioInterval)
			}
		}
	}
}
