package stats

import (
	"math"
	"slices"
	"sync"

	moremath "github.com/aclements/go-moremath/stats"
)

// Pairs is Student's t-test on the logarithm of each pair's ratio. Whatever slows both runs of a pair alike cancels.
type Pairs struct {
	mean, standardError float64
	degrees             moremath.TDist
	// shifted is true if a zero made it add a constant to every value, so that the ratios are not the values' own.
	shifted bool
}

// NewPairs takes at least two pairs: a[i] and b[i] ran together.
func NewPairs(a, b []float64) Pairs {
	distinct := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
	pairs := Pairs{degrees: moremath.TDist{V: float64(len(a) - 1)}}
	if slices.Equal(a, b) {
		return pairs
	}
	logOf := math.Log
	if distinct[0] <= 0 {
		pairs.shifted = true
		shift := (distinct[1]-distinct[0])/2 - distinct[0]
		logOf = func(value float64) float64 { return math.Log(value + shift) }
	}
	changes := make([]float64, len(a))
	for i := range a {
		changes[i] = logOf(b[i]) - logOf(a[i])
	}
	deviation := moremath.StdDev(changes)
	// Coarse values, such as 1 and 2, can agree by chance and so seem to have no noise. They are no surer than their step.
	if len(distinct) < 2*len(a) {
		step := math.Inf(1)
		for i := range len(distinct) - 1 {
			step = min(step, logOf(distinct[i+1])-logOf(distinct[i]))
		}
		deviation = max(deviation, step/math.Sqrt2)
	}
	pairs.mean = moremath.Mean(changes)
	pairs.standardError = deviation / math.Sqrt(float64(len(a)))
	return pairs
}

// P is the two-sided p.
func (p Pairs) P() float64 {
	switch {
	case p.mean == 0:
		return 1
	case p.standardError == 0:
		return 0
	}
	return min(1, 2*p.degrees.CDF(-math.Abs(p.mean)/p.standardError))
}

// RatioInterval holds the geometric mean of B over A. There is none if only some values are zero.
func (p Pairs) RatioInterval(confidence float64) (interval [2]float64, ok bool) {
	if p.shifted {
		return interval, false
	}
	margin := Margin(p.standardError, int(p.degrees.V), confidence)
	return [2]float64{math.Exp(p.mean - margin), math.Exp(p.mean + margin)}, true
}

// Margin is half the width of Student's interval around a mean.
func Margin(standardError float64, degrees int, confidence float64) float64 {
	return standardError * criticalT(degrees, confidence)
}

type tLevel struct {
	degrees    int
	confidence float64
}

// criticalValues saves a search by halving for each figure at each look.
var criticalValues sync.Map

func criticalT(degrees int, confidence float64) float64 {
	level := tLevel{degrees, confidence}
	value, known := criticalValues.Load(level)
	if !known {
		value = moremath.InvCDF(moremath.TDist{V: float64(degrees)})((1 + confidence) / 2)
		criticalValues.Store(level, value)
	}
	return value.(float64)
}
