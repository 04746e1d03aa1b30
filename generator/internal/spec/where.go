package spec

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// Where is a selector, or a list of which any may match. Left out, it picks every job.
type Where struct {
	Pos       diag.Pos
	Selectors []Selector
	// emptyList is set for `where: []`, which could mean all or none.
	emptyList bool
}

// Shape implements shape.Custom.
func (*Where) Shape(b *shape.Builder) *shape.Shape { return shape.For[shape.OneOrMore[Selector]](b) }

// Decode implements shape.Decoder.
func (w *Where) Decode(n *tree.Node) {
	var selectors shape.OneOrMore[Selector]
	selectors.Decode(n)
	*w = Where{Pos: n.Pos, Selectors: selectors, emptyList: n.Kind == tree.List && len(n.Items) == 0}
}

// PicksAll is true if nothing narrows the choice.
func (w Where) PicksAll() bool {
	return len(w.Selectors) == 0 || slices.ContainsFunc(w.Selectors, func(s Selector) bool { return len(s.Terms) == 0 })
}

// Match returns the first selector that matches a job. value gives the job's value for an axis, kind or grid.
// A Where with no selectors matches every job.
func (w Where) Match(value func(key string) string) (Selector, bool) {
	for _, selector := range w.Selectors {
		if selector.Matches(value) {
			return selector, true
		}
	}
	return Selector{Pos: w.Pos}, len(w.Selectors) == 0
}

// Matches is Match without the selector.
func (w Where) Matches(value func(key string) string) bool {
	_, matches := w.Match(value)
	return matches
}

func (w Where) String() string {
	return strings.Join(lists.Map(w.Selectors, Selector.String), "; or ")
}

// bind checks each selector against the keys and values in words, and returns false if any has a problem.
func (w *Where) bind(words vocabulary, problems *diag.List) bool {
	if w.emptyList {
		problems.Add(diag.Error(w.Pos, diag.CheckSelector, "where is an empty list").
			Hintf("list a selector, or leave where out to mean every job"))
		return false
	}
	bound := true
	for i := range w.Selectors {
		if !w.Selectors[i].bind(words, problems) {
			bound = false
		}
	}
	return bound
}
