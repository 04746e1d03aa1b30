package importer

import (
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// flow is a value as it reads in braces and brackets.
type flow struct {
	node *tree.Node
	// key is "name: " for a map's entry, and else "".
	key string
	// text is the key and the value, on one line.
	text  string
	parts []flow
}

// flowOf returns false if the value holds a script, or a comment that wants a line inside it.
func (w *yamlWriter) flowOf(key string, n *tree.Node, at place, isInside bool) (flow, bool) {
	f := flow{node: n, key: key}
	switch {
	case isInside && len(w.comments[commentPath(at)]) > 0, strings.Contains(n.Text, "\n"):
		return f, false
	case n.Kind == tree.Null:
		f.text = key + "null"
		return f, true
	case n.Bare:
		f.text = key + n.Text
		return f, true
	case n.Kind == tree.Scalar:
		f.text = key + tree.Quote(n.Text, isInside)
		return f, true
	}
	for _, entry := range n.Entries {
		part, ok := w.flowOf(tree.Quote(entry.Key, true)+": ", entry.Value, at.key(entry.Key), true)
		if !ok {
			return f, false
		}
		f.parts = append(f.parts, part)
	}
	for i, item := range n.Items {
		part, ok := w.flowOf("", item, at.item(i, item), true)
		if !ok {
			return f, false
		}
		f.parts = append(f.parts, part)
	}
	open, end := f.brackets()
	f.text = key + open + strings.Join(mapSlice(f.parts, func(part flow) string { return part.text }), ", ") + end
	return f, true
}

func (f flow) brackets() (open, end string) {
	if f.node.Kind == tree.Map {
		return "{", "}"
	}
	return "[", "]"
}

func (f flow) isScalar() bool { return len(f.parts) == 0 }

// fitsAfter is also true of one long text, alone or in a map with its name, since more lines would not make that narrow.
func (f flow) fitsAfter(columns int) bool {
	unnamed := filter(f.parts, func(part flow) bool { return part.key != "name: " })
	isOneText := f.isScalar() || f.node.Kind == tree.Map && len(unnamed) == 1 && unnamed[0].isScalar()
	return isOneText || columns+len(f.text) < widestLine
}

// innermost skips the levels that hold just one thing, as spec and containers do above args.
func (f flow) innermost() flow {
	if len(f.parts) == 1 && !f.parts[0].isScalar() {
		return f.parts[0].innermost()
	}
	return f
}

func (f flow) isWords() bool { return f.innermost().node.Kind == tree.List && f.isFlat() }

func (f flow) isFlat() bool { return all(f.innermost().parts, flow.isScalar) }

// canWrap is true if only flat parts need several lines. Anything deeper reads better as a block.
func (f flow) canWrap(indent int) bool {
	return all(f.innermost().parts, func(part flow) bool { return part.fitsAfter(indent) || part.isFlat() })
}

// wrap fills each line, as one types a long command line. head is the start of the first, and tail the end of the last.
func (w *yamlWriter) wrap(head string, f flow, indent int, tail string) {
	open, end := f.brackets()
	line := head + f.key + open
	isFresh := true
	for i, part := range f.parts {
		closing := ","
		if i == len(f.parts)-1 {
			closing = end + tail
		}
		if !isFresh && len(line)+1+len(part.text)+len(closing) > widestLine {
			w.line(0, line)
			line = spaces(indent)
			isFresh = true
		}
		switch {
		case !isFresh:
			line += " " + part.text + closing
		case part.fitsAfter(len(line)):
			line += part.text + closing
			isFresh = false
		case len(f.parts) == 1:
			w.wrap(line, part, indent, closing)
		default:
			w.wrap(line, part, indent+2, closing)
			line = spaces(indent)
		}
	}
	if !isFresh {
		w.line(0, line)
	}
}
