package cost

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
)

const spendersNamed = 3

// CheckBudget reports each cap of a budget that its jobs pass.
func CheckBudget(budget spec.Budget, all []*job.Job, problems *diag.List) {
	jobs := slices.DeleteFunc(slices.Clone(all), func(j *job.Job) bool { return !budget.Where.Matches(j.Value) })
	caps := []struct {
		limit   shape.Number
		unit    string
		measure func([]*job.Job) float64
	}{
		{budget.RunsPerWeek, "runs a week", func(jobs []*job.Job) float64 { return Of(jobs...).RunsPerWeek }},
		{budget.JobHoursPerWeek, "job-hours a week", func(jobs []*job.Job) float64 { return Of(jobs...).JobHoursPerWeek }},
		{budget.JobsAtOnce, "jobs at once", func(jobs []*job.Job) float64 { return float64(Peak(jobs)) }},
	}
	whose := "the jobs"
	if !budget.Where.PicksAll() {
		whose += " with " + budget.Where.String()
	}
	capped := false
	for _, c := range caps {
		if !c.limit.Set {
			continue
		}
		capped = true
		if c.limit.Value < 0 {
			problems.Add(diag.Error(c.limit.Pos, diag.CheckBudget, "a budget cannot be below zero").Hintf("for no cap, leave the key out"))
		} else if spent := c.measure(jobs); round(spent) > c.limit.Value {
			problem := diag.Error(c.limit.Pos, diag.CheckBudget,
				"%s come to %s %s, over the budget of %s", whose, Figure(spent), c.unit, Figure(c.limit.Value))
			problems.Add(nameSpenders(problem, jobs, c.unit, c.measure))
		}
	}
	if !capped {
		problems.Add(diag.Error(budget.Pos, diag.CheckBudget, "the budget caps nothing").
			Hintf("add runsPerWeek, jobHoursPerWeek or jobsAtOnce"))
	}
}

func nameSpenders(problem diag.Problem, jobs []*job.Job, unit string, measure func([]*job.Job) float64) diag.Problem {
	grids := By(spec.GridKey, jobs)
	spent := map[string]float64{}
	for _, grid := range grids {
		spent[grid.Value] = measure(grid.Jobs)
	}
	slices.SortStableFunc(grids, func(a, b Share) int { return cmp.Compare(spent[b.Value], spent[a.Value]) })
	for _, grid := range grids[:min(len(grids), spendersNamed)] {
		problem = problem.Notef(grid.Jobs[0].Grid.Pos, "the grid %s: %s %s", grid.Value, Figure(spent[grid.Value]), unit)
	}
	own := make(map[*job.Job]Cost, len(jobs))
	for _, j := range jobs {
		own[j] = Of(j)
	}
	slices.SortStableFunc(jobs, func(a, b *job.Job) int { return cmp.Compare(own[b].JobHoursPerWeek, own[a].JobHoursPerWeek) })
	var dearest []string
	for _, j := range jobs[:min(len(jobs), spendersNamed)] {
		c := own[j]
		dearest = append(dearest, fmt.Sprintf("%s (%s runs, %s job-hours)", j.Name, Figure(c.RunsPerWeek), Figure(c.JobHoursPerWeek)))
	}
	return problem.Hintf("run some less often, use cover: pairwise, or raise the budget. The dearest jobs: %s", strings.Join(dearest, ", "))
}
