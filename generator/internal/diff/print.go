package diff

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/prowgrid/prowgrid/generator/internal/cost"
	"github.com/prowgrid/prowgrid/generator/internal/diag"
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
	var all []section
	add := func(heading string, lines []string) {
		if len(lines) > 0 {
			all = append(all, section{heading: heading, lines: lines})
		}
	}
	var added, removed, renamed, presets []string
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
	for _, f := range r.Presets {
		presets = append(presets, whole(f)...)
	}
	add("Added", added)
	add("Removed", removed)
	add("Likely renamed: a new name loses the job's TestGrid history", renamed)
	add("Presets changed, for every job that has their labels", presets)
	for _, g := range groups(append(withRename, r.Changed...)) {
		all = append(all, section{"Changed in " + diag.Count(len(g.jobs), "job"), g.lines, g.jobs})
	}
	return all
}

func (r *Report) counts() string {
	if len(r.Added)+len(r.Removed)+len(r.Changed) == 0 {
		return "No job changes"
	}
	return fmt.Sprintf("%s added, %d removed, %d changed", diag.Count(len(r.Added), "job"), len(r.Removed), len(r.Changed))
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
	before, after := r.Cost.Before, r.Cost.After
	return []costRow{row("Runs a week", before.RunsPerWeek, after.RunsPerWeek), row("Job-hours a week, at most", before.JobHoursPerWeek, after.JobHoursPerWeek)}
}

// visible spells out what would steer a terminal, break a line or hide from a reviewer.
func visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r == '\t' || unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) {
	for _, s := range r.sections() {
		fmt.Fprintf(w, "%s:\n", s.heading)
		for _, line := range s.lines {
			fmt.Fprintf(w, "  %s\n", visible(line))
		}
		for _, name := range s.jobs[:min(len(s.jobs), jobsShown)] {
			fmt.Fprintf(w, "  in %s\n", visible(name))
		}
		if more := len(s.jobs) - jobsShown; more > 0 {
			fmt.Fprintf(w, "  and %d more, which -o json lists\n", more)
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "%s since %s.\n", r.counts(), visible(r.revision))
	for _, row := range r.costRows() {
		fmt.Fprintf(w, "%s: %s -> %s (%s)\n", row.name, row.before, row.after, row.change)
	}
}

// WriteMarkdown writes the report for a comment on a pull request.
func (r *Report) WriteMarkdown(w io.Writer) {
	fmt.Fprintf(w, "### %s\n\n| Cost | Before | After | Change |\n|---|--:|--:|--:|\n", r.counts())
	for _, row := range r.costRows() {
		fmt.Fprintf(w, "| %s | %s | %s | %s |\n", row.name, row.before, row.after, row.change)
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
		body.WriteString(visible(line) + "\n")
	}
	fence := "```"
	for strings.Contains(body.String(), fence) {
		fence += "`"
	}
	return fence + language + "\n" + body.String() + fence + "\n"
}
