package layer

import (
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// edit applies {$remove, $prepend, $append} to an earlier list.
func (s *Strategy) edit(earlier, edit *tree.Node) *tree.Node {
	removed := edit.Get(shape.RemoveKey).List()
	first := edit.Get(shape.PrependKey).List()
	last := edit.Get(shape.AppendKey).List()
	kept := slices.DeleteFunc(slices.Clone(itemsOf(earlier)), func(item *tree.Node) bool { return s.holds(removed, item) })
	list := tree.NewList(earlier.PosOr(edit.Pos), slices.Concat(first, kept, last)...)
	if s.MergesItems() {
		merged := s.mergeItems(tree.NewList(list.Pos, kept...), tree.NewList(edit.Pos, slices.Concat(first, last)...))
		var front, back []*tree.Node
		for _, item := range merged.Items {
			if s.holds(first, item) {
				front = append(front, item)
			} else {
				back = append(back, item)
			}
		}
		list.Items = append(front, back...)
	}
	if earlier != nil {
		list.Via = append(slices.Clip(earlier.Via), tree.Origin{Name: edit.Entries[0].Key, Pos: edit.Pos})
	}
	return list
}

// itemsOf takes a lone value, such as a flag's, as a list of one.
func itemsOf(n *tree.Node) []*tree.Node {
	if n.Is(tree.Scalar) || n.Is(tree.Map) {
		return []*tree.Node{n}
	}
	return n.List()
}

// holds reports whether items has this one: by name in a list that merges, and else as it is written.
func (s *Strategy) holds(items []*tree.Node, item *tree.Node) bool {
	return slices.ContainsFunc(items, func(other *tree.Node) bool {
		if s.MergesItems() {
			return s.Identity(other) == s.Identity(item)
		}
		return tree.Equal(other, item)
	})
}

// Removal is an item that a layer takes out of a list, with $patch: delete or $remove, as one job meets it.
type Removal struct {
	Item *tree.Node
	Name string
	// Found is false if the list lacks the item. Others then names what it does hold.
	Found  bool
	Others []string
}

// removals lists what later takes out of earlier.
func (s *Strategy) removals(earlier, later *tree.Node) []Removal {
	if shape.IsListEdit(earlier) {
		earlier = s.edit(nil, earlier)
	}
	if shape.IsListEdit(later) {
		var all []Removal
		for _, item := range later.Get(shape.RemoveKey).List() {
			all = append(all, s.removal(itemsOf(earlier), item))
		}
		return all
	}
	var all []Removal
	for _, entry := range later.Entries {
		all = append(all, s.Part(entry.Key).removals(earlier.Get(entry.Key), entry.Value)...)
	}
	if !s.MergesItems() {
		return all
	}
	for _, item := range later.Items {
		if isDeletion(item) {
			all = append(all, s.removal(earlier.List(), item))
		} else {
			all = append(all, s.removals(s.namesake(earlier.List(), item), item)...)
		}
	}
	return all
}

// namesake finds the item of a merged list that another item merges with, or nil.
func (s *Strategy) namesake(items []*tree.Node, item *tree.Node) *tree.Node {
	for _, other := range items {
		if !isDeletion(other) && s.Identity(other) == s.Identity(item) {
			return other
		}
	}
	return nil
}

func (s *Strategy) removal(items []*tree.Node, item *tree.Node) Removal {
	name := byText
	if s.MergesItems() {
		name = s.Identity
	}
	items = slices.DeleteFunc(slices.Clone(items), isDeletion)
	removal := Removal{Item: item, Name: name(item), Found: s.holds(items, item)}
	if !removal.Found {
		for _, other := range items {
			removal.Others = append(removal.Others, name(other))
		}
	}
	return removal
}

// removes reports whether a layer takes any item out of a list. Few do, so the answer is kept.
func (m *Merger) removes(layer *spec.Layer) bool {
	removes, known := m.removing[layer]
	if !known {
		removes = len(Root.removals(nil, layer.Body)) > 0
		m.removing[layer] = removes
	}
	return removes
}
