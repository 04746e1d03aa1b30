package spec

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// resolveAxes finds the axes that a grid spans, and returns those that are its own.
func (l *loader) resolveAxes(grid *Grid) (own []*Axis) {
	if grid.Over == nil {
		grid.Axes = slices.Clone(l.Axes)
	} else {
		for _, name := range *grid.Over {
			l.addAxis(grid, name)
		}
	}
	for _, axis := range grid.OwnAxes {
		if shared := l.Axis(axis.Name.Value); shared != nil {
			l.defined.add("axis", axis.Name, l.problems)
			grid.Broken = true
			continue
		}
		own = append(own, &Axis{axis.Name, axis.Value})
	}
	grid.Axes = append(grid.Axes, own...)
	return own
}

func (l *loader) addAxis(grid *Grid, name Text) {
	switch axis := l.Axis(name.Value); {
	case axis == nil:
		var known []string
		for _, shared := range l.Axes {
			known = append(known, shared.Name.Value)
		}
		l.problems.Add(diag.Error(name.Pos, diag.CheckSpec, "unknown axis %q", name.Value).Suggest(name.Value, known))
		grid.Broken = true
	case slices.Contains(grid.Axes, axis):
		l.problems.Add(diag.Error(name.Pos, diag.CheckSpec, "the axis %s is listed twice", name.Value).Hintf("list it once"))
	default:
		grid.Axes = append(grid.Axes, axis)
	}
}

func (l *loader) resolveGrid(grid *Grid, words vocabulary) {
	l.checkName("grid's name", Text{Value: grid.Name, Pos: grid.Pos})
	if grid.File.Value == "" {
		grid.File = Text{Value: grid.Name, Pos: grid.Pos}
	}
	grid.Cover.Value = cmp.Or(grid.Cover.Value, CoverAll)
	if covers := []string{CoverAll, CoverPairwise}; !slices.Contains(covers, grid.Cover.Value) {
		l.problems.Add(diag.Error(grid.Cover.Pos, diag.CheckSpec, "unknown cover %q", grid.Cover.Value).Suggest(grid.Cover.Value, covers))
		grid.Broken = true
	}
	l.resolveLayer(&grid.Layer, words)
	l.bind(&grid.Where, &grid.Layer, words)
	for i := range grid.Require {
		if !grid.Require[i].bind(words, l.problems) {
			grid.Broken = true
		}
	}
	for _, exclusion := range grid.Exclude {
		l.bind(&exclusion.Where, &grid.Layer, words)
		if exclusion.Where.PicksAll() || isBlank(exclusion.Reason) {
			l.problems.Add(diag.Error(exclusion.Pos, diag.CheckSpec, "an exclusion needs where and reason").
				Hintf("write {where: {AXIS: VALUE}, reason: WHY}"))
		}
	}
	for _, pause := range grid.Pause {
		l.bind(&pause.Where, &grid.Layer, words)
		l.checkPause(pause)
	}
	l.resolveKinds(grid, words)
	l.resolveCanaries(grid, words)
}

func (l *loader) checkPause(pause *Pause) {
	if isBlank(pause.Reason) {
		l.problems.Add(diag.Error(pause.Pos, diag.CheckSpec, "a pause needs a reason").
			Hintf("write {where: {AXIS: VALUE}, reason: WHY, until: YYYY-MM-DD}"))
	}
	if _, err := time.Parse(time.DateOnly, pause.Until.Value); err != nil && pause.Until.Value != "" {
		l.problems.Add(diag.Error(pause.Until.Pos, diag.CheckSpec, "until cannot be %q", pause.Until.Value).
			Hintf("write a date as YYYY-MM-DD"))
	}
}

// Overdue reports whether the day that until names has ended, in UTC.
func (p *Pause) Overdue(now time.Time) bool {
	return p.Until.Value != "" && now.UTC().Format(time.DateOnly) > p.Until.Value
}

// Axis returns an axis that the grid spans, or nil.
func (g *Grid) Axis(name string) *Axis { return findAxis(g.Axes, name) }

// IsFileName is true of names such as jobs and org/repo/jobs, which stay inside the output folder.
func IsFileName(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if !plainName.MatchString(part) {
			return false
		}
	}
	return true
}

func (g *Grid) listKinds() {
	for i, kind := range []*KindLayer{g.Periodic, g.Presubmit, g.Postsubmit} {
		if kind != nil {
			kind.Kind = Kinds[i]
			g.Kinds = append(g.Kinds, kind)
		}
	}
}

func (l *loader) resolveKinds(grid *Grid, words vocabulary) {
	for _, kind := range grid.Kinds {
		if kind.File.Value == "" {
			kind.File = grid.File
		}
		l.resolveLayer(&kind.Layer, words)
		l.bind(&kind.Where, &grid.Layer, words)
		if kind.Kind != KindPeriodic && kind.Repo.Value == "" {
			l.problems.Add(diag.Error(kind.Pos, diag.CheckSpec, "a %s needs a repo", kind.Kind).Hintf("add repo: ORG/REPO"))
			kind.Broken = true
		}
		if every := kind.Every.Node; kind.Kind != KindPeriodic && every.Is(tree.Scalar) {
			l.problems.Add(diag.Error(every.Pos, diag.CheckSpec, "a %s starts on a change, so every reaches nothing", kind.Kind).
				Hintf("move it under periodic"))
		}
		if releases := kind.RunsOn.Node; kind.Kind == KindPeriodic && releases != nil {
			l.problems.Add(diag.Error(releases.Pos, diag.CheckSpec, "a periodic runs on one branch, so releases reaches nothing").
				Hintf("put release in the grid's over, for a periodic on each"))
		}
	}
	if len(grid.Kinds) == 0 {
		l.problems.Add(diag.Error(grid.Pos, diag.CheckSpec, "the grid %s gives no kind of job", grid.Name).
			Hintf("add periodic: {every: 24h}, presubmit: {repo: ORG/REPO} or postsubmit: {repo: ORG/REPO}"))
		grid.Broken = true
	}
}
