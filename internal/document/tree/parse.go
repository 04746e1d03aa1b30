package tree

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// Load reads and parses a file. It returns nil, having said why, if the file cannot be used.
func Load(files source.Files, name string, problems *diag.List) *Node {
	content, err := files.Read(name)
	switch {
	case errors.Is(err, source.ErrTooLarge):
		problems.Add(diag.Error(diag.Pos{File: name}, diag.CheckLimit, "%v", err).Hintf("split it"))
	case err != nil:
		problems.Add(diag.Error(diag.Pos{File: name}, diag.CheckYAML, "cannot read the file: %v", err))
	default:
		return Parse(name, content, problems)
	}
	return nil
}

// Parse reads one YAML document, resolving aliases and merge keys. An empty file is an empty map.
// It returns nil, having said why, if the file cannot be used.
func Parse(file string, content []byte, problems *diag.List) *Node {
	documents, ok := ParseAll(file, content, problems)
	switch {
	case !ok:
		return nil
	case len(documents) == 0:
		return NewMap(diag.Pos{File: file, Line: 1, Col: 1})
	case len(documents) > 1:
		problems.Add(diag.Error(documents[1].Pos, diag.CheckYAML, "a second YAML document starts here").
			Hintf("remove the --- above it, or give it a file of its own"))
		return nil
	}
	return documents[0]
}

// ParseAll reads every document of a file that is not empty. It says why if the file cannot be used.
func ParseAll(file string, content []byte, problems *diag.List) (documents []*Node, ok bool) {
	content = source.Decode(content)
	if problem, bad := checkCharacters(file, content); bad {
		problems.Add(problem)
		return nil, false
	}
	return parseText(file, content, problems)
}

func parseText(file string, content []byte, problems *diag.List) (documents []*Node, ok bool) {
	if problem, bad := checkSeparators(file, content); bad {
		problems.Add(problem)
		return nil, false
	}
	c := converter{file: file, problems: problems, anchors: map[*yaml.Node]*anchor{}}
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, true
		} else if err != nil {
			problems.Add(syntaxProblem(file, content, err))
			return nil, false
		}
		node := c.convert(document.Content[0], 0)
		if c.failed {
			return nil, false
		}
		if node.Kind != Null {
			documents = append(documents, node)
		}
	}
}

type anchor struct {
	node  *Node // nil while it is being read
	size  size
	depth int
}

type converter struct {
	file     string
	problems *diag.List
	anchors  map[*yaml.Node]*anchor
	size     size
	deepest  int
	// Counting goes on after a failure, and stops only at a limit: other readers accept some of what we refuse.
	failed, overLimit bool
}

func (c *converter) pos(n *yaml.Node) diag.Pos {
	return diag.Pos{File: c.file, Line: int32(n.Line), Col: int32(n.Column)}
}

func (c *converter) fail(p diag.Problem) *Node {
	if !c.failed {
		c.problems.Add(p)
	}
	c.failed = true
	return &Node{Pos: p.Pos}
}

func (c *converter) convert(n *yaml.Node, depth int) *Node {
	if n.Kind == yaml.AliasNode {
		known := c.anchors[n.Alias]
		if known == nil { // an anchor on a key
			return c.convert(n.Alias, depth)
		}
		if known.node == nil {
			return c.fail(diag.Error(c.pos(n), diag.CheckYAML, "the alias *%s is inside its own anchor", n.Value))
		}
		c.count(n, known.size, depth+known.depth)
		return known.node
	}
	if n.Anchor == "" {
		return c.value(n, depth)
	}
	known := &anchor{}
	c.anchors[n] = known
	before := c.size
	deepest := c.deepest
	c.deepest = depth
	node := c.value(n, depth)
	known.node = node
	known.size = size{values: c.size.values - before.values, text: c.size.text - before.text}
	known.depth = c.deepest - depth
	c.deepest = max(c.deepest, deepest)
	return node
}

func (c *converter) value(n *yaml.Node, depth int) *Node {
	node := &Node{Pos: c.pos(n)}
	c.count(n, size{values: 1, text: len(n.Value)}, depth)
	if c.overLimit {
		return node
	}
	if n.Style&yaml.TaggedStyle != 0 && (!strings.HasPrefix(n.Tag, "!!") || n.Tag == "!!binary") {
		c.fail(diag.Error(node.Pos, diag.CheckYAML, "YAML reads %s as a tag", n.Tag).Hintf("put the value in quotes"))
	}
	switch {
	case n.Kind == yaml.MappingNode:
		node.Kind = Map
		node.Entries = c.entries(n, depth)
	case n.Kind == yaml.SequenceNode:
		node.Kind = List
		node.Items = make([]*Node, len(n.Content))
		for i, item := range n.Content {
			node.Items[i] = c.convert(item, depth+1)
		}
	case n.Tag != "!!null":
		node.Kind = Scalar
		node.Text = n.Value
		node.Quoted = n.Style != 0 && n.Tag == "!!str"
	}
	return node
}

func (c *converter) entries(n *yaml.Node, depth int) []Entry {
	entries := make([]Entry, 0, len(n.Content)/2)
	seen := make(map[string]diag.Pos, len(n.Content)/2)
	var merged []*Node
	for i := 0; i < len(n.Content) && !c.overLimit; i += 2 {
		key := n.Content[i]
		pos := c.pos(n.Content[i])
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			c.fail(diag.Error(pos, diag.CheckYAML, "a key must be a single value").Hintf(quoteBraces))
			c.convert(n.Content[i], depth+1)
			c.convert(n.Content[i+1], depth+1)
			continue
		}
		c.count(n.Content[i], size{text: len(key.Value)}, depth)
		value := c.convert(n.Content[i+1], depth+1)
		if first, repeated := seen[key.Value]; key.Tag == "!!merge" && value.Kind == List {
			merged = append(merged, value.Items...)
		} else if key.Tag == "!!merge" {
			merged = append(merged, value)
		} else if repeated {
			c.problems.Add(diag.Error(pos, diag.CheckYAML, "the key %q is repeated", key.Value).
				Notef(first, "it is first set here").Hintf("keep one of the two"))
		} else {
			seen[key.Value] = pos
			entries = append(entries, Entry{key.Value, pos, value})
		}
	}
	var inherited []Entry
	for _, other := range merged {
		if other.Kind != Map {
			c.fail(diag.Error(other.Pos, diag.CheckYAML, "<< merges maps, and this is %s", other.Kind))
		}
		for _, entry := range other.Entries {
			if _, set := seen[entry.Key]; !set {
				seen[entry.Key] = entry.Pos
				inherited = append(inherited, entry)
			}
		}
	}
	if inherited == nil {
		return entries
	}
	return append(inherited, entries...)
}
