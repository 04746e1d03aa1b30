// Package tree is YAML as prowgrid sees it: every scalar is the text as typed, and every value knows where it was written.
// Nodes are shared between jobs, so they are never changed once made.
package tree

import (
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// Kind is the form of a node.
type Kind uint8

// The forms.
const (
	Null Kind = iota
	Scalar
	Map
	List
)

func (k Kind) String() string { return [...]string{"null", "a single value", "a map", "a list"}[k] }

// Node is a YAML value. Its reading methods take a nil node as absent, so that look-ups can be chained.
type Node struct {
	Kind Kind
	// Quoted is set on a scalar that was written as a string beyond doubt.
	Quoted bool
	// Bare is set on a boolean or number, which is written without quotes.
	Bare    bool
	Pos     diag.Pos
	Text    string
	Entries []Entry
	Items   []*Node
	// Via lists the vars and pins that templating put into Text.
	Via []Origin
}

// Entry is a key of a map, in written order.
type Entry struct {
	Key   string
	Pos   diag.Pos
	Value *Node
}

// Origin is a var or a pin, and where it was set.
type Origin struct {
	// Name is "vars.NAME" or "pin NAME".
	Name string
	Pos  diag.Pos
}

// NewText makes a string.
func NewText(text string, pos diag.Pos) *Node { return &Node{Kind: Scalar, Text: text, Pos: pos} }

// NewList makes a list.
func NewList(pos diag.Pos, items ...*Node) *Node { return &Node{Kind: List, Items: items, Pos: pos} }

// NewMap makes a map.
func NewMap(pos diag.Pos, entries ...Entry) *Node {
	return &Node{Kind: Map, Entries: entries, Pos: pos}
}

// Is reports whether the node is present and of that kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Entry returns a map's entry, or nil.
func (n *Node) Entry(key string) *Entry {
	if n == nil {
		return nil
	}
	for i := range n.Entries {
		if n.Entries[i].Key == key {
			return &n.Entries[i]
		}
	}
	return nil
}

// Get follows keys through maps, and returns nil where one is missing.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		entry := n.Entry(key)
		if entry == nil {
			return nil
		}
		n = entry.Value
	}
	return n
}

// String is a scalar's text, and "" for anything else.
func (n *Node) String() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// True reports whether the node is the scalar true.
func (n *Node) True() bool { return n.String() == "true" }

// List returns a list's items.
func (n *Node) List() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// Map returns a map's entries.
func (n *Node) Map() []Entry {
	if n == nil {
		return nil
	}
	return n.Entries
}

// Strings returns the text of a list's items.
func (n *Node) Strings() []string {
	var texts []string
	for _, item := range n.List() {
		texts = append(texts, item.Text)
	}
	return texts
}

// PosOr is the node's position, or fallback if the node is absent.
func (n *Node) PosOr(fallback diag.Pos) diag.Pos {
	if n == nil {
		return fallback
	}
	return n.Pos
}

// With returns a copy of a map in which key has this value. A new key goes last.
func (n *Node) With(key string, value *Node) *Node {
	entries := n.Map()
	copied := NewMap(n.PosOr(value.Pos), append(make([]Entry, 0, len(entries)+1), entries...)...)
	if entry := copied.Entry(key); entry != nil {
		entry.Value = value
	} else {
		copied.Entries = append(copied.Entries, Entry{key, value.Pos, value})
	}
	return copied
}

// Without returns a copy of a map that lacks key.
func (n *Node) Without(key string) *Node {
	return NewMap(n.Pos, slices.DeleteFunc(slices.Clone(n.Entries), func(e Entry) bool { return e.Key == key })...)
}

// Equal compares values, whatever their positions, quoting and key order.
func Equal(a, b *Node) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	if a.Kind != b.Kind || a.Text != b.Text || len(a.Entries) != len(b.Entries) {
		return false
	}
	for _, entry := range a.Entries {
		if !Equal(entry.Value, b.Get(entry.Key)) {
			return false
		}
	}
	return slices.EqualFunc(a.Items, b.Items, Equal)
}

// Leaves visits each scalar, null and empty collection, with a path such as spec.containers[0].image.
func (n *Node) Leaves(path string, visit func(path string, leaf *Node)) {
	if len(n.Entries)+len(n.Items) == 0 {
		visit(path, n)
	}
	for _, entry := range n.Entries {
		entry.Value.Leaves(strings.TrimPrefix(path+"."+entry.Key, "."), visit)
	}
	for i, item := range n.Items {
		item.Leaves(path+"["+strconv.Itoa(i)+"]", visit)
	}
}

// Cite adds to a problem the vars and pins that went into the node.
func (n *Node) Cite(p diag.Problem) diag.Problem {
	if n != nil {
		for _, origin := range n.Via {
			p = p.Notef(origin.Pos, "%s is set here", origin.Name)
		}
	}
	return p
}

// Size counts the bytes of text with any aliases written out, and eachValue more for each value.
func (n *Node) Size(eachValue int) int {
	total := len(n.Text) + eachValue
	for _, entry := range n.Entries {
		total += len(entry.Key) + entry.Value.Size(eachValue)
	}
	for _, item := range n.Items {
		total += item.Size(eachValue)
	}
	return total
}
