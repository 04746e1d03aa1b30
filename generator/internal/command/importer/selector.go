package importer

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// span is some values of an axis, in the axis's order. Kind counts as an axis here, as it does in a selector.
type span struct {
	*axis
	values []string
}

var kindAxis = &axis{name: spec.KindKey, listed: lists.Map(spec.Kinds, func(k spec.Kind) string { return string(k) })}

func spanOf(a *axis, jobs []*member) span {
	values := lists.Filter(distinct(jobs, func(m *member) string { return m.on(a) }), func(value string) bool { return value != "" })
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
	return lists.All(s, func(t term) bool { return slices.Contains(t.values, m.on(t.axis)) })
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
	return g.cover(jobs, func(s selector) bool { return len(lists.Filter(jobs, s.matches)) == s.size() })
}

// selectAmong gives selectors that match these jobs of a test, and none of its others.
func (g *grid) selectAmong(jobs, test []*member) []selector {
	others := lists.Filter(test, func(m *member) bool { return !slices.Contains(jobs, m) })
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
		left = lists.Filter(left, func(m *member) bool { return !s.matches(m) })
		s = lists.Filter(s, func(t term) bool { return len(t.values) < len(t.among) })
		if len(s) == 0 {
			return nil
		}
		selectors = append(selectors, s)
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
			matched := len(lists.Filter(jobs, s.matches))
			s[i].values = lists.Filter(narrow.among, func(v string) bool { return v == value || slices.Contains(narrow.values, v) })
			if len(lists.Filter(jobs, s.matches)) == matched || !fits(s) {
				s[i] = narrow
			}
		}
	}
}

// among lists the values from which a grid picks the span's. A release that is yet to be cut is one, even if the grid is not for it.
func (s span) among() []string {
	among := s.values
	if s.shared {
		among = distinct(slices.Concat(s.values, s.axis.values), itself)
	}
	if numbered := lists.Filter(s.axis.values, spec.IsNumbered); len(numbered) > 0 && s.isOrdered() && !slices.ContainsFunc(among, s.isNext) {
		among = append(slices.Clip(among), nextAfter(numbered[0]))
	}
	return slices.SortedStableFunc(slices.Values(among), s.compare)
}

func (s selector) node() *tree.Node {
	return tree.NewMap(nowhere, lists.Map(s, func(t term) tree.Entry { return tree.Entry{Key: t.name, Value: t.node()} })...)
}

// node leaves room for values to come: the next release, and a new architecture where all but amd64 are.
func (t term) node() *tree.Node {
	words := t.values
	if t.isOrdered() {
		words = t.ranges()
	} else if t.name == archAxis && t.among[0] == t.unmarked && slices.Equal(t.values, t.among[1:]) {
		words = []string{"!=" + t.unmarked}
	}
	return oneOrMore(lists.Map(words, text))
}

// ranges has a word for each unbroken run of releases.
func (t term) ranges() []string {
	var words []string
	for first := 0; first < len(t.among); first++ {
		end := first
		for end < len(t.among) && slices.Contains(t.values, t.among[end]) {
			end++
		}
		if end > first {
			words = append(words, t.run(first, end))
		}
		first = end
	}
	return words
}

// run names the releases among[first:end]. The next release has no number yet, so a bound beside it names its neighbour.
func (t term) run(first, end int) string {
	newest, oldest := t.among[first], t.among[end-1]
	// A cut adds its release to a list that names both master and the release before.
	invitesCut := t.values[0] == spec.Master && first > 0 && t.isNext(t.among[first-1])
	if newest == oldest && !t.isNext(newest) && !invitesCut {
		return newest
	}
	var bounds []string
	switch {
	case end == len(t.among):
	case t.isNext(oldest):
		bounds = append(bounds, ">"+t.among[end])
	default:
		bounds = append(bounds, ">="+oldest)
	}
	switch {
	case first == 0 && t.isNext(newest):
		bounds = append(bounds, "<"+spec.Master)
	case first == 0:
	case t.isNext(newest):
		bounds = append(bounds, "<"+t.among[first-1])
	default:
		bounds = append(bounds, "<="+newest)
	}
	return strings.Join(bounds, " ")
}
