package importer

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// spot is where a text stands in a job. The job's copies for other releases have the same spots.
type spot struct {
	// keys lead to the text, and items names the lists' items on the way.
	keys, items string
	// field is the last key, and owner the name of the variable or repository that it belongs to.
	field, owner string
}

// flagPrefix matches --name= and NAME=, and --env=NAME= as one.
var flagPrefix = regexp.MustCompile(`^(?:--?[A-Za-z][\w.-]*=[A-Z][A-Z_0-9]+=|-{0,2}[A-Za-z][\w.-]*=)`)

// rewrite changes each text of the job's layer, and each number.
func (m *member) rewrite(change func(at spot, text string) string) {
	m.layer = rewriteAt(m.layer, spot{}, change)
}

func (m *member) texts() map[spot]string {
	texts := map[spot]string{}
	m.rewrite(func(at spot, text string) string {
		texts[at] = text
		return text
	})
	return texts
}

func rewriteAt(n *tree.Node, at spot, change func(spot, string) string) *tree.Node {
	copied := *n
	copied.Entries = slices.Clone(n.Entries)
	for i, entry := range n.Entries {
		inner := spot{at.keys + "/" + entry.Key, at.items, entry.Key, cmp.Or(n.Get("repo"), n.Get("name")).String()}
		if entry.Key != "value" && entry.Key != "base_ref" {
			inner.owner = ""
		}
		copied.Entries[i].Value = rewriteAt(entry.Value, inner, change)
	}
	copied.Items = slices.Clone(n.Items)
	seen := nameSet{}
	for i, item := range n.Items {
		inner := at
		label := cmp.Or(item.Get("repo").String(), item.Get("name").String(), flagPrefix.FindString(item.Text))
		if label == "" || at.field == "containers" {
			label = fmt.Sprint(i, " of ", len(n.Items))
		}
		inner.items += "/" + seen.claim(" ", label)
		copied.Items[i] = rewriteAt(item, inner, change)
	}
	if isBool := n.Bare && (n.Text == "true" || n.Text == "false"); n.Kind == tree.Scalar && !isBool {
		copied.Text = change(at, n.Text)
		copied.Bare = n.Bare && copied.Text == n.Text
	}
	return &copied
}

// namesItem is true of the keys by which a list's items merge. That happens before templating, so their texts stay literal.
func (at spot) namesItem() bool {
	return slices.Contains([]string{"name", "org", "repo"}, at.field) && at.keys != "/job/name"
}

// nameOf says what a person calls the text: its variable, flag, script or field. prefix is the flag, which is no part of its value.
func (at spot) nameOf(text string) (prefix, name string) {
	isWord := at.field == "args" || at.field == "command"
	switch prefix = flagPrefix.FindString(text); {
	case at.field == "base_ref":
		return "", at.owner + " branch"
	case isWord && prefix != "" && strings.HasSuffix(at.items, prefix):
		return prefix, path.Base(strings.ReplaceAll(prefix, "=", "/"))
	case isWord && strings.Contains(text, "/") && !strings.Contains(text, " "):
		return "", path.Base(text)
	}
	return "", cmp.Or(at.owner, path.Base(at.field))
}
