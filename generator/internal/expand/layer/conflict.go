package layer

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// leaf is a value that a later layer replaces whole.
type leaf struct {
	path  string
	value *tree.Node
}

// covers is true if setting l replaces other, or a part of it.
func (l leaf) covers(other leaf) bool {
	rest, ok := strings.CutPrefix(other.path, l.path)
	return ok && (rest == "" || rest[0] == '/' || rest[0] == '[')
}

func (l leaf) overlaps(other leaf) bool { return l.covers(other) || other.covers(l) }

func (s *Strategy) appendLeaves(leaves []leaf, path string, n *tree.Node) []leaf {
	switch {
	case shape.IsListEdit(n) && s.MergesItems():
		leaves = s.appendLeaves(leaves, path, s.edit(nil, n))
	case shape.IsListEdit(n):
		leaves = append(leaves, leaf{path, n})
	case n.Kind == tree.Map && n.Entry("shell") == nil:
		for _, entry := range n.Entries {
			leaves = s.Part(entry.Key).appendLeaves(leaves, path+"/"+strings.ReplaceAll(entry.Key, "/", "~"), entry.Value)
		}
	case n.Kind != tree.List || !s.MergesItems():
		leaves = append(leaves, leaf{path, n})
	case !s.Accumulates:
		for _, item := range n.Items {
			leaves = s.appendItemLeaves(leaves, path+"["+s.Identity(item)+"]", item)
		}
	}
	return leaves
}

func (s *Strategy) appendItemLeaves(leaves []leaf, path string, item *tree.Node) []leaf {
	if isDeletion(item) || s.exclusive && len(item.Entries) > 1 {
		return append(leaves, leaf{path, item})
	}
	return s.appendLeaves(leaves, path, item)
}

func (m *Merger) leavesOf(layer *spec.Layer) []leaf {
	leaves, known := m.leaves[layer]
	if !known {
		for _, entry := range layer.Body.Entries {
			if entry.Key != "allow" && entry.Key != "floating" { // two reasons for one thing do not disagree
				leaves = Root.Part(entry.Key).appendLeaves(leaves, entry.Key, entry.Value)
			}
		}
		m.leaves[layer] = leaves
	}
	return leaves
}

// claim is a leaf as one axis value leaves it.
type claim struct {
	leaf
	step int
}

// conflicts finds leaves that two axis values set differently, so that the order of the axes never decides a job.
func (m *Merger) conflicts(s *stack) []diag.Problem {
	var claims []claim
	for i, at := range s.steps {
		if at.axis == noAxis && len(claims) == 0 {
			continue
		}
		for _, l := range m.leavesOf(at.layer) {
			if !shape.IsListEdit(l.value) {
				claims = slices.DeleteFunc(claims, func(c claim) bool { return l.overlaps(c.leaf) && s.settles(at, s.steps[c.step].axis) })
			}
			if at.axis != noAxis {
				claims = append(claims, claim{l, i})
			}
		}
	}
	var problems []diag.Problem
	for i, later := range claims {
		// An edit builds on what came before it.
		if shape.IsListEdit(later.value) {
			continue
		}
		for _, earlier := range claims[:i] {
			if later.overlaps(earlier.leaf) && !tree.Equal(earlier.value, later.value) {
				problems = append(problems, s.conflict(earlier, later))
			}
		}
	}
	return problems
}

// settles is true if a step may override what an axis's value set: it comes after the axes,
// belongs to that same value, or is a rule written for that axis.
func (s *stack) settles(at step, axis int) bool {
	return at.axis == noAxis || at.axis == axis ||
		slices.ContainsFunc(at.under, func(where spec.Selector) bool { return where.Names(s.slot.Grid.Axes[axis].Name.Value) })
}

var readablePath = strings.NewReplacer("/", ".", "~", "/")

func (s *stack) conflict(earlier, later claim) diag.Problem {
	who := func(c claim) (axis, value string) {
		a := s.steps[c.step].axis
		return s.slot.Grid.Axes[a].Name.Value, s.slot.Values[a].Name.Value
	}
	firstAxis, firstValue := who(earlier)
	secondAxis, secondValue := who(later)
	return diag.Error(later.value.Pos, diag.CheckMerge, "%s %s and %s %s set %s differently",
		firstAxis, firstValue, secondAxis, secondValue, readablePath.Replace(later.path)).
		Notef(earlier.value.Pos, "%s %s sets it here", firstAxis, firstValue).
		Hintf("settle it in a rule of the grid: {where: {%s: %s, %s: %s}, ...}", firstAxis, firstValue, secondAxis, secondValue).
		As(earlier.value.Pos.String())
}
