package shape

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// The keys of a list edit, which changes an earlier layer's list without retyping it:
//
//	skip: {$append: [Slow], $remove: [Serial]}
const (
	AppendKey  = "$append"
	PrependKey = "$prepend"
	RemoveKey  = "$remove"
)

var listEditKeys = []string{AppendKey, PrependKey, RemoveKey}

// IsListEdit tells a list edit from any other map.
func IsListEdit(n *tree.Node) bool {
	return slices.ContainsFunc(n.Map(), func(entry tree.Entry) bool { return slices.Contains(listEditKeys, entry.Key) })
}

// list is the shape itself or its choice that is a list. It is nil if the shape takes no list.
func (s *Shape) list() *Shape {
	if s.Kind == List {
		return s
	}
	for _, choice := range s.Choices {
		if choice.Kind == List {
			return choice
		}
	}
	return nil
}

// listEdit holds each part of an edit to the shape of the list. One item may stand without brackets.
func (c Conformer) listEdit(edit *tree.Node, list *Shape, key string) *tree.Node {
	result := tree.NewMap(edit.Pos)
	for _, entry := range edit.Entries {
		if !slices.Contains(listEditKeys, entry.Key) {
			c.Report(diag.Error(entry.Pos, diag.CheckSpec, "unknown key %q in the edit of %s", entry.Key, key).
				Suggest(entry.Key, listEditKeys))
			continue
		}
		items := entry.Value
		if items.Kind != tree.List {
			items = tree.NewList(items.Pos, items)
		}
		entry.Value = c.items(items, list, key)
		result.Entries = append(result.Entries, entry)
	}
	return result
}

// meantAsListEdit is also true of a misspelt edit, such as {$add: [x]}.
func meantAsListEdit(n *tree.Node) bool {
	return slices.ContainsFunc(n.Entries, func(entry tree.Entry) bool {
		return slices.Contains(listEditKeys, entry.Key) || strings.HasPrefix(entry.Key, "$") && entry.Value.Kind == tree.List
	})
}
