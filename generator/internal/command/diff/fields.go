package diff

import (
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/layer"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Field is a value that differs. From is nil for a new one, and To for one that is gone.
type Field struct {
	Path string  `json:"path"`
	From *string `json:"from"`
	To   *string `json:"to"`
}

// Fields compares two jobs. A list's items are matched by name, or by flag, so that one new item is one change.
func Fields(before, after *tree.Node) []Field {
	var c comparison
	c.node("", before, after, layer.Root.Part("job"))
	return c.fields
}

type comparison struct{ fields []Field }

func (c *comparison) node(path string, before, after *tree.Node, strategy *layer.Strategy) {
	switch {
	case tree.Equal(before, after):
	case opens(before, after, tree.Map):
		for _, entry := range before.Map() {
			c.node(join(path, entry.Key), entry.Value, after.Get(entry.Key), strategy.Part(entry.Key))
		}
		for _, entry := range after.Map() {
			if before.Entry(entry.Key) == nil {
				c.node(join(path, entry.Key), nil, entry.Value, strategy.Part(entry.Key))
			}
		}
	case opens(before, after, tree.List):
		c.items(path, before.List(), after.List(), strategy)
	default:
		c.fields = append(c.fields, Field{path, show(before), show(after)})
	}
}

// opens is true of two collections of a kind, and of one that has parts where the other is absent.
func opens(before, after *tree.Node, kind tree.Kind) bool {
	hasParts := func(n *tree.Node) bool { return n.Is(kind) && len(n.Entries)+len(n.Items) > 0 }
	return before.Is(kind) && after.Is(kind) || before == nil && hasParts(after) || after == nil && hasParts(before)
}

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

func show(n *tree.Node) *string {
	if n == nil {
		return nil
	}
	text := n.Text
	if n.Kind != tree.Scalar {
		text = string(tree.AppendItem(nil, n, 0))
		text = strings.TrimSpace(strings.TrimPrefix(text, "-"))
	}
	return &text
}

func (c *comparison) items(path string, before, after []*tree.Node, strategy *layer.Strategy) {
	old := strategy.Labels(before)
	now := strategy.Labels(after)
	// A label that is a number is shown as the item's real index.
	at := func(label string, index int) string {
		if _, err := strconv.Atoi(label); err == nil {
			label = strconv.Itoa(index)
		}
		return path + "[" + label + "]"
	}
	for i, label := range old {
		if k := slices.Index(now, label); k >= 0 {
			c.node(at(label, k), before[i], after[k], strategy)
		} else {
			c.node(at(label, i), before[i], nil, strategy)
		}
	}
	for k, label := range now {
		if !slices.Contains(old, label) {
			c.node(at(label, k), nil, after[k], strategy)
		}
	}
	// Order matters: the first ref is the working directory, and -- parts a deployer's flags from a tester's.
	kept := func(own, other []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(own), func(label string) bool { return !slices.Contains(other, label) }), ", ")
	}
	if from, to := kept(old, now), kept(now, old); from != to {
		c.fields = append(c.fields, Field{path + " (order)", &from, &to})
	}
}
