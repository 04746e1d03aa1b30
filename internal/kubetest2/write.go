package kubetest2

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/lists"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

// An argument is a literal prefix, such as "--zone=", and then a word.
type argument struct {
	prefix string
	Word
	// startsLine is set where a script goes on to a new line.
	startsLine bool
}

func (a argument) word() Word {
	a.Text = a.prefix + a.Text
	return a.Word
}

// appendArguments leaves out the flag named except.
func (c Call) appendArguments(arguments []argument, except string) []argument {
	for _, flag := range c.Flags {
		if flag.Name != except {
			arguments = append(arguments, argument{flag.prefix(), flag.Value, true})
		}
	}
	for _, word := range c.Rest {
		arguments = append(arguments, argument{"", word, true})
	}
	return arguments
}

func (c Command) arguments() []argument {
	const fixedWords = 4
	arguments := make([]argument, 0, len(c.Wrapper)+len(c.Deployer.Flags)+len(c.Tester.Flags)+fixedWords)
	for _, word := range c.Wrapper {
		arguments = append(arguments, argument{Word: word})
	}
	arguments = append(arguments, argument{Word: Word{Text: Program}, startsLine: len(c.Wrapper) > 0}, argument{Word: c.Deployer.Name})
	bare := len(arguments)
	arguments = c.Deployer.appendArguments(arguments, testerFlag)
	if c.Tester.Name.Text == "" {
		return arguments
	}
	arguments = append(arguments, argument{"--" + testerFlag + "=", c.Tester.Name, len(arguments) > bare})
	if len(c.Tester.Flags)+len(c.Tester.Rest) > 0 {
		arguments = append(arguments, argument{Word: Word{Text: "--", Pos: c.Tester.Name.Pos}})
	}
	return c.Tester.appendArguments(arguments, "")
}

// Words is the whole command, with each flag as one word.
func (c Command) Words() []Word { return wordsOf(c.arguments()) }

func wordsOf(arguments []argument) []Word {
	return lists.Map(arguments, argument.word)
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
	for _, arg := range c.arguments() {
		if arg.startsLine {
			out.WriteString(" \\\n ")
		}
		if arg.Dynamic {
			out.WriteString(" " + arg.prefix + `"` + arg.Text + `"`)
		} else {
			out.WriteString(" " + shellword.Quote(arg.prefix+arg.Text))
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
	return texts(wordsOf(c.appendArguments(nil, ""))), nil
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
	for _, argument := range c.appendArguments([]argument{{Word: c.Name}}, "") {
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
