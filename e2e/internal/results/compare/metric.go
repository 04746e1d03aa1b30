package compare

import (
	"math"
	"slices"

	moremath "github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchmath"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/results/stats"
)

// mostMoreRuns stands for "more than anyone would take".
const mostMoreRuns = 1000

// A Metric is one figure on both sides. What cannot be worked out is nil.
type Metric struct {
	Name     string           `json:"name"`
	Tester   string           `json:"tester"`
	Headline bool             `json:"headline"`
	Worse    result.Direction `json:"worseIf"`
	// A and B are medians, and Ratio is B over A. For pairs with no zero they are geometric means, whose ratio is the one tested.
	A             *float64    `json:"a"`
	B             *float64    `json:"b"`
	Ratio         *float64    `json:"ratio"`
	RatioInterval *[2]float64 `json:"ratioInterval"`
	// The intervals hold A and B with 95% confidence.
	AInterval *[2]float64 `json:"aInterval"`
	BInterval *[2]float64 `json:"bInterval"`
	ARuns     int         `json:"aRuns"`
	BRuns     int         `json:"bRuns"`
	P         float64     `json:"p"`
	Verdict   Verdict     `json:"verdict"`
	// Conclusive is true of Better, Worse and Same.
	Conclusive bool `json:"conclusive"`
	// MoreRuns is about how many more runs of each side would settle an unclear figure.
	MoreRuns int `json:"moreRuns,omitempty"`
}

func (c *Comparison) metric(s *series) Metric {
	m := Metric{Name: s.name, Tester: s.tester, Headline: s.headline, Worse: s.worse, P: 1, Verdict: TooFew}
	m.ARuns = len(s.sides[0])
	m.BRuns = len(s.sides[1])
	m.A, m.AInterval = median(s.sides[0])
	m.B, m.BInterval = median(s.sides[1])
	if m.A == nil || m.B == nil {
		return m
	}
	m.Ratio = finite(*m.B / *m.A)
	test := c.testUnpaired
	if c.Paired {
		test = c.testPairs
	}
	if enoughRuns := test(&m, s); !enoughRuns {
		return m
	}
	from, to := *m.A, *m.B
	// The change is measured from the smaller value, so that swapping the sides only swaps better and worse.
	matters := to != from && math.Abs(to-from) >= c.LeastChange*min(math.Abs(from), math.Abs(to))
	shown := matters && m.P <= c.Threshold
	switch {
	case c.isDisturbed(m):
		m.Verdict = Unclear
	case !shown && c.rulesOutChange(m.RatioInterval):
		m.Verdict = Same
	case !shown:
		m.Verdict = Unclear
		m.MoreRuns = c.moreRuns(m)
	case (to > from) == (s.worse == result.Higher):
		m.Verdict = Worse
	default:
		m.Verdict = Better
	}
	m.Conclusive = m.Verdict != Unclear
	return m
}

// isDisturbed is true of a figure that the machine's other load may have moved.
func (c *Comparison) isDisturbed(m Metric) bool { return c.Busy != "" && result.Timed(m.Name) }

// testUnpaired sets p and the ratio's interval.
func (c *Comparison) testUnpaired(m *Metric, s *series) (enoughRuns bool) {
	m.P = stats.RankSumP(s.sides[0], s.sides[1])
	interval, ok := stats.RatioInterval(s.sides[0], s.sides[1], c.Confidence)
	if m.Ratio != nil {
		// The interval is of the ratios of single runs, so with odd samples that of the medians could lie outside it.
		interval = [2]float64{min(interval[0], *m.Ratio), max(interval[1], *m.Ratio)}
	}
	if ok {
		m.RatioInterval = finiteInterval(interval)
	}
	return stats.LeastRankSumP(m.ARuns, m.BRuns) <= c.Threshold
}

// testPairs also sets A and B anew, from the runs that were paired, so that the columns agree.
func (c *Comparison) testPairs(m *Metric, s *series) (enoughRuns bool) {
	a, b := s.pairs()
	if len(a) == 0 {
		return false
	}
	center := geometricMean
	if min(slices.Min(a), slices.Min(b)) <= 0 {
		center = median
	}
	m.A, m.AInterval = center(a)
	m.B, m.BInterval = center(b)
	m.Ratio = finite(*m.B / *m.A)
	if len(a) < FewestPairs {
		return false
	}
	pairs := stats.NewPairs(a, b)
	m.P = pairs.P()
	if interval, ok := pairs.RatioInterval(c.Confidence); ok {
		m.RatioInterval = finiteInterval(interval)
	}
	return true
}

func (c *Comparison) rulesOutChange(interval *[2]float64) bool {
	return interval != nil && interval[0] >= 1/(1+c.LeastChange) && interval[1] <= 1+c.LeastChange
}

// moreRuns supposes that the ratio stays where it is, while its interval narrows with the square root of the runs.
func (c *Comparison) moreRuns(m Metric) int {
	runs := min(m.ARuns, m.BRuns)
	if m.Ratio == nil || m.RatioInterval == nil || m.RatioInterval[0] <= 0 {
		// Zeros leave no interval to go by.
		return runs
	}
	margin := math.Log(m.RatioInterval[1]/m.RatioInterval[0]) / 2
	change := math.Abs(math.Log(*m.Ratio))
	least := math.Log1p(c.LeastChange)
	// A ratio just below the least change would need endless runs, but it will move to one side or the other.
	wanted := max(least-change, least/4)
	if change >= least {
		wanted = change * moremath.StdNormal.InvCDF((1+c.Confidence)/2) / moremath.StdNormal.InvCDF(1-c.Threshold/2)
	}
	tooWide := margin / wanted
	more := math.Ceil(float64(runs)*tooWide*tooWide) - float64(runs)
	if math.IsNaN(more) {
		return mostMoreRuns
	}
	return int(min(max(more, 1), mostMoreRuns))
}

func median(values []float64) (center *float64, interval *[2]float64) {
	if len(values) == 0 {
		return nil, nil
	}
	// NewSample sorts what it is given, which would undo the pairs.
	sample := benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
	summary := benchmath.AssumeNothing.Summary(sample, confidence)
	return finite(summary.Center), finiteInterval([2]float64{summary.Lo, summary.Hi})
}

// geometricMean takes values above zero.
func geometricMean(values []float64) (center *float64, interval *[2]float64) {
	// Measured from the first value, equal values come back exactly.
	first := values[0]
	logs := make([]float64, len(values))
	for i, value := range values {
		logs[i] = math.Log(value / first)
	}
	center = new(first * math.Exp(moremath.Mean(logs)))
	if len(values) < FewestPairs {
		return center, nil
	}
	margin := stats.Margin(moremath.StdDev(logs)/math.Sqrt(float64(len(logs))), len(logs)-1, confidence)
	return center, finiteInterval([2]float64{*center / math.Exp(margin), *center * math.Exp(margin)})
}

func finite(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}

func finiteInterval(interval [2]float64) *[2]float64 {
	if finite(interval[0]) == nil || finite(interval[1]) == nil {
		return nil
	}
	return &interval
}
