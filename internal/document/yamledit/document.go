// Package yamledit changes YAML as text, so that comments, order, quoting, line ends and every other byte stay.
// After each edit it parses the result, and refuses one that means anything but what was asked.
package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// A Document is a file being edited. Once an edit fails, later ones do nothing, and Bytes says why.
type Document struct {
	name    string
	bom     string
	newline string
	text    string
	// lines holds the offset of each line in text.
	lines []int
	root  *yaml.Node
	err   error
}

const byteOrderMark = "\uFEFF"

// Open reads a file to edit.
func Open(files source.Files, name string) *Document {
	content, err := files.Read(name)
	d := &Document{name: name, newline: "\n"}
	if bytes.HasPrefix(content, []byte(byteOrderMark)) {
		d.bom = byteOrderMark
	}
	text := string(source.ToUTF8(content))
	if i := strings.IndexAny(text, "\r\n"); i >= 0 {
		d.newline = text[i : i+breakAt(text, i)]
	}
	if err == nil {
		err = d.load(text)
	}
	if err != nil {
		d.err = fmt.Errorf("cannot read %s: %w", name, err)
	}
	return d
}

// Bytes returns the edited file, in UTF-8.
func (d *Document) Bytes() ([]byte, error) {
	if d.err != nil {
		return nil, d.err
	}
	// An empty file is not a missing one.
	return append([]byte{}, d.bom+d.text...), nil
}

func (d *Document) load(text string) error {
	d.text = text
	d.root = &yaml.Node{Kind: yaml.MappingNode}
	d.lines = []int{0}
	for i := 0; i < len(text); i++ {
		if width := breakAt(text, i); width > 0 {
			d.lines = append(d.lines, i+width)
			i = i + width - 1
		}
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if document.Content[0].Tag != "!!null" {
			d.root = document.Content[0]
		}
	}
}

// A splice replaces text[from:to].
type splice struct {
	from, to int
	text     string
}

// commit applies splices, given in order, to the text. The caller has made the same change to the nodes.
func (d *Document) commit(near *yaml.Node, splices ...splice) {
	want := d.root
	text := d.text
	for _, s := range slices.Backward(splices) {
		text = text[:s.from] + s.text + text[s.to:]
	}
	switch err := d.load(text); {
	case err != nil && lacksAnchor(want, map[*yaml.Node]bool{}):
		d.fail(near, "what is to go holds an anchor that is used elsewhere; move the anchor first")
	case err != nil || !alike(want, d.root):
		d.fail(near, "cannot edit YAML that is laid out like this; make the change by hand")
	}
}

// lacksAnchor reports whether an alias points to a node that is no longer there before it.
func lacksAnchor(n *yaml.Node, seen map[*yaml.Node]bool) bool {
	seen[n] = true
	if n.Kind == yaml.AliasNode {
		return !seen[n.Alias]
	}
	return slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return lacksAnchor(child, seen) })
}

func (d *Document) fail(near *yaml.Node, why string) {
	d.err = fmt.Errorf("%s: %s", d.pos(near), why)
}

func (d *Document) pos(n *yaml.Node) diag.Pos {
	return diag.Pos{File: d.name, Line: int32(n.Line), Col: int32(n.Column)}
}

func alike(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, alike)
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// stride is how many nodes of Content make one member: a key and its value, or an item.
func stride(collection *yaml.Node) int {
	if collection.Kind == yaml.MappingNode {
		return 2
	}
	return 1
}

// A member is an entry of a map or an item of a list. index counts in the collection's Content.
type member struct {
	in    *yaml.Node
	index int
}

func (m member) first() *yaml.Node { return m.in.Content[m.index] }
func (m member) value() *yaml.Node { return m.in.Content[m.index+stride(m.in)-1] }

func (m member) next() (member, bool) {
	m.index += stride(m.in)
	return m, m.index < len(m.in.Content)
}

func (m member) previous() (member, bool) {
	m.index -= stride(m.in)
	return m, m.index >= 0
}

// walk visits members in written order, with the indexes that lead to each. It goes into one if visit returns true.
func walk(collection *yaml.Node, route []int, visit func(m member, route []int) bool) {
	for i := 0; i < len(collection.Content); i += stride(collection) {
		m := member{collection, i}
		route := append(slices.Clip(route), i)
		if visit(m, route) {
			walk(m.value(), route, visit)
		}
	}
}

func (d *Document) follow(route []int) member {
	m := member{d.root, route[0]}
	for _, index := range route[1:] {
		m = member{m.value(), index}
	}
	return m
}

// entry finds a map's own entry.
func entry(mapping *yaml.Node, key string) (member, bool) {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if resolve(mapping.Content[i]).Value == key {
			return member{mapping, i}, true
		}
	}
	return member{}, false
}

// descend follows keys through maps, aliases and merge keys. It returns nil where one is missing.
func descend(n *yaml.Node, keys []string) *yaml.Node {
	n = resolve(n)
	if len(keys) == 0 {
		return n
	}
	if m, ok := entry(n, keys[0]); ok {
		return descend(m.value(), keys[1:])
	}
	merge, ok := entry(n, "<<")
	if !ok {
		return nil
	}
	merged := []*yaml.Node{merge.value()}
	if list := resolve(merge.value()); list.Kind == yaml.SequenceNode {
		merged = list.Content
	}
	for _, other := range merged {
		if found := descend(other, keys); found != nil {
			return found
		}
	}
	return nil
}
