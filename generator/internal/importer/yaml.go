package importer

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/prowgrid/prowgrid/generator/internal/job"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

const widestLine = 130

// page writes YAML as a person would: with comments, and with what is short on one line.
type page struct {
	out []byte
	// jobs are those whose comments belong in the layer in hand; shared is set if it is not theirs alone.
	jobs   []*original
	shared bool
}

func (p *page) line(indent int, s string) {
	for line := range strings.SplitSeq(s, "\n") {
		if line != "" {
			p.out = append(p.out, strings.Repeat(" ", indent)+line...)
		}
		p.out = append(p.out, '\n')
	}
}

func (p *page) gap() {
	if len(p.out) > 0 && !bytes.HasSuffix(p.out, []byte(":\n")) {
		p.out = append(p.out, '\n')
	}
}

func quoted(s string) string { return string(tree.AppendString(nil, s)) }

// entries writes a map's entries. lead starts the first line: the indent, or the dash of an item.
func (p *page) entries(n *tree.Node, at place, indent int, lead string) {
	for _, entry := range n.Entries {
		p.value(lead+quoted(entry.Key)+":", entry.Value, at.key(entry.Key), indent)
		lead = strings.Repeat(" ", indent)
	}
}

// value writes a value, and its comments, after a key or a dash.
func (p *page) value(head string, n *tree.Node, at place, indent int) {
	if at.path == "/"+dashboardsPath {
		at = layerRoot.key("job").key("annotations").key(job.DashboardsAnnotation)
	}
	comments := take(p.jobs, at.path, p.shared)
	margin := len(head) - len(strings.TrimLeft(head, " "))
	inline, fits := p.inline(n, at, false)
	fits = fits && (n.Kind == tree.Scalar || len(head)+len(inline) < widestLine || len(n.Items)+len(n.Entries) == 0)
	trailer := ""
	for _, c := range comments {
		if c.side == beside && fits && trailer == "" && !strings.Contains(c.text, "\n") {
			trailer = "  " + c.text
		} else if c.side != below {
			p.line(margin, c.text)
		}
	}
	switch {
	case fits:
		p.line(0, head+" "+inline+trailer)
	case n.Kind == tree.Scalar:
		p.script(head, n.Text, indent+2)
	case n.Kind == tree.Map && strings.HasSuffix(head, "-"):
		p.entries(n, at, indent+2, head+" ")
	case n.Kind == tree.Map:
		p.line(0, head)
		p.entries(n, at, indent+2, strings.Repeat(" ", indent+2))
	default:
		p.line(0, head)
		for i, item := range n.Items {
			p.value(strings.Repeat(" ", indent+2)+"-", item, at.item(i, item), indent+2)
		}
	}
	for _, c := range comments {
		if c.side == below {
			p.line(margin, c.text)
		}
	}
}

// script writes several lines as a block wherever that keeps them exactly. Generated files are stricter, for the sake of linters.
func (p *page) script(head, s string, indent int) {
	body, ended := strings.CutSuffix(s, "\n")
	unprintable := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }
	if body == "" || strings.TrimLeft(body, " \t\n") != body || strings.TrimSpace(body[strings.LastIndex(body, "\n")+1:]) == "" || strings.ContainsFunc(s, unprintable) {
		p.line(0, head+" "+quoted(s))
		return
	}
	if ended {
		p.line(0, head+" |")
	} else {
		p.line(0, head+" |-")
	}
	p.line(indent, body)
}

// blockPaths read best with a line for each part, however short.
var blockPaths = []string{"/job", "/job/spec", "/job/spec/containers", "/job/extra_refs"}

// inline gives a value on one line, if it is simple enough and no comment wants a line inside it.
func (p *page) inline(n *tree.Node, at place, inFlow bool) (string, bool) {
	switch {
	case n.Kind == tree.Null:
		return "null", true
	case n.Bare:
		return n.Text, true
	case n.Kind == tree.Scalar:
		return scalar(n.Text, inFlow), !strings.Contains(n.Text, "\n")
	}
	size := len(n.Entries) + len(n.Items)
	container := strings.HasPrefix(at.path, "/job/spec/containers/") && strings.Count(at.path, "/") == 4
	if size > 0 && (slices.Contains(blockPaths, at.path) || container || p.commented(at.path+"/")) {
		return "", false
	}
	var parts []string
	for _, entry := range n.Entries {
		part, ok := p.inline(entry.Value, at.key(entry.Key), true)
		if parts = append(parts, scalar(entry.Key, true)+": "+part); !ok {
			return "", false
		}
	}
	for i, item := range n.Items {
		part, ok := p.inline(item, at.item(i, item), true)
		if parts = append(parts, part); !ok || item.Kind != tree.Scalar && size > 1 {
			return "", false
		}
	}
	if n.Kind == tree.Map {
		return "{" + strings.Join(parts, ", ") + "}", true
	}
	return "[" + strings.Join(parts, ", ") + "]", true
}

func scalar(s string, inFlow bool) string {
	written := quoted(s)
	if inFlow && written == s && strings.ContainsAny(s, ",[]{}?:") {
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	return written
}

func (p *page) commented(prefix string) bool {
	return slices.ContainsFunc(p.jobs, func(j *original) bool {
		return slices.ContainsFunc(j.comments, func(c *comment) bool { return !c.written && strings.HasPrefix(c.path, prefix) })
	})
}
