package generator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/expand/cost"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// Listing is a project's jobs, and the cells left out.
type Listing struct {
	Jobs []ListedJob `json:"jobs"`
	// Paused are the jobs that a pause keeps from being written. Jobs lacks them.
	Paused   []PausedJob   `json:"paused,omitempty"`
	Omitted  []OmittedCell `json:"omitted"`
	Coverage []Coverage    `json:"coverage"`
	// Axes names every axis that a job has, in the spec's order.
	Axes    []string `json:"-"`
	Summary string   `json:"-"`
}

// ListedJob is a job and its cell.
type ListedJob struct {
	Name string            `json:"name"`
	Grid string            `json:"grid"`
	Kind string            `json:"kind"`
	Axes map[string]string `json:"axes"`
	Repo string            `json:"repo,omitempty"`
	// Schedule is a periodic's period, or its own cron.
	Schedule string `json:"schedule,omitempty"`
}

// PausedJob is a job that is not written for now.
type PausedJob struct {
	ListedJob
	Reason string `json:"reason"`
	// Until is a date as YYYY-MM-DD, or empty.
	Until string `json:"until,omitempty"`
}

// OmittedCell is a cell that gives no job.
type OmittedCell struct {
	Grid   string            `json:"grid"`
	Axes   map[string]string `json:"axes"`
	Reason string            `json:"reason"`
}

// Coverage says how many of a grid's allowed cells have jobs.
type Coverage struct {
	Grid    string `json:"grid"`
	Cover   string `json:"cover"`
	Cells   int    `json:"cells"`
	Allowed int    `json:"allowed"`
	// Pairs counts the pairs of values that a pairwise grid's jobs hold: all that any allowed cell does.
	Pairs int `json:"pairs,omitempty"`
	// Truncated is set on a grid too large to survey. Allowed and its omitted cells are then only the first.
	Truncated bool `json:"truncated,omitempty"`
}

// List gives the jobs, and the cells left out.
func (p *Project) List() Listing {
	jobs := p.chosen(p.plan.Jobs)
	l := Listing{Jobs: []ListedJob{}, Omitted: []OmittedCell{}, Coverage: []Coverage{}, Axes: p.axes(), Summary: build.Summary(jobs)}
	for _, j := range jobs {
		l.Jobs = append(l.Jobs, listed(j))
	}
	for _, j := range p.chosen(p.plan.Paused) {
		pause := j.Pause()
		l.Paused = append(l.Paused, PausedJob{ListedJob: listed(j), Reason: pause.Reason.Value, Until: pause.Until.Value})
	}
	for _, grid := range p.plan.Grids {
		omitted, allowed, complete := grid.Survey()
		for _, cell := range omitted {
			if p.choosesCell(grid.Grid, cell.Axes()) {
				l.Omitted = append(l.Omitted, OmittedCell{grid.Grid.Name, cell.Axes(), cell.Reason})
			}
		}
		// Coverage is of whole grids.
		if p.choice != nil {
			continue
		}
		l.Coverage = append(l.Coverage, Coverage{
			Grid:      grid.Grid.Name,
			Cover:     grid.Grid.Cover.Value,
			Cells:     len(grid.Cells),
			Allowed:   max(allowed, len(grid.Cells)),
			Pairs:     grid.Pairs,
			Truncated: !complete,
		})
	}
	return l
}

func listed(j *job.Job) ListedJob {
	schedule := cmp.Or(j.Body.Get("cron"), j.Body.Get("interval"), j.Body.Get("minimum_interval")).String()
	if j.Every > 0 {
		schedule = english.Duration(j.Every)
	}
	return ListedJob{Name: j.Name, Grid: j.Grid.Name, Kind: string(j.Kind()), Axes: j.Axes(), Repo: j.Repo.String(), Schedule: schedule}
}

// Accepted lists the spec's accepted regressions, in written order.
func (p *Project) Accepted() []contract.Acceptance {
	var all []contract.Acceptance
	for _, a := range p.plan.Spec.Accept {
		all = append(all, contract.Acceptance{Job: a.Job.Value, Figure: a.Figure.Value, Since: a.Since.Value, Reason: a.Reason.Value})
	}
	return all
}

// JobNames lists each name once, sorted.
func (p *Project) JobNames() []string {
	var names []string
	for _, j := range p.plan.AllJobs() {
		names = append(names, j.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (p *Project) axes() []string {
	var names []string
	for _, grid := range p.plan.Grids {
		for _, axis := range grid.Grid.Axes {
			names = lists.AppendNew(names, axis.Name.Value)
		}
	}
	hasCanaries := func(grid *spec.Grid) bool { return len(grid.Canaries) > 0 }
	if slices.ContainsFunc(p.plan.Spec.Grids, hasCanaries) && !slices.Contains(names, spec.CanaryKey) {
		names = append(names, spec.CanaryKey)
	}
	return names
}

// Spending is what some jobs cost, if each run lasts until its timeout.
type Spending struct {
	// Value is what the jobs share; it is empty for the total, and for jobs that lack the axis.
	Value           string  `json:"value,omitempty"`
	Jobs            int     `json:"jobs"`
	RunsPerWeek     float64 `json:"runsPerWeek"`
	JobHoursPerWeek float64 `json:"jobHoursPerWeek"`
	JobsAtOnce      int     `json:"jobsAtOnce"`
	cost.Compute
}

// CostReport breaks the cost down.
type CostReport struct {
	By     string     `json:"by"`
	Shares []Spending `json:"shares"`
	Total  Spending   `json:"total"`
	// UnknownSizes names what the vCPU-hours leave out.
	UnknownSizes []string `json:"unknownSizes,omitempty"`
}

// Cost breaks the cost down by an axis, by kind or by grid, dearest first.
func (p *Project) Cost(by string) (CostReport, error) {
	if known := append(p.axes(), spec.GridKey, spec.KindKey); !slices.Contains(known, by) {
		return CostReport{}, fmt.Errorf("unknown axis %q; %s", by, diag.Suggestion(by, known))
	}
	spending := func(value string, jobs []*job.Job) Spending {
		c := cost.Of(jobs...).Rounded()
		return Spending{value, len(jobs), c.RunsPerWeek, c.JobHoursPerWeek, cost.Peak(jobs), cost.ComputeOf(jobs...).Rounded()}
	}
	jobs := p.chosen(p.plan.Jobs)
	report := CostReport{By: by, Shares: []Spending{}, Total: spending("", jobs)}
	report.UnknownSizes = report.Total.Unknown
	for _, share := range cost.By(by, jobs) {
		report.Shares = append(report.Shares, spending(share.Value, share.Jobs))
	}
	return report, nil
}
