package layer

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// MaxOutput bounds what one template gives. Linux passes no longer argument to a program.
const MaxOutput = 128 << 10

// compiled is a parsed template.
type compiled struct {
	template *template.Template
	// prints lists the names that stand alone between braces.
	prints []string
	// pieces is set for the commonest template, of text and {{.name}} alone, which needs no reflection to fill in.
	pieces []piece
	err    error
}

// piece is literal text, or a name to look up.
type piece struct{ text, name string }

func (m *Merger) compile(text string) *compiled {
	if known := m.templates[text]; known != nil {
		return known
	}
	c := &compiled{}
	m.templates[text] = c
	c.template, c.err = template.New("value").Funcs(m.funcs()).Parse(text)
	if c.err == nil && c.template.Tree != nil {
		c.findPrinted()
		c.pieces = piecesOf(c.template.Root)
		c.rewriteList(c.template.Root, false)
	}
	return c
}

func (c *compiled) findPrinted() {
	for _, node := range c.template.Root.Nodes {
		if action, ok := node.(*parse.ActionNode); ok {
			if name, ok := strings.CutPrefix(action.Pipe.String(), "."); ok {
				c.prints = append(c.prints, name)
			}
		}
	}
}

var loneName = regexp.MustCompile(`^\{\{\.(\w+)\}\}$`)

// piecesOf returns nil if the template holds anything but text and names.
func piecesOf(root *parse.ListNode) []piece {
	var pieces []piece
	for _, node := range root.Nodes {
		if literal, isText := node.(*parse.TextNode); isText {
			pieces = append(pieces, piece{text: string(literal.Text)})
			continue
		}
		match := loneName.FindStringSubmatch(node.String())
		if match == nil {
			return nil
		}
		pieces = append(pieces, piece{name: match[1]})
	}
	return pieces
}

// dashedName matches {{.a-b}}, which Go cannot parse.
var dashedName = regexp.MustCompile(`\{\{[^}"]*\.\w+-\w`)

func (c *compiled) problem(n *tree.Node) diag.Problem {
	problem := diag.Error(n.Pos, diag.CheckTemplate, "%s", libraryMessage(c.err))
	if dashedName.MatchString(n.Text) {
		return problem.Hintf(`read a name that holds a dash with {{index . "the-name"}}`)
	}
	return problem.Hintf("the functions are %s and Go's own; write literal braces as {{`{{.Text}}`}}", strings.Join(documentedFuncs, ", "))
}

// placeInTemplate is the template's name and a position in it, which would only confuse beside the position in the file.
var placeInTemplate = regexp.MustCompile(`^.*?value:[\d:]+ `)

func libraryMessage(err error) string { return placeInTemplate.ReplaceAllString(err.Error(), "") }

// rewriteList turns each {{.a.b}} into {{index . "a" "b"}}, so that a var is rendered only when it is read,
// and a missing one is our own error. It also refuses what could run without end.
func (c *compiled) rewriteList(list *parse.ListNode, inRange bool) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch n := node.(type) {
		case *parse.ActionNode:
			rewritePipe(n.Pipe)
		case *parse.IfNode:
			c.rewriteBranch(&n.BranchNode, inRange)
		case *parse.WithNode:
			c.rewriteBranch(&n.BranchNode, inRange)
		case *parse.RangeNode:
			c.rewriteRange(n, inRange)
		case *parse.TemplateNode:
			c.err = errors.New("a value cannot call a template; share text through a var")
		}
	}
}

func (c *compiled) rewriteBranch(n *parse.BranchNode, inRange bool) {
	rewritePipe(n.Pipe)
	c.rewriteList(n.List, inRange)
	c.rewriteList(n.ElseList, inRange)
}

func (c *compiled) rewriteRange(n *parse.RangeNode, inRange bool) {
	args := n.Pipe.Cmds[0].Args
	over, isVar := args[0].(*parse.FieldNode)
	if !isVar || len(n.Pipe.Cmds) > 1 || inRange {
		c.err = errors.New("range takes a var that is a list or a map, and cannot be nested")
		return
	}
	if over.String() == ".vars" {
		args[0] = parse.NewIdentifier(allVarsFunc)
	}
	c.rewriteBranch(&n.BranchNode, true)
}

func rewritePipe(pipe *parse.PipeNode) {
	for i, command := range pipe.Cmds {
		// What default is given, directly or through the pipe, need not be set.
		mayBeUnset := calls(command, "default") || i+1 < len(pipe.Cmds) && calls(pipe.Cmds[i+1], "default")
		for k, arg := range command.Args {
			command.Args[k] = rewriteArg(arg)
		}
		if mayBeUnset {
			allowUnset(command)
		}
	}
}

func calls(command *parse.CommandNode, function string) bool {
	name, ok := command.Args[0].(*parse.IdentifierNode)
	return ok && name.Ident == function
}

// allowUnset changes the look-up that gives a command its last value.
func allowUnset(command *parse.CommandNode) {
	if calls(command, "index") {
		command.Args[0] = parse.NewIdentifier(indexOrEmptyFunc)
		return
	}
	last, isPipe := command.Args[len(command.Args)-1].(*parse.PipeNode)
	if isPipe && (len(command.Args) == 1 || calls(command, "default") && len(command.Args) == 3) {
		allowUnset(last.Cmds[len(last.Cmds)-1])
	}
}

func rewriteArg(arg parse.Node) parse.Node {
	switch n := arg.(type) {
	case *parse.PipeNode:
		rewritePipe(n)
	case *parse.FieldNode:
		return indexCall(&parse.DotNode{NodeType: parse.NodeDot, Pos: n.Pos}, n.Ident)
	case *parse.ChainNode:
		return indexCall(rewriteArg(n.Node), n.Field)
	case *parse.VariableNode:
		if len(n.Ident) > 1 {
			return indexCall(&parse.VariableNode{NodeType: parse.NodeVariable, Pos: n.Pos, Ident: n.Ident[:1]}, n.Ident[1:])
		}
	case *parse.NumberNode:
		// A release such as 1.30 stays as typed.
		if strings.Contains(n.Text, ".") {
			return stringNode(n.Text, n.Pos)
		}
	}
	return arg
}

func indexCall(from parse.Node, keys []string) parse.Node {
	pos := from.Position()
	command := &parse.CommandNode{NodeType: parse.NodeCommand, Pos: pos, Args: []parse.Node{parse.NewIdentifier("index"), from}}
	for _, key := range keys {
		command.Args = append(command.Args, stringNode(key, pos))
	}
	return &parse.PipeNode{NodeType: parse.NodePipe, Pos: pos, Cmds: []*parse.CommandNode{command}}
}

func stringNode(text string, pos parse.Pos) parse.Node {
	return &parse.StringNode{NodeType: parse.NodeString, Pos: pos, Quoted: strconv.Quote(text), Text: text}
}

func (m *Merger) execute(c *compiled) (string, error) {
	var out boundedText
	if c.pieces == nil {
		err := c.template.Execute(&out, names{})
		return out.String(), err
	}
	for _, piece := range c.pieces {
		if piece.name != "" {
			value, err := m.index(names{}, piece.name)
			if err != nil {
				return "", err
			}
			piece.text = text(value)
		}
		if _, err := out.Write([]byte(piece.text)); err != nil {
			return "", err
		}
	}
	return out.String(), nil
}

type boundedText struct{ strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.Len()+len(p) > MaxOutput {
		return 0, tooLong()
	}
	return b.Builder.Write(p)
}

func tooLong() error {
	return fails(diag.Error(diag.Pos{}, diag.CheckLimit, "the template gives more than the limit of %d KiB", MaxOutput>>10))
}
