package compare

import (
	"math/bits"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// FewestPairs can give a verdict. With three, a figure that jumps between two levels by chance would too often look sure.
const FewestPairs = 4

// A Schedule is the plan for judging pairs of runs as they come.
//
// It looks after 4, 6, 8... pairs, and after the last. Each look could raise a false alarm, so they share Alpha:
// the last has half of it, and the early ones the other half in equal parts.
type Schedule struct {
	MostPairs   int
	LeastChange float64
}

// Order gives the sides of a pair, counted from 0, in the order to run them: AB BA BA AB BA AB AB BA, and so on.
// This is the Thue-Morse sequence, in which a steady or a curving drift falls on both sides alike.
func Order(pair int) [2]int {
	first := bits.OnesCount(uint(pair)) % 2
	return [2]int{first, 1 - first}
}

// Judge compares the pairs so far, a[i] with b[i], and says whether to stop.
func (s Schedule) Judge(a, b []Measurement) (c Comparison, stop bool) {
	pairs := len(a)
	alpha := Alpha * s.share(pairs)
	all := collect(a, b)
	c = Comparison{
		Paired:      true,
		Threshold:   alpha / float64(countHeadlines(all)),
		Confidence:  1 - alpha,
		LeastChange: s.LeastChange,
		RunsNeeded:  FewestPairs,
	}
	c.judge(a, b, all)
	isLook := pairs >= FewestPairs && pairs%2 == 0
	return c, pairs >= s.MostPairs || (isLook && c.settled())
}

// NextLook is the number of pairs at which it next looks.
func (s Schedule) NextLook(taken int) int {
	return min(max(FewestPairs, taken+2-taken%2), s.MostPairs)
}

// share is the part of Alpha for a look after so many pairs.
func (s Schedule) share(pairs int) float64 {
	earlyLooks := max(0, s.MostPairs-FewestPairs+1) / 2
	switch {
	case earlyLooks == 0:
		return 1
	case pairs >= s.MostPairs:
		return 0.5
	}
	return 0.5 / float64(earlyLooks)
}

// settled reports whether more pairs could not change the verdict.
func (c Comparison) settled() bool {
	lacksPairs := func(m Metric) bool { return m.A != nil && m.B != nil }
	switch {
	case c.Verdict == Worse:
		return true
	case slices.ContainsFunc(c.Headlines(TooFew), lacksPairs):
		return false
	case c.Verdict == Better:
		return !slices.ContainsFunc(c.Headlines(Unclear), c.mayBeWorse)
	}
	return len(c.Headlines(Unclear)) == 0
}

func (c Comparison) mayBeWorse(m Metric) bool {
	switch {
	case m.RatioInterval == nil, c.isDisturbed(m):
		return true
	case m.Worse == result.Lower:
		return m.RatioInterval[0] < 1/(1+c.LeastChange)
	}
	return m.RatioInterval[1] > 1+c.LeastChange
}
