package importer

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

const widestLine = 140

// yamlWriter writes YAML as a person would: with comments, and with what is short on one line.
type yamlWriter struct {
	out []byte
	// comments are those that the layer in hand may show.
	comments comments
	// inTemplate is set while it writes a template, which gets a line for each of its settings.
	inTemplate bool
}

func spaces(count int) string { return strings.Repeat(" ", count) }

func (w *yamlWriter) line(indent int, s string) {
	for line := range strings.SplitSeq(s, "\n") {
		if line != "" {
			w.out = append(w.out, spaces(indent)+line...)
		}
		w.out = append(w.out, '\n')
	}
}

func (w *yamlWriter) lines(indent int, texts []string) {
	for _, s := range texts {
		w.line(indent, s)
	}
}

// gap leaves a blank line, but not under a key.
func (w *yamlWriter) gap() {
	if len(w.out) > 0 && !bytes.HasSuffix(w.out, []byte(":\n")) {
		w.out = append(w.out, '\n')
	}
}

func keyOf(name string) string { return tree.Quote(name, false) + ":" }

// field writes a key whose value holds none of a job's comments.
func (w *yamlWriter) field(indent int, key string, value *tree.Node) {
	w.value(spaces(indent)+keyOf(key), value, place{path: key}, indent)
}

// entries writes a map's entries. lead starts the first line: the indent, or the dash of an item.
func (w *yamlWriter) entries(n *tree.Node, at place, indent int, lead string) {
	for _, entry := range n.Entries {
		w.value(lead+keyOf(entry.Key), entry.Value, at.key(entry.Key), indent)
		lead = spaces(indent)
	}
}

// commentPath is where the original had the value.
func commentPath(at place) string {
	if at.path == "/"+dashboardsPath {
		return "/job/annotations/" + job.DashboardsAnnotation
	}
	return at.path
}

// value writes a value, and its comments, after a key or a dash.
func (w *yamlWriter) value(head string, n *tree.Node, at place, indent int) {
	comments := w.comments.take(commentPath(at))
	comments = append(comments, w.takeFromWords(n, at)...)
	margin := len(head) - len(strings.TrimLeft(head, " "))
	f, isFlow := w.flowOf("", n, at, false)
	fits := isFlow && f.fitsAfter(len(head))
	// A template gets a line for each setting, and so do the keys of a test.
	wraps := isFlow && at.path != layerRoot.path && (f.isWords() || !w.inTemplate && f.canWrap(indent+2))
	trailer := ""
	for _, c := range comments {
		if c.side == beside && fits && trailer == "" && !strings.Contains(c.text, "\n") {
			trailer = "  " + c.text
		} else if c.side != below {
			w.line(margin, c.text)
		}
	}
	switch {
	case fits:
		w.line(0, head+" "+f.text+trailer)
	case wraps:
		w.wrap(head+" ", f, indent+2, "")
	default:
		w.block(head, n, at, indent+2)
	}
	for _, c := range comments {
		if c.side == below {
			w.line(margin, c.text)
		}
	}
}

// takeFromWords moves the comments in a list of words above the list, each with its word, so that the list need not take a line a word.
func (w *yamlWriter) takeFromWords(n *tree.Node, at place) []*comment {
	isWord := func(item *tree.Node) bool { return item.Kind == tree.Scalar && !strings.Contains(item.Text, "\n") }
	if !all(n.Items, isWord) {
		return nil
	}
	var moved []*comment
	for i, item := range n.Items {
		for _, c := range w.comments.take(at.item(i, item).path) {
			if len(n.Items) > 1 && (i > 0 || c.side != above) {
				c = &comment{text: c.labelled(), side: above}
			}
			moved = append(moved, c)
		}
	}
	return moved
}

func (w *yamlWriter) block(head string, n *tree.Node, at place, indent int) {
	switch {
	case n.Kind == tree.Scalar:
		w.script(head, n.Text, indent)
	case n.Kind == tree.Map && strings.HasSuffix(head, "-"):
		w.entries(n, at, indent, head+" ")
	case n.Kind == tree.Map:
		w.line(0, head)
		w.entries(n, at, indent, spaces(indent))
	default:
		w.line(0, head)
		for i, item := range n.Items {
			w.value(spaces(indent)+"-", item, at.item(i, item), indent)
		}
	}
}

// script writes several lines as a block wherever that keeps them exactly. Generated files are stricter, for the sake of linters.
func (w *yamlWriter) script(head, s string, indent int) {
	body, endsLine := strings.CutSuffix(s, "\n")
	startsBlank := strings.TrimLeft(body, " \t\n") != body
	endsBlank := strings.TrimSpace(body[strings.LastIndex(body, "\n")+1:]) == ""
	isUnprintable := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }
	switch {
	case startsBlank || endsBlank || strings.ContainsFunc(s, isUnprintable):
		w.line(0, head+" "+tree.Quote(s, false))
	case endsLine:
		w.line(0, head+" |")
		w.line(indent, body)
	default:
		w.line(0, head+" |-")
		w.line(indent, body)
	}
}
