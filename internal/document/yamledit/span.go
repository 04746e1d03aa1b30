package yamledit

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// The library says where a node begins. This file finds where it ends.

// breakAt is the width of the line break at offset i, or 0. It knows the same breaks as the library.
func breakAt(text string, i int) int {
	for _, lineBreak := range [...]string{"\n", "\r\n", "\r", "\u0085", "\u2028", "\u2029"} {
		if strings.HasPrefix(text[i:], lineBreak) {
			return len(lineBreak)
		}
	}
	return 0
}

func (d *Document) lineStart(i int) int { return strings.LastIndexAny(d.text[:i], "\r\n") + 1 }

func (d *Document) lineEnd(i int) int {
	if n := strings.IndexAny(d.text[i:], "\r\n"); n >= 0 {
		return i + n
	}
	return len(d.text)
}

// previousLineEnd is where the line before that of i ends, or 0 if there is none.
func (d *Document) previousLineEnd(i int) int {
	return len(strings.TrimSuffix(strings.TrimSuffix(d.text[:d.lineStart(i)], "\n"), "\r"))
}

func (d *Document) nextLineStart(i int) int {
	end := d.lineEnd(i)
	return end + breakAt(d.text, end)
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func (d *Document) opensLine(i int) bool { return isBlank(d.text[d.lineStart(i):i]) }

// skip passes white space and comments.
func (d *Document) skip(i int) int {
	for {
		i = len(d.text) - len(strings.TrimLeftFunc(d.text[i:], unicode.IsSpace))
		if !d.is(i, "#") {
			return i
		}
		i = d.lineEnd(i)
	}
}

// is reports whether the character at i is one of those given.
func (d *Document) is(i int, characters string) bool {
	return i < len(d.text) && strings.IndexByte(characters, d.text[i]) >= 0
}

func (d *Document) start(n *yaml.Node) int {
	if n.Line < 1 || n.Line > len(d.lines) {
		return len(d.text)
	}
	i := d.lines[n.Line-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(d.text[i:])
		i += size
	}
	return i
}

// afterProperties is where a node's anchor and tag end, or its start if it has neither.
func (d *Document) afterProperties(n *yaml.Node) int {
	end := d.start(n)
	for _, present := range []bool{n.Anchor != "", n.Style&yaml.TaggedStyle != 0} {
		if !present {
			continue
		}
		for end = d.skip(end); end < len(d.text) && !d.is(end, " \t\r\n,[]{}"); {
			end++
		}
	}
	return end
}

// body is where a node begins, after its anchor and tag.
func (d *Document) body(n *yaml.Node) int { return d.skip(d.afterProperties(n)) }

func isEmpty(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style&^yaml.TaggedStyle == 0
}

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }

func (d *Document) end(n *yaml.Node) int {
	switch {
	case n.Kind == yaml.AliasNode:
		return d.start(n) + len("*") + len(n.Value)
	case isEmpty(n):
		return d.afterProperties(n)
	case n.Kind == yaml.ScalarNode:
		return d.scalarEnd(n)
	case len(n.Content) == 0:
		return d.skip(d.body(n)+1) + 1
	}
	end := d.memberEnd(member{n, len(n.Content) - stride(n)})
	// In [a: b] the map has no braces.
	if !isFlow(n) || !d.is(d.body(n), "[{") {
		return end
	}
	for end = d.skip(end); d.is(end, ","); {
		end = d.skip(end + 1)
	}
	return min(end+1, len(d.text))
}

func (d *Document) scalarEnd(n *yaml.Node) int {
	i := d.body(n)
	switch {
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		quote := d.text[i : i+1]
		for i++; i < len(d.text); i++ {
			if quote == `"` && d.is(i, `\`) || quote == "'" && strings.HasPrefix(d.text[i:], "''") {
				i++
			} else if d.is(i, quote) {
				return i + 1
			}
		}
		return len(d.text)
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		i = d.lineEnd(i)
	}
	// With no escapes, the text differs from the value only in white space.
	for word := range strings.FieldsSeq(n.Value) {
		i += strings.Index(d.text[i:], word) + len(word)
	}
	return min(i, len(d.text))
}

// memberStart is where a member begins: at its key, or at its dash.
func (d *Document) memberStart(m member) int {
	if m.in.Kind != yaml.SequenceNode || isFlow(m.in) {
		return d.start(m.first())
	}
	if previous, ok := m.previous(); ok {
		return d.skip(d.memberEnd(previous))
	}
	return d.body(m.in)
}

func (d *Document) memberEnd(m member) int {
	if m.in.Kind != yaml.MappingNode || !isEmpty(m.value()) || m.value().Anchor != "" {
		return d.end(m.value())
	}
	// The library puts a missing value wherever the next token is.
	end := d.end(m.first())
	if colon := d.skip(end); d.is(colon, ":") {
		return colon + 1
	}
	return end
}

// indent is the white space that brings a line to the column of offset i.
func (d *Document) indent(i int) string {
	return strings.Repeat(" ", utf8.RuneCountInString(d.text[d.lineStart(i):i]))
}

// headStart is the start of the line of i, or of the comment that stands directly above i.
func (d *Document) headStart(i int) int {
	start := d.lineStart(i)
	comment := d.indent(i) + "#"
	for start > 0 {
		above := d.lineStart(d.previousLineEnd(start))
		if !strings.HasPrefix(d.text[above:], comment) {
			break
		}
		start = above
	}
	return start
}
