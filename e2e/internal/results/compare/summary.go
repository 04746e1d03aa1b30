package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// Summary is the verdict in a sentence or two.
func (c Comparison) Summary() string {
	if c.Busy != "" {
		return c.findings() + " No time or CPU figure is believed, because " + c.Busy + "."
	}
	return c.findings()
}

// MorePairs is about how many more runs of each side would settle an unclear comparison. It is 0 if none would.
func (c Comparison) MorePairs() int {
	if c.Conclusive {
		return 0
	}
	more := 0
	for _, m := range c.Metrics {
		switch {
		case m.Headline && m.Verdict == TooFew:
			more = max(more, c.RunsNeeded-min(m.ARuns, m.BRuns))
		case m.Headline && m.MoreRuns < mostMoreRuns:
			more = max(more, m.MoreRuns)
		}
	}
	return more
}

func (c Comparison) findings() string {
	var sentences []string
	switch {
	case c.Verdict == TooFew && c.Paired && len(c.Metrics) == 0:
		return "No verdict: no pair of runs was measured."
	case c.Verdict == TooFew && len(c.Headlines(TooFew)) == 0:
		return "No verdict: these runs measured no headline figure."
	case c.Verdict == TooFew:
		return fmt.Sprintf("Too few runs: a verdict needs at least %d a side.", c.RunsNeeded)
	case c.Verdict == Worse && len(c.Headlines(Worse)) == 0:
		sentences = append(sentences, "B is worse.")
	case c.Verdict == Worse, c.Verdict == Better:
		sentences = append(sentences, fmt.Sprintf("B is %s: %s.", c.Verdict, join(c.Headlines(c.Verdict), Metric.Change)))
	case c.Verdict == Same:
		sentences = append(sentences, fmt.Sprintf("B is the same as A, to within %.3g%%, in the headline figures.", 100*c.LeastChange))
	default:
		sentences = append(sentences, "It is unclear whether B differs from A.")
	}
	for _, check := range c.BrokenChecks {
		sentences = append(sentences, check.String())
	}
	if unclear := slices.DeleteFunc(c.Headlines(Unclear), c.isDisturbed); len(unclear) > 0 && c.Verdict != Worse {
		sentences = append(sentences, fmt.Sprintf("A change is neither shown nor ruled out in %s.", join(unclear, c.doubt)))
	}
	for _, m := range c.Headlines(TooFew) {
		sentences = append(sentences,
			fmt.Sprintf("%s was not judged: a verdict needs at least %d runs a side that measured it.", m.Name, c.RunsNeeded))
	}
	if len(c.Unmeasured) > 0 {
		sentences = append(sentences, fmt.Sprintf("No run measured %s.", strings.Join(c.Unmeasured, " or ")))
	}
	return strings.Join(sentences, " ")
}

func join(metrics []Metric, describe func(Metric) string) string {
	return strings.Join(lists.Map(metrics, describe), "; ")
}

// Change reads "startup_p99_ms 1500 → 1950 (+30%, p=0.0022)".
func (m Metric) Change() string {
	percent := ""
	if m.Ratio != nil {
		percent = fmt.Sprintf("%+.0f%%, ", 100*(*m.Ratio-1))
	}
	return fmt.Sprintf("%s %s → %s (%sp=%s)", m.Name, formatCenter(m.A, nil), formatCenter(m.B, nil), percent, formatP(m.P))
}

// doubt reads "startup_p99_ms (about 8 more runs a side would tell)".
func (c Comparison) doubt(m Metric) string {
	note := fmt.Sprintf("about %s a side would tell", english.Count(m.MoreRuns, "more run"))
	if m.MoreRuns >= mostMoreRuns {
		note = fmt.Sprintf("too noisy for even %d more runs a side", mostMoreRuns)
	}
	if !c.mayBeWorse(m) {
		note = "not worse, and perhaps better: " + note
	}
	return fmt.Sprintf("%s (%s)", m.Name, note)
}

func (c Comparison) method() string {
	centers := "Medians"
	if c.Paired {
		centers = "Geometric means"
	}
	return fmt.Sprintf("%s, ± their 95%% interval; B/A, with its %.3g%% interval. A change counts from %.3g%% and p ≤ %s.",
		centers, 100*c.Confidence, 100*c.LeastChange, formatP(c.Threshold))
}
