package yamledit

import (
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Set gives the value at a path of keys this text, in the quotes that it had. A missing last key is added,
// as is a missing map before it. A value that is written once, behind an anchor, changes for all its users.
func (d *Document) Set(text string, keys ...string) {
	if d.err != nil {
		return
	}
	last := len(keys) - 1
	mapping := descend(d.root, keys[:last])
	if mapping == nil && last > 0 {
		d.add(descend(d.root, keys[:last-1]), keys[last-1:], text)
	} else if m, ok := entry(mapping, keys[last]); ok {
		d.replace(m, text)
	} else {
		d.add(mapping, keys[last:], text)
	}
}

func scalar(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

func (d *Document) replace(m member, text string) {
	old := m.value()
	change := splice{d.body(old), d.memberEnd(m), spell(text, old.Style, isFlow(m.in))}
	switch {
	case old.Kind == yaml.AliasNode:
		change.from = d.start(old)
	case isEmpty(old):
		change.from = change.to
		change.text = " " + change.text
	case old.Value == text:
		return
	}
	m.in.Content[m.index+1] = scalar(text)
	d.commit(old, change)
}

// add appends an entry to a map: one key and the text, or two keys for a map that holds it.
func (d *Document) add(mapping *yaml.Node, keys []string, text string) {
	if mapping == nil || mapping.Kind != yaml.MappingNode || len(mapping.Content) == 0 && !isFlow(mapping) {
		d.err = fmt.Errorf("%s: there is no map to add %s to; add it by hand", d.name, keys[0])
		return
	}
	flow := isFlow(mapping)
	written := spell(keys[len(keys)-1], 0, flow) + ": " + spell(text, 0, flow)
	value := scalar(text)
	if len(keys) == 2 {
		value = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar(keys[1]), value}}
		if flow {
			written = spell(keys[0], 0, flow) + ": {" + written + "}"
		} else {
			written = spell(keys[0], 0, flow) + ":" + d.newline + d.indent(d.start(mapping.Content[0])) + "  " + written
		}
	}
	if len(mapping.Content) == 0 {
		inside := d.body(mapping) + 1
		mapping.Content = []*yaml.Node{scalar(keys[0]), value}
		d.commit(mapping, splice{inside, inside, written})
		return
	}
	d.insert(member{mapping, len(mapping.Content) - 2}, true, written, scalar(keys[0]), value)
}

// number matches a release or a version. prowgrid reads a scalar as it is typed, so in a spec these need no quotes.
var number = regexp.MustCompile(`^\d[\d.]*$`)

// spell writes text in the style asked for, or in quotes where it needs them.
func spell(text string, style yaml.Style, flow bool) string {
	switch {
	case style&yaml.DoubleQuotedStyle != 0:
		return tree.DoubleQuote(text)
	case style&yaml.SingleQuotedStyle == 0 && (number.MatchString(text) || tree.Quote(text, flow) == text):
		return text
	}
	return tree.SingleQuote(text)
}
