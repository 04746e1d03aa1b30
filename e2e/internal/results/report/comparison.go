package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const maxDifferences = 200

// comparisonView is two sides of a trial: A and B, or a sweep's last good value and its first bad one.
type comparisonView struct {
	Flags       [2][]string          `json:"flags"`
	Differences []compare.Difference `json:"differences"`
	// InHistory says when the job itself went from A to B.
	InHistory string       `json:"inHistory,omitempty"`
	Metrics   []metricView `json:"metrics"`
	// LeastChange is a fraction, and Method says how the ratios were judged.
	LeastChange float64 `json:"leastChange"`
	Method      string  `json:"method,omitempty"`
	// Pairs are places in the page's runs.
	Pairs         [][2]int          `json:"pairs"`
	Distributions [][2]distribution `json:"distributions"`
	Causes        []causeView       `json:"causes"`
	Flames        []flameView       `json:"flames"`
	// Unexplained says which causes could not be looked for.
	Unexplained []string `json:"unexplained"`
}

type metricView struct {
	Name     string          `json:"name"`
	Title    string          `json:"title"`
	Unit     string          `json:"unit,omitempty"`
	Headline bool            `json:"headline,omitempty"`
	A        *float64        `json:"a"`
	B        *float64        `json:"b"`
	Ratio    *float64        `json:"ratio"`
	Interval *[2]float64     `json:"interval"`
	Verdict  compare.Verdict `json:"verdict"`
}

// A causeView is something that grew. Flame names the graph that shows it, if it is a function.
type causeView struct {
	Where string  `json:"where"`
	Name  string  `json:"name"`
	Flame string  `json:"flame,omitempty"`
	Unit  string  `json:"unit"`
	A     float64 `json:"a"`
	B     float64 `json:"b"`
}

// comparedSides gives the places in Sides of A and B.
func (t *trialResults) comparedSides() (sides [2]int, found bool) {
	if t.Sweep == nil {
		return [2]int{0, 1}, len(t.Sides) == 2
	}
	if t.Comparison == nil {
		return sides, false
	}
	for i, compared := range []compare.Side{t.Comparison.A, t.Comparison.B} {
		sides[i] = slices.IndexFunc(t.Sides, func(side trials.Side) bool { return side.Dir == filepath.Base(compared.Dir) })
	}
	return sides, sides[0] >= 0 && sides[1] >= 0
}

// pairs gives the places of the judged runs, A's first.
func (t *trialResults) pairs(sides [2]int) [][2]int {
	pairs := [][2]int{}
	// A run waits for its partner. If its own side runs again first, that pair was taken again.
	waiting := [2]int{-1, -1}
	for i, run := range t.Runs {
		own := slices.Index(sides[:], run.Side)
		if own < 0 || run.Against != sides[1-own] || run.Profiled || !run.Status.Counts() {
			continue
		}
		waiting[own] = i
		if waiting[1-own] >= 0 {
			pairs = append(pairs, waiting)
			waiting = [2]int{-1, -1}
		}
	}
	return pairs
}

func (t *trialResults) comparisonView(sides [2]int, history []artifacts.ProwRun) *comparisonView {
	view := &comparisonView{
		Pairs: t.pairs(sides), Differences: []compare.Difference{}, Metrics: []metricView{}, Causes: []causeView{}, Unexplained: []string{},
	}
	for i, side := range sides {
		view.Flags[i] = append([]string{}, t.Sides[side].Flags...)
	}
	view.Distributions = t.pairedDistributions(view.Pairs)
	var missing []string
	view.Flames, missing = t.flames(sides)
	if outcome := t.Comparison; outcome != nil {
		view.addOutcome(outcome, t)
		view.InHistory = inHistory(outcome.Differences, history)
		for _, warning := range outcome.Warnings {
			t.notices = append(t.notices, clip(plainNames(warning.String(), t.figures)))
		}
	}
	view.Unexplained = append(view.Unexplained, missing...)
	return view
}

func (v *comparisonView) addOutcome(outcome *compare.Outcome, t *trialResults) {
	v.Differences = append(v.Differences, outcome.Differences[:min(len(outcome.Differences), maxDifferences)]...)
	v.LeastChange = outcome.LeastChange
	v.Method = fmt.Sprintf("A change counts from %.3g%%. The bar is the %.3g%% interval of B over A, on a logarithmic scale.",
		100*outcome.LeastChange, 100*outcome.Confidence)
	for _, m := range outcome.Metrics {
		view := metricView{Name: m.Name, Headline: m.Headline, A: m.A, B: m.B, Ratio: m.Ratio, Interval: m.RatioInterval, Verdict: m.Verdict}
		view.Title, view.Unit = inWords(t.figureNamed(m.Name))
		v.Metrics = append(v.Metrics, view)
	}
	addFunctions := func(causes []profiles.Cause, kind, unit string) {
		for _, c := range causes {
			v.Causes = append(v.Causes, causeView{componentWords(c.Component), c.Function, flameName(c.Component, kind), unit, c.A, c.B})
		}
	}
	addSteps := func(steps []compare.Step, where, unit string) {
		for _, step := range steps {
			v.Causes = append(v.Causes, causeView{Where: where, Name: strings.ReplaceAll(step.Name, "_", " "), Unit: unit, A: step.A, B: step.B})
		}
	}
	addFunctions(outcome.Why, result.CPUProfile, "s of CPU")
	addFunctions(outcome.Heap, result.HeapProfile, "MiB")
	addSteps(outcome.Phases, "a pod's start", "s")
	addSteps(outcome.Operations, "the runtime", "s")
	if len(v.Flames) > 0 {
		v.Unexplained = append(v.Unexplained, outcome.Unexplained...)
	}
}

// pairedDistributions pools the samples of each side's judged runs.
func (t *trialResults) pairedDistributions(pairs [][2]int) [][2]distribution {
	var pooled [2][]distribution
	for side := range pooled {
		var pods []result.Pod
		var histograms []result.Histogram
		for _, pair := range pairs {
			if measured := t.results[pair[side]]; measured != nil {
				pods = append(pods, measured.Pods...)
				histograms = append(histograms, measured.Histograms...)
			}
		}
		pooled[side] = distributions(pods, histograms)
	}
	both := [][2]distribution{}
	for _, a := range pooled[0] {
		if at := slices.IndexFunc(pooled[1], func(b distribution) bool { return b.Title == a.Title }); at >= 0 {
			both = append(both, [2]distribution{a, pooled[1][at]})
		}
	}
	return both
}

// inHistory finds the latest run at which the job's own parameters and settings went from A's to B's.
func inHistory(differences []compare.Difference, runs []artifacts.ProwRun) string {
	runs = lists.Filter(runs, func(run artifacts.ProwRun) bool { return run.Parameters != nil && !run.Partial })
	isLike := func(run artifacts.ProwRun, valuesOf func(compare.Difference) []string) bool {
		measured := &result.Result{Parameters: run.Parameters, Cluster: run.Cluster, Figures: run.Figures}
		facts := compare.Facts(measured)
		maps.Copy(facts, compare.Settings(measured))
		return !slices.ContainsFunc(differences, func(d compare.Difference) bool { return !slices.Equal(valuesOf(d), []string{facts[d.Name]}) })
	}
	for i := len(runs) - 1; i > 0 && len(differences) > 0; i-- {
		wasA := isLike(runs[i-1], func(d compare.Difference) []string { return d.A })
		if wasA && isLike(runs[i], func(d compare.Difference) []string { return d.B }) {
			return fmt.Sprintf("The job's own runs made this change at run %s.", runs[i].ID)
		}
	}
	return ""
}

// abVerdict gives the headline, and what it leaves out.
func (t *trialResults) abVerdict() (headline, []string) {
	outcome := t.Comparison
	if outcome == nil {
		return headline{"There is no verdict yet", plainTone}, []string{}
	}
	summary := []string{plainNames(outcome.Summary(), t.figures)}
	switch outcome.Verdict {
	case compare.Worse:
		return headline{"B is worse" + t.largestChange(compare.Worse), badTone}, t.besideTheVerdict()
	case compare.Better:
		return headline{"B is better" + t.largestChange(compare.Better), goodTone}, t.besideTheVerdict()
	case compare.Same:
		return headline{fmt.Sprintf("B is the same as A, to within %.3g%%", 100*outcome.LeastChange), goodTone}, []string{}
	case compare.TooFew:
		return headline{"There is no verdict", plainTone}, summary
	}
	const unclear = "It is unclear whether B differs from A"
	return headline{unclear, plainTone}, []string{strings.TrimPrefix(summary[0], unclear+". ")}
}

// largestChange reads ": event delivery (median) rose by 49%".
func (t *trialResults) largestChange(verdict compare.Verdict) string {
	changed := lists.Filter(t.Comparison.Headlines(verdict), func(m compare.Metric) bool { return m.A != nil && m.B != nil })
	if len(changed) == 0 {
		return ""
	}
	size := func(m compare.Metric) float64 { return math.Abs(math.Log(*m.B / *m.A)) }
	m := slices.MaxFunc(changed, func(x, y compare.Metric) int { return cmp.Compare(size(x), size(y)) })
	figure := t.figureNamed(m.Name)
	switch ratio := *cmp.Or(m.Ratio, new(0.0)); {
	case ratio <= 0:
		return fmt.Sprintf(": %s went from %s to %s", inSentence(figure), result.FormatValue(*m.A), withUnit(*m.B, figure))
	case ratio >= 2:
		return fmt.Sprintf(": %s rose to %s times A's", inSentence(figure), result.FormatValue(withDigits(ratio, 2)))
	case ratio > 1:
		return fmt.Sprintf(": %s rose by %.0f%%", inSentence(figure), 100*(ratio-1))
	default:
		return fmt.Sprintf(": %s fell by %.0f%%", inSentence(figure), 100*(1-ratio))
	}
}

// besideTheVerdict says what a verdict of worse or better does not.
func (t *trialResults) besideTheVerdict() []string {
	outcome := t.Comparison
	lines := []string{}
	for _, check := range outcome.BrokenChecks {
		lines = append(lines, check.String())
	}
	if outcome.Verdict == compare.Better && !outcome.Conclusive {
		lines = append(lines, "It is not ruled out that another headline figure is worse.")
	}
	if outcome.Busy != "" {
		lines = append(lines, "No time or CPU figure is believed, because "+plainNames(outcome.Busy, t.figures)+".")
	}
	return lines
}
