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
	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
	"github.com/prowgrid/prowgrid/internal/plaintext"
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
	// AllPullsSearched says that a presubmit with no run in Jobs has none.
	AllPullsSearched bool
	Gate             GateOptions
	// CPUProfile, if set, fetches a run's profile of a component.
	CPUProfile func(run *artifacts.ProwRun, component string) (*profiles.Summary, error)
	// Complete, if set, reads the rest of those runs that have their figures only.
	Complete func(runs []*artifacts.ProwRun)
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
	// Paused says why the job is not running, and until when, if it is paused.
	Paused string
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
	// explanations are by a regression's first profiled run.
	explanations map[*artifacts.ProwRun]explanation
}

type job struct {
	artifacts.Job
	// index is its place in the report's jobs.
	index int
	axes  map[string]string
	// paused says why there are no new runs.
	paused string

	state state
	// why says in a line what is wrong, or what could not be judged.
	why string
	// gate has the job's headline figures.
	gate []judgedFigure
}

type axis struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

// New judges each job, and looks for what the failures share.
func New(in Input) *Report {
	r := &Report{in: in, asOf: in.Now}
	r.collectJobs()
	if !in.Live {
		r.asOf = r.newest
	}
	r.runGate()
	for _, j := range r.jobs {
		j.state, j.why = r.judge(j)
	}
	r.explainRegressions()
	r.axes = r.collectAxes()
	r.findings = slices.Concat(r.findFailures(failing), r.findFailures(setup), r.findRegressions(), r.findNotices())
	return r
}

func (r *Report) collectJobs() {
	byName := map[string]*job{}
	for _, found := range r.in.Jobs {
		j := &job{Job: found, axes: map[string]string{}}
		for _, run := range found.Runs {
			if run.Axes != nil {
				j.axes = maps.Clone(run.Axes)
			}
			if run.Kind != "" && run.Kind != "batch" {
				j.axes[artifacts.KindAxis] = run.Kind
			}
			// One wrong clock must not make every other job stale.
			if run.Started.After(r.newest) && run.Started.Before(r.in.Now.Add(time.Hour)) {
				r.newest = run.Started
			}
		}
		byName[j.Name] = j
	}
	for _, planned := range r.in.Planned {
		if byName[planned.Name] == nil {
			byName[planned.Name] = &job{Job: artifacts.Job{Name: planned.Name}}
		}
		j := byName[planned.Name]
		j.paused = planned.Paused
		// A local run records what it really ran on.
		if len(j.Runs) == 0 || !j.Runs[len(j.Runs)-1].Local {
			j.axes = planned.Axes
		}
	}
	for i, name := range slices.Sorted(maps.Keys(byName)) {
		byName[name].index = i
		r.jobs = append(r.jobs, byName[name])
	}
}

func (r *Report) collectAxes() []axis {
	values := map[string][]string{}
	add := func(axes map[string]string) {
		for name, value := range axes {
			if value != "" {
				values[name] = lists.AppendNew(values[name], value)
			}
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
		if len(values[name]) > 1 || name != artifacts.KindAxis {
			axes = append(axes, axis{Name: name, Values: slices.SortedFunc(slices.Values(values[name]), compareNaturally)})
		}
	}
	return axes
}

// compareNaturally puts 1.9 before 1.10, and numbers before words such as master.
func compareNaturally(a, b string) int {
	const digits = "0123456789"
	for a != "" && b != "" {
		lenA := len(a) - len(strings.TrimLeft(a, digits))
		lenB := len(b) - len(strings.TrimLeft(b, digits))
		if lenA == 0 || lenB == 0 {
			lenA, lenB = 1, 1
		}
		if order := cmp.Or(cmp.Compare(lenA, lenB), cmp.Compare(a[:lenA], b[:lenB])); order != 0 {
			return order
		}
		a = a[lenA:]
		b = b[lenB:]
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
	lines := []string{english.Count(len(r.jobs), "job") + ": " + strings.Join(counts, ", ")}
	for _, f := range r.findings {
		lines = append(lines, plaintext.Blanked(f.Title))
	}
	return lines
}

// Causes says, a line each, what is wrong with the jobs that fail, have no result or have a notice.
func (r *Report) Causes() []string {
	const most = 20
	var lines []string
	for _, j := range slices.Concat(r.jobsIn(failing), r.jobsIn(setup), r.jobsIn(unknown)) {
		if len(j.Runs) > 0 {
			lines = append(lines, plaintext.Blanked(fmt.Sprintf("  %s: %s", j.Name, j.why)))
		}
	}
	for _, n := range r.notices() {
		lines = append(lines, plaintext.Blanked(fmt.Sprintf("  %s: %s", n.job.Name, n.text)))
	}
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("  and %d more, on the page", len(lines)-most))
	}
	return lines
}

func (r *Report) jobsIn(wanted ...state) []*job {
	return lists.Filter(r.jobs, func(j *job) bool { return slices.Contains(wanted, j.state) })
}
