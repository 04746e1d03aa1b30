package importer

import (
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// span is some values of an axis, in the axis's order. Kind and grid count as axes here, as they do in a selector.
type span struct {
	*axis
	values []string
}

var (
	kindAxis = &axis{name: spec.KindKey, listed: mapSlice(spec.Kinds, func(k spec.Kind) string { return string(k) })}
	gridAxis = &axis{name: spec.GridKey}
)

func spanOf(a *axis, jobs []*member) span {
	values := filter(distinct(jobs, func(m *member) string { return m.on(a) }), func(value string) bool { return value != "" })
	slices.SortFunc(values, a.compare)
	return span{a, values}
}

// term is a part of a selector: some of the values that could stand there.
type term struct {
	span
	among []string
}

// selector picks the jobs that match all its terms.
type selector []term

func (s selector) matches(m *member) bool {
	return all(s, func(t term) bool { return slices.Contains(t.values, m.on(t.axis)) })
}

// size counts the cells that the selector spans.
func (s selector) size() int {
	size := 1
	for _, t := range s {
		size *= len(t.values)
	}
	return size
}

// selectCells gives selectors for exactly the cells that these jobs have in the grid; nil if they have all.
func (g *grid) selectCells(jobs []*member) []selector {
	return g.cover(jobs, func(s selector) bool { return len(filter(jobs, s.matches)) == s.size() })
}

// selectAmong gives selectors that match these jobs of a test, and none of its others.
func (g *grid) selectAmong(jobs, test []*member) []selector {
	others := filter(test, func(m *member) bool { return !slices.Contains(jobs, m) })
	return g.cover(jobs, func(s selector) bool { return !slices.ContainsFunc(others, s.matches) })
}

// cover starts a selector at the first job that none matches yet, and widens it for as long as it fits.
func (g *grid) cover(jobs []*member, fits func(selector) bool) []selector {
	spans := append([]span{spanOf(kindAxis, g.jobs)}, g.spans...)
	var selectors []selector
	for left := jobs; len(left) > 0; {
		var s selector
		for _, whole := range spans {
			s = append(s, term{span{whole.axis, []string{left[0].on(whole.axis)}}, whole.values})
		}
		s.widen(jobs, fits)
		left = filter(left, func(m *member) bool { return !s.matches(m) })
		s = filter(s, func(t term) bool { return len(t.values) < len(t.among) })
		if len(s) == 0 {
			return nil
		}
		selectors = append(selectors, s)
	}
	return withoutNeedless(selectors, jobs)
}

// withoutNeedless drops each selector whose jobs the others match too.
func withoutNeedless(selectors []selector, jobs []*member) []selector {
	for i := len(selectors) - 1; i >= 0; i-- {
		others := slices.Delete(slices.Clone(selectors), i, i+1)
		isMatched := func(m *member) bool {
			return slices.ContainsFunc(others, func(s selector) bool { return s.matches(m) })
		}
		if all(jobs, isMatched) {
			selectors = others
		}
	}
	return selectors
}

// widen first tries to do without each term, and then adds the single values that bring in more of the jobs.
func (s selector) widen(jobs []*member, fits func(selector) bool) {
	for i, narrow := range s {
		s[i].values = narrow.among
		if !fits(s) {
			s[i] = narrow
		}
	}
	for i := range s {
		for _, value := range s[i].among {
			narrow := s[i]
			matched := len(filter(jobs, s.matches))
			s[i].values = filter(narrow.among, func(v string) bool { return v == value || slices.Contains(narrow.values, v) })
			if len(filter(jobs, s.matches)) == matched || !fits(s) {
				s[i] = narrow
			}
		}
	}
}

// node leaves room for values to come. A new release is picked where the newest is, and a new architecture where all but amd64 are.
func (t term) node() *tree.Node {
	isAllButUnmarked := t.among[0] == t.unmarked && slices.Equal(t.values, t.among[1:])
	switch {
	case t.isOrdered() && t.asRange() != "":
		return text(t.asRange())
	case t.name == archAxis && isAllButUnmarked:
		return text("!=" + t.unmarked)
	case len(t.values) == 1:
		return text(t.values[0])
	}
	return texts(t.values...)
}

// asRange is "" if the releases read better by name.
func (t term) asRange() string {
	count := len(t.values)
	newest, oldest := t.values[0], t.values[count-1]
	first := slices.Index(t.among, newest)
	isUnbroken := first+count <= len(t.among) && slices.Equal(t.among[first:first+count], t.values)
	followsMaster := first == 1 && t.among[0] == spec.Master
	reachesOldest := first+count == len(t.among)
	switch {
	case !isUnbroken || oldest == spec.Master:
		return ""
	case first == 0:
		return ">=" + oldest
	case followsMaster && reachesOldest:
		return "<" + spec.Master
	case followsMaster:
		return ">=" + oldest + " <" + spec.Master
	case reachesOldest && count > 1:
		return "<=" + newest
	}
	return ""
}

func selectorsNode(selectors []selector) *tree.Node {
	nodes := mapSlice(selectors, func(s selector) *tree.Node {
		return tree.NewMap(nowhere, mapSlice(s, func(t term) tree.Entry { return tree.Entry{Key: t.name, Value: t.node()} })...)
	})
	if len(nodes) == 1 {
		return nodes[0]
	}
	return tree.NewList(nowhere, nodes...)
}
