package layer

import (
	"errors"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
)

// MaxOutput bounds what one template gives. Linux passes no longer argument to a program.
const MaxOutput = 128 << 10

// compiled is a parsed template, and what it reads.
type compiled struct {
	template *template.Template
	names    []string
	// readsAll is set if the template takes the whole scope, so that any var may be read.
	readsAll bool
	err      error
}

func (m *Merger) compile(text string) *compiled {
	if known := m.templates[text]; known != nil {
		return known
	}
	c := &compiled{}
	m.templates[text] = c
	c.template, c.err = template.New("value").Option("missingkey=error").Funcs(m.funcs()).Parse(text)
	if c.err == nil && c.template.Tree != nil {
		c.inspect(c.template.Root, false)
	}
	return c
}

func (c *compiled) problem(pos diag.Pos) diag.Problem {
	problem := diag.Error(pos, diag.CheckTemplate, "%s", libraryPrefix.ReplaceAllString(c.err.Error(), ""))
	if strings.Contains(problem.Message, "U+002D") {
		return problem.Hintf(`read a name that holds a dash with {{index . "the-name"}}`)
	}
	return problem.Hintf("the functions are pin, slug, quote and Go's own; write literal braces as {{`{{.Text}}`}}")
}

// inspect notes the names that a template reads, and refuses what could run without end.
func (c *compiled) inspect(node parse.Node, inRange bool) {
	var children []parse.Node
	switch n := node.(type) {
	case *parse.ListNode:
		if n != nil {
			children = n.Nodes
		}
	case *parse.ActionNode:
		children = []parse.Node{n.Pipe}
	case *parse.ChainNode:
		children = []parse.Node{n.Node}
	case *parse.PipeNode:
		for _, command := range n.Cmds {
			children = append(children, command.Args...)
		}
	case *parse.IfNode:
		children = []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.WithNode:
		children = []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.RangeNode:
		if _, overVar := n.Pipe.Cmds[0].Args[0].(*parse.FieldNode); !overVar || len(n.Pipe.Cmds) > 1 || inRange {
			c.err = errors.New("range takes a var that is a list or a map, and cannot be nested")
		}
		children, inRange = []parse.Node{n.Pipe, n.List, n.ElseList}, true
	case *parse.TemplateNode:
		c.err = errors.New("a value cannot call a template; share text through a var")
	case *parse.FieldNode:
		c.reads(n.Ident[0])
	case *parse.VariableNode:
		c.readsAll = c.readsAll || n.Ident[0] == "$"
	case *parse.DotNode:
		c.readsAll = c.readsAll || !inRange
	}
	for _, child := range children {
		c.inspect(child, inRange)
	}
}

func (c *compiled) reads(name string) {
	c.readsAll = c.readsAll || name == "vars"
	if !slices.Contains(c.names, name) {
		c.names = append(c.names, name)
	}
}

func (c *compiled) execute(data map[string]any) (string, error) {
	var out boundedText
	err := c.template.Execute(&out, data)
	return out.String(), err
}

type boundedText struct{ strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.Len()+len(p) > MaxOutput {
		return 0, tooLong()
	}
	return b.Builder.Write(p)
}

func tooLong() error {
	return &funcError{diag.Error(diag.Pos{}, diag.CheckLimit, "the template gives more than the limit of %d KiB", MaxOutput>>10)}
}
