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
	// A and B are the medians. Ratio is B over A, or for pairs the geometric mean of that in each pair.
	A             *float64    `json:"a"`
	B             *float64    `json:"b"`
	Ratio         *float64    `json:"ratio"`
	RatioInterval *[2]float64 `json:"ratioInterval"`
	// The intervals hold each median with 95% confidence, which takes six runs.
	AInterval *[2]float64 `json:"aInterval"`
	BInterval *[2]float64 `json:"bInterval"`
	ARuns     int         `json:"aRuns"`
	BRuns     int         `json:"bRuns"`
	P         float64     `json:"p"`
	Verdict   Verdict     `json:"verdict"`
	// Conclusive is true of Better and Worse, and of Same if RatioInterval rules out the least change.
	Conclusive bool `json:"conclusive"`
	// MoreRuns is about how many more runs of each side would settle an unclear figure.
	MoreRuns int `json:"moreRuns,omitempty"`
}

// Word is the verdict as people are shown it.
func (m Metric) Word() string {
	if m.Verdict == Same && !m.Conclusive {
		return "unclear"
	}
	return string(m.Verdict)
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
	from, to, enoughRuns := test(&m, s)
	if !enoughRuns {
		return m
	}
	// The change is measured from the smaller value, so that swapping the sides only swaps better and worse.
	matters := to != from && math.Abs(to-from) >= c.LeastChange*min(math.Abs(from), math.Abs(to))
	switch {
	case m.P > c.Threshold || !matters:
		m.Verdict = Same
	case (to > from) == (s.worse == result.Higher):
		m.Verdict = Worse
	default:
		m.Verdict = Better
	}
	m.Conclusive = m.Verdict != Same || c.rulesOutChange(m.RatioInterval)
	if !m.Conclusive {
		m.MoreRuns = c.moreRuns(m)
	}
	return m
}

// testUnpaired sets p and the ratio's interval, and gives the two values between which the change is measured.
func (c *Comparison) testUnpaired(m *Metric, s *series) (from, to float64, enoughRuns bool) {
	m.P = stats.RankSumP(s.sides[0], s.sides[1])
	interval, ok := stats.RatioInterval(s.sides[0], s.sides[1], c.Confidence)
	if m.Ratio != nil {
		// The interval is of the ratios of single runs, so with odd samples that of the medians could lie outside it.
		interval = [2]float64{min(interval[0], *m.Ratio), max(interval[1], *m.Ratio)}
	}
	if ok {
		m.RatioInterval = finiteInterval(interval)
	}
	return *m.A, *m.B, stats.LeastRankSumP(m.ARuns, m.BRuns) <= c.Threshold
}

// testPairs is as testUnpaired.
func (c *Comparison) testPairs(m *Metric, s *series) (from, to float64, enoughRuns bool) {
	a, b := s.pairs()
	if len(a) < FewestPairs {
		return 0, 0, false
	}
	pairs := stats.NewPairs(a, b)
	m.P = pairs.P()
	ratio, interval, ok := pairs.Ratio(c.Confidence)
	if !ok {
		return *m.A, *m.B, true
	}
	m.RatioInterval = finiteInterval(interval)
	if m.Ratio != nil {
		m.Ratio = finite(ratio)
	}
	return 1, ratio, true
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
