package yamledit

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// A Copy asks for a new member of a list of names or of a map, beside one that is there.
type Copy struct {
	// Of is the position of the model: an item, or a key.
	Of diag.Pos
	// Name is the new item or key, which takes the model's quotes.
	Name string
	// Value is what the new key holds. With nil it holds nothing.
	Value *tree.Node
	// Before puts the copy before its model, and not after.
	Before bool
}

// Duplicate makes a copy. Removing it again gives back the same bytes.
func (d *Document) Duplicate(c Copy) {
	if d.err != nil {
		return
	}
	var route []int
	walk(d.root, nil, func(m member, to []int) bool {
		if route == nil && d.pos(resolve(m.first())) == c.Of {
			route = to
		}
		return route == nil
	})
	if route == nil {
		d.err = fmt.Errorf("%s: there is nothing here to copy", c.Of)
		return
	}
	model := d.follow(route)
	dash := d.text[d.memberStart(model):d.start(model.first())]
	written := dash + spell(c.Name, resolve(model.first()).Style, isFlow(model.in))
	if model.in.Kind != yaml.MappingNode {
		d.insert(model, !c.Before, written, scalar(c.Name))
		return
	}
	value := d.valueText(model, c.Value)
	var entry yaml.Node
	if err := yaml.Unmarshal([]byte("key:"+value), &entry); err != nil {
		d.fail(model.first(), "cannot write the new entry; make the change by hand")
		return
	}
	d.insert(model, !c.Before, written+":"+value, scalar(c.Name), entry.Content[0].Content[1])
}

// valueText is what follows the colon of a new entry. It takes one line where the model's value does.
func (d *Document) valueText(model member, value *tree.Node) string {
	switch isEmptyMap := len(value.Map()) == 0; {
	case isEmptyMap && isEmpty(model.value()) && !isFlow(model.in):
		return ""
	case isEmptyMap:
		return " {}"
	case isFlow(model.in) || isFlow(model.value()):
		return " " + value.Flow()
	}
	indent := len(d.indent(d.memberStart(model))) + 2
	lines := strings.TrimSuffix(string(tree.AppendMap([]byte("\n"), value, indent)), "\n")
	return strings.ReplaceAll(lines, "\n", d.newline)
}

// insert puts a member, given as text and as nodes, beside another.
func (d *Document) insert(beside member, after bool, written string, nodes ...*yaml.Node) {
	start := d.memberStart(beside)
	end := d.memberEnd(beside)
	_, hasNext := beside.next()
	comma := ""
	if isFlow(beside.in) && (hasNext || !after || d.is(d.skip(end), ",")) {
		comma = ","
	}
	line := d.indent(start) + written + comma
	var changes []splice
	switch ownLine := !isFlow(beside.in) || d.hasOwnLine(start, end); {
	case !ownLine && after:
		changes = []splice{{end, end, ", " + written}}
	case !ownLine:
		changes = []splice{{start, start, written + ", "}}
	case after:
		if isFlow(beside.in) && comma == "" {
			changes = []splice{{end, end, ","}}
		}
		changes = append(changes, splice{d.lineEnd(end), d.lineEnd(end), d.newline + line})
	default:
		changes = []splice{{d.headStart(start), d.headStart(start), line + d.newline}}
	}
	index := beside.index
	if after {
		index += len(nodes)
	}
	near := beside.first()
	beside.in.Content = slices.Insert(beside.in.Content, index, nodes...)
	d.commit(near, changes...)
}

// hasOwnLine reports whether a member of a bracketed collection shares its lines with nothing but a comma and a comment.
func (d *Document) hasOwnLine(start, end int) bool {
	rest := strings.TrimLeft(d.text[end:d.lineEnd(end)], " \t,")
	return d.opensLine(start) && (rest == "" || rest[0] == '#')
}
