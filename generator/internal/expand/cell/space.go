package cell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/pairwise"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// A row is a cell as value indexes, some of which may be open, so that a search can give up on a whole branch.
type row = pairwise.Row

const open = -1

// test is a selector fitted to one grid.
type test struct {
	// never is set when the selector names another grid, or an axis that this one lacks.
	never bool
	kinds map[string]bool // nil for any
	axes  []axisTest
}

type axisTest struct {
	axis    int
	accepts []bool
}

// may is false once the row's chosen values rule a match out.
func (t test) may(r row, kind spec.Kind) bool {
	if t.never || t.kinds != nil && !t.kinds[string(kind)] {
		return false
	}
	for _, a := range t.axes {
		if r[a.axis] != open && !a.accepts[r[a.axis]] {
			return false
		}
	}
	return true
}

// must is true once the row's chosen values make a match certain.
func (t test) must(r row, kind spec.Kind) bool {
	return t.may(r, kind) && !slices.ContainsFunc(t.axes, func(a axisTest) bool { return r[a.axis] == open })
}

// anyOf is a where fitted to one grid. It holds at least one test.
type anyOf []test

func (tests anyOf) may(r row, kind spec.Kind) bool {
	return slices.ContainsFunc(tests, func(t test) bool { return t.may(r, kind) })
}

func (tests anyOf) must(r row, kind spec.Kind) bool {
	return slices.ContainsFunc(tests, func(t test) bool { return t.must(r, kind) })
}

// space is a grid's cells and its constraints on them.
type space struct {
	grid    *spec.Grid
	where   anyOf
	kinds   []anyOf   // by Grid.Kinds
	exclude []anyOf   // by Grid.Exclude
	only    [][]anyOf // by axis, then value
}

func newSpace(grid *spec.Grid) *space {
	s := &space{grid: grid, only: make([][]anyOf, len(grid.Axes))}
	s.where = s.fitWhere(grid.Where)
	for _, kind := range grid.Kinds {
		s.kinds = append(s.kinds, s.fitWhere(kind.Where))
	}
	for _, exclusion := range grid.Exclude {
		s.exclude = append(s.exclude, s.fitWhere(exclusion.Where))
	}
	for a, axis := range grid.Axes {
		s.only[a] = make([]anyOf, len(axis.Values))
		for v, value := range axis.Values {
			for _, only := range value.Only {
				// A value that is only for one cloud is still of use in a grid that has no clouds.
				only.Terms = slices.DeleteFunc(slices.Clone(only.Terms), func(t spec.Term) bool { return !s.has(t.Key.Value) })
				s.only[a][v] = append(s.only[a][v], s.fit(only))
			}
		}
	}
	return s
}

func (s *space) axis(name string) int {
	return slices.IndexFunc(s.grid.Axes, func(a *spec.Axis) bool { return a.Name.Value == name })
}

func (s *space) has(key string) bool {
	return key == spec.KindKey || key == spec.GridKey || s.axis(key) >= 0
}

func (s *space) fitWhere(where spec.Where) anyOf {
	if len(where.Selectors) == 0 {
		return anyOf{{}}
	}
	var tests anyOf
	for _, selector := range where.Selectors {
		tests = append(tests, s.fit(selector))
	}
	return tests
}

func (s *space) fit(selector spec.Selector) test {
	var t test
	for _, term := range selector.Terms {
		switch key := term.Key.Value; {
		case key == spec.KindKey:
			t.kinds = term.Accepts
		case key == spec.GridKey:
			t.never = t.never || !term.Accepts[s.grid.Name]
		case s.axis(key) < 0:
			t.never = true
		default:
			a := axisTest{axis: s.axis(key)}
			for _, value := range s.grid.Axes[a.axis].Values {
				a.accepts = append(a.accepts, term.AcceptsIn(s.grid.Name)[value.Name.Value])
			}
			t.axes = append(t.axes, a)
		}
	}
	return t
}

// refusing returns the first axis whose value's `only` rules the row out, or -1.
func (s *space) refusing(r row, kind spec.Kind) int {
	for a, v := range r {
		if v != open && len(s.only[a][v]) > 0 && !s.only[a][v].may(r, kind) {
			return a
		}
	}
	return -1
}

// excluding returns the first exclusion that takes the row, or -1.
func (s *space) excluding(r row, kind spec.Kind) int {
	return slices.IndexFunc(s.exclude, func(where anyOf) bool { return where.must(r, kind) })
}

// spans is true of what the grid and its k-th kind ask for, before anything is left out.
func (s *space) spans(r row, k int) bool {
	kind := s.grid.Kinds[k].Kind
	return s.where.may(r, kind) && s.kinds[k].may(r, kind)
}

// gives is true while the row can still give a job of the k-th kind.
func (s *space) gives(r row, k int) bool {
	kind := s.grid.Kinds[k].Kind
	return s.spans(r, k) && s.refusing(r, kind) < 0 && s.excluding(r, kind) < 0
}

func (s *space) anyKind(holds func(r row, k int) bool) func(row) bool {
	return func(r row) bool {
		for k := range s.kinds {
			if holds(r, k) {
				return true
			}
		}
		return false
	}
}

// giving is true while the row can still give a job that t matches.
func (s *space) giving(t test) func(row) bool {
	return s.anyKind(func(r row, k int) bool { return t.may(r, s.grid.Kinds[k].Kind) && s.gives(r, k) })
}

// whyNot is the reason why a whole row gives no job of the k-th kind, or "" if it gives one.
func (s *space) whyNot(r row, k int) string {
	kind := s.grid.Kinds[k].Kind
	if a := s.refusing(r, kind); a >= 0 {
		value := s.grid.Axes[a].Values[r[a]]
		places := lists.Map(value.Only, spec.Selector.String)
		axis := s.grid.Axes[a].Name.Value
		return cmp.Or(value.Reason.Value, fmt.Sprintf("%s %s is only for %s", axis, value.Name.Value, strings.Join(places, "; or for ")))
	}
	if e := s.excluding(r, kind); e >= 0 {
		return s.grid.Exclude[e].Reason.Value
	}
	return ""
}

func (s *space) cell(r row) Cell {
	values := make([]*spec.Value, len(r))
	for a, v := range r {
		values[a] = s.grid.Axes[a].Values[v]
	}
	return Cell{s.grid, values}
}

const maxSteps = 5_000_000

// walk visits each whole row that keep allows, choosing the axes of first before the others, until visit returns false.
// It returns false if it gave up for the size of the search.
func (s *space) walk(first []axisTest, keep, visit func(row) bool) bool {
	var order []int
	for _, a := range first {
		order = append(order, a.axis)
	}
	for a := range s.grid.Axes {
		order = lists.AppendNew(order, a)
	}
	r := row(slices.Repeat([]int{open}, len(order)))
	steps := 0
	var descend func(depth int) bool
	descend = func(depth int) bool {
		steps++
		if steps > maxSteps || !keep(r) {
			return steps <= maxSteps
		}
		if depth == len(order) {
			return visit(r)
		}
		axis := order[depth]
		for v := range s.grid.Axes[axis].Values {
			r[axis] = v
			if !descend(depth + 1) {
				return false
			}
		}
		r[axis] = open
		return true
	}
	descend(0)
	return steps <= maxSteps
}

// none is true when the search shows that keep allows no whole row.
func (s *space) none(first test, keep func(row) bool) bool {
	found := false
	finished := s.walk(first.axes, keep, func(row) bool {
		found = true
		return false
	})
	return finished && !found
}
