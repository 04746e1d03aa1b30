package tree

import (
	"bytes"
	"slices"
	"strings"
)

// Style says how to lay YAML out. The zero style, that of generated files, has blocks only.
type Style struct {
	// Width, if set, is for a file that people edit: a map or list that ends within that many columns takes one line.
	Width int
	// Comments stand above their nodes, and start with # or are blank. A node that is in the map starts a line, even with "".
	Comments map[*Node]string
}

// AppendMap appends a map in block style, each key indented by that many spaces.
func AppendMap(out []byte, n *Node, indent int) []byte { return Style{}.AppendMap(out, n, indent) }

// AppendItem appends a node as an item of a block list.
func AppendItem(out []byte, n *Node, indent int) []byte { return Style{}.appendItem(out, n, indent) }

// AppendMap appends a map's entries, each key indented by that many spaces.
func (s Style) AppendMap(out []byte, n *Node, indent int) []byte {
	return s.appendEntries(out, n.Entries, indent)
}

func (s Style) appendEntries(out []byte, entries []Entry, indent int) []byte {
	for _, entry := range entries {
		out = pad(s.appendComment(out, entry.Value, indent), indent)
		out = s.appendEntry(out, entry, indent)
	}
	return out
}

func (s Style) appendEntry(out []byte, entry Entry, indent int) []byte {
	return s.appendValue(append(AppendString(out, entry.Key), ':'), entry.Value, indent)
}

func (s Style) appendItem(out []byte, n *Node, indent int) []byte {
	out = s.appendComment(out, n, indent)
	if len(n.Entries) == 0 || s.fitsLine(n, indent+1) {
		out = append(pad(out, indent), '-')
		if len(n.Items) > 0 {
			indent += 2
		}
		return s.appendValue(out, n, indent)
	}
	// The first entry shares the dash's line.
	out = s.appendComment(out, n.Entries[0].Value, indent)
	out = s.appendEntry(append(pad(out, indent), "- "...), n.Entries[0], indent+2)
	return s.appendEntries(out, n.Entries[1:], indent+2)
}

func (s Style) appendComment(out []byte, n *Node, indent int) []byte {
	if s.Comments[n] == "" {
		return out
	}
	return appendLines(out, s.Comments[n], indent)
}

// appendValue finishes the line that a key or a dash began.
func (s Style) appendValue(out []byte, n *Node, indent int) []byte {
	hasParts := len(n.Entries)+len(n.Items) > 0
	switch {
	case n.Kind != Scalar && !hasParts, hasParts && s.Width > 0 && s.fitsLine(n, lastLineLength(out)):
		out = append(append(out, ' '), n.Flow()...)
	case n.Kind == Map:
		return s.appendEntries(append(out, '\n'), n.Entries, indent+2)
	case n.Kind == List:
		out = append(out, '\n')
		for _, item := range n.Items {
			out = s.appendItem(out, item, indent)
		}
		return out
	case n.Bare:
		out = append(append(out, ' '), n.Text...)
	case s.fitsBlock(n.Text):
		return appendBlock(out, n.Text, indent+2)
	default:
		out = AppendString(append(out, ' '), n.Text)
	}
	return append(out, '\n')
}

func lastLineLength(out []byte) int { return len(out) - bytes.LastIndexByte(out, '\n') - 1 }

// fitsLine is true if the node can go between brackets, on a line that is filled up to a column.
func (s Style) fitsLine(n *Node, column int) bool {
	return s.Width > 0 && !s.needsLines(n) && column+len(n.Flow()) < s.Width
}

// needsLines is true of a node that holds a script or a comment.
func (s Style) needsLines(n *Node) bool {
	startsLine := func(part *Node) bool {
		_, has := s.Comments[part]
		return has || s.needsLines(part)
	}
	return strings.Contains(n.Text, "\n") || slices.ContainsFunc(n.Items, startsLine) ||
		slices.ContainsFunc(n.Entries, func(entry Entry) bool { return startsLine(entry.Value) })
}

func pad(out []byte, indent int) []byte {
	for range indent {
		out = append(out, ' ')
	}
	return out
}

func appendBlock(out []byte, text string, indent int) []byte {
	out = append(out, " |"...)
	if !strings.HasSuffix(text, "\n") {
		out = append(out, '-')
	}
	return appendLines(append(out, '\n'), text, indent)
}

func appendLines(out []byte, text string, indent int) []byte {
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		if line != "" {
			out = append(pad(out, indent), line...)
		}
		out = append(out, '\n')
	}
	return out
}

// fitsBlock is true of several lines that a literal block keeps exactly. In a generated file, yamllint must also accept them there.
func (s Style) fitsBlock(text string) bool {
	if !strings.Contains(text, "\n") || strings.IndexAny(text, " \t\n") == 0 {
		return false
	}
	body := strings.TrimSuffix(text, "\n")
	lastLine := body[strings.LastIndexByte(body, '\n')+1:]
	if strings.TrimSpace(lastLine) == "" {
		return false
	}
	if s.Width > 0 {
		body = strings.ReplaceAll(body, "\t", " ")
	} else if strings.HasSuffix(body, " ") || strings.Contains(body, " \n") || strings.Contains(body, "\n\n\n\n") {
		return false
	}
	return printable(strings.ReplaceAll(body, "\n", " "))
}

// Show gives a scalar's text, and anything else in YAML's flow style.
func (n *Node) Show() string {
	if n.Kind == Scalar {
		return n.Text
	}
	return n.Flow()
}

// Flow gives the node on one line, between brackets and braces.
func (n *Node) Flow() string {
	var parts []string
	switch n.Kind {
	case Null:
		return "null"
	case Map:
		for _, entry := range n.Entries {
			parts = append(parts, Quote(entry.Key, true)+": "+entry.Value.Flow())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case List:
		for _, item := range n.Items {
			parts = append(parts, item.Flow())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	if n.Bare {
		return n.Text
	}
	return Quote(n.Text, true)
}
