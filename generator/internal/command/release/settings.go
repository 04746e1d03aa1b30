package release

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// renumber rewrites one release's number, as in 1.37, 1-37 and release137, to another's.
// It leaves 1.37.2 alone: nothing says that the other release has that patch.
func renumber(from, to string) func(string) string {
	parts := strings.Split(regexp.QuoteMeta(from), `\.`)
	number := regexp.MustCompile(`(^|[^\d.])` + strings.Join(parts, `(\\?\.|-)`) + `(\.\d|\b)`)
	compact := regexp.MustCompile(`release` + strings.Join(parts, "") + `\b`)
	return func(text string) string {
		// A lone number, or master, could stand for anything.
		if len(parts) == 1 {
			return text
		}
		text = compact.ReplaceAllLiteralString(text, "release"+strings.ReplaceAll(to, ".", ""))
		return number.ReplaceAllStringFunc(text, func(found string) string {
			match := number.FindStringSubmatch(found)
			if match[len(match)-1] != "" {
				return found
			}
			return match[1] + strings.ReplaceAll(to, ".", match[2])
		})
	}
}

// settings gives the new release master's settings. Where the model, which is the release beside it, names itself,
// as in latest-1.37, the new one does so too. It is nil if there are none.
func (c *cut) settings(master, model *spec.Value) *tree.Node {
	ofMaster := c.written(master)
	if ofMaster.Entry("branch") != nil {
		ofMaster = ofMaster.Without("branch")
	}
	if model == master {
		return follow(ofMaster, nil, nil)
	}
	ofModel := c.written(model)
	settings := follow(ofMaster, ofModel, renumber(model.Name.Value, c.release))
	for _, entry := range ofModel.Map() {
		if settings.Entry(entry.Key) == nil && entry.Key != "reason" {
			note(&c.Left, entry.Pos, "%s has no %s, so %s does not take this", master.Name.Value, entry.Key, c.release)
		}
	}
	return settings
}

// written is a value of an axis as it stands in its file; nil in a list of names.
func (c *cut) written(value *spec.Value) *tree.Node {
	content, _ := c.files.Read(value.Name.Pos.File) // the spec was loaded from it
	return entryAt(tree.Parse(value.Name.Pos.File, content, &diag.List{}), value.Name.Pos)
}

func entryAt(n *tree.Node, pos diag.Pos) *tree.Node {
	for _, entry := range n.Map() {
		if entry.Pos == pos {
			return entry.Value
		}
		if found := entryAt(entry.Value, pos); found != nil {
			return found
		}
	}
	return nil
}

var plainWord = regexp.MustCompile(`^\w[\w.]*$`)

// follow copies master, but for the texts that rewrite changes in the model. Either may be nil.
func follow(master, model *tree.Node, rewrite func(string) string) *tree.Node {
	namesModel := model != nil && rewrite(model.Show()) != model.Show()
	switch {
	case namesModel && model.Kind == tree.Map && (master == nil || master.Kind != tree.Scalar):
		return followEntries(master, model, rewrite)
	case namesModel && model.Kind == tree.List && len(model.Items) == len(master.List()):
		list := tree.NewList(master.Pos)
		for i, item := range master.Items {
			list.Items = append(list.Items, follow(item, model.Items[i], rewrite))
		}
		return list
	case namesModel && (master == nil || model.Kind == tree.Scalar && master.Kind == tree.Scalar):
		return copyOf(model, rewrite)
	case master == nil:
		return nil
	}
	return copyOf(master, func(text string) string { return text })
}

func followEntries(master, model *tree.Node, rewrite func(string) string) *tree.Node {
	followed := tree.NewMap(model.Pos)
	for _, entry := range slices.Concat(master.Map(), model.Entries) {
		if value := follow(master.Get(entry.Key), model.Get(entry.Key), rewrite); value != nil {
			followed = followed.With(entry.Key, value)
		}
	}
	return followed
}

// copyOf leaves without quotes the words that had none, since false and "false" differ in a var.
func copyOf(n *tree.Node, rewrite func(string) string) *tree.Node {
	copied := &tree.Node{Kind: n.Kind, Text: rewrite(n.Text), Bare: !n.Quoted && plainWord.MatchString(n.Text)}
	for _, entry := range n.Entries {
		copied.Entries = append(copied.Entries, tree.Entry{Key: entry.Key, Value: copyOf(entry.Value, rewrite)})
	}
	for _, item := range n.Items {
		copied.Items = append(copied.Items, copyOf(item, rewrite))
	}
	return copied
}
