package layer

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"
)

// rewriteList turns each {{.a.b}} into {{index . "a" "b"}}, so that a var is rendered only when it is read,
// and a missing one is our own error. It also refuses what could run without end.
func (c *compiled) rewriteList(list *parse.ListNode, inRange bool) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch n := node.(type) {
		case *parse.ActionNode:
			rewriteAction(n.Pipe)
		case *parse.IfNode:
			rewriteCondition(n.Pipe, testedFunc)
			c.rewriteBodies(&n.BranchNode, inRange)
		case *parse.WithNode:
			rewriteCondition(n.Pipe, testedAndKeptFunc)
			c.rewriteBodies(&n.BranchNode, inRange)
		case *parse.RangeNode:
			c.rewriteRange(n, inRange)
		case *parse.TemplateNode:
			c.err = errors.New("a value cannot call a template; share text through a var")
		}
	}
}

func rewriteAction(pipe *parse.PipeNode) {
	check := callOf(printedFunc, pipe)
	rewritePipe(pipe, testedAndKeptFunc)
	if len(pipe.Decl) == 0 {
		pipe.Cmds = append(pipe.Cmds, check)
	}
}

// rewriteCondition passes a condition through test, since Go would take every text but "" as true.
func rewriteCondition(pipe *parse.PipeNode, test string) {
	check := callOf(test, pipe)
	rewritePipe(pipe, test)
	pipe.Cmds = append(pipe.Cmds, check)
}

// callOf makes a call of one of our checks, whose message names the value as it is written now.
func callOf(check string, value parse.Node) *parse.CommandNode {
	pos := value.Position()
	args := []parse.Node{parse.NewIdentifier(check), stringNode(value.String(), pos)}
	return &parse.CommandNode{NodeType: parse.NodeCommand, Pos: pos, Args: args}
}

func (c *compiled) rewriteBodies(n *parse.BranchNode, inRange bool) {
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
	rewritePipe(n.Pipe, testedAndKeptFunc)
	c.rewriteBodies(&n.BranchNode, true)
}

// rewritePipe takes the test for the values that and and or choose among, which depends on whether their result is printed.
func rewritePipe(pipe *parse.PipeNode, test string) {
	written := pipe.CopyPipe()
	var commands []*parse.CommandNode
	for i, command := range pipe.Cmds {
		// What default is given, directly or through the pipe, need not be set.
		mayBeUnset := calls(command, "default") || i+1 < len(pipe.Cmds) && calls(pipe.Cmds[i+1], "default")
		if calls(command, "not") && i > 0 {
			commands = append(commands, callOf(testedFunc, written.Cmds[i-1]))
		}
		rewriteCommand(command, test, i > 0)
		if mayBeUnset {
			allowUnset(command)
		}
		commands = append(commands, command)
	}
	pipe.Cmds = commands
}

func rewriteCommand(command *parse.CommandNode, test string, isPiped bool) {
	// and and or test all but their last value, which is their result if it comes to it.
	tested := 0
	switch {
	case calls(command, "not"):
		tested = 1
		test = testedFunc
	case calls(command, "and"), calls(command, "or"):
		tested = len(command.Args) - 2
		if isPiped {
			tested++
		}
	}
	for k, arg := range command.Args {
		if k == 0 || k > tested {
			command.Args[k] = rewriteArg(arg, test)
			continue
		}
		check := callOf(test, arg)
		check.Args = append(check.Args, rewriteArg(arg, test))
		command.Args[k] = pipeOf(check)
	}
	joinLookUps(command)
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

func rewriteArg(arg parse.Node, test string) parse.Node {
	switch n := arg.(type) {
	case *parse.PipeNode:
		rewritePipe(n, test)
	case *parse.FieldNode:
		return indexCall(&parse.DotNode{NodeType: parse.NodeDot, Pos: n.Pos}, n.Ident)
	case *parse.ChainNode:
		return indexCall(rewriteArg(n.Node, test), n.Field)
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
	joinLookUps(command)
	return pipeOf(command)
}

func pipeOf(command *parse.CommandNode) *parse.PipeNode {
	return &parse.PipeNode{NodeType: parse.NodePipe, Pos: command.Pos, Cmds: []*parse.CommandNode{command}}
}

// joinLookUps turns index (index . "a") "b" into index . "a" "b", so that only that part of a table is rendered.
func joinLookUps(command *parse.CommandNode) {
	if !calls(command, "index") || len(command.Args) < 2 {
		return
	}
	if inner, isPipe := command.Args[1].(*parse.PipeNode); isPipe && len(inner.Cmds) == 1 && calls(inner.Cmds[0], "index") {
		command.Args = slices.Concat(inner.Cmds[0].Args, command.Args[2:])
	}
}

func stringNode(text string, pos parse.Pos) parse.Node {
	return &parse.StringNode{NodeType: parse.NodeString, Pos: pos, Quoted: strconv.Quote(text), Text: text}
}
