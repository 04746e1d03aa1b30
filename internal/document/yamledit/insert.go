package yamledit

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// A Copy asks for a new member of a list of names or of a map, modelled on one that is there.
type Copy struct {
	// Of is the position of the model: an item, or a key.
	Of diag.Pos
	// Name stands in place of the item or key, in the same quotes.
	Name string
	// Rewrite changes each value inside a copied entry.
	Rewrite func(string) string
	// Without is a key of the entry's own map to leave out.
	Without string
	// Before puts the copy before its model, and not after.
	Before bool
}

// Duplicate makes a copy. Removing it again gives back the same bytes.
func (d *Document) Duplicate(c Copy) {
	if d.err != nil {
		return
	}
	var route []int
	walk(d.root, nil, func(m member, to []int) bool {
		if route == nil && d.pos(resolve(m.first())) == c.Of {
			route = to
		}
		return route == nil
	})
	if route == nil {
		d.err = fmt.Errorf("%s: there is nothing here to copy", c.Of)
		return
	}
	model := d.follow(route)
	written := d.rewritten(model, c)
	nodes := []*yaml.Node{scalar(c.Name)}
	if model.in.Kind == yaml.MappingNode {
		nodes = append(nodes, rewrittenNode(model.value(), c.Rewrite))
	}
	d.insert(model, !c.Before, written, nodes...)
	if d.err != nil || c.Without == "" {
		return
	}
	copied := d.follow(route)
	if !c.Before {
		copied, _ = copied.next()
	}
	if unwanted, ok := entry(copied.value(), c.Without); ok {
		d.remove(unwanted, true)
	}
}

// rewritten is the text of a member's copy. It has no anchors: they would take over the aliases that follow.
func (d *Document) rewritten(m member, c Copy) string {
	var text strings.Builder
	at := d.memberStart(m)
	put := func(from, to int, with string) {
		text.WriteString(d.text[min(at, from):from] + with)
		at = to
	}
	var visit func(n *yaml.Node, flow bool)
	visit = func(n *yaml.Node, flow bool) {
		if start := d.start(n); n.Anchor != "" {
			put(len(strings.TrimRight(d.text[:start], " ")), d.afterProperties(n), "")
		}
		if n.Kind == yaml.ScalarNode && !isEmpty(n) && c.Rewrite(n.Value) != n.Value {
			put(d.body(n), d.end(n), spell(c.Rewrite(n.Value), n.Style, flow))
		}
		for _, child := range n.Content {
			visit(child, isFlow(n))
		}
	}
	put(d.start(m.first()), d.end(m.first()), spell(c.Name, resolve(m.first()).Style, isFlow(m.in)))
	if m.in.Kind == yaml.MappingNode {
		visit(m.value(), isFlow(m.in))
	}
	end := d.memberEnd(m)
	put(end, end, "")
	return text.String()
}

func rewrittenNode(n *yaml.Node, rewrite func(string) string) *yaml.Node {
	copied := &yaml.Node{Kind: n.Kind, Value: n.Value}
	if n.Kind == yaml.ScalarNode {
		copied.Value = rewrite(n.Value)
	}
	for _, child := range n.Content {
		copied.Content = append(copied.Content, rewrittenNode(child, rewrite))
	}
	return copied
}

// insert puts a member, given as text and as nodes, beside another.
func (d *Document) insert(beside member, after bool, written string, nodes ...*yaml.Node) {
	start := d.memberStart(beside)
	end := d.memberEnd(beside)
	_, hasNext := beside.next()
	comma := ""
	if isFlow(beside.in) && (hasNext || !after || d.is(d.skip(end), ",")) {
		comma = ","
	}
	line := d.indent(start) + written + comma
	var changes []splice
	switch ownLine := !isFlow(beside.in) || d.hasOwnLine(start, end); {
	case !ownLine && after:
		changes = []splice{{end, end, ", " + written}}
	case !ownLine:
		changes = []splice{{start, start, written + ", "}}
	case after:
		if isFlow(beside.in) && comma == "" {
			changes = []splice{{end, end, ","}}
		}
		changes = append(changes, splice{d.lineEnd(end), d.lineEnd(end), d.newline + line})
	default:
		changes = []splice{{d.headStart(start), d.headStart(start), line + d.newline}}
	}
	index := beside.index
	if after {
		index += len(nodes)
	}
	near := beside.first()
	beside.in.Content = slices.Insert(beside.in.Content, index, nodes...)
	d.commit(near, changes...)
}

// hasOwnLine reports whether a member of a bracketed collection shares its lines with nothing but a comma and a comment.
func (d *Document) hasOwnLine(start, end int) bool {
	rest := strings.TrimLeft(d.text[end:d.lineEnd(end)], " \t,")
	return d.opensLine(start) && (rest == "" || rest[0] == '#')
}
