package importer

import (
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// comment is a block of comment lines in an original file.
type comment struct {
	text string
	// path is the place of the value that it is about; "" is the whole job.
	path string
}

// generatedNotice marks a header that would be untrue of a spec, which is for editing.
var generatedNotice = regexp.MustCompile(`(?i)do not (manually )?edit|auto(matically |-)?generated|generated (by|file|with)`)

// unwritten collects, by path, the jobs' comments that have no place yet.
// In a template, what only a few of the jobs say would read as true of them all, so it stays with them.
func (w *writer) unwritten(jobs []*original, inTemplate bool) map[string][]*comment {
	said := lists.Filter(flatMap(jobs, func(j *original) []*comment { return j.comments }), func(c *comment) bool { return !w.written[c] })
	byPath := map[string][]*comment{}
	for _, same := range lists.GroupBy(said, func(c *comment) [2]string { return [2]string{c.path, c.text} }) {
		isCommon := 2*len(same) > len(jobs) || len(same) >= 3 && 4*len(same) >= len(jobs)
		// What is said of a whole job goes above its test.
		if at := same[0].path; at != "" && (isCommon || !inTemplate) {
			byPath[at] = append(byPath[at], same...)
		}
	}
	return byPath
}

// comment copies a node, since layers share nodes, and gives each part of the copy the comments of its path.
func (w *writer) comment(n *tree.Node, at place, byPath map[string][]*comment) *tree.Node {
	copied := *n
	copied.Entries = lists.Map(n.Entries, func(entry tree.Entry) tree.Entry {
		return tree.Entry{Key: entry.Key, Value: w.comment(entry.Value, at.key(entry.Key), byPath)}
	})
	copied.Items = nil
	for i, item := range n.Items {
		copied.Items = append(copied.Items, w.comment(item, at.item(i, item), byPath))
	}
	if at.path == "/"+dashboardsPath {
		at.path = "/job/annotations/" + job.DashboardsAnnotation
	}
	if texts := w.take(byPath[at.path], func(c *comment) string { return c.text }); len(texts) > 0 {
		w.onItsLine(&copied, texts...)
	}
	return &copied
}

// take gives the texts of the comments that have no place yet, each once, and marks them as written.
func (w *writer) take(comments []*comment, textOf func(*comment) string) []string {
	comments = lists.Filter(comments, func(c *comment) bool { return !w.written[c] })
	for _, c := range comments {
		w.written[c] = true
	}
	return distinct(comments, textOf)
}

// labelled starts the comment with the name of its value, for a place away from that.
func (c *comment) labelled() string {
	// A key can hold what a comment cannot, such as a control character.
	isGap := func(r rune) bool { return r == ' ' || r == '[' || r == ']' || !unicode.IsPrint(r) }
	label := strings.Join(strings.FieldsFunc(path.Base("/"+strings.TrimRight(c.path, "/0123456789")), isGap), " ")
	if label == "/" || label == "" {
		return c.text
	}
	return strings.TrimSpace("# " + label + ": " + strings.TrimLeft(c.text, "# "))
}

// takeRest returns the comments that found no place at their values, each with the name of its value.
func (w *writer) takeRest(jobs []*original) []string {
	return w.take(flatMap(jobs, func(j *original) []*comment { return j.comments }), (*comment).labelled)
}
