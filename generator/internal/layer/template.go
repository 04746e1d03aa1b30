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
	// prints lists the names that stand alone between braces.
	prints []string
	// readsAll is set if the template ranges over all vars.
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
		c.findPrinted()
	}
	return c
}

func (c *compiled) findPrinted() {
	for _, node := range c.template.Root.Nodes {
		if action, ok := node.(*parse.ActionNode); ok {
			if name, ok := strings.CutPrefix(action.Pipe.String(), "."); ok && slices.Contains(c.names, name) {
				c.prints = append(c.prints, name)
			}
		}
	}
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
			c.inspectCommand(command)
			children = append(children, command.Args...)
		}
	case *parse.IfNode:
		children = []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.WithNode:
		children = []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.RangeNode:
		over, isVar := n.Pipe.Cmds[0].Args[0].(*parse.FieldNode)
		if !isVar || len(n.Pipe.Cmds) > 1 || inRange {
			c.err = errors.New("range takes a var that is a list or a map, and cannot be nested")
		}
		c.readsAll = c.readsAll || isVar && over.String() == ".vars"
		children, inRange = []parse.Node{n.Pipe, n.List, n.ElseList}, true
	case *parse.TemplateNode:
		c.err = errors.New("a value cannot call a template; share text through a var")
	case *parse.FieldNode:
		c.reads(n.Ident...)
	case *parse.VariableNode:
		if n.Ident[0] == "$" {
			c.reads(n.Ident[1:]...)
		}
	}
	for _, child := range children {
		c.inspect(child, inRange)
	}
}

// inspectCommand keeps a release such as 1.30 as typed, and notes a name that index reads.
func (c *compiled) inspectCommand(command *parse.CommandNode) {
	args := command.Args
	for i, arg := range args {
		if number, ok := arg.(*parse.NumberNode); ok && strings.Contains(number.Text, ".") {
			args[i] = &parse.StringNode{NodeType: parse.NodeString, Pos: number.Pos, Quoted: number.Text, Text: number.Text}
		}
	}
	if len(args) == 3 && args[0].String() == "index" && slices.Contains([]string{".", "$", ".vars", "$.vars"}, args[1].String()) {
		if name, ok := args[2].(*parse.StringNode); ok {
			c.reads(name.Text)
		}
	}
}

// reads notes the name that a path such as .zone or .vars.zone starts with.
func (c *compiled) reads(path ...string) {
	if len(path) > 0 && path[0] == "vars" {
		path = path[1:]
	}
	if len(path) > 0 && !slices.Contains(c.names, path[0]) {
		c.names = append(c.names, path[0])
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
