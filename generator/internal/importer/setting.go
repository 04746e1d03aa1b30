package importer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/job"
	"github.com/prowgrid/prowgrid/generator/internal/layer"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

// setting is the smallest thing that layers share: a value that moves as a whole.
type setting struct {
	// path joins the keys from the root of a layer. After "containers" comes the container's name.
	path  string
	value *tree.Node
}

const (
	separator      = "\x00"
	dashboardsPath = "dashboards"
	namePath       = "job" + separator + "name"
)

var nowhere diag.Pos

func text(s string) *tree.Node { return &tree.Node{Kind: tree.Scalar, Text: s, Quoted: true} }

func texts(items ...string) *tree.Node {
	list := tree.NewList(nowhere)
	for _, item := range items {
		list.Items = append(list.Items, text(item))
	}
	return list
}

func varSetting(name string, value *tree.Node) setting {
	return setting{"vars" + separator + name, value}
}

func (s setting) keys() []string { return strings.Split(s.path, separator) }

func (s setting) key() string { return s.path[strings.LastIndex(s.path, separator)+1:] }

func (s setting) isVar() bool { return strings.HasPrefix(s.path, "vars"+separator) }

// settingsOf takes a job apart. From here on, every text is a template.
func settingsOf(body *tree.Node) []setting {
	body = mapTexts(body, escape)
	var settings []setting
	for _, entry := range body.Entries {
		settings = appendSettings(settings, "job"+separator+entry.Key, entry.Value)
	}
	return settings
}

func appendSettings(settings []setting, path string, n *tree.Node) []setting {
	entries := n.Entries
	switch strings.ReplaceAll(path, separator, ".") {
	case "job.decoration_config", "job.labels", "job.annotations", "job.spec":
	case "job.spec.containers":
		if len(n.Items) == 1 {
			path, entries = path+separator+n.Items[0].Get("name").String(), n.Items[0].Without("name").Entries
		}
		if len(entries) == 0 {
			path = strings.Join([]string{"job", "spec", "containers"}, separator)
		}
	case "job.annotations." + job.DashboardsAnnotation:
		// The generator joins the list in one way, so any other spelling stays an annotation.
		names := strings.Split(n.Text, ", ")
		odd := func(name string) bool {
			return name == "" || strings.ContainsAny(name, ",{") || name != strings.TrimSpace(name)
		}
		if !slices.ContainsFunc(names, odd) && distinct(names) {
			path, n = dashboardsPath, texts(names...)
		}
	default:
		entries = nil
	}
	if len(entries) == 0 {
		return append(settings, setting{path, n})
	}
	for _, entry := range entries {
		settings = appendSettings(settings, path+separator+entry.Key, entry.Value)
	}
	return settings
}

func distinct(words []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(words)))) == len(words)
}

// isContainerName reports whether keys[i] names a container, and is no key of a map.
func isContainerName(keys []string, i int) bool {
	return i == 3 && keys[1] == "spec" && keys[2] == "containers"
}

// strategy says how the value merges.
func (s setting) strategy() *layer.Strategy {
	strategy, keys := layer.Root, s.keys()
	for i, key := range keys {
		if !isContainerName(keys, i) {
			strategy = strategy.Part(key)
		}
	}
	return strategy
}

// items splits a list that merges by name into lists of one item, which different layers can give.
func (s setting) items() []setting {
	strategy := s.strategy()
	if len(s.value.Items) < 2 || !strategy.MergesItems() {
		return []setting{s}
	}
	var items []setting
	var names []string
	for _, item := range s.value.Items {
		items, names = append(items, setting{s.path, tree.NewList(nowhere, item)}), append(names, strategy.Identity(item))
	}
	if !distinct(names) {
		return []setting{s}
	}
	return items
}

// readingOrder has "" for the keys that it does not name: a job's single values come before its bulky parts.
var readingOrder = []string{
	"name", "", "decoration_config", "labels", "annotations", "extra_refs", "spec",
	"image", "command", "args", "env", "volumeMounts", "resources", "securityContext",
}

func (s setting) rank() int {
	keys := s.keys()
	if len(keys) < 2 || s.isVar() {
		return 0
	}
	if len(keys) > 4 && isContainerName(keys, 3) {
		if i := slices.Index(readingOrder, keys[4]); i >= 0 {
			return i
		}
		return len(readingOrder)
	}
	if i := slices.Index(readingOrder, keys[1]); i >= 0 {
		return i
	}
	return slices.Index(readingOrder, "")
}

// assemble puts settings together as the body of a layer.
func assemble(settings []setting) *tree.Node {
	body := tree.NewMap(nowhere)
	for _, s := range slices.SortedStableFunc(slices.Values(settings), func(a, b setting) int { return a.rank() - b.rank() }) {
		n, keys := s.value, s.keys()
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
		body = layer.Root.Merge(body, n)
	}
	return body
}

// mapTexts returns a copy of n with each text changed.
func mapTexts(n *tree.Node, change func(string) string) *tree.Node {
	return mapKeyedTexts(n, "", func(_, s string) string { return change(s) })
}

// mapKeyedTexts also tells change what the text is called: its key, or the name of the variable that it is the value of.
func mapKeyedTexts(n *tree.Node, key string, change func(key, text string) string) *tree.Node {
	copied := *n
	copied.Entries, copied.Items = slices.Clone(n.Entries), slices.Clone(n.Items)
	for i, entry := range n.Entries {
		copied.Entries[i].Value = mapKeyedTexts(entry.Value, calledIn(n, entry.Key), change)
	}
	for i, item := range n.Items {
		copied.Items[i] = mapKeyedTexts(item, key, change)
	}
	if n.Kind == tree.Scalar && !n.Bare {
		copied.Text = change(key, n.Text)
	}
	return &copied
}

func calledIn(parent *tree.Node, key string) string {
	if name := parent.Get("name"); key == "value" && name != nil {
		return name.Text
	}
	return key
}

// weight is about the characters that a value takes, white space aside.
func weight(n *tree.Node) int {
	total := len(n.Text) - strings.Count(n.Text, " ")
	for _, entry := range n.Entries {
		total += len(entry.Key) + 1 + weight(entry.Value)
	}
	for _, item := range n.Items {
		total += 1 + weight(item)
	}
	return total
}

func (s setting) weight() int { return len(s.key()) + 1 + weight(s.value) }

func weightOf(settings []setting) (total int) {
	for _, s := range settings {
		total += s.weight()
	}
	return total
}

// fingerprint is the same for two settings only if they are equal.
func (s setting) fingerprint() string {
	return string(tree.AppendItem(strconv.AppendQuote(nil, s.path), s.value, 0))
}
