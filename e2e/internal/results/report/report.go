// Package report turns jobs' runs into one HTML page, and into a gate on regressions.
package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
)

// Input is what a report is made from.
type Input struct {
	// Source names where the runs came from.
	Source string
	// Live is true of a bucket, in which jobs should be running now. A folder is judged as of its newest run.
	Live bool
	Jobs []artifacts.Job
	// Planned and Omitted come from the spec, if there is one.
	Planned []Planned
	Omitted []Omitted
	Gate    GateOptions
	// Prow is the address of Prow's pages, for runs that do not give their own.
	Prow string
	// PageDir is the folder that the page will be in, for links to logs on disk.
	PageDir string
	Now     time.Time
}

// Planned is a job of the spec. Axes include its grid and kind.
type Planned struct {
	Name string
	Axes map[string]string
}

// Omitted is a cell that the spec leaves out. Axes include its grid.
type Omitted struct {
	Axes   map[string]string
	Reason string
}

// A Report is the judged jobs.
type Report struct {
	in       Input
	jobs     []*job
	axes     []axis
	newest   time.Time
	asOf     time.Time
	findings []finding
}

type job struct {
	name  string
	axes  map[string]string
	runs  []artifacts.Run
	state state
	// why says in a line what is wrong.
	why  string
	gate verdict
}

type axis struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

// New judges each job, and looks for what the failures share.
func New(in Input) *Report {
	r := &Report{in: in, asOf: in.Now}
	byName := map[string]*job{}
	problems := map[string]string{}
	for _, found := range in.Jobs {
		j := &job{name: found.Name, runs: found.Runs, axes: map[string]string{}}
		for _, run := range found.Runs {
			if run.Axes != nil {
				j.axes = maps.Clone(run.Axes)
			}
			if run.Kind != "" && run.Kind != "batch" {
				j.axes[artifacts.KindAxis] = run.Kind
			}
			// One wrong clock must not make every other job stale.
			if run.Started.After(r.newest) && run.Started.Before(in.Now.Add(time.Hour)) {
				r.newest = run.Started
			}
		}
		byName[j.name], problems[j.name] = j, found.Problem
	}
	for _, planned := range in.Planned {
		if byName[planned.Name] == nil {
			byName[planned.Name] = &job{name: planned.Name}
		}
		byName[planned.Name].axes = planned.Axes
	}
	if !in.Live {
		r.asOf = r.newest
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		r.jobs = append(r.jobs, byName[name])
	}
	r.runGate()
	for _, j := range r.jobs {
		if j.state, j.why = r.judge(j); problems[j.name] != "" {
			j.state, j.why = unknown, problems[j.name]
		}
	}
	r.axes = r.collectAxes()
	r.findings = r.findPatterns()
	return r
}

func (r *Report) collectAxes() []axis {
	values := map[string]map[string]bool{}
	add := func(axes map[string]string) {
		for name, value := range axes {
			if values[name] == nil {
				values[name] = map[string]bool{}
			}
			values[name][value] = true
		}
	}
	for _, j := range r.jobs {
		add(j.axes)
	}
	for _, cell := range r.in.Omitted {
		add(cell.Axes)
	}
	axes := []axis{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		delete(values[name], "")
		if len(values[name]) > 1 || (len(values[name]) == 1 && name != artifacts.KindAxis) {
			axes = append(axes, axis{Name: name, Values: slices.SortedFunc(maps.Keys(values[name]), compareNaturally)})
		}
	}
	return axes
}

// compareNaturally puts 1.9 before 1.10, and numbers before words such as master.
func compareNaturally(a, b string) int {
	const digits = "0123456789"
	for a != "" && b != "" {
		lenA, lenB := len(a)-len(strings.TrimLeft(a, digits)), len(b)-len(strings.TrimLeft(b, digits))
		if lenA == 0 || lenB == 0 {
			lenA, lenB = 1, 1
		}
		if order := cmp.Or(cmp.Compare(lenA, lenB), cmp.Compare(a[:lenA], b[:lenB])); order != 0 {
			return order
		}
		a, b = a[lenA:], b[lenB:]
	}
	return cmp.Compare(a, b)
}

// Summary counts the jobs in each state, then gives each finding's title, a line each.
func (r *Report) Summary() []string {
	var counts []string
	for _, s := range states {
		if n := len(r.jobsIn(s)); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, s.label()))
		}
	}
	lines := []string{plural(len(r.jobs), "job") + ": " + strings.Join(counts, ", ")}
	for _, f := range r.findings {
		lines = append(lines, compare.Printable(f.Title))
	}
	return lines
}

func (r *Report) jobsIn(wanted ...state) []*job {
	return filter(r.jobs, func(j *job) bool { return slices.Contains(wanted, j.state) })
}

func filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}

func plural(count int, word string) string {
	if count == 1 {
		return "1 " + word
	}
	return fmt.Sprintf("%d %ss", count, word)
}
