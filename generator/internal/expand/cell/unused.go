package cell

import (
	"cmp"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// WarnOfUnusedValues points out each axis value that is in no job, unless an exclusion gives the reason.
func WarnOfUnusedValues(shared []*spec.Axis, grids []*Expansion, problems *diag.List) {
	used := map[*spec.Value]bool{}
	spannedBy := map[*spec.Axis][]*Expansion{}
	for _, e := range grids {
		for _, axis := range e.Grid.Axes {
			spannedBy[axis] = append(spannedBy[axis], e)
		}
		for _, cell := range e.Cells {
			for _, value := range cell.Values {
				used[value] = true
			}
		}
	}
	for _, axis := range shared {
		// Without a grid over it, the release axis still names the trunk and the pin files.
		if len(spannedBy[axis]) == 0 && axis.Name.Value != spec.ReleaseAxis {
			problems.Add(diag.Warning(axis.Name.Pos, diag.CheckSelector, "the axis %s is in no job", axis.Name.Value).
				Hintf("add it to a grid's over, or remove it"))
		}
	}
	for axis, spanning := range spannedBy {
		for _, value := range axis.Values {
			// The trunk is what releases are cut from, with or without jobs.
			if axis.Name.Value == spec.ReleaseAxis && value.IsTrunk() {
				continue
			}
			if used[value] || slices.ContainsFunc(spanning, func(e *Expansion) bool { return e.space.excludes(axis, value) }) {
				continue
			}
			problems.Add(diag.Warning(value.Name.Pos, diag.CheckSelector, "the %s %s is in no job", axis.Name.Value, value.Name.Value).
				Hintf("name it in a grid's where, widen its only, exclude it with a reason, or remove it"))
		}
	}
}

// excludes reports whether an exclusion takes a cell with this value that would otherwise give a job.
func (s *space) excludes(axis *spec.Axis, value *spec.Value) bool {
	if len(s.exclude) == 0 {
		return false
	}
	has := axisTest{axis: slices.Index(s.grid.Axes, axis)}
	for _, other := range axis.Values {
		has.accepts = append(has.accepts, other == value)
	}
	t := test{axes: []axisTest{has}}
	return !s.none(t, s.anyKind(func(r row, k int) bool {
		kind := s.grid.Kinds[k].Kind
		return t.may(r, kind) && s.spans(r, k) && s.refusing(r, kind) < 0
	}))
}

// WhyAbsent finds the line that keeps a cell from giving a job of one kind. It falls back on the grid's own line.
func (e *Expansion) WhyAbsent(axes map[string]string, kind spec.Kind) diag.Pos {
	s := e.space
	r := make(row, len(s.grid.Axes))
	for a, axis := range s.grid.Axes {
		r[a] = slices.Index(axis.Names(), axes[axis.Name.Value])
		if r[a] < 0 {
			return axis.Name.Pos
		}
	}
	k := slices.IndexFunc(s.grid.Kinds, func(layer *spec.KindLayer) bool { return layer.Kind == kind })
	refusing := s.refusing(r, kind)
	excluding := s.excluding(r, kind)
	switch {
	case k < 0:
		return s.grid.Pos
	case !s.where.may(r, kind):
		return s.grid.Where.Pos
	case !s.kinds[k].may(r, kind):
		return s.grid.Kinds[k].Where.Pos
	case refusing >= 0:
		return s.grid.Axes[refusing].Values[r[refusing]].Only[0].Pos
	case excluding >= 0:
		return s.grid.Exclude[excluding].Pos
	}
	return cmp.Or(s.grid.Cover.Pos, s.grid.Pos)
}
