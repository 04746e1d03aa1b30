// Package compare tells a regression from noise, between two sets of runs.
package compare

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/perf/benchmath"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const (
	// Alpha is the chance of a false alarm that one comparison accepts, over its headline figures together.
	Alpha = 0.05
	// DefaultLeastChange is the smallest change of a median that matters, as a fraction.
	DefaultLeastChange = 0.10
	confidence         = 0.95
)

// headlines alone decide whether a comparison fails. Each is worse when higher.
// Six runs a side cannot give a p below 0.002, so Alpha can be shared among only a few.
var headlines = []string{
	"startup_p50_ms", "startup_p99_ms", "kubelet_cpu_cores", "runtime_cpu_cores",
	"apiserver_cpu_seconds", "delivery_p50_ms", "delivery_p99_ms", "events_missed",
}

// IsHeadline reports whether a figure can fail a comparison.
func IsHeadline(figure string) bool { return slices.Contains(headlines, figure) }

// Verdict is how B stands to A.
type Verdict string

const (
	Better Verdict = "better"
	Worse  Verdict = "worse"
	// Same means that no difference was shown, not that there is none.
	Same   Verdict = "same"
	TooFew Verdict = "too-few"
)

// A Run is one finished run.
type Run struct {
	// Tester keeps apart the figures of different suites.
	Tester     string
	Figures    []result.Figure
	Parameters map[string]string
}

// Options tune a comparison.
type Options struct {
	// LeastChange is a fraction; a smaller change is Same, however sure.
	LeastChange float64
	// Siblings is the number of other comparisons made with this one.
	// Alpha is shared with them as far as the runs can still show a change.
	Siblings int
}

// A Metric is one figure on both sides. What cannot be worked out is nil.
type Metric struct {
	Name     string           `json:"name"`
	Tester   string           `json:"tester"`
	Headline bool             `json:"headline"`
	Worse    result.Direction `json:"worseIf"`
	// A and B are the medians, and Ratio is B over A.
	A     *float64 `json:"a"`
	B     *float64 `json:"b"`
	Ratio *float64 `json:"ratio"`
	// The intervals hold each median with 95% confidence, which takes six runs.
	AInterval *[2]float64 `json:"aInterval"`
	BInterval *[2]float64 `json:"bInterval"`
	ARuns     int         `json:"aRuns"`
	BRuns     int         `json:"bRuns"`
	P         float64     `json:"p"`
	Verdict   Verdict     `json:"verdict"`
}

// A Difference is a parameter that was not the same in every run.
type Difference struct {
	Name string   `json:"name"`
	A    []string `json:"a"`
	B    []string `json:"b"`
}

// A Comparison is the statistics between two sets of runs.
type Comparison struct {
	// Verdict is over the headline figures.
	Verdict Verdict  `json:"verdict"`
	Metrics []Metric `json:"metrics"`
	// Threshold is the p that a figure must reach.
	Threshold   float64 `json:"threshold"`
	LeastChange float64 `json:"leastChange"`
	// RunsNeeded is how many runs a side can reach Threshold.
	RunsNeeded  int          `json:"runsNeeded"`
	Differences []Difference `json:"differences"`
}

// Headlines lists the headline figures that got a verdict.
func (c Comparison) Headlines(verdict Verdict) []Metric {
	return slices.DeleteFunc(slices.Clone(c.Metrics), func(m Metric) bool { return !m.Headline || m.Verdict != verdict })
}

// series is one figure's values on each side.
type series struct {
	tester, name string
	worse        result.Direction
	sides        [2][]float64
}

// Runs compares every figure that has a worse direction, by the Mann-Whitney test with Bonferroni's correction.
func Runs(a, b []Run, options Options) Comparison {
	all := collect(a, b)
	seen, tested, reachable := 0, 0, 0.0
	for _, s := range all {
		if !IsHeadline(s.name) {
			continue
		}
		if seen++; len(s.sides[0]) > 0 && len(s.sides[1]) > 0 {
			tested++
			reachable = max(reachable, leastP(len(s.sides[0]), len(s.sides[1])))
		}
	}
	// While one side has no runs, RunsNeeded must still allow for the figures that it will have.
	threshold := Alpha / float64(cmp.Or(tested, seen, 1))
	if tested == 0 {
		reachable = 1
	}
	// The margin keeps rounding from putting the least p out of reach.
	threshold = min(threshold, max(threshold/float64(1+options.Siblings), reachable*1.001))

	c := Comparison{Verdict: TooFew, Metrics: []Metric{}, Threshold: threshold, LeastChange: options.LeastChange, Differences: differences(a, b)}
	for leastP(c.RunsNeeded, c.RunsNeeded) > threshold {
		c.RunsNeeded++
	}
	for _, s := range all {
		c.Metrics = append(c.Metrics, s.judge(threshold, options.LeastChange))
	}
	for _, verdict := range []Verdict{Same, Better, Worse} {
		if len(c.Headlines(verdict)) > 0 {
			c.Verdict = verdict
		}
	}
	return c
}

// collect gives the headline figures first, and the rest as the tester ordered them.
func collect(a, b []Run) []*series {
	var all []*series
	known := map[[2]string]*series{}
	for side, runs := range [][]Run{a, b} {
		for _, run := range runs {
			for _, figure := range run.Figures {
				worse := figure.Worse
				if IsHeadline(figure.Name) {
					worse = result.Higher
				}
				if figure.Value == nil || (worse != result.Higher && worse != result.Lower) {
					continue
				}
				key := [2]string{run.Tester, figure.Name}
				if known[key] == nil {
					known[key] = &series{tester: run.Tester, name: figure.Name, worse: worse}
					all = append(all, known[key])
				}
				known[key].sides[side] = append(known[key].sides[side], *figure.Value)
			}
		}
	}
	slices.SortStableFunc(all, func(x, y *series) int { return cmp.Compare(Rank(x.name), Rank(y.name)) })
	return all
}

// Rank orders figures for showing: the headline ones, then all the rest alike.
func Rank(figure string) int {
	if i := slices.Index(headlines, figure); i >= 0 {
		return i
	}
	return len(headlines)
}

// leastP is the two-sided p of two samples that do not overlap at all: 2 over (m+n choose m).
func leastP(m, n int) float64 {
	p := 2.0
	for i := 1; i <= m; i++ {
		p *= float64(i) / float64(n+i)
	}
	return min(1, p)
}

func (s *series) judge(threshold, leastChange float64) Metric {
	m := Metric{Name: s.name, Tester: s.tester, Headline: IsHeadline(s.name), Worse: s.worse,
		ARuns: len(s.sides[0]), BRuns: len(s.sides[1]), P: 1, Verdict: TooFew}
	thresholds := &benchmath.Thresholds{CompareAlpha: threshold}
	a, b := benchmath.NewSample(s.sides[0], thresholds), benchmath.NewSample(s.sides[1], thresholds)
	m.A, m.AInterval = summarize(a)
	m.B, m.BInterval = summarize(b)
	if m.A == nil || m.B == nil {
		return m
	}
	m.Ratio = finite(*m.B / *m.A)
	m.P = min(1, benchmath.AssumeNothing.Compare(a, b).P)
	// The change is measured from the smaller median, so that swapping the sides only swaps better and worse.
	change := math.Abs(*m.B - *m.A)
	switch {
	case leastP(m.ARuns, m.BRuns) > threshold:
	case m.P > threshold, change == 0, change < leastChange*min(math.Abs(*m.A), math.Abs(*m.B)):
		m.Verdict = Same
	case (*m.B > *m.A) == (s.worse == result.Higher):
		m.Verdict = Worse
	default:
		m.Verdict = Better
	}
	return m
}

func summarize(sample *benchmath.Sample) (median *float64, interval *[2]float64) {
	if len(sample.Values) == 0 {
		return nil, nil
	}
	summary := benchmath.AssumeNothing.Summary(sample, confidence)
	if finite(summary.Lo) != nil && finite(summary.Hi) != nil {
		interval = &[2]float64{summary.Lo, summary.Hi}
	}
	return finite(summary.Center), interval
}

func finite(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}

func differences(a, b []Run) []Difference {
	values := map[[2]string]*Difference{}
	for side, runs := range [][]Run{a, b} {
		for _, run := range runs {
			for name, value := range run.Parameters {
				key := [2]string{run.Tester, name}
				if values[key] == nil {
					values[key] = &Difference{Name: name, A: []string{}, B: []string{}}
				}
				if list := []*[]string{&values[key].A, &values[key].B}[side]; !slices.Contains(*list, value) {
					*list = append(*list, value)
					slices.Sort(*list)
				}
			}
		}
	}
	found := []Difference{}
	for _, key := range slices.SortedFunc(maps.Keys(values), func(x, y [2]string) int { return slices.Compare(x[:], y[:]) }) {
		if d := values[key]; len(d.A) > 1 || !slices.Equal(d.A, d.B) {
			found = append(found, *d)
		}
	}
	return found
}

// String reads "scenario: by-name → by-label".
func (d Difference) String() string {
	side := func(values []string) string { return cmp.Or(strings.Join(values, ", "), "(none)") }
	return d.Name + ": " + side(d.A) + " → " + side(d.B)
}
