package kubetest2

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A wrapper is a program that only runs the rest of its arguments.
type wrapper struct {
	// valued lists the options whose value is the next word.
	valued []string
	// operands counts the words between the options and the command, such as timeout's duration.
	operands int
	// plain is set on the wrappers that jobs most often start with.
	plain bool
}

var wrappers = map[string]wrapper{
	"runner.sh":  {plain: true},
	"wrapper.sh": {plain: true},
	"exec":       {plain: true, valued: []string{"-a"}},
	"command":    {plain: true},
	"env":        {plain: true, valued: []string{"-u", "--unset"}},
	"sudo":       {plain: true, valued: []string{"-u", "--user", "-g", "--group"}},
	"timeout":    {operands: 1, valued: []string{"-k", "--kill-after", "-s", "--signal"}},
	"nice":       {valued: []string{"-n", "--adjustment"}},
	"ionice":     {valued: []string{"-c", "--class", "-n", "--classdata"}},
	"stdbuf":     {valued: []string{"-i", "-o", "-e"}},
	"time":       {valued: []string{"-f", "--format", "-o", "--output"}},
	"taskset":    {operands: 1},
	"nohup":      {},
	"setsid":     {},
}

var assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)

// Unwrap drops the leading words that only run the rest. It also says whether those were more than plain wrappers with no options.
func Unwrap(argv []Word) (command []Word, wrapped bool) {
	for len(argv) > 0 {
		if assignment.MatchString(argv[0].Text) {
			argv = argv[1:]
			continue
		}
		rest, plain := afterWrapper(argv)
		if rest == nil {
			break
		}
		argv = rest
		wrapped = wrapped || !plain
	}
	return argv, wrapped
}

// afterWrapper returns the command that argv's program runs, or nil if it is no wrapper.
func afterWrapper(argv []Word) (command []Word, plain bool) {
	program := path.Base(argv[0].Text)
	args := argv[1:]
	if program == "prowgrid" && len(args) > 0 && (args[0].Text == "ab" || args[0].Text == "sweep") {
		// With a job's name, what follows -- are flags.
		if _, command := cutAtDashes(args); len(command) > 0 && !strings.HasPrefix(command[0].Text, "-") {
			return command, false
		}
	}
	w, known := wrappers[program]
	// command -v only looks a program up.
	if !known || program == "command" && len(args) > 0 && strings.EqualFold(args[0].Text, "-v") {
		return nil, false
	}
	skip := 0
	for skip < len(args) && strings.HasPrefix(args[skip].Text, "-") {
		if slices.Contains(w.valued, args[skip].Text) {
			skip++
		}
		skip++
	}
	skip += w.operands
	if skip >= len(args) {
		return nil, false
	}
	return args[skip:], w.plain && skip == 0
}

var (
	kubetest2Line = regexp.MustCompile(`(?s)(?:^|[\s/;&(])kubetest2[ -][a-z]\w*\s.*--(?:up|down|build|test)\b`)
	// onlyMention are programs that take a command line as text, and do not run it.
	onlyMention = strings.Fields("echo printf log info grep sed awk : which type")
)

// Hides is true of a command that is not kubetest2's, but seems to hand a kubetest2 command line to another program.
func Hides(argv []Word) bool {
	if len(argv) == 0 || slices.Contains(onlyMention, argv[0].Text) {
		return false
	}
	if !slices.ContainsFunc(argv, func(w Word) bool { return strings.Contains(w.Text, Program) }) {
		return false
	}
	var line strings.Builder
	for _, word := range argv[1:] {
		// The commands inside a $(...) are read by themselves.
		if !strings.Contains(word.Text, "$(") || !word.Dynamic {
			line.WriteString(word.Text + " ")
		}
	}
	return kubetest2Line.MatchString(line.String())
}
