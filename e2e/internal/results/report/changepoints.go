package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/report/series"
)

// A changePoint is where one job changed: between its last good run and its first bad one.
type changePoint struct {
	job *job
	// good is nil if every run that was read is bad.
	good, bad *artifacts.ProwRun
	// before and after are a few measured runs on each side, if it was a figure that changed.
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

// A shift is a changePoint with the figures that moved at it.
type shift struct {
	changePoint
	figures []movedFigure
}

type movedFigure struct {
	judgedFigure
	change series.Change
}

// profiledRuns is how many runs on each side of a shift have their profiles compared.
const profiledRuns = 4

// addShift files a change under its run.
func (j *job) addShift(shifts []shift, g judgedFigure, change series.Change) []shift {
	moved := movedFigure{g, change}
	t := changePoint{job: j, good: g.runs[change.At-1], bad: g.runs[change.At]}
	t.before = g.runs[min(change.At, max(change.From, change.At-profiledRuns)):change.At]
	t.after = g.runs[change.At:min(len(g.runs), change.At+profiledRuns)]
	if change.Creep {
		t.good = g.runs[min(change.From, change.At-1)]
		t.after = g.runs[max(change.At, len(g.runs)-profiledRuns):]
	}
	for i, s := range shifts {
		// Noise can place two figures' changes a run apart. They are one shift, whose range holds both places.
		first := s.figures[0].change
		switch {
		case first.Worse != change.Worse:
			continue
		case s.bad == t.bad, first.Creep && change.Creep:
		case s.good == t.bad:
			shifts[i].good = t.good
		case s.bad == t.good:
			shifts[i].bad = t.bad
		default:
			continue
		}
		shifts[i].figures = append(shifts[i].figures, moved)
		return shifts
	}
	return append(shifts, shift{changePoint: t, figures: []movedFigure{moved}})
}

// regressions gives the first bad runs of the figures that are worse now.
func (j *job) regressions() []shift {
	var shifts []shift
	for _, g := range j.figuresIn(series.Worse) {
		shifts = j.addShift(shifts, g, g.Standing)
	}
	return shifts
}

// pastShifts gives every other change that was found.
func (j *job) pastShifts() []shift {
	var shifts []shift
	for _, g := range j.gate {
		for _, change := range g.Changes {
			if g.Verdict != series.Worse || change.At != g.Standing.At {
				shifts = j.addShift(shifts, g, change)
			}
		}
	}
	return shifts
}

// acceptance is the YAML that accepts a regression.
func (s shift) acceptance() string {
	lines := []string{"accept:"}
	for _, g := range s.figures {
		job, figure, since := strconv.Quote(s.job.name), strconv.Quote(g.figure.Name), strconv.Quote(g.runs[g.change.At].ID)
		lines = append(lines, fmt.Sprintf("  - {job: %s, figure: %s, since: %s, reason: WHY}", job, figure, since))
	}
	return strings.Join(lines, "\n")
}

func (s shift) descriptions() []string {
	var lines []string
	for _, g := range s.figures {
		lines = append(lines, g.describe(g.change))
	}
	return lines
}

// changePointViews gives what stands first, and then the past, newest first.
func (r *Report) changePointViews(j *job) []changePointView {
	const mostPast = 4
	views := []changePointView{}
	if j.state == failing || j.state == setup {
		if t := j.breakage(); t.good != nil {
			views = append(views, r.changePointView(t, j.state, "It began to fail"))
		}
	}
	for _, s := range j.regressions() {
		view := r.shiftView(s, worse, "It got worse")
		view.Accept = s.acceptance()
		views = append(views, view)
	}
	past := j.pastShifts()
	slices.SortStableFunc(past, func(a, b shift) int { return b.bad.Started.Compare(a.bad.Started) })
	for _, s := range past[:min(len(past), mostPast)] {
		// Profiles are fetched only for what stands.
		s.before = nil
		if s.figures[0].change.Worse {
			views = append(views, r.shiftView(s, stale, "It got worse"))
		} else {
			views = append(views, r.shiftView(s, passing, "It got better"))
		}
	}
	return views
}

func (r *Report) changePointView(t changePoint, look state, title string) changePointView {
	return changePointView{
		State: look, Title: title, Figures: []string{}, Lines: []string{},
		Run: t.bad.ID, Start: unix(t.bad.Started), Changed: r.whatChanged([]changePoint{t}),
	}
}

func (r *Report) shiftView(s shift, look state, title string) changePointView {
	view := r.changePointView(s.changePoint, look, title)
	view.Lines = s.descriptions()
	for _, g := range s.figures {
		view.Figures = append(view.Figures, g.figure.Name)
	}
	return view
}
