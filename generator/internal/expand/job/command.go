package job

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/shell"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

// Command is a kubetest2 command line.
type Command struct {
	Pos diag.Pos
	// Block is the kubetest2 block, after templating.
	Block *tree.Node
	// Tester is nil if there is none.
	Deployer, Tester *tree.Node
	// Flags and TesterFlags are sorted by name.
	Flags, TesterFlags []Flag
	TesterArgs         []Word
	// Wrapper stands before kubetest2.
	Wrapper []Word
	Setup   []*tree.Node
}

// Flag is a flag with each value that it is given.
type Flag struct {
	Name   string
	Pos    diag.Pos
	Values []Word
}

// Word is a value. Its text arrives as it stands, unless Shell is set: then bash expands it.
type Word struct {
	*tree.Node
	Shell bool
}

// Arg is one argument: a literal prefix such as "--zone=", then a word.
type Arg struct {
	Prefix string
	Word
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

func (d *draft) fillArgs() {
	block := d.Rendered.Get("kubetest2")
	if len(block.Map()) == 0 {
		return
	}
	d.Command = d.readCommand(block)
	containers := d.Containers()
	switch {
	case d.Failed:
	case len(containers) == 0:
		d.fail(diag.Error(block.Pos, diag.CheckCommand, "the job has no container to run kubetest2 in").
			Hintf("add job.spec.containers with an image, as the base template does"))
	case containers[0].Get("args") != nil:
		d.fail(diag.Error(containers[0].Entry("args").Pos, diag.CheckCommand,
			"args is set by hand, so the kubetest2 block reaches nothing").
			Notef(block.Pos, "the kubetest2 block starts here").Hintf("remove args, or set kubetest2: null"))
	default:
		list := tree.NewList(d.Body.Get("spec", "containers").Pos, slices.Clone(containers)...)
		list.Items[0] = withArgs(containers[0], d.Command.containerArgs())
		d.Body = d.Body.With("spec", d.Body.Get("spec").With("containers", list))
	}
}

// withArgs puts args where a reader expects them, after the image and the command.
func withArgs(container, args *tree.Node) *tree.Node {
	at := 0
	for i, entry := range container.Entries {
		if entry.Key == "image" || entry.Key == "command" {
			at = i + 1
		}
	}
	entries := slices.Insert(slices.Clone(container.Entries), at, tree.Entry{Key: "args", Pos: args.Pos, Value: args})
	return tree.NewMap(container.Pos, entries...)
}

func (d *draft) readCommand(block *tree.Node) *Command {
	c := &Command{
		Pos:         block.Pos,
		Block:       block,
		Deployer:    block.Get("deployer"),
		Tester:      block.Get("tester"),
		Setup:       block.Get("setup").List(),
		Flags:       d.readFlags(block.Get("flags")),
		TesterFlags: d.readFlags(block.Get("testerFlags")),
		TesterArgs:  d.readWords(block.Get("testerArgs").List()),
		Wrapper:     d.readWords(block.Get("wrapper").List()),
	}
	if c.Deployer == nil {
		d.fail(diag.Error(block.Pos, diag.CheckCommand, "kubetest2 has no deployer").Hintf("add deployer: NAME; noop makes no cluster"))
	}
	for _, program := range []*tree.Node{c.Deployer, c.Tester} {
		if program != nil && !plainWord.MatchString(program.Text) {
			d.fail(diag.Error(program.Pos, diag.CheckCommand, "%q cannot name a program", program.Text).
				Hintf("write the name alone, such as gce or node"))
		}
	}
	if c.Tester == nil && len(c.TesterFlags)+len(c.TesterArgs) > 0 {
		d.fail(diag.Error(block.Get("testerFlags").PosOr(block.Pos), diag.CheckCommand, "there is no tester, so its flags reach nothing").
			Hintf("add tester: NAME, or remove them"))
	}
	if test := block.Get("flags").Entry("test"); test != nil {
		d.fail(diag.Error(test.Pos, diag.CheckCommand, "--test comes from the tester key").Hintf("write tester: %s", test.Value.Text))
	}
	d.readWords(c.Setup)
	return c
}

func (d *draft) readFlags(written *tree.Node) []Flag {
	flags := make([]Flag, 0, len(written.Map()))
	for _, entry := range written.Map() {
		if !plainWord.MatchString(entry.Key) {
			d.fail(diag.Error(entry.Pos, diag.CheckCommand, "%q cannot name a flag", entry.Key).
				Hintf("write NAME: VALUE, with no dashes before the name"))
		}
		values := []*tree.Node{entry.Value}
		if entry.Value.Kind == tree.List {
			values = entry.Value.Items
		}
		if len(values) > 0 {
			flags = append(flags, Flag{entry.Key, entry.Pos, d.readWords(values)})
		}
	}
	slices.SortFunc(flags, func(a, b Flag) int { return strings.Compare(a.Name, b.Name) })
	return flags
}

func (d *draft) readWords(values []*tree.Node) []Word {
	words := make([]Word, len(values))
	for i, value := range values {
		words[i] = Word{Node: value}
		if value.Kind == tree.Map {
			words[i] = Word{value.Get("shell"), true}
		}
		switch {
		case words[i].Node == nil:
			d.fail(diag.Error(value.Pos, diag.CheckCommand, "the value is an empty map").
				Hintf(`write {shell: $NAME}, or "" for an empty value`))
		case strings.Contains(words[i].Text, "\x00"):
			d.fail(diag.Error(value.Pos, diag.CheckCommand, "no argument can hold a NUL byte").Hintf("remove it"))
		}
	}
	return words
}

func flagArgs(flags []Flag) []Arg {
	args := make([]Arg, 0, len(flags))
	for _, flag := range flags {
		for _, value := range flag.Values {
			args = append(args, Arg{"--" + flag.Name + "=", value})
		}
	}
	return args
}

// IsScript is true if the command needs a shell.
func (c *Command) IsScript() bool { return c.needsShell(slices.Concat(c.lines()...)) }

func (c *Command) needsShell(args []Arg) bool {
	return len(c.Setup) > 0 || slices.ContainsFunc(args, func(a Arg) bool { return a.Shell })
}

// ArgsOfDeployer lists the deployer's flags, but for --test.
func (c *Command) ArgsOfDeployer() []Arg { return flagArgs(c.Flags) }

// ArgsOfTester lists what follows "--".
func (c *Command) ArgsOfTester() []Arg {
	return append(flagArgs(c.TesterFlags), wordArgs(c.TesterArgs)...)
}

func wordArgs(words []Word) []Arg {
	var args []Arg
	for _, word := range words {
		args = append(args, Arg{Word: word})
	}
	return args
}

// lines groups the arguments as a script shows them.
func (c *Command) lines() [][]Arg {
	literal := func(text string, pos diag.Pos) Arg { return Arg{Word: Word{Node: tree.NewText(text, pos)}} }
	var lines [][]Arg
	if len(c.Wrapper) > 0 {
		lines = append(lines, wordArgs(c.Wrapper))
	}
	lines = append(lines, []Arg{literal("kubetest2", c.Pos), {Word: Word{Node: c.Deployer}}})
	for _, arg := range flagArgs(c.Flags) {
		lines = append(lines, []Arg{arg})
	}
	if c.Tester == nil {
		return lines
	}
	if len(c.Flags) > 0 {
		lines = append(lines, nil)
	}
	last := &lines[len(lines)-1]
	*last = append(*last, Arg{"--test=", Word{Node: c.Tester}})
	rest := c.ArgsOfTester()
	if len(rest) > 0 {
		*last = append(*last, literal("--", c.Tester.Pos))
	}
	for _, arg := range rest {
		lines = append(lines, []Arg{arg})
	}
	return lines
}

func (c *Command) containerArgs() *tree.Node {
	lines := c.lines()
	args := slices.Concat(lines...)
	list := tree.NewList(c.Pos)
	if c.needsShell(args) {
		script := shell.EscapeForKubelet(c.script(lines))
		list.Items = []*tree.Node{tree.NewText("bash", c.Pos), tree.NewText("-c", c.Pos), tree.NewText(script, c.Pos)}
		return list
	}
	list.Items = make([]*tree.Node, len(args))
	for i, arg := range args {
		list.Items[i] = &tree.Node{Kind: tree.Scalar, Text: shell.EscapeForKubelet(arg.Prefix + arg.Text), Pos: arg.Pos, Via: arg.Via}
	}
	return list
}

// script ends in exec, since the image's runner sends TERM to its own child only.
func (c *Command) script(lines [][]Arg) string {
	var out strings.Builder
	out.WriteString("set -euo pipefail\n")
	for _, line := range c.Setup {
		out.WriteString(strings.TrimSuffix(line.Text, "\n") + "\n")
	}
	out.WriteString("exec")
	for i, line := range lines {
		if i > 0 {
			out.WriteString(" \\\n ")
		}
		for _, arg := range line {
			if arg.Shell {
				out.WriteString(" " + arg.Prefix + `"` + arg.Text + `"`)
			} else {
				out.WriteString(" " + shellword.Quote(arg.Prefix+arg.Text))
			}
		}
	}
	return out.String() + "\n"
}
