// Package cmdline reads what a container runs, whether a kubetest2 block, plain args or a script.
// It also knows the flags of kubetest2's programs.
package cmdline

import (
	"path"
	"regexp"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
	"github.com/prowgrid/prowgrid/internal/kubetest2/script"
)

// Command is what one container runs.
type Command struct {
	// Words holds every argument, and every word of a script.
	Words []Word
	// Argv holds the arguments of a command that was written by hand and passes through no shell.
	Argv []Word
	Runs []Run
	// Steps holds the commands of a script in written order, or the one that Argv runs.
	Steps []Step
	// Outputs holds the files that a script redirects output to.
	Outputs []Word
	// Unread holds the programs that seem to run a kubetest2 command line which could not be read.
	Unread []Word
	// Faults keep a script from running as it is meant to.
	Faults []Fault
}

// Fault is a mistake in a script.
type Fault struct {
	Word
	Message, Hint string
	// Warning is set if the job may work all the same.
	Warning bool
}

// Step is one simple command, without the wrappers before it. Argv is never empty.
type Step struct {
	Argv []Word
	// Nested is set inside a subshell, a function, a loop or a condition, where a cd may not hold for what follows.
	Nested bool
}

// Program is the base name of what the step runs.
func (s Step) Program() string { return path.Base(s.Argv[0].Text) }

// addStep adds a simple command, and the kubetest2 command line that it may be.
func (r *Reader) addStep(c *Command, words []Word, nested bool) {
	argv, wrapped := kubetest2.Unwrap(words)
	if len(argv) == 0 {
		return
	}
	if command, ok := kubetest2.Read(words, r.tables.kindOf); ok {
		run := r.tables.newRun(command)
		run.ByHand = true
		run.Wrapped = wrapped
		run.Step = len(c.Steps)
		c.Runs = append(c.Runs, run)
	} else if kubetest2.Hides(argv) {
		c.Unread = append(c.Unread, argv[0])
	}
	c.Steps = append(c.Steps, Step{argv, nested})
}

// Reader reads commands, parsing each script once. It is not safe for concurrent use.
type Reader struct {
	tables  Tables
	files   source.Files
	lines   map[string][]string
	scripts map[string]*script.Script
}

// NewReader returns a reader that finds the lines of scripts in files.
func NewReader(files source.Files, tables Tables) *Reader {
	return &Reader{tables, files, map[string][]string{}, map[string]*script.Script{}}
}

// Block reads a kubetest2 block.
func (r *Reader) Block(block *job.Command) Command {
	c := Command{Words: make([]Word, 0, len(block.Deployer.Flags)+len(block.Tester.Flags))}
	if len(block.Setup) > 0 {
		r.readSetup(&c, block.Setup)
	}
	read := func(word *Word) {
		if word.Dynamic {
			r.readShellValue(&c, word)
		}
		c.Words = append(c.Words, *word)
	}
	command := block.Command
	for _, call := range []*kubetest2.Call{&command.Deployer, &command.Tester} {
		call.Flags = slices.Clone(call.Flags)
		for i := range call.Flags {
			read(&call.Flags[i].Value)
		}
	}
	testerArgs := slices.Clone(command.Tester.Rest)
	for i := range testerArgs {
		read(&testerArgs[i])
	}
	command.Tester.Rest = nil
	command.Tester.ReadArgs(kubetest2.Tester, testerArgs, r.tables.kindOf)

	run := r.tables.newRun(command)
	run.Step = len(c.Steps)
	c.Runs = append(c.Runs, run)
	return c
}

// Job reads a job's first container, whether a kubetest2 block gave its args or not.
func (r *Reader) Job(j *job.Job) Command {
	switch {
	case j.Command != nil:
		return r.Block(j.Command)
	case len(j.Containers()) > 0:
		return r.Container(job.Container{Node: j.Containers()[0]})
	}
	return Command{}
}

// Container reads a command and args that were written by hand.
func (r *Reader) Container(container job.Container) Command {
	var argv []Word
	for _, node := range slices.Concat(container.Entrypoint().List(), container.Args().List()) {
		word := kubetest2.PastKubelet(node.String())
		word.Pos = node.Pos
		word.Node = node
		argv = append(argv, word)
	}
	var c Command
	if at := kubetest2.ScriptIn(argv); at >= 0 {
		r.readScript(&c, argv[at].Text, []*tree.Node{argv[at].Node})
		c.checkWordsAfterScript(argv[at], argv[at+1:])
		return c
	}
	c.Words = argv
	c.Argv = argv
	r.addStep(&c, argv, false)
	return c
}

var readsArguments = regexp.MustCompile(`\$\{?[@*#0-9]|\bgetopts\b`)

// checkWordsAfterScript finds the flags in bash -c PROGRAM --FLAG, which bash keeps for itself.
func (c *Command) checkWordsAfterScript(script Word, after []Word) {
	if len(after) > 0 && !readsArguments.MatchString(script.Text) {
		c.Faults = append(c.Faults, Fault{
			Word:    after[0],
			Message: "bash -c runs only the word after it, so this word and those that follow reach nothing",
			Hint:    "write the whole command as one word",
			Warning: true,
		})
	}
}
