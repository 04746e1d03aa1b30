package tests

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// So many rows are shown for an axis, the largest first.
const limitsShown = 6

// NameJobs fills in each test's jobs.
func (r *Report) NameJobs() {
	for _, test := range r.Tests {
		test.nameJobs()
	}
}

// Print writes each test with its jobs if a pattern picked the tests, and else the whole by axis and by job.
func (r *Report) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if r.byName {
		r.printEach(table)
	} else {
		r.printByAxis(table)
		r.printJobs(table)
	}
	r.printGaps(table)
	return table.Flush()
}

// PrintGaps writes only what runs nowhere, and what cannot be told.
func (r *Report) PrintGaps(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	r.printGaps(table)
	return table.Flush()
}

func (r *Report) printEach(w io.Writer) {
	running := r.those(func(t Test) bool { return len(t.running) > 0 })
	for _, tests := range lists.GroupBy(running, func(t Test) *Place { return t.Place }) {
		place := tests[0].Place
		for _, test := range tests {
			fmt.Fprintln(w, plaintext.Line(test.Name))
		}
		for _, l := range place.limits {
			fmt.Fprintf(w, "  %s\n", l.text)
		}
		place.nameJobs()
		for _, name := range place.Jobs {
			fmt.Fprintf(w, "  in %s\n", plaintext.Line(name))
		}
		fmt.Fprintln(w)
	}
}

// A tally is the tests of which one thing is said.
type tally struct {
	limit
	count   int
	example string
}

// tallyBy counts tests by what is said of them: by axis, and then the largest first.
func tallyBy(tests []Test, said func(Test) []limit) []*tally {
	tallies := map[limit]*tally{}
	for _, test := range tests {
		for _, l := range said(test) {
			if tallies[l] == nil {
				tallies[l] = &tally{limit: l, example: test.Name}
			}
			tallies[l].count++
		}
	}
	return slices.SortedFunc(maps.Values(tallies), func(a, b *tally) int {
		return cmp.Or(a.axis-b.axis, b.count-a.count, strings.Compare(a.text, b.text))
	})
}

func (r *Report) printByAxis(w io.Writer) {
	tallies := tallyBy(r.Tests, func(t Test) []limit { return t.limits })
	if len(tallies) == 0 {
		return
	}
	fmt.Fprintln(w, "TESTS\tRUN ON\tSUCH AS")
	seen := map[int]int{}
	for _, t := range tallies {
		seen[t.axis]++
		if seen[t.axis] <= limitsShown {
			fmt.Fprintf(w, "%d\t%s\t%s\n", t.count, t.text, plaintext.Line(t.example))
		} else if seen[t.axis] == limitsShown+1 {
			axis, _, _ := strings.Cut(t.text, ":")
			fmt.Fprintf(w, "\t%s: more, which -o json lists\t\n", axis)
		}
	}
	fmt.Fprintln(w)
}

func (r *Report) printJobs(w io.Writer) {
	if len(r.Jobs) == 0 {
		return
	}
	fmt.Fprintln(w, "JOB\tKIND\tTESTS\tONLY HERE")
	for _, j := range r.Jobs {
		fmt.Fprintf(w, "%s\t%s\t%d\t%d\n", plaintext.Line(j.Name), j.Kind, j.Tests, j.Only)
	}
	fmt.Fprintln(w)
}

func (r *Report) printGaps(w io.Writer) {
	section := func(heading string, lines []string) {
		if len(lines) == 0 {
			return
		}
		fmt.Fprintln(w, heading)
		for _, line := range lines {
			fmt.Fprintf(w, "  %s\n", plaintext.Line(line))
		}
		fmt.Fprintln(w)
	}
	lost := r.those(Test.isLost)
	unsure := r.those(Test.mayBeLost)
	excused := r.those(func(t Test) bool { return t.Excuse != "" })
	var unread []string
	for _, j := range r.Unread {
		unread = append(unread, j.Name+": "+j.Reason)
	}
	section("Run by no periodic, and excused:", r.excuseLines(excused))
	section("Jobs whose tests cannot be told:", unread)
	section("Run by one of those periodics, or by none:", namesOf(unsure))
	section("Run by no periodic:", namesOf(lost))

	run := len(r.Tests) - len(lost) - len(unsure) - len(excused)
	fmt.Fprintf(w, "%s. Run by a periodic: %d. Excused: %d. Run by none: %d.", english.Count(len(r.Tests), "test"), run, len(excused), len(lost))
	if len(unsure) > 0 {
		fmt.Fprintf(w, " Cannot tell: %d.", len(unsure))
	}
	fmt.Fprintln(w)
}

func (r *Report) excuseLines(excused []Test) []string {
	var lines []string
	if r.byName {
		for _, test := range excused {
			lines = append(lines, test.Name+": "+test.Excuse)
		}
		return lines
	}
	for _, t := range tallyBy(excused, func(t Test) []limit { return []limit{{text: t.Excuse}} }) {
		lines = append(lines, english.Count(t.count, "test")+": "+t.text)
	}
	return lines
}

func namesOf(tests []Test) []string {
	var names []string
	for _, test := range tests {
		names = append(names, test.Name)
	}
	return names
}
