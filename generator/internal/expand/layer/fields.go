package layer

import (
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/cell"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Labels tells the items of a list apart: by name, or by flag. An item with neither goes by its place among those that have none.
func (s *Strategy) Labels(items []*tree.Node) []string {
	seen := map[string]int{}
	labels := make([]string, len(items))
	for i, item := range items {
		name := s.itemName(item)
		switch {
		case name == "":
			labels[i] = strconv.Itoa(seen[name])
		case seen[name] > 0:
			labels[i] = name + "#" + strconv.Itoa(seen[name]+1)
		default:
			labels[i] = name
		}
		seen[name]++
	}
	return labels
}

func (s *Strategy) itemName(item *tree.Node) string {
	if s.MergesItems() {
		return s.Identity(item)
	}
	if flag, _, _ := strings.Cut(item.Text, "="); strings.HasPrefix(flag, "-") && !strings.ContainsAny(flag, " \n") {
		return flag
	}
	return ""
}

// Fields visits each scalar, null and empty collection, with a path that a new item before it does not move:
// spec.containers[0].env[GOFLAGS].value.
func (s *Strategy) Fields(path string, n *tree.Node, visit func(path string, value *tree.Node)) {
	if len(n.Entries)+len(n.Items) == 0 {
		visit(path, n)
	}
	for _, entry := range n.Entries {
		s.Part(entry.Key).Fields(strings.TrimPrefix(path+"."+entry.Key, "."), entry.Value, visit)
	}
	if len(n.Items) == 0 {
		return
	}
	for i, label := range s.Labels(n.Items) {
		s.Fields(path+"["+label+"]", n.Items[i], visit)
	}
}

// Applied is a layer of a job, and the selectors of the rules that brought it.
type Applied struct {
	Body  *tree.Node
	Rules []spec.Selector
}

// Layers lists a job's layers in the order that they merge.
func Layers(slot cell.Slot) []Applied {
	var layers []Applied
	for _, at := range newStack(slot).steps {
		layers = append(layers, Applied{Body: at.layer.Body, Rules: at.under})
	}
	return layers
}
