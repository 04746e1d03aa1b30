package cmdline

import (
	"strings"
	"unicode/utf8"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/kubetest2/script"
)

// place finds a script's word in the spec. Where templating or folding has changed its line, it settles for the line or the value.
func (r *Reader) place(s *script.Script, t script.Word, nodes []*tree.Node) Word {
	node, line := nodes[0], t.Line
	for _, next := range nodes[1:] {
		length := strings.Count(strings.TrimSuffix(node.Text, "\n"), "\n") + 1
		if line <= length {
			break
		}
		node = next
		line -= length
	}
	word := Word{Text: t.Text, Dynamic: t.Dynamic, Pos: node.Pos, Node: node}
	if t.Line < 1 || t.Line > len(s.Lines) {
		return word
	}
	written := r.line(word.Pos)
	wanted := s.Lines[t.Line-1]
	if col := int(word.Pos.Col); col >= 1 && col <= len(written) && written[col-1] == '|' {
		below := diag.Pos{File: word.Pos.File, Line: word.Pos.Line + int32(line)}
		written = r.line(below)
		if strings.Contains(written, "{{") || strings.Contains(written, wanted) {
			below.Col = int32(len(written) - len(strings.TrimLeft(written, " ")) + 1)
			word.Pos = below
		}
	}
	if start := strings.LastIndex(written, wanted); start >= 0 && t.Col >= 1 && t.Col <= len(wanted) {
		word.Pos.Col = int32(utf8.RuneCountInString(written[:start+t.Col-1]) + 1)
	}
	return word
}

func (r *Reader) line(pos diag.Pos) string {
	lines, read := r.lines[pos.File]
	if !read {
		lines = strings.Split(r.files.Text(pos.File), "\n")
		r.lines[pos.File] = lines
	}
	if pos.Line < 1 || int(pos.Line) > len(lines) {
		return ""
	}
	return lines[pos.Line-1]
}
