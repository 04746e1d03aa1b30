// Package cmdline reads what a container runs, whether a kubetest2 block, plain args or a script, and knows the flags of kubetest2's programs.
package cmdline

import (
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/job"
	"github.com/prowgrid/prowgrid/generator/internal/shell"
	"github.com/prowgrid/prowgrid/generator/internal/source"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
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
	// Programs names the commands of a script.
	Programs []string
	// Faults keep a script from running as it is meant to.
	Faults []Fault
}

// Fault is a mistake in a script.
type Fault struct {
	Word
	Message, Hint string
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
	run.Deployer.Flags, run.Tester.Flags = flags(block.Flags), flags(block.TesterFlags)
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
func (r *Reader) Container(container *tree.Node) Command {
	var argv []Word
	for _, node := range slices.Concat(container.Get("command").List(), container.Get("args").List()) {
		word := wordOf(node)
		word.Text = shell.ExpandAsKubelet(word.Text, func(string) (string, bool) {
			word.Dynamic = true
			return "", false
		})
		argv = append(argv, word)
	}
	var c Command
	if text, ok := scriptIn(argv); ok {
		r.readScript(&c, text.Text, []*tree.Node{text.Node})
		return c
	}
	c.Words, c.Argv = argv, argv
	if run, ok := r.tables.findRun(unwrap(argv)); ok {
		c.Runs = []Run{run}
	}
	return c
}

// scriptIn finds SCRIPT in bash -c SCRIPT, whatever wraps the shell and whichever other options it has.
func scriptIn(argv []Word) (Word, bool) {
	start := slices.IndexFunc(argv, func(w Word) bool { return path.Base(w.Text) == "bash" || path.Base(w.Text) == "sh" })
	if start < 0 {
		return Word{}, false
	}
	inline := false
	for i := start + 1; i < len(argv); i++ {
		switch text := argv[i].Text; {
		case !strings.HasPrefix(text, "-"):
			return argv[i], inline
		case !strings.HasPrefix(text, "--"):
			if inline = inline || strings.Contains(text, "c"); strings.HasSuffix(text, "o") {
				i++
			}
		}
	}
	return Word{}, false
}
