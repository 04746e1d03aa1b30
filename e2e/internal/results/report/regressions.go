package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// findRegressions gives a card to each set of jobs that got worse at about the same time.
func (r *Report) findRegressions() []finding {
	var shifts []shift
	for _, j := range r.jobsIn(worse) {
		shifts = append(shifts, j.regressions()[0])
	}
	slices.SortStableFunc(shifts, func(a, b shift) int { return a.bad.Started.Compare(b.bad.Started) })
	var groups [][]shift
	for _, s := range shifts {
		last := len(groups) - 1
		if last >= 0 && sameRegression(groups[last][0], s) {
			groups[last] = append(groups[last], s)
		} else {
			groups = append(groups, []shift{s})
		}
	}
	slices.SortStableFunc(groups, func(a, b []shift) int { return cmp.Compare(len(b), len(a)) })

	var findings []finding
	for _, group := range groups[:min(len(groups), maxCards)] {
		findings = append(findings, r.describeRegression(group))
	}
	if len(groups) > maxCards {
		rest := finding{State: worse, Lines: []string{}}
		for _, s := range slices.Concat(groups[maxCards:]...) {
			rest.Jobs = append(rest.Jobs, s.job.index)
		}
		rest.Title = fmt.Sprintf("%s %s getting worse", english.Count(len(rest.Jobs), "other job"), english.Agree(len(rest.Jobs), "is", "are"))
		findings = append(findings, rest)
	}
	return findings
}

func sameRegression(first, later shift) bool {
	return together(first.changePoint, later.changePoint) || later.bad.Started.Sub(first.bad.Started) < sameEvent
}

func (r *Report) describeRegression(group []shift) finding {
	var points []changePoint
	var jobs []*job
	for _, s := range group {
		points = append(points, s.changePoint)
		jobs = append(jobs, s.job)
	}
	if len(group) == 1 {
		f := r.describe(worse, jobs[0].name+" is getting worse", points)
		f.Lines = group[0].descriptions()
		f.Figure = group[0].figures[0].figure.Name
		return f
	}
	f := r.describe(worse, fmt.Sprintf("%d jobs got worse together", len(group)), points)
	example := group[0].figures[0]
	f.Figure = example.figure.Name
	f.Lines = []string{fmt.Sprintf("%s, in %s.", example.describe(example.change), jobs[0].name)}
	others := lists.Filter(r.jobsIn(passing, flaky), func(j *job) bool { return j.headlineIndex(example.figure.Name) >= 0 })
	if shared := r.whatTheyShare(jobs, others); shared != "" {
		f.Lines = append([]string{shared}, f.Lines...)
	}
	return f
}
