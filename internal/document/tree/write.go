package tree

import "strings"

// AppendMap appends a map in block style, each key indented by that many spaces.
func AppendMap(out []byte, n *Node, indent int) []byte { return appendEntries(out, n, indent, false) }

// AppendItem appends a node as an item of a block list.
func AppendItem(out []byte, n *Node, indent int) []byte {
	out = append(pad(out, indent), '-')
	switch {
	case len(n.Entries) > 0:
		return appendEntries(append(out, ' '), n, indent+2, true)
	case len(n.Items) > 0:
		return appendValue(out, n, indent+2)
	}
	return appendValue(out, n, indent)
}

func appendEntries(out []byte, n *Node, indent int, lineStarted bool) []byte {
	for i, entry := range n.Entries {
		if i > 0 || !lineStarted {
			out = pad(out, indent)
		}
		out = appendValue(append(AppendString(out, entry.Key), ':'), entry.Value, indent)
	}
	return out
}

// appendValue finishes the line that a key or a dash began.
func appendValue(out []byte, n *Node, indent int) []byte {
	switch {
	case len(n.Entries) > 0:
		return appendEntries(append(out, '\n'), n, indent+2, false)
	case len(n.Items) > 0:
		out = append(out, '\n')
		for _, item := range n.Items {
			out = AppendItem(out, item, indent)
		}
		return out
	case n.Kind != Scalar:
		return append(out, [...]string{Null: " null\n", Map: " {}\n", List: " []\n"}[n.Kind]...)
	case n.Bare:
		return append(append(append(out, ' '), n.Text...), '\n')
	case fitsBlock(n.Text):
		return appendBlock(out, n.Text, indent+2)
	}
	return append(AppendString(append(out, ' '), n.Text), '\n')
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
	out = append(out, '\n')
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		if line != "" {
			out = append(pad(out, indent), line...)
		}
		out = append(out, '\n')
	}
	return out
}

// fitsBlock is true of several lines that a literal block keeps exactly, and that yamllint accepts there.
func fitsBlock(text string) bool {
	if !strings.Contains(text, "\n") || text[0] == ' ' || text[0] == '\n' {
		return false
	}
	if strings.HasSuffix(text, "\n\n") || strings.Contains(text, "\n\n\n\n") {
		return false
	}
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasSuffix(line, " ") || !printable(line) {
			return false
		}
	}
	return true
}

// Show gives a scalar's text, and anything else in YAML's flow style.
func (n *Node) Show() string {
	if n.Kind == Scalar {
		return n.Text
	}
	return n.flow()
}

func (n *Node) flow() string {
	var parts []string
	switch n.Kind {
	case Null:
		return "null"
	case Map:
		for _, entry := range n.Entries {
			parts = append(parts, Quote(entry.Key, true)+": "+entry.Value.flow())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case List:
		for _, item := range n.Items {
			parts = append(parts, item.flow())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return Quote(n.Text, true)
}
