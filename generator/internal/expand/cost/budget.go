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

const (
	spendersNamed = 3
	vcpuHours     = "vCPU-hours a week"
)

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
		{budget.VCPUHoursPerWeek, vcpuHours, func(jobs []*job.Job) float64 { return ComputeOf(jobs...).VCPUHours }},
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
			Hintf("add runsPerWeek, jobHoursPerWeek, vcpuHoursPerWeek or jobsAtOnce"))
	}
	if budget.VCPUHoursPerWeek.Set {
		warnOfUnknownSizes(budget, jobs, problems)
	}
}

func warnOfUnknownSizes(budget spec.Budget, jobs []*job.Job, problems *diag.List) {
	for _, j := range jobs {
		for _, unknown := range ComputeOf(j).Unknown {
			problems.Add(diag.Warning(budget.VCPUHoursPerWeek.Pos, diag.CheckBudget, "the budget leaves out %s, whose size is unknown", unknown).
				Hintf("give the job a CPU request and a machine type whose name tells its size, or narrow the budget's where").For(j.Name))
		}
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
	own := make(map[*job.Job]float64, len(jobs))
	for _, j := range jobs {
		own[j] = Of(j).JobHoursPerWeek
		if unit == vcpuHours {
			own[j] = ComputeOf(j).VCPUHours
		}
	}
	slices.SortStableFunc(jobs, func(a, b *job.Job) int { return cmp.Compare(own[b], own[a]) })
	var dearest []string
	for _, j := range jobs[:min(len(jobs), spendersNamed)] {
		spent := Figure(own[j]) + " job-hours"
		if unit == vcpuHours {
			spent = Figure(own[j]) + " vCPU-hours"
		}
		dearest = append(dearest, fmt.Sprintf("%s (%s runs, %s)", j.Name, Figure(Of(j).RunsPerWeek), spent))
	}
	return problem.Hintf("run some less often, use cover: pairwise, or raise the budget. The dearest jobs: %s", strings.Join(dearest, ", "))
}
