package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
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
var generatedNotice = regexp.MustCompile(`(?i)do not (manually )?edit|auto(matically |-)?generated|generated (by|file|with)`)

// comments holds, by path, those that a layer may show. Each inner list has one text, as several jobs say it.
type comments map[string][][]*comment

// unwritten collects the jobs' comments that have no place yet.
// In a template, what only a few of the jobs say would read as true of them all, so it stays with them.
func unwritten(jobs []*original, inTemplate bool) comments {
	said := slices.Concat(mapSlice(jobs, func(j *original) []*comment { return j.comments })...)
	said = filter(said, func(c *comment) bool { return !c.written })
	byPath := comments{}
	for _, same := range groupBy(said, func(c *comment) [2]string { return [2]string{c.path, c.text} }) {
		isCommon := 2*len(same) > len(jobs) || len(same) >= 3 && 4*len(same) >= len(jobs)
		if isCommon || !inTemplate {
			byPath[same[0].path] = append(byPath[same[0].path], same)
		}
	}
	return byPath
}

// take returns the comments of a path, and marks them as written.
func (c comments) take(path string) []*comment {
	var taken []*comment
	for _, same := range c[path] {
		taken = append(taken, same[0])
		for _, one := range same {
			one.written = true
		}
	}
	delete(c, path)
	return taken
}

// labelled starts the comment with the name of its value, for a place away from that.
func (c *comment) labelled() string {
	// A key can hold what a comment cannot, such as a control character.
	isGap := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
	label := strings.Join(strings.FieldsFunc(c.label, isGap), " ")
	if label == "" {
		return c.text
	}
	return strings.TrimSpace("# " + label + ": " + strings.TrimLeft(c.text, "# "))
}

// takeRest returns the comments that found no place at their values, each with the name of its value.
func takeRest(jobs []*original) []string {
	var texts []string
	for _, j := range jobs {
		for _, c := range filter(j.comments, func(c *comment) bool { return !c.written }) {
			c.written = true
			texts = append(texts, c.labelled())
		}
	}
	return distinct(texts, itself)
}
