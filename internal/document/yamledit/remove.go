package yamledit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// Remove takes out the list items and map entries that begin at these positions, and items that are aliases of them.
// A list that is left empty goes with its key. A comment on the lines of what goes goes with it,
// and so does one directly above a list's map or above a position in headed.
func (d *Document) Remove(positions, headed []diag.Pos) {
	if d.err != nil {
		return
	}
	routes := d.routesTo(slices.Concat(positions, headed))
	// From the end, so that the routes and positions of the rest stay true.
	for _, route := range slices.Backward(routes) {
		if d.err == nil {
			m := d.follow(route)
			d.remove(m, slices.Contains(headed, d.pos(m.first())) || m.in.Kind == yaml.SequenceNode && m.value().Kind == yaml.MappingNode)
		}
	}
}

// Unset removes the entry at a path of keys, if its map has one of its own.
func (d *Document) Unset(keys ...string) {
	if d.err != nil {
		return
	}
	if mapping := descend(d.root, keys[:len(keys)-1]); mapping != nil {
		if m, ok := entry(mapping, keys[len(keys)-1]); ok {
			d.remove(m, false)
		}
	}
}

// routesTo finds the outermost members at these positions, or the entries of lists that hold nothing else.
func (d *Document) routesTo(positions []diag.Pos) (routes [][]int) {
	isAt := func(n *yaml.Node) bool { return slices.Contains(positions, d.pos(resolve(n))) }
	walk(d.root, nil, func(m member, route []int) bool {
		list := resolve(m.value())
		found := isAt(m.first()) || m.in.Kind == yaml.MappingNode && list.Kind == yaml.SequenceNode &&
			len(list.Content) > 0 && !slices.ContainsFunc(list.Content, func(item *yaml.Node) bool { return !isAt(item) })
		if found {
			routes = append(routes, route)
		}
		return !found
	})
	return routes
}

func (d *Document) remove(m member, withHead bool) {
	near := m.first()
	start := d.memberStart(m)
	end := d.memberEnd(m)
	var changes []splice
	switch {
	case isFlow(m.in):
		changes = d.cutFromBrackets(m, start, end)
	case len(m.in.Content) == stride(m.in) && m.in != d.root:
		changes = []splice{d.cutLast(m.in, start, end)}
	case !d.opensLine(start):
		// It shares its line with a dash, so the next member moves up.
		changes = []splice{{start, len(d.text) - len(strings.TrimLeft(d.text[d.lineEnd(end):], " \t\r\n")), ""}}
	case withHead:
		changes = []splice{d.cutParagraph(d.headStart(start), end)}
	default:
		changes = []splice{d.cutLines(start, end)}
	}
	m.in.Content = slices.Delete(m.in.Content, m.index, m.index+stride(m.in))
	d.commit(near, changes...)
}

// cutLast leaves an empty collection, since nothing at all would be null.
func (d *Document) cutLast(collection *yaml.Node, start, end int) splice {
	empty := "[]"
	if collection.Kind == yaml.MappingNode {
		empty = "{}"
	}
	above := d.previousLineEnd(start)
	commentAbove := strings.Contains(d.text[d.lineStart(above):above], "#")
	if d.opensLine(start) && !commentAbove && !d.opensLine(above) {
		return splice{above, d.lineEnd(end), " " + empty}
	}
	return splice{start, d.lineEnd(end), empty}
}

func (d *Document) cutLines(start, end int) splice {
	if d.lineEnd(end) == len(d.text) {
		return splice{d.previousLineEnd(start), len(d.text), ""}
	}
	return splice{d.lineStart(start), d.nextLineStart(end), ""}
}

// cutParagraph also takes the blank line above, if another or the file's end follows.
func (d *Document) cutParagraph(start, end int) splice {
	above := d.previousLineEnd(start)
	below := d.nextLineStart(end)
	if above > 0 && d.opensLine(above) && d.opensLine(d.lineEnd(below)) {
		start = above
	}
	return d.cutLines(start, end)
}

func (d *Document) cutFromBrackets(m member, start, end int) []splice {
	comma := d.skip(end)
	hasComma := d.is(comma, ",")
	var changes []splice
	if previous, ok := m.previous(); ok && !hasComma {
		before := d.skip(d.memberEnd(previous))
		if isBlank(d.text[before+1:start]) && !d.hasOwnLine(start, end) {
			return []splice{{before, end, ""}}
		}
		changes = []splice{{before, before + 1, ""}}
	}
	switch {
	case d.hasOwnLine(start, end) && (!hasComma || comma < d.lineEnd(end)):
		return append(changes, d.cutLines(start, end))
	case !hasComma:
		return append(changes, splice{start, end, ""})
	}
	if _, hasNext := m.next(); hasNext && d.skip(comma+1) < d.lineEnd(comma) {
		return []splice{{start, d.skip(comma + 1), ""}}
	}
	return []splice{{len(strings.TrimRight(d.text[:start], " ")), comma + 1, ""}}
}
