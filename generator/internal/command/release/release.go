// Package release works out the edits to a spec that cut or retire a release. It writes nothing to disk.
package release

import (
	"fmt"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/yamledit"
)

// Edit is a change to a project's input files.
type Edit struct {
	// Files holds new contents; nil removes a file.
	Files map[string][]byte
	// Order lists Files so that a kill between two leaves a spec that can be read.
	Order []string
	// Done says what changed, and Left what a person should look at.
	Done, Left []diag.Note
}

func (e *Edit) put(name string, content []byte) {
	if e.Files == nil {
		e.Files = map[string][]byte{}
	}
	if _, known := e.Files[name]; !known {
		e.Order = append(e.Order, name)
	}
	e.Files[name] = content
}

// editEach hands change each file of the spec that holds any of the positions, in the order of the positions.
func (e *Edit) editEach(files source.Files, positions []diag.Pos, change func(file string, d *yamledit.Document)) error {
	for _, pos := range positions {
		if _, edited := e.Files[pos.File]; edited {
			continue
		}
		document := yamledit.Open(files, pos.File)
		change(pos.File, document)
		content, err := document.Bytes()
		if err != nil {
			return err
		}
		e.put(pos.File, content)
	}
	return nil
}

func note(notes *[]diag.Note, pos diag.Pos, format string, args ...any) {
	if n := (diag.Note{Pos: pos, Message: fmt.Sprintf(format, args...)}); !slices.Contains(*notes, n) {
		*notes = append(*notes, n)
		slices.SortStableFunc(*notes, func(a, b diag.Note) int { return a.Pos.Compare(b.Pos) })
	}
}

func ownAxes(grid *spec.Grid) []*spec.Axis {
	return grid.Axes[len(grid.Axes)-min(len(grid.OwnAxes), len(grid.Axes)):]
}

// releaseAxes lists the shared release axis, or those that grids have of their own.
func releaseAxes(s *spec.Spec) []*spec.Axis {
	axes := slices.Clone(s.Axes)
	for _, grid := range s.Grids {
		axes = append(axes, ownAxes(grid)...)
	}
	return slices.DeleteFunc(axes, func(axis *spec.Axis) bool { return axis.Name.Value != spec.ReleaseAxis })
}

// order puts the releases of all those axes in one order.
func order(s *spec.Spec) spec.Releases {
	var all spec.Axis
	for _, axis := range releaseAxes(s) {
		for _, value := range axis.Values {
			if !slices.Contains(all.Names(), value.Name.Value) {
				all.Values = append(all.Values, value)
			}
		}
	}
	return spec.OrderReleases(&all)
}

// neighbours finds the releases on either side of one. Each is "" where there is none.
func neighbours(order spec.Releases, releases []string, release string) (older, newer string) {
	for _, other := range slices.SortedFunc(slices.Values(releases), order.Compare) {
		if order.Compare(other, release) > 0 {
			return older, other
		}
		older = other
	}
	return older, ""
}

// A visitor is told of the parts of a spec that can hinge on a release. Where it returns false, the walk skips what is inside.
type visitor struct {
	// selector is given the part that the selector governs, and that part's position.
	selector func(s spec.Selector, part string, pos diag.Pos) bool
	// where, if set, is asked first about a list of selectors. Where it returns false, selector is not called for them.
	where func(w spec.Where, part string, pos diag.Pos) bool
	value func(axis *spec.Axis, value *spec.Value) bool
	grid  func(grid *spec.Grid) bool
	layer func(layer *spec.Layer)
}

func (v visitor) walk(s *spec.Spec) {
	for _, template := range s.Templates {
		v.rules(template)
	}
	v.axes(s.Axes)
	for _, budget := range s.Budgets {
		v.visitWhere(budget.Where, "budget", budget.Pos)
	}
	for _, list := range s.TestLists {
		v.visitWhere(list.Where, "test list", list.Pos)
	}
	for _, unrun := range s.Unrun {
		v.visitWhere(unrun.Where, "excuse", unrun.Pos)
	}
	for _, grid := range s.Grids {
		if v.grid != nil && !v.grid(grid) {
			continue
		}
		v.visitWhere(grid.Where, "grid", grid.Pos)
		v.axes(ownAxes(grid))
		v.rules(&grid.Layer)
		for _, exclusion := range grid.Exclude {
			v.visitWhere(exclusion.Where, "exclusion", exclusion.Pos)
		}
		for _, pause := range grid.Pause {
			v.visitWhere(pause.Where, "pause", pause.Pos)
		}
		for _, canary := range grid.Canaries {
			if v.visitWhere(canary.Where, "canary", canary.Pos) {
				v.rules(&canary.Layer)
			}
		}
		for _, required := range grid.Require {
			v.selector(required, "requirement", required.Pos)
		}
		for _, kind := range grid.Kinds {
			if v.visitWhere(kind.Where, string(kind.Kind), kind.Pos) {
				v.rules(&kind.Layer)
			}
		}
	}
}

func (v visitor) visitWhere(w spec.Where, part string, pos diag.Pos) bool {
	if len(w.Selectors) == 1 {
		return v.selector(w.Selectors[0], part, pos)
	}
	if v.where != nil && !v.where(w, part, pos) {
		return false
	}
	for _, selector := range w.Selectors {
		v.selector(selector, "selector", selector.Pos)
	}
	return true
}

func (v visitor) axes(axes []*spec.Axis) {
	for _, axis := range axes {
		for _, value := range axis.Values {
			if v.value != nil && !v.value(axis, value) {
				continue
			}
			for _, only := range value.Only {
				v.selector(only, "selector", only.Pos)
			}
			v.rules(&value.Layer)
		}
	}
}

// liveReleases is the part that a layer's releases key governs.
const liveReleases = "list of releases"

func (v visitor) rules(layer *spec.Layer) {
	if v.layer != nil {
		v.layer(layer)
	}
	if len(layer.OnReleases.Terms) > 0 {
		v.selector(layer.OnReleases, liveReleases, layer.OnReleases.Pos)
	}
	for _, rule := range layer.Rules {
		if v.visitWhere(rule.Where, "rule", rule.Pos) {
			v.rules(&rule.Layer)
		}
	}
}
