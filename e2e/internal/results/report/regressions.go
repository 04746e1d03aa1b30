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
	var shifts []changePoint
	for _, j := range r.jobsIn(worse) {
		shifts = append(shifts, j.regressions()[0])
	}
	slices.SortStableFunc(shifts, func(a, b changePoint) int { return a.bad.Started.Compare(b.bad.Started) })
	var groups [][]changePoint
	for _, s := range shifts {
		last := len(groups) - 1
		if last >= 0 && sameRegression(groups[last][0], s) {
			groups[last] = append(groups[last], s)
		} else {
			groups = append(groups, []changePoint{s})
		}
	}
	slices.SortStableFunc(groups, func(a, b []changePoint) int { return cmp.Compare(len(b), len(a)) })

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

func sameRegression(first, later changePoint) bool {
	return together(first, later) || later.bad.Started.Sub(first.bad.Started) < sameEvent
}

func (r *Report) describeRegression(group []changePoint) finding {
	first := group[0]
	example := first.figures[0]
	if len(group) == 1 {
		f := r.describe(worse, first.job.Name+" is getting worse", group)
		f.Lines = lists.Map(first.figures, judgedFigure.describe)
		f.Figure = example.name()
		return f
	}
	f := r.describe(worse, fmt.Sprintf("%d jobs got worse together", len(group)), group)
	f.Figure = example.name()
	f.Lines = []string{fmt.Sprintf("%s, in %s.", example.describe(), first.job.Name)}
	jobs := lists.Map(group, func(t changePoint) *job { return t.job })
	others := lists.Filter(r.jobsIn(passing, flaky), func(j *job) bool { return j.headlineIndex(f.Figure) >= 0 })
	if shared := r.whatTheyShare(jobs, others); shared != "" {
		f.Lines = append([]string{shared}, f.Lines...)
	}
	return f
}
