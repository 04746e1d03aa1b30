package kubetest2

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/shellword"
)

// An argument is a literal prefix, such as "--zone=", and then a word.
type argument struct {
	prefix string
	Word
}

func (a argument) word() Word {
	a.Text = a.prefix + a.Text
	return a.Word
}

func asTheyStand(words []Word) []argument {
	arguments := make([]argument, len(words))
	for i, word := range words {
		arguments[i].Word = word
	}
	return arguments
}

func (c Call) arguments() []argument {
	arguments := make([]argument, 0, len(c.Flags)+len(c.Rest))
	for _, flag := range c.Flags {
		arguments = append(arguments, argument{flag.prefix(), flag.Value})
	}
	return append(arguments, asTheyStand(c.Rest)...)
}

// lines groups the arguments as a script shows them.
func (c Command) lines() [][]argument {
	var lines [][]argument
	if len(c.Wrapper) > 0 {
		lines = append(lines, asTheyStand(c.Wrapper))
	}
	lines = append(lines, asTheyStand([]Word{{Text: Program}, c.Deployer.Name}))
	deployerArgs := slices.DeleteFunc(c.Deployer.arguments(), func(a argument) bool { return a.prefix == testerOption })
	for i := range deployerArgs {
		lines = append(lines, deployerArgs[i:i+1:i+1])
	}
	if c.Tester.Name.Text == "" {
		return lines
	}

	if len(deployerArgs) > 0 {
		lines = append(lines, nil)
	}
	last := &lines[len(lines)-1]
	*last = append(*last, argument{testerOption, c.Tester.Name})
	testerArgs := c.Tester.arguments()
	if len(testerArgs) > 0 {
		*last = append(*last, argument{Word: Word{Text: "--", Pos: c.Tester.Name.Pos}})
	}
	for i := range testerArgs {
		lines = append(lines, testerArgs[i:i+1])
	}
	return lines
}

const testerOption = "--" + testerFlag + "="

// Words is the whole command, with each flag as one word.
func (c Command) Words() []Word {
	arguments := slices.Concat(c.lines()...)
	words := make([]Word, len(arguments))
	for i, argument := range arguments {
		words[i] = argument.word()
	}
	return words
}

// IsDynamic is true if the command needs a shell to work out one of its words.
func (c Command) IsDynamic() bool {
	dynamic := func(word Word) bool { return word.Dynamic }
	for _, call := range []Call{c.Deployer, c.Tester} {
		if slices.ContainsFunc(call.Rest, dynamic) || slices.ContainsFunc(call.Flags, func(f Flag) bool { return f.Value.Dynamic }) {
			return true
		}
	}
	return slices.ContainsFunc(c.Wrapper, dynamic)
}

// Script is a bash script that runs the lines of setup, and then the command. A dynamic word goes between double quotes as it stands.
// It ends in exec, since the image's runner sends TERM to its own child only.
func (c Command) Script(setup []string) string {
	var out strings.Builder
	out.WriteString("set -euo pipefail\n")
	for _, line := range setup {
		out.WriteString(strings.TrimSuffix(line, "\n") + "\n")
	}
	out.WriteString("exec")
	for i, line := range c.lines() {
		if i > 0 {
			out.WriteString(" \\\n ")
		}
		for _, arg := range line {
			if arg.Dynamic {
				out.WriteString(" " + arg.prefix + `"` + arg.Text + `"`)
			} else {
				out.WriteString(" " + shellword.Quote(arg.prefix+arg.Text))
			}
		}
	}
	return out.String() + "\n"
}

// Args is what the deployer's own program takes: its flags, the tester's name and, after --, the tester's flags.
// It refuses, by name, what it could only drop or pass on wrongly.
func (c Command) Args() ([]string, error) {
	for _, call := range []Call{c.Deployer, c.Tester} {
		if err := call.checkIsFinal(); err != nil {
			return nil, err
		}
	}
	c.Wrapper = nil
	return texts(c.Words()[2:]), nil
}

// Args is the call's flags, each as one word. It refuses what Command.Args does.
func (c Call) Args() ([]string, error) {
	if err := c.checkIsFinal(); err != nil {
		return nil, err
	}
	var args []string
	for _, argument := range c.arguments() {
		args = append(args, argument.word().Text)
	}
	return args, nil
}

func (c Call) checkIsFinal() error {
	if len(c.Stray) > 0 {
		return fmt.Errorf("%q is neither a flag nor a flag's value", c.Stray[0].Text)
	}
	for _, flag := range c.Flags {
		if flag.Bare {
			return fmt.Errorf("--%s needs a value", flag.Name)
		}
	}
	for _, argument := range append(c.arguments(), argument{Word: c.Name}) {
		if argument.Dynamic {
			return fmt.Errorf("only the job's shell can work out %s", argument.word().Text)
		}
	}
	return nil
}

func texts(words []Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return texts
}
