// Package cmdline reads what a container runs, whether a kubetest2 block, plain args or a script.
// It also knows the flags of kubetest2's programs.
package cmdline

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/expand/shell"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Word is an argument as its program gets it.
type Word struct {
	Text string
	// Dynamic is set if part of Text is a reference that is filled in when the job runs.
	Dynamic bool
	Pos     diag.Pos
	// Node is the value in the spec that holds the word.
	Node *tree.Node
}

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
	argv, wrapped := unwrap(words)
	if len(argv) == 0 {
		return
	}
	if run, ok := r.tables.findRun(argv); ok {
		run.Wrapped = wrapped
		run.Step = len(c.Steps)
		c.Runs = append(c.Runs, run)
	} else if hidesRun(argv) {
		c.Unread = append(c.Unread, argv[0])
	}
	c.Steps = append(c.Steps, Step{argv, nested})
}

// Reader reads commands, parsing each script once. It is not safe for concurrent use.
type Reader struct {
	tables  Tables
	files   source.Files
	lines   map[string][]string
	scripts map[string]*script
}

// NewReader returns a reader that finds the lines of scripts in files.
func NewReader(files source.Files, tables Tables) *Reader {
	return &Reader{tables, files, map[string][]string{}, map[string]*script{}}
}

// Block reads a kubetest2 block.
func (r *Reader) Block(block *job.Command) Command {
	c := Command{Words: make([]Word, 0, len(block.Flags)+len(block.TesterFlags))}
	if len(block.Setup) > 0 {
		r.readSetup(&c, block.Setup)
	}
	read := func(value job.Word) Word {
		word := wordOf(value.Node)
		if value.Shell {
			r.readShellValue(&c, &word)
		}
		c.Words = append(c.Words, word)
		return word
	}
	flags := func(written []job.Flag) []Flag {
		flags := make([]Flag, 0, len(written))
		for _, flag := range written {
			for _, value := range flag.Values {
				flags = append(flags, Flag{Name: flag.Name, Pos: flag.Pos, Value: read(value)})
			}
		}
		return flags
	}
	run := Run{Deployer: r.tables.deployer(wordOf(block.Deployer)), Tester: r.tables.tester(wordOf(block.Tester))}
	run.Step = len(c.Steps)
	run.Deployer.Flags = flags(block.Flags)
	run.Tester.Flags = flags(block.TesterFlags)
	args := make([]Word, len(block.TesterArgs))
	for i, arg := range block.TesterArgs {
		args[i] = read(arg)
	}
	run.Tester.parse(args)
	c.Runs = append(c.Runs, run)
	return c
}

func wordOf(n *tree.Node) Word { return Word{Text: n.String(), Pos: n.PosOr(diag.Pos{}), Node: n} }

// Container reads a command and args that were written by hand.
func (r *Reader) Container(container job.Container) Command {
	var argv []Word
	for _, node := range slices.Concat(container.Entrypoint().List(), container.Args().List()) {
		word := wordOf(node)
		word.Text = shell.ExpandAsKubelet(word.Text, func(string) (string, bool) {
			word.Dynamic = true
			return "", false
		})
		argv = append(argv, word)
	}
	var c Command
	if at := scriptIn(argv); at >= 0 {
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

// scriptIn gives the index of SCRIPT in bash -c SCRIPT, whatever wraps the shell and whichever other options it has, or -1.
func scriptIn(argv []Word) int {
	start := slices.IndexFunc(argv, func(w Word) bool { return path.Base(w.Text) == "bash" || path.Base(w.Text) == "sh" })
	if start < 0 {
		return -1
	}
	inline := false
	for i := start + 1; i < len(argv); i++ {
		text := argv[i].Text
		isOption := strings.HasPrefix(text, "-")
		switch {
		case !isOption && inline:
			return i
		case !isOption:
			return -1
		case !strings.HasPrefix(text, "--"):
			inline = inline || strings.Contains(text, "c")
			if strings.HasSuffix(text, "o") { // the next word is its value, as in -o pipefail
				i++
			}
		}
	}
	return -1
}
