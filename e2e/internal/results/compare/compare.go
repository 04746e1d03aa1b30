// Package compare tells a regression from noise between two sets of runs, and says why it happened.
package compare

import (
	"cmp"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/stats"
)

const (
	// Alpha is the chance of a false alarm that one comparison accepts, over its headline figures together.
	Alpha = 0.05
	// DefaultLeastChange is the smallest change that matters, as a fraction.
	DefaultLeastChange = 0.10
	confidence         = 1 - Alpha
)

// Verdict is how B stands to A.
type Verdict string

const (
	Better Verdict = "better"
	Worse  Verdict = "worse"
	// Same means that the least change is ruled out, both ways.
	Same Verdict = "same"
	// Unclear means that a change is neither shown nor ruled out.
	Unclear Verdict = "unclear"
	TooFew  Verdict = "too-few"
)

// A Comparison is the statistics between two sets of runs.
type Comparison struct {
	// Verdict is over the headline figures.
	Verdict Verdict `json:"verdict"`
	// Conclusive is true of Worse and Same, and of Better if no other headline figure may be worse.
	Conclusive bool     `json:"conclusive"`
	Metrics    []Metric `json:"metrics"`
	// Threshold is the p that a figure must reach.
	Threshold   float64 `json:"threshold"`
	LeastChange float64 `json:"leastChange"`
	// RunsNeeded is how many runs a side can reach Threshold.
	RunsNeeded int `json:"runsNeeded"`
	// Paired is true if the runs were judged as pairs. Confidence is that of each RatioInterval.
	Paired      bool         `json:"paired"`
	Confidence  float64      `json:"confidence"`
	Differences []Difference `json:"differences"`
	// Unmeasured are the headline figures that no run could measure.
	Unmeasured   []string      `json:"unmeasured"`
	BrokenChecks []BrokenCheck `json:"brokenChecks"`
	// Busy says how the machine was loaded by others, if that kept the runs from being believed.
	Busy string `json:"busy,omitempty"`
}

// Headlines lists the headline figures that got a verdict.
func (c Comparison) Headlines(verdict Verdict) []Metric {
	return slices.DeleteFunc(slices.Clone(c.Metrics), func(m Metric) bool { return !m.Headline || m.Verdict != verdict })
}

// Runs compares every figure that has a worse direction, by the Mann-Whitney test with Bonferroni's correction.
// leastChange is a fraction; a smaller change is never Worse or Better, however sure.
func Runs(a, b []Measurement, leastChange float64) Comparison {
	all := collect(a, b)
	threshold := Alpha / float64(countHeadlines(all))
	c := Comparison{Threshold: threshold, LeastChange: leastChange, Confidence: confidence}
	for stats.LeastRankSumP(c.RunsNeeded, c.RunsNeeded) > threshold {
		c.RunsNeeded++
	}
	c.judge(a, b, all)
	return c
}

// countHeadlines counts those that share Alpha. While one side has no runs, it allows for the figures that it will have.
func countHeadlines(all []*series) int {
	var seen, onBothSides int
	for _, s := range all {
		if s.headline {
			seen++
		}
		if s.headline && s.onBothSides() {
			onBothSides++
		}
	}
	return cmp.Or(onBothSides, seen, 1)
}

// judge fills in a comparison whose rules are set.
func (c *Comparison) judge(a, b []Measurement, all []*series) {
	c.Differences = differences(a, b)
	for _, run := range slices.Concat(a, b) {
		c.Busy = cmp.Or(c.Busy, run.Busy())
	}
	c.Metrics = []Metric{}
	for _, s := range all {
		c.Metrics = append(c.Metrics, c.metric(s))
	}
	c.Unmeasured = unmeasured(slices.Concat(a, b), all)
	c.BrokenChecks = brokenChecks(a, b)
	c.Verdict = c.overall()
	c.Conclusive = c.Verdict == Worse || c.Verdict == Same || (c.Verdict == Better && c.RulesOutWorse())
}

func (c Comparison) overall() Verdict {
	some := func(verdict Verdict) bool { return len(c.Headlines(verdict)) > 0 }
	switch {
	case some(Worse), c.breaksEveryPair():
		return Worse
	case !some(Better) && !some(Same) && !some(Unclear):
		return TooFew
	case len(c.BrokenChecks) > 0:
		return Unclear
	case some(Better):
		return Better
	case some(Unclear), some(TooFew), len(c.Unmeasured) > 0:
		return Unclear
	}
	return Same
}

// RulesOutWorse is true if every headline figure was judged, and neither a figure nor a check may be worse.
func (c Comparison) RulesOutWorse() bool {
	if c.Verdict == Worse || c.Verdict == TooFew || len(c.BrokenChecks) > 0 {
		return false
	}
	allJudged := len(c.Headlines(TooFew)) == 0 && len(c.Unmeasured) == 0
	return allJudged && !slices.ContainsFunc(c.Headlines(Unclear), c.mayBeWorse)
}
