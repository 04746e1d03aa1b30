package compare

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

var columns = []string{"figure", "A", "B", "B/A", "p", "verdict"}

// Text is the comparison for a terminal.
func (o *Outcome) Text() string {
	var out strings.Builder
	for _, line := range o.preamble() {
		fmt.Fprintln(&out, Printable(line))
	}
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\n"+strings.ToUpper(strings.Join(columns, "\t")))
	for _, m := range o.Metrics {
		row := o.row(m)
		if row[0] = Printable(row[0]); m.Headline {
			row[0] += " *"
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // A Builder does not fail.
	fmt.Fprintf(&out, "\n* decides the result. %s\n%s\n", o.method(), o.Summary())
	return out.String()
}

// Markdown is the comparison for a pull request.
func (o *Outcome) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "**%s**\n\n", markdownText(o.Summary()))
	for _, line := range o.preamble() {
		fmt.Fprintf(&out, "- %s\n", markdownText(line))
	}
	fmt.Fprintf(&out, "\n| %s |\n|---|--:|--:|--:|--:|---|\n", strings.Join(columns, " | "))
	for _, m := range o.Metrics {
		row := o.row(m)
		if row[0] = markdownText(row[0]); m.Headline {
			row[0] = "**" + row[0] + "**"
		}
		fmt.Fprintf(&out, "| %s |\n", strings.Join(row, " | "))
	}
	fmt.Fprintf(&out, "\nFigures in bold decide the result. %s\n", o.method())
	return out.String()
}

func (o *Outcome) preamble() []string {
	lines := []string{"A: " + o.A.describe(), "B: " + o.B.describe()}
	for _, side := range []Side{o.A, o.B} {
		for _, left := range side.LeftOut {
			lines = append(lines, fmt.Sprintf("Left out %s: %s", left.Path, left.Reason))
		}
	}
	for _, d := range o.Differences {
		lines = append(lines, "Differs in "+d.String())
	}
	return lines
}

func (s Side) describe() string {
	text := fmt.Sprintf("%s, %d runs", s.Dir, s.Runs)
	if s.Runs == 1 {
		text = strings.TrimSuffix(text, "s")
	}
	if s.Failed > 0 {
		text += fmt.Sprintf(" (%d failed a check)", s.Failed)
	}
	return text
}

func (o *Outcome) row(m Metric) []string {
	name, ratio, p := m.Name, "-", "-"
	if len(o.A.testers()) > 1 || len(o.B.testers()) > 1 {
		name = m.Tester + "/" + name
	}
	if m.Ratio != nil {
		ratio = fmt.Sprintf("%.2f", *m.Ratio)
	}
	if m.A != nil && m.B != nil {
		p = formatP(m.P)
	}
	return []string{name, formatMedian(m.A, m.AInterval), formatMedian(m.B, m.BInterval), ratio, p, string(m.Verdict)}
}

func formatP(p float64) string { return fmt.Sprintf("%.2g", p) }

func formatMedian(median *float64, interval *[2]float64) string {
	if median == nil {
		return "absent"
	}
	text := result.FormatValue(*median)
	if interval == nil || *median == 0 {
		return text
	}
	return fmt.Sprintf("%s ±%.0f%%", text, 100*max(*median-interval[0], interval[1]-*median)/math.Abs(*median))
}

func (c Comparison) method() string {
	return fmt.Sprintf("Medians, ± their 95%% interval. A change counts from %.3g%% and p ≤ %s.", 100*c.LeastChange, formatP(c.Threshold))
}

// Summary is the verdict in a sentence.
func (c Comparison) Summary() string {
	var changes []string
	for _, m := range c.Headlines(c.Verdict) {
		changes = append(changes, m.Change())
	}
	needed := fmt.Sprintf("a verdict needs at least %d runs a side that measured it", c.RunsNeeded)
	var text string
	switch c.Verdict {
	case TooFew:
		if len(changes) == 0 {
			return "No verdict: these runs measured no headline figure."
		}
		return fmt.Sprintf("Too few runs: a verdict needs at least %d a side.", c.RunsNeeded)
	case Same:
		text = "B is not shown to differ from A in a headline figure."
	default:
		text = fmt.Sprintf("B is %s: %s.", c.Verdict, strings.Join(changes, "; "))
	}
	for _, m := range c.Headlines(TooFew) {
		text += fmt.Sprintf(" %s was not judged: %s.", m.Name, needed)
	}
	return text
}

// Change reads "startup_p99_ms 1500 → 1950 (+30%, p=0.0022)".
func (m Metric) Change() string {
	percent := ""
	if m.Ratio != nil {
		percent = fmt.Sprintf("%+.0f%%, ", 100*(*m.Ratio-1))
	}
	return fmt.Sprintf("%s %s → %s (%sp=%s)", m.Name, formatMedian(m.A, nil), formatMedian(m.B, nil), percent, formatP(m.P))
}

// Printable keeps a line break or a terminal's escape in a name from acting as one.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// markdownText escapes whatever could start markup. An underscore inside a word cannot.
func markdownText(text string) string {
	runes := []rune(Printable(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var out strings.Builder
	for i, r := range runes {
		if strings.ContainsRune("\\`*[]<>|&~$", r) || (r == '_' && (!inWord(i-1) || !inWord(i+1))) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
