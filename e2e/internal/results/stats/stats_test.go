package stats

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// enumeratedP deals the values out in every possible way, and counts wins pair by pair.
func enumeratedP(a, b []float64) float64 {
	pooled := slices.Concat(a, b)
	wins := func(inA uint) (count int) {
		for i, x := range pooled {
			for j, y := range pooled {
				switch {
				case inA>>i&1 == 0 || inA>>j&1 == 1:
				case x > y:
					count += 2
				case x == y:
					count++
				}
			}
		}
		return count
	}
	observed := wins(1<<len(a) - 1)
	var atMost, atLeast, all float64
	for inA := range uint(1) << len(pooled) {
		if bits.OnesCount(inA) != len(a) {
			continue
		}
		all++
		count := wins(inA)
		if count <= observed {
			atMost++
		}
		if count >= observed {
			atLeast++
		}
	}
	return min(1, 2*min(atMost, atLeast)/all)
}

func draw(count int, value func() float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = value()
	}
	return values
}

func TestRankSumPIsThatOfExactEnumeration(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		levels := []int{1, 2, 3, 5, 1000}[random.IntN(5)]
		value := func() float64 { return float64(random.IntN(levels)) }
		a := draw(1+random.IntN(7), value)
		b := draw(1+random.IntN(7), value)
		want := enumeratedP(a, b)
		if math.Abs(RankSumP(a, b)-want) > 1e-12 || RankSumP(a, b) != RankSumP(b, a) {
			t.Fatalf("%v against %v: p is %v one way and %v the other, want %v", a, b, RankSumP(a, b), RankSumP(b, a), want)
		}
	}
}

func TestTheApproximationTakesOverSmoothly(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	pooled := draw(140, func() float64 { return float64(random.IntN(20)) })
	for i := range 70 {
		pooled[i] += 2
	}
	sorted := slices.Sorted(slices.Values(pooled))
	var ranks []int
	observed := 0
	for i, value := range pooled {
		ranks = append(ranks, doubledRank(sorted, value))
		if i < 70 {
			observed += ranks[i]
		}
	}
	exact := RankSumP(pooled[:70], pooled[70:])
	approximate := approximateP(ranks, 70, observed)
	if !exactIsCheap(70, 70) || math.Abs(approximate/exact-1) > 0.15 {
		t.Errorf("exactly %v, approximately %v", exact, approximate)
	}
}

func TestIntervalsHoldTheTrueRatio(t *testing.T) {
	const trials, ratio = 2000, 1.3
	random := rand.New(rand.NewPCG(3, 3))
	noise := func() float64 { return math.Exp(0.2 * random.NormFloat64()) }
	for name, intervalOf := range map[string]func(a, b []float64) [2]float64{
		"unpaired": func(a, b []float64) [2]float64 {
			interval, _ := RatioInterval(a, b, 0.95)
			return interval
		},
		"paired": func(a, b []float64) [2]float64 {
			interval, _ := NewPairs(a, b).RatioInterval(0.95)
			return interval
		},
	} {
		held := 0
		for range trials {
			interval := intervalOf(draw(6, noise), draw(6, func() float64 { return ratio * noise() }))
			if interval[0] <= ratio && ratio <= interval[1] {
				held++
			}
		}
		if held < trials*93/100 || held > trials*98/100 {
			t.Errorf("%s: %d of %d intervals held the ratio, want about 95%%", name, held, trials)
		}
	}
}

func TestThreeASideGiveNoInterval(t *testing.T) {
	if interval, ok := RatioInterval([]float64{1, 2, 3}, []float64{4, 5, 6}, 0.95); ok {
		t.Errorf("got %v", interval)
	}
}

func TestCoarsePairsThatAgreeAreNotCertain(t *testing.T) {
	p := NewPairs([]float64{1, 1, 1, 1}, []float64{2, 2, 2, 2}).P()
	if p < 0.05 {
		t.Errorf("p is %v", p)
	}
}
