package check

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

const programName = "program-name"

var otherRole = map[kubetest2.Role]kubetest2.Role{kubetest2.Deployer: kubetest2.Tester, kubetest2.Tester: kubetest2.Deployer}

// startProgramNames only warns, since anyone can write a deployer and give it any name.
func startProgramNames(p *project) func(*subject) {
	known := memo(p.tables.Names)
	return func(s *subject) {
		for _, call := range s.calls() {
			name := call.Name
			if call.Table != nil || name.Dynamic || slices.Contains(known(call.Role), name.Text) {
				continue
			}
			problem := diag.Warning(name.Pos, programName, "no %s is known as %q, so its flags are not checked", call.Role, name.Text)
			if slices.Contains(known(otherRole[call.Role]), name.Text) {
				s.report(name.Node, problem.Hintf("%s is a %s", name.Text, otherRole[call.Role]))
			} else if meant, ok := meantProgram(name.Text, known(call.Role)); ok {
				s.report(name.Node, problem.Hintf("did you mean %q? If it is your own, add it to flagTables.%ss", meant, call.Role))
			}
		}
	}
}

// meantProgram is stricter than diag.Nearest with short names, of which any two are near.
func meantProgram(name string, known []string) (string, bool) {
	const short = 4
	if len(name) > short {
		return diag.Nearest(name, known)
	}
	letters := func(word string) string { return string(slices.Sorted(slices.Values([]rune(word)))) }
	for _, candidate := range known {
		if letters(candidate) == letters(name) {
			return candidate, true
		}
	}
	nearest, ok := diag.Nearest(name, known)
	return nearest, ok && levenshtein.ComputeDistance(strings.ToLower(name), nearest) <= 1
}
