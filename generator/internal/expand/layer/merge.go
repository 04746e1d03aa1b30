package layer

import (
	"slices"

	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Strategy says how the value at one place of a layer merges, and leads to the strategies of its parts.
// The nil strategy merges maps and replaces lists.
type Strategy struct {
	parts map[string]*Strategy
	// Identity tells the items of a list that is merged. It is nil for a list that is replaced.
	Identity func(item *tree.Node) string
	// Accumulates is set on a list of texts, which holds each once.
	Accumulates bool
	// exclusive is set on items whose keys besides the name rule each other out, as value and valueFrom do.
	exclusive bool
}

func byName(item *tree.Node) string { return item.Get("name").String() }

func byRepo(item *tree.Node) string {
	return item.Get("org").String() + "/" + item.Get("repo").String()
}

func byText(item *tree.Node) string {
	if item.Kind == tree.Map {
		return byName(item)
	}
	return item.Text
}

type parts = map[string]*Strategy

var (
	accumulated = &Strategy{Identity: byText, Accumulates: true}
	containers  = &Strategy{Identity: byName, parts: parts{
		"env":          {Identity: byName, exclusive: true},
		"volumeMounts": {Identity: byName},
	}}
	// Root is the strategy of a whole layer.
	Root = &Strategy{parts: parts{
		"dashboards": accumulated,
		"kubetest2":  {parts: parts{"setup": accumulated}},
		"job": {parts: parts{
			"extra_refs": {Identity: byRepo},
			"spec": {parts: parts{
				"containers":     containers,
				"initContainers": containers,
				"volumes":        {Identity: byName, exclusive: true},
			}},
		}},
	}}
)

// Part is the strategy for a key of a map, or of each item of a list.
func (s *Strategy) Part(key string) *Strategy {
	if s == nil {
		return nil
	}
	return s.parts[key]
}

// MergesItems is false of a list that a later one replaces.
func (s *Strategy) MergesItems() bool { return s != nil && s.Identity != nil }

func isDeletion(item *tree.Node) bool { return item.Entry(shape.PatchKey) != nil }

// Merge lays later over earlier, sharing whatever it does not change.
// Nulls stay in the result, since they also keep the generator from filling a field in.
func (s *Strategy) Merge(earlier, later *tree.Node) *tree.Node {
	// An edit that had no list before it is all of the list.
	if shape.IsListEdit(earlier) {
		earlier = s.edit(nil, earlier)
	}
	switch {
	case shape.IsListEdit(later):
		return s.edit(earlier, later)
	case earlier == nil || earlier.Kind != later.Kind:
		return later
	case later.Kind == tree.Map:
		merged := tree.NewMap(earlier.Pos, append(make([]tree.Entry, 0, len(earlier.Entries)+len(later.Entries)), earlier.Entries...)...)
		for _, entry := range later.Entries {
			if known := merged.Entry(entry.Key); known != nil {
				known.Pos = entry.Pos
				known.Value = s.Part(entry.Key).Merge(known.Value, entry.Value)
			} else {
				merged.Entries = append(merged.Entries, entry)
			}
		}
		return merged
	case later.Kind == tree.List && s.MergesItems():
		return s.mergeItems(earlier, later)
	}
	return later
}

func (s *Strategy) mergeItems(earlier, later *tree.Node) *tree.Node {
	items := slices.DeleteFunc(append(make([]*tree.Node, 0, len(earlier.Items)+len(later.Items)), earlier.Items...), isDeletion)
	// An earlier item is matched once, so that one volume can be mounted at two paths.
	unmatched := make([]*tree.Node, len(items))
	copy(unmatched, items)
	for _, item := range later.Items {
		name := s.Identity(item)
		namesake := func(other *tree.Node) bool { return other != nil && s.Identity(other) == name }
		switch i := slices.IndexFunc(unmatched, namesake); {
		case isDeletion(item):
			for ; i >= 0; i = slices.IndexFunc(unmatched, namesake) {
				items[i] = nil
				unmatched[i] = nil
			}
		case i < 0:
			items = append(items, item)
		case !s.Accumulates:
			items[i] = s.Merge(s.makeRoom(items[i], item), item)
			unmatched[i] = nil
		}
	}
	return tree.NewList(earlier.Pos, slices.DeleteFunc(items, func(item *tree.Node) bool { return item == nil })...)
}

// makeRoom drops from an item the source that a later one replaces with another.
func (s *Strategy) makeRoom(earlier, later *tree.Node) *tree.Node {
	isSource := func(e tree.Entry) bool { return e.Key != "name" && e.Value.Kind != tree.Null }
	if !s.exclusive || !slices.ContainsFunc(later.Entries, isSource) {
		return earlier
	}
	for _, entry := range earlier.Entries {
		kept := later.Get(entry.Key)
		// The kinds of valueFrom rule each other out in the same way.
		if kept == nil || entry.Key == "valueFrom" && len(kept.Entries) > 0 && entry.Value.Entry(kept.Entries[0].Key) == nil {
			earlier = earlier.Without(entry.Key)
		}
	}
	return earlier
}
