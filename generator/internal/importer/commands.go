package importer

import (
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

// A list of arguments is replaced whole, so jobs can share one only if vars stand for the values in which it differs.
const (
	mostHoles = 7
	// leastCommon is the text that lists must have in common for each var that they need.
	leastCommon = 30
)

// commandLine is a grid's args or command.
type commandLine struct {
	grid  *grid
	index int
}

func (c commandLine) setting() *setting { return &c.grid.settings[c.index] }

// outline is the same for lists that have the same flags in the same order, and scripts of the same length.
func outline(list *tree.Node) string {
	return strings.Join(column(list.Items, func(item *tree.Node) string {
		if lines := strings.Count(item.Text, "\n"); lines > 0 {
			return strconv.Itoa(lines)
		}
		if prefix := flag.FindString(item.Text); prefix != "" || len(item.Text) > longCommonText {
			return prefix
		}
		return item.Text
	}), "\n")
}

// shareCommands gives grids whose command lines are alike the same one, and each the vars that make it its own.
func shareCommands(grids []*grid) {
	var families [][]commandLine
	index := map[string]int{}
	for _, g := range grids {
		for i, s := range g.settings {
			if key := s.key(); key != "args" && key != "command" || len(s.value.Items) == 0 {
				continue
			}
			key := s.path + outline(s.value)
			if _, known := index[key]; !known {
				index[key], families = len(families), append(families, nil)
			}
			families[index[key]] = append(families[index[key]], commandLine{g, i})
		}
	}
	for _, family := range families {
		for _, group := range gather(family, func(group []commandLine) bool { shared, _ := commonLine(group); return shared != nil }) {
			shared, holes := commonLine(group)
			for i, c := range group {
				c.setting().value = shared
				c.grid.settings = append(c.grid.settings, settingsFor(holes, i)...)
			}
		}
	}
}

func commonLine(group []commandLine) (*tree.Node, []hole) {
	p := patterner{taken: column(group, func(c commandLine) nameSet {
		taken := nameSet{}
		c.grid.names(taken)
		return taken
	})}
	shared := p.pattern(column(group, func(c commandLine) *tree.Node { return c.setting().value }), group[0].setting().key(), false)
	if shared == nil || len(p.holes) > mostHoles || len(p.holes) > 0 && weight(shared) < leastCommon*(len(p.holes)+2) {
		return nil, nil
	}
	return shared, p.holes
}
