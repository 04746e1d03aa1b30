package diff

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/cost"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// section is a part of the report. Users' text is only ever in lines and jobs.
type section struct {
	heading string
	lines   []string
	jobs    []string
}

// So many jobs are named beside a change, before the rest are counted or folded away.
const jobsShown = 8

func (r *Report) sections() []section {
	all := append(r.specSections(), r.Tests.sections()...)
	add := func(heading string, lines []string) {
		if len(lines) > 0 {
			all = append(all, section{heading: heading, lines: lines})
		}
	}
	var added, removed, renamed []string
	for _, title := range r.addedTitles {
		added = append(added, "+ "+title)
	}
	for _, title := range r.removedTitles {
		removed = append(removed, "- "+title)
	}
	var withRename []Change
	for _, rename := range r.Renamed {
		renamed = append(renamed, "  "+rename.From+" -> "+rename.To)
		withRename = append(withRename, Change{title: rename.To, Fields: rename.Fields})
	}
	add("Added", added)
	add("Removed", removed)
	add("Likely renamed: a new name loses the job's TestGrid history", renamed)
	add("Presets changed, for every job that has their labels", allWhole(r.Presets))
	add("Budgets changed", allWhole(r.Budgets))
	add("Settings changed, which decide what is checked", allWhole(r.Settings))
	for _, g := range groups(append(withRename, r.Changed...)) {
		all = append(all, section{"Changed in " + english.Count(len(g.jobs), "job"), g.lines, g.jobs})
	}
	return all
}

func allWhole(fields []Field) []string {
	var lines []string
	for _, f := range fields {
		lines = append(lines, whole(f)...)
	}
	return lines
}

// specSections come first, since a reviewer would see them nowhere else.
func (r *Report) specSections() []section {
	var all []section
	for _, p := range r.Problems {
		heading := "Failing check, which stops generate"
		if p.Warning {
			heading = "New warning"
		}
		all = append(all, section{heading, []string{fmt.Sprintf("  %s:%d: %s [%s]", p.File, p.Line, p.Message, p.Check)}, p.Jobs})
	}
	for _, w := range r.Waivers {
		line := fmt.Sprintf("+ %s: %s (%s:%d)", w.Check, w.Reason, w.File, w.Line)
		all = append(all, section{"New waiver in " + english.Count(len(w.Jobs), "job"), []string{line}, w.Jobs})
	}
	for _, a := range r.Accepted {
		line := fmt.Sprintf("+ %s since %s: %s", a.Figure, a.Since, a.Reason)
		all = append(all, section{"Regression accepted", []string{line}, []string{a.Job}})
	}
	return all
}

func (r *Report) notComparedLine() string {
	if r.NotCompared == "" {
		return ""
	}
	return "Budgets and waivers were not compared: " + r.NotCompared + ".\n"
}

func (r *Report) counts() string {
	var parts []string
	if len(r.Added)+len(r.Removed)+len(r.Changed) > 0 {
		added := english.Count(len(r.Added), "job")
		parts = append(parts, fmt.Sprintf("%s added, %d removed, %d changed", added, len(r.Removed), len(r.Changed)))
	}
	count := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, english.Count(n, noun))
		}
	}
	failing := len(slices.DeleteFunc(slices.Clone(r.Problems), func(p Problem) bool { return p.Warning }))
	if r.Tests != nil && len(r.Tests.Lost)+len(r.Tests.Gained) > 0 {
		parts = append(parts, fmt.Sprintf("%s lost somewhere, %d gained", english.Count(len(r.Tests.Lost), "test"), len(r.Tests.Gained)))
	}
	count(failing, "failing check")
	count(len(r.Waivers), "new waiver")
	count(len(r.Budgets), "changed budget")
	count(len(r.Settings), "changed setting")
	count(len(r.Accepted), "accepted regression")
	return cmp.Or(strings.Join(parts, "; "), "No job changes")
}

type costRow struct{ name, before, after, change string }

func (r *Report) costRows() []costRow {
	row := func(name string, before, after float64) costRow {
		change := cost.Figure(after - before)
		if after > before {
			change = "+" + change
		}
		return costRow{name, cost.Figure(before), cost.Figure(after), change}
	}
	before := r.Cost.Before
	after := r.Cost.After
	return []costRow{
		row("Runs a week", before.RunsPerWeek, after.RunsPerWeek),
		row("Job-hours a week, at most", before.JobHoursPerWeek, after.JobHoursPerWeek),
		row("vCPU-hours a week, at most", before.VCPUHours, after.VCPUHours),
	}
}

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) {
	for _, s := range r.sections() {
		fmt.Fprintf(w, "%s:\n", s.heading)
		for _, line := range s.lines {
			fmt.Fprintf(w, "  %s\n", plaintext.Line(line))
		}
		for _, name := range s.jobs[:min(len(s.jobs), jobsShown)] {
			fmt.Fprintf(w, "  in %s\n", plaintext.Line(name))
		}
		if more := len(s.jobs) - jobsShown; more > 0 {
			fmt.Fprintf(w, "  and %d more, which -o json lists\n", more)
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "%s since %s.\n", r.counts(), plaintext.Line(r.revision))
	fmt.Fprint(w, r.notComparedLine())
	for _, row := range r.costRows() {
		fmt.Fprintf(w, "%s: %s -> %s (%s)\n", row.name, row.before, row.after, row.change)
	}
	if len(r.Cost.UnknownSizes) > 0 {
		fmt.Fprintf(w, "%s: %s.\n", leftOut, plaintext.Line(strings.Join(r.Cost.UnknownSizes, "; ")))
	}
}

const leftOut = "The vCPU-hours leave out what is of unknown size"

// WriteMarkdown writes the report for a comment on a pull request.
func (r *Report) WriteMarkdown(w io.Writer) {
	fmt.Fprintf(w, "### %s\n\n| Cost | Before | After | Change |\n|---|--:|--:|--:|\n", r.counts())
	for _, row := range r.costRows() {
		fmt.Fprintf(w, "| %s | %s | %s | %s |\n", row.name, row.before, row.after, row.change)
	}
	if len(r.Cost.UnknownSizes) > 0 {
		fmt.Fprintf(w, "\n%s:\n\n%s", leftOut, fenced("diff", []string{"  " + strings.Join(r.Cost.UnknownSizes, "; ")}))
	}
	if r.NotCompared != "" {
		fmt.Fprint(w, "\n"+r.notComparedLine())
	}
	for _, s := range r.sections() {
		fmt.Fprintf(w, "\n#### %s\n\n%s", s.heading, fenced("diff", s.lines))
		switch {
		case len(s.jobs) > jobsShown:
			fmt.Fprintf(w, "\n<details><summary>The %d jobs</summary>\n\n%s\n</details>\n", len(s.jobs), fenced("text", s.jobs))
		case len(s.jobs) > 0:
			fmt.Fprintf(w, "\n%s", fenced("text", s.jobs))
		}
	}
}

// fenced makes a code block that no line can close. No line starts with a user's text, which a bot could take for a /command.
func fenced(language string, lines []string) string {
	var body strings.Builder
	for _, line := range lines {
		if language != "diff" {
			body.WriteString("in ")
		}
		body.WriteString(plaintext.Line(line) + "\n")
	}
	fence := "```"
	for strings.Contains(body.String(), fence) {
		fence += "`"
	}
	return fence + language + "\n" + body.String() + fence + "\n"
}
