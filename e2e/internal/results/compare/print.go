package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
	"github.com/prowgrid/prowgrid/internal/plaintext"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

// linesOfAKind is how many differences or warnings are printed. The JSON has them all.
const linesOfAKind = 20

// A Table's first row is its heading.
type Table [][]string

// Text is the comparison for a terminal.
func (o *Outcome) Text() string { return o.Evidence() + plaintext.Blanked(o.Summary()) + "\n" }

// Evidence is Text without its last line, the summary.
func (o *Outcome) Evidence() string {
	var out strings.Builder
	for _, line := range o.preamble() {
		fmt.Fprintln(&out, plaintext.Blanked(line))
	}
	if len(o.Metrics) == 0 {
		return out.String()
	}
	shown := slices.DeleteFunc(slices.Clone(o.Metrics), isDetail)
	figures := o.figureTable(shown)
	for i, m := range shown {
		if m.Headline {
			figures[i+1][0] += " *"
		}
	}
	figures.shouted().WriteText(&out)
	fmt.Fprintf(&out, "\n* decides the result. %s\n", o.method())
	if hidden := len(o.Metrics) - len(shown); hidden > 0 {
		fmt.Fprintf(&out, "-o markdown, json and csv have %s.\n", english.Count(hidden, "more figure"))
	}
	causes := o.causeTables()
	for _, t := range causes {
		t.shouted().WriteText(&out)
	}
	for _, command := range o.Commands {
		fmt.Fprintln(&out, "For more:", plaintext.Blanked(command))
	}
	for _, line := range o.Unexplained {
		fmt.Fprintln(&out, plaintext.Blanked(line))
	}
	if len(causes) > 0 {
		fmt.Fprintln(&out)
	}
	return out.String()
}

// isDetail is true of a row that a terminal leaves out. A CRI operation that matters is among the causes.
func isDetail(m Metric) bool {
	_, isOperation := result.CRIOperation(m.Name)
	changed := m.Verdict == Worse || m.Verdict == Better
	return !m.Headline && (isOperation || !changed)
}

// shouted has its heading in capitals.
func (t Table) shouted() Table {
	return append(Table{lists.Map(t[0], strings.ToUpper)}, t[1:]...)
}

// WriteText writes an empty line, and then the table in columns.
func (t Table) WriteText(out *strings.Builder) {
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out)
	for _, row := range t {
		fmt.Fprintln(columns, strings.Join(lists.Map(row, plaintext.Blanked), "\t"))
	}
	_ = columns.Flush() // A Builder does not fail.
}

// Markdown is the comparison for a pull request.
func (o *Outcome) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "**%s**\n\n", markdownText(o.Summary()))
	for _, line := range o.preamble() {
		fmt.Fprintf(&out, "- %s\n", markdownText(line))
	}
	o.figureTable(o.Metrics).writeMarkdown(&out, "|---|--:|--:|--:|--:|--:|---|", func(row int) bool { return o.Metrics[row].Headline })
	fmt.Fprintf(&out, "\nFigures in bold decide the result. %s\n", o.method())
	for _, t := range o.causeTables() {
		t.writeMarkdown(&out, "|---|--:|--:|", func(int) bool { return false })
	}
	for _, command := range o.Commands {
		fmt.Fprintf(&out, "\n    %s\n", plaintext.Blanked(command))
	}
	for _, line := range o.Unexplained {
		fmt.Fprintf(&out, "\n%s\n", markdownText(line))
	}
	return out.String()
}

func (t Table) writeMarkdown(out *strings.Builder, alignment string, isBold func(row int) bool) {
	fmt.Fprintf(out, "\n| %s |\n%s\n", strings.Join(t[0], " | "), alignment)
	for i, row := range t[1:] {
		cells := lists.Map(row, markdownText)
		if isBold(i) {
			cells[0] = "**" + cells[0] + "**"
		}
		fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
	}
}

func (o *Outcome) preamble() []string {
	lines := []string{"A: " + o.A.describe(), "B: " + o.B.describe()}
	for _, side := range []Side{o.A, o.B} {
		for _, left := range side.LeftOut {
			lines = append(lines, fmt.Sprintf("Left out %s: %s", left.Path, left.Reason))
		}
	}
	lines = append(lines, firstFew("Differs in ", o.Differences)...)
	return append(lines, firstFew("Warning: ", o.Warnings)...)
}

func firstFew[T fmt.Stringer](prefix string, items []T) []string {
	var lines []string
	for _, item := range items[:min(len(items), linesOfAKind)] {
		lines = append(lines, prefix+item.String())
	}
	if len(items) > linesOfAKind {
		lines = append(lines, fmt.Sprintf("%s%d more, which -o json lists", prefix, len(items)-linesOfAKind))
	}
	return lines
}

func (s Side) describe() string {
	text := s.Dir + ", " + english.Count(s.Runs, "run")
	if len(s.Flags) > 0 {
		text += " with " + strings.Join(lists.Map(s.Flags, shellword.Quote), " ")
	}
	if s.Failed > 0 {
		text += fmt.Sprintf(" (%d failed a check)", s.Failed)
	}
	return text
}

func (o *Outcome) figureTable(metrics []Metric) Table {
	severalTesters := len(o.A.testers()) > 1 || len(o.B.testers()) > 1
	rows := Table{{"figure", "A", "B", "B/A", "interval", "p", "verdict"}}
	for _, m := range metrics {
		row := []string{m.Name, formatCenter(m.A, m.AInterval), formatCenter(m.B, m.BInterval), "-", "-", "-", string(m.Verdict)}
		if severalTesters {
			row[0] = m.Tester + "/" + m.Name
		}
		if m.Ratio != nil {
			row[3] = fmt.Sprintf("%.2f", *m.Ratio)
		}
		if m.Ratio != nil && m.RatioInterval != nil {
			row[4] = fmt.Sprintf("%.2f to %.2f", m.RatioInterval[0], m.RatioInterval[1])
		}
		if m.A != nil && m.B != nil && (!o.Paired || m.Verdict != TooFew) {
			row[5] = formatP(m.P)
		}
		rows = append(rows, row)
	}
	return rows
}

// causeTables has a table for each kind of cause that was found.
func (e Explanation) causeTables() []Table {
	var tables []Table
	add := func(heading, unit string, steps []Step) {
		t := Table{{heading, "A", "B"}}
		for _, step := range steps {
			t = append(t, []string{step.Name, result.FormatValue(step.A) + " " + unit, result.FormatValue(step.B) + " " + unit})
		}
		if len(steps) > 0 {
			tables = append(tables, t)
		}
	}
	add("phase of start-up that grew", "s", e.Phases)
	add("CRI operation that grew", "s", e.Operations)
	add("function whose CPU time grew", "s", asSteps(e.Why))
	add("function whose heap grew", "MiB", asSteps(e.Heap))
	return tables
}

// ChiefCause names what grew most, or is "". A step of a pod's start says more than a function does.
func (e Explanation) ChiefCause() string {
	causes := slices.Concat(e.Operations, e.Phases, asSteps(e.Why), asSteps(e.Heap))
	if len(causes) == 0 {
		return ""
	}
	return causes[0].Name
}

// asSteps shortens each function's import path to its last part.
func asSteps(causes []profiles.Cause) []Step {
	var steps []Step
	for _, cause := range causes {
		name, _, _ := strings.Cut(cause.Function, "[")
		name = cause.Function[strings.LastIndex(name, "/")+1:]
		steps = append(steps, Step{Name: cause.Component + ": " + name, A: cause.A, B: cause.B})
	}
	return steps
}

func formatP(p float64) string { return fmt.Sprintf("%.2g", p) }

func formatCenter(center *float64, interval *[2]float64) string {
	if center == nil {
		return "absent"
	}
	text := result.FormatValue(*center)
	if interval == nil || *center == 0 {
		return text
	}
	return fmt.Sprintf("%s ±%.0f%%", text, 100*max(*center-interval[0], interval[1]-*center)/math.Abs(*center))
}
