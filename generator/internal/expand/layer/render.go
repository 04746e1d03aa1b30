package layer

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// render fills in the templates below n and drops nulls and deletions, sharing whatever has none.
func (m *Merger) render(n *tree.Node, strategy *Strategy) *tree.Node {
	if shape.IsListEdit(n) {
		n = strategy.edit(nil, n)
	}
	result := n
	for i, entry := range n.Entries {
		value := entry.Value
		if value.Kind == tree.Null {
			entry.Value = nil
		} else {
			entry.Value = m.render(value, strategy.Part(entry.Key))
		}
		if result == n && entry.Value != value {
			result = tree.NewMap(n.Pos, append(make([]tree.Entry, 0, len(n.Entries)), n.Entries[:i]...)...)
		}
		if result != n && entry.Value != nil {
			result.Entries = append(result.Entries, entry)
		}
	}
	for i, item := range n.Items {
		kept := m.renderItem(item, strategy)
		if result == n && kept != item {
			result = tree.NewList(n.Pos, append(make([]*tree.Node, 0, len(n.Items)), n.Items[:i]...)...)
			result.Via = n.Via
		}
		if result != n && kept != nil {
			result.Items = append(result.Items, kept)
		}
	}
	if strings.Contains(n.Text, "{{") {
		return m.renderText(n)
	}
	return result
}

func (m *Merger) renderItem(item *tree.Node, strategy *Strategy) *tree.Node {
	if !isDeletion(item) {
		return m.render(item, strategy)
	}
	if !strategy.MergesItems() {
		m.scope.fail(diag.Error(item.Pos, diag.CheckMerge, "this list is replaced whole, so $patch has nothing to delete").
			Hintf("write the list without the item, or {$remove: [ITEM]} in its place"))
	}
	return nil
}

func (m *Merger) renderText(n *tree.Node) *tree.Node {
	s := m.scope
	compiled := m.compile(n.Text)
	if compiled.err != nil {
		s.fail(compiled.problem(n))
		return n
	}
	// A var is rendered in the middle of the text that reads it.
	outer, outerPos := s.via, s.at
	s.via, s.at = nil, n.Pos
	text, err := m.execute(compiled)
	via := s.via
	s.via, s.at = outer, outerPos
	if err != nil {
		s.fail(problemsOf(err, n.Pos)...)
		return n
	}
	// The quotes that a template needs say nothing of its type.
	return &tree.Node{Kind: tree.Scalar, Text: text, Pos: n.Pos, Via: via}
}

// problemsOf turns a template's failure into problems. It gives none if the cause has been reported.
func problemsOf(err error, pos diag.Pos) []diag.Problem {
	failure, ours := errors.AsType[*funcError](err)
	if !ours {
		return []diag.Problem{diag.Error(pos, diag.CheckTemplate, "%s", libraryMessage(err))}
	}
	problems := slices.Clone(failure.problems)
	for i := range problems {
		problems[i].Pos = cmp.Or(problems[i].Pos, pos)
	}
	return problems
}
