package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/report/series"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// A changePoint is where one job changed: between its last good run and its first bad one.
type changePoint struct {
	job *job
	// good is nil if every run that was read is bad.
	good, bad *artifacts.ProwRun
	// figures are those that moved, if any did, each with this change as its Standing. Such a point is called a shift.
	figures []judgedFigure
	// before and after are a few measured runs on each side of a shift.
	before, after []*artifacts.ProwRun
}

// breakage is where a failing job's present failures began.
func (j *job) breakage() changePoint {
	settled := j.settled()
	since := failingSince(settled)
	t := changePoint{job: j, bad: &settled[since]}
	if since > 0 {
		t.good = &settled[since-1]
	}
	return t
}

// profiledRuns is how many runs on each side of a shift have their profiles compared.
const profiledRuns = 4

// addShift files a change under its run.
func (j *job) addShift(shifts []changePoint, g judgedFigure, change series.Change) []changePoint {
	g.Standing = change
	t := changePoint{job: j, good: g.runs[change.LastOld], bad: g.runs[change.FirstNew], figures: []judgedFigure{g}}
	t.before = g.runs[min(change.At, max(change.From, change.At-profiledRuns)):change.At]
	t.after = g.runs[change.At:min(len(g.runs), change.At+profiledRuns)]
	if change.Creep {
		t.after = g.runs[max(change.At, len(g.runs)-profiledRuns):]
	}
	history := j.history()
	byAge := func(a, b *artifacts.ProwRun) int { return slices.Index(history, a) - slices.Index(history, b) }
	for i, s := range shifts {
		first := s.figures[0].Standing
		touch := !first.Creep && !change.Creep && byAge(s.good, t.bad) <= 0 && byAge(t.good, s.bad) <= 0
		if first.Worse != change.Worse || (!touch && s.bad != t.bad && (!first.Creep || !change.Creep)) {
			continue
		}
		shifts[i].figures = append(shifts[i].figures, g)
		if !touch {
			return shifts
		}
		// Figures that moved together tell more of when than each alone. Noise can also place them a run apart.
		goods := []*artifacts.ProwRun{s.good, t.good}
		bads := []*artifacts.ProwRun{s.bad, t.bad}
		good, bad := slices.MaxFunc(goods, byAge), slices.MinFunc(bads, byAge)
		if good == bad {
			good, bad = slices.MinFunc(goods, byAge), slices.MaxFunc(bads, byAge)
		}
		shifts[i].good = good
		shifts[i].bad = bad
		return shifts
	}
	return append(shifts, t)
}

// regressions gives the first bad runs of the figures that are worse now, the figure that moved most first.
func (j *job) regressions() []changePoint {
	size := func(g judgedFigure) float64 { return math.Abs(math.Log(g.Standing.After / g.Standing.Before)) }
	figures := j.figuresIn(series.Worse)
	slices.SortStableFunc(figures, func(a, b judgedFigure) int { return cmp.Compare(size(b), size(a)) })
	var shifts []changePoint
	for _, g := range figures {
		shifts = j.addShift(shifts, g, g.Standing)
	}
	return shifts
}

// witnesses are the runs from which the report says what changed.
func (j *job) witnesses() []*artifacts.ProwRun {
	var runs []*artifacts.ProwRun
	for _, s := range j.regressions() {
		runs = slices.Concat(runs, []*artifacts.ProwRun{s.good, s.bad}, s.before, s.after)
	}
	for _, s := range j.pastShifts() {
		runs = append(runs, s.good, s.bad)
	}
	return runs
}

// isExact is false if the change may have come in a run between good and bad: one with no result, one that fits both levels,
// or one that has been deleted.
func (t changePoint) isExact() bool {
	var previous string
	for _, runs := range [][]artifacts.ProwRun{t.job.Older, t.job.Runs} {
		for _, run := range runs {
			if run.ID == t.bad.ID {
				return t.good != nil && previous == t.good.ID && !run.AfterGap
			}
			previous = run.ID
		}
	}
	return false
}

// since ends a sentence about a change that has a good run.
func (t changePoint) since() string {
	if t.isExact() {
		return "since run " + t.bad.ID
	}
	return fmt.Sprintf("since some time after run %s, and by run %s", t.good.ID, t.bad.ID)
}

// pastShifts gives the last few of the other changes that were found, newest first.
func (j *job) pastShifts() []changePoint {
	const most = 4
	var shifts []changePoint
	for _, g := range j.gate {
		for _, change := range g.Changes {
			if g.Verdict != series.Worse || change.At != g.Standing.At {
				shifts = j.addShift(shifts, g, change)
			}
		}
	}
	slices.SortStableFunc(shifts, func(a, b changePoint) int { return b.bad.Started.Compare(a.bad.Started) })
	return shifts[:min(len(shifts), most)]
}

// acceptance is the YAML that accepts a regression.
func (t changePoint) acceptance() string {
	lines := []string{"accept:"}
	for _, g := range t.figures {
		job, figure, since := strconv.Quote(t.job.Name), strconv.Quote(g.figure.Name), strconv.Quote(g.runs[g.Standing.At].ID)
		lines = append(lines, fmt.Sprintf("  - {job: %s, figure: %s, since: %s, reason: WHY}", job, figure, since))
	}
	return strings.Join(lines, "\n")
}

// changePointViews gives what stands first, and then the past, newest first.
func (r *Report) changePointViews(j *job) []changePointView {
	views := []changePointView{}
	if j.state == failing || j.state == setup {
		if t := j.breakage(); t.good != nil {
			views = append(views, r.changePointView(t, j.state, "It began to fail"))
		}
	}
	for _, s := range j.regressions() {
		view := r.changePointView(s, worse, "It got worse")
		view.Accept = s.acceptance()
		views = append(views, view)
	}
	if lost := j.lostTests(); lost != nil {
		view := r.changePointView(*lost.began, stale, "It began to run fewer tests")
		view.Figures = []string{testCountFigure}
		view.Lines = []string{lost.text}
		views = append(views, view)
	}
	for _, s := range j.pastShifts() {
		// Profiles are fetched only for what stands.
		s.before = nil
		if s.figures[0].Standing.Worse {
			views = append(views, r.changePointView(s, stale, "It got worse"))
		} else {
			views = append(views, r.changePointView(s, passing, "It got better"))
		}
	}
	return views
}

func (r *Report) changePointView(t changePoint, look state, title string) changePointView {
	return changePointView{
		State: look, Title: title, Figures: lists.Map(t.figures, judgedFigure.name), Lines: lists.Map(t.figures, judgedFigure.describe),
		Run: t.bad.ID, Start: unix(t.bad.Started), Changed: r.whatChanged([]changePoint{t}),
	}
}
