package importer

import (
	"slices"
	"strings"
	"unique"

	"github.com/prowgrid/prowgrid/generator/internal/expand/layer"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// setting is the smallest thing that layers share: one field's value, or one item of a list that merges, such as env.
type setting struct {
	// path joins the keys from the root of a layer. After "containers" comes the container's name.
	path  string
	value *tree.Node
	// id is the same for two settings only if they are equal.
	id unique.Handle[string]
	// isItem is set on a part of a list that merges. Later layers add to it, and cannot replace it.
	isItem bool
}

const (
	separator      = "\x00"
	dashboardsPath = "dashboards"
	containersPath = "job" + separator + "spec" + separator + "containers"
)

func pathOf(keys ...string) string { return strings.Join(keys, separator) }

func newSetting(path string, value *tree.Node) setting {
	s := setting{path: path, value: value}
	s.id = unique.Make(string(tree.AppendItem([]byte(path), value, 0)))
	s.isItem = value.Kind == tree.List && s.strategy().MergesItems()
	return s
}

var nowhere diag.Pos

func text(s string) *tree.Node { return &tree.Node{Kind: tree.Scalar, Text: s, Quoted: true} }

func texts(items ...string) *tree.Node { return tree.NewList(nowhere, lists.Map(items, text)...) }

// oneOrMore gives a list, or its only item.
func oneOrMore(items []*tree.Node) *tree.Node {
	if len(items) == 1 {
		return items[0]
	}
	return tree.NewList(nowhere, items...)
}

func (s setting) keys() []string { return strings.Split(s.path, separator) }

func (s setting) key() string { return s.path[strings.LastIndex(s.path, separator)+1:] }

func (s setting) isWaiver() bool { return s.keys()[0] == "allow" }

// openedPaths are the maps whose entries are settings of their own. Any other map moves as a whole.
var openedPaths = []string{
	"", "job", "job.decoration_config", "job.labels", "job.annotations", "job.spec",
	"allow", "kubetest2", "kubetest2.flags", "kubetest2.testerFlags",
}

// settingsOf takes a value apart.
func settingsOf(path string, n *tree.Node) []setting {
	var entries []tree.Entry
	switch {
	case path == containersPath && len(n.Items) == 1 && len(n.Items[0].Without("name").Entries) > 0:
		path = pathOf(path, n.Items[0].Get("name").String())
		entries = n.Items[0].Without("name").Entries
	case slices.Contains(openedPaths, strings.ReplaceAll(path, separator, ".")):
		entries = n.Entries
	}
	if len(entries) == 0 {
		return newSetting(path, n).items()
	}
	var settings []setting
	for _, entry := range entries {
		settings = append(settings, settingsOf(strings.TrimPrefix(pathOf(path, entry.Key), separator), entry.Value)...)
	}
	return settings
}

// items splits a list that merges. Items of one name, such as two mounts of a volume, stay together: apart, they would merge into one.
func (s setting) items() []setting {
	if !s.isItem || len(s.value.Items) < 2 {
		return []setting{s}
	}
	names := lists.Map(s.value.Items, s.strategy().Identity)
	lastWith := map[string]int{}
	for i, name := range names {
		lastWith[name] = i
	}
	var items []setting
	start, end := 0, 0
	for i, name := range names {
		end = max(end, lastWith[name])
		if i == end {
			items = append(items, newSetting(s.path, tree.NewList(nowhere, s.value.Items[start:end+1]...)))
			start = end + 1
		}
	}
	return items
}

// isContainerName reports whether keys[i] names a container, and is no key of a map.
func isContainerName(keys []string, i int) bool {
	return i == 3 && keys[1] == "spec" && keys[2] == "containers"
}

// strategy says how the value merges.
func (s setting) strategy() *layer.Strategy {
	strategy := layer.Root
	keys := s.keys()
	for i, key := range keys {
		if !isContainerName(keys, i) {
			strategy = strategy.Part(key)
		}
	}
	return strategy
}

// readingOrder has "" for the keys that it does not name: a job's single values come before its bulky parts.
var readingOrder = []string{
	"allow", "every", dashboardsPath, "kubetest2", "deployer", "flags", "tester", "testerFlags", "testerArgs", "job",
	"name", "", "decoration_config", "labels", "annotations", "extra_refs", "spec",
	"containers", "image", "command", "args", "env", "volumeMounts", "resources", "securityContext",
}

func inReadingOrder(a, b setting) int {
	rank := func(key string) int {
		if !slices.Contains(readingOrder, key) {
			key = ""
		}
		return slices.Index(readingOrder, key)
	}
	return slices.Compare(lists.Map(a.keys(), rank), lists.Map(b.keys(), rank))
}

// assemble puts settings together as the body of a layer.
func assemble(settings []setting) *tree.Node {
	body := tree.NewMap(nowhere)
	for _, s := range slices.SortedStableFunc(slices.Values(settings), inReadingOrder) {
		body = layer.Root.Merge(body, s.asLayer())
	}
	return body
}

func (s setting) asLayer() *tree.Node {
	n := s.value
	keys := s.keys()
	for i, key := range slices.Backward(keys) {
		switch {
		case !isContainerName(keys, i):
			n = tree.NewMap(nowhere, tree.Entry{Key: key, Value: n})
		case key == "":
			n = tree.NewList(nowhere, n)
		default:
			n = tree.NewList(nowhere, tree.NewMap(nowhere, tree.Entry{Key: "name", Value: text(key)}, n.Entries[0]))
		}
	}
	return n
}
