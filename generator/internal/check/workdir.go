package check

import (
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
)

const (
	gopath     = "/home/prow/go"
	sourceRoot = job.SourceRoot
)

// gopaths are the ways to write the folder that holds src.
var gopaths = []string{gopath, "$GOPATH", "${GOPATH}", "$(GOPATH)", "$(go env GOPATH)"}

// resolve gives the absolute path that a word names in the folder cwd. It gives "" if only the running job can tell.
func resolve(cwd, text string) string {
	for _, spelling := range gopaths {
		if within(text, spelling) {
			text = gopath + text[len(spelling):]
		}
	}
	switch {
	case strings.ContainsAny(text, "$`*?{[~"):
		return ""
	case path.IsAbs(text):
		return path.Clean(text)
	case cwd == "":
		return ""
	}
	return path.Join(cwd, text)
}

// workdirs gives the folder in which each step of a container starts, and then the one after the last step.
// A folder is "" where only the running job can tell.
func (c container) workdirs(clones job.Checkout) []string {
	// Prow overrides workingDir in a job that clones.
	cwd := c.WorkingDir().String()
	if len(clones) > 0 {
		cwd = sourceRoot + clones.Workdir().Dir
	}
	dirs := []string{cwd}
	for _, step := range c.Steps {
		if slices.Contains([]string{"cd", "pushd", "popd"}, step.Program()) {
			cwd = folderAfter(step, cwd)
		}
		dirs = append(dirs, cwd)
	}
	return dirs
}

func folderAfter(change cmdline.Step, cwd string) string {
	if change.Nested || len(change.Argv) != 2 || change.Argv[1].Text == "-" {
		return ""
	}
	return resolve(cwd, change.Argv[1].Text)
}

// operands lists a step's arguments that are no options.
func operands(step cmdline.Step) []string {
	var texts []string
	for _, word := range step.Argv[1:] {
		if !strings.HasPrefix(word.Text, "-") {
			texts = append(texts, word.Text)
		}
	}
	return texts
}

// valueAfter gives the word after an option such as -C, or "".
func valueAfter(step cmdline.Step, option string) string {
	i := slices.IndexFunc(step.Argv, func(w cmdline.Word) bool { return w.Text == option })
	if i < 0 || i+1 == len(step.Argv) {
		return ""
	}
	return step.Argv[i+1].Text
}

// A made is a path that a job's own script creates.
type made struct {
	// path is "" if it may be anywhere.
	path string
	// empty is set on a new folder with nothing in it.
	empty bool
}

// outsideSources are variables that name no place among the checkouts.
var outsideSources = []string{"$ARTIFACTS", "${ARTIFACTS}", "$TMPDIR", "${TMPDIR}", "$(mktemp -d)"}

// madeBy lists what a job's scripts create.
func madeBy(s *subject, clones job.Checkout) []made {
	var all []made
	for _, c := range s.containers {
		dirs := c.workdirs(clones)
		for i, step := range c.Steps {
			for _, target := range targetsOf(step) {
				if !slices.ContainsFunc(outsideSources, func(variable string) bool { return within(target, variable) }) {
					all = append(all, made{resolve(dirs[i], target), step.Program() == "mkdir"})
				}
			}
		}
	}
	return all
}

// targetsOf lists the files and folders that a step creates, as it writes them.
func targetsOf(step cmdline.Step) []string {
	switch step.Program() {
	case "mkdir":
		return operands(step)
	case "cp", "mv", "ln", "rsync":
		if folder := valueAfter(step, "-t"); folder != "" {
			return []string{folder}
		}
		return lastOf(operands(step))
	case "tar":
		return []string{path.Clean(valueAfter(step, "-C") + valueAfter(step, "--directory"))}
	case "git":
		return targetsOfGit(step)
	}
	return nil
}

func lastOf(words []string) []string { return words[max(0, len(words)-1):] }

func targetsOfGit(step cmdline.Step) []string {
	words := operands(step)
	switch {
	case slices.Contains(words, "worktree"), slices.Contains(words, "init"):
		return append(words, ".")
	case !slices.Contains(words, "clone"):
		return nil
	}
	folder := lastOf(words)[0]
	if strings.Contains(folder, ":") { // a URL, which is cloned under its own name
		folder = strings.TrimSuffix(path.Base(folder), ".git")
	}
	if base := valueAfter(step, "-C"); base != "" && !path.IsAbs(folder) {
		folder = base + "/" + folder
	}
	return []string{folder}
}

// mayHold is true if the absolute path name may exist because of this.
func (m made) mayHold(name string) bool {
	if m.path == "" {
		return !m.empty
	}
	return within(m.path, name) || !m.empty && within(name, m.path)
}

func anyMayHold(all []made, name string) bool {
	return slices.ContainsFunc(all, func(m made) bool { return m.mayHold(name) })
}

func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/')
}
