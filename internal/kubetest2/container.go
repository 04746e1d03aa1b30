package kubetest2

import (
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/kubetest2/kubelet"
	"github.com/prowgrid/prowgrid/internal/kubetest2/script"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// Find gives each call of kubetest2 in a container's command and args, in written order. A comment holds none.
func Find(container []string, kinds Kinds) []Command {
	var commands []Command
	for _, step := range Steps(container) {
		if command, ok := Read(step, kinds); ok {
			commands = append(commands, command)
		}
	}
	return commands
}

// Steps gives the simple commands that a container's command and args run: those of the script in bash -c, or else the one.
// A script that bash would refuse has none.
func Steps(container []string) [][]Word {
	argv := lists.Map(container, PastKubelet)
	at := ScriptIn(argv)
	if at < 0 {
		return [][]Word{argv}
	}
	var steps [][]Word
	for _, command := range script.Parse(argv[at].Text).Commands {
		step := make([]Word, len(command.Words))
		for i, word := range command.Words {
			step[i] = Word{Text: word.Text, Dynamic: word.Dynamic}
		}
		steps = append(steps, step)
	}
	return steps
}

// PastKubelet is one of a container's args as its program gets it: $$ is $, and $(NAME) is dynamic.
func PastKubelet(arg string) Word {
	var word Word
	word.Text = kubelet.Expand(arg, func(name string) (string, bool) {
		// "$(some command)" names no variable, and is passed whole.
		word.Dynamic = word.Dynamic || !strings.Contains(name, " ")
		return "", false
	})
	return word
}

// ScriptIn gives the index of SCRIPT in bash -c SCRIPT, whatever wraps the shell and whichever other options it has, or -1.
func ScriptIn(argv []Word) int {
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
