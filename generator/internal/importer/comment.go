package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

// side is where a comment stands, seen from its value.
type side int

const (
	above side = iota
	beside
	below
)

// comment is a block of comment lines in an original file.
type comment struct {
	text string
	side side
	pos  diag.Pos
	// path is the place of the value that it is about; "" is the whole job. label names that value to a reader.
	path, label string
	written     bool
}

func commentsOf(n *yaml.Node, pos diag.Pos) []*comment {
	var comments []*comment
	for side, text := range map[side]string{above: n.HeadComment, beside: n.LineComment, below: n.FootComment} {
		lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
		for i, line := range lines {
			lines[i] = strings.TrimSpace(line)
		}
		if len(lines) > 0 {
			comments = append(comments, &comment{text: strings.Join(lines, "\n"), side: side, pos: pos})
		}
	}
	slices.SortFunc(comments, func(a, b *comment) int { return cmp.Compare(a.side, b.side) })
	return comments
}

const longestLabel = 40

// labelOf names an item of a list.
func labelOf(item *tree.Node, list string) string {
	label, _, _ := strings.Cut(cmp.Or(item.Get("name"), item.Get("repo"), item).Text, "=")
	if label == "" || len(label) > longestLabel || strings.ContainsFunc(label, func(r rune) bool { return r < ' ' || r > '~' }) {
		return list
	}
	return label
}

// generatedNotice marks a header that would be untrue of a spec, which is for editing.
var generatedNotice = regexp.MustCompile(`(?i)do not (manually )?edit|auto-?generated|generated (by|file|with)`)

// take returns the comments that belong at a path of a layer which serves these jobs, and marks them as written.
// In a shared layer, what only a few of the jobs say would read as true of them all, so it stays with them.
func take(jobs []*original, path string, shared bool) []*comment {
	var distinct []*comment
	alike := map[string][]*comment{}
	for _, j := range jobs {
		for _, c := range j.comments {
			if c.path != path || c.written {
				continue
			}
			if alike[c.text] = append(alike[c.text], c); len(alike[c.text]) == 1 {
				distinct = append(distinct, c)
			}
		}
	}
	distinct = slices.DeleteFunc(distinct, func(c *comment) bool {
		saying := len(alike[c.text])
		return shared && 2*saying <= len(jobs) && (saying < 3 || 4*saying < len(jobs))
	})
	for _, c := range distinct {
		for _, same := range alike[c.text] {
			same.written = true
		}
	}
	return distinct
}

// takeRest returns the comments that found no place at their values, each with the name of its value.
func takeRest(jobs []*original) []string {
	var texts []string
	for _, j := range jobs {
		for _, c := range j.comments {
			if c.written {
				continue
			}
			text := c.text
			if label := strings.Join(strings.Fields(c.label), " "); label != "" {
				text = "# " + label + ": " + strings.TrimLeft(text, "# ")
			}
			if c.written = true; !slices.Contains(texts, text) {
				texts = append(texts, strings.TrimSpace(text))
			}
		}
	}
	return texts
}
