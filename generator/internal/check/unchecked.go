package check

import "github.com/prowgrid/prowgrid/internal/document/diag"

const unchecked = "unchecked"

func checkRunsAreRead(s *subject) {
	for _, c := range s.containers {
		for _, program := range c.Unread {
			s.report(program.Node, diag.Warning(program.Pos, unchecked,
				"%s seems to run kubetest2, whose flags cannot be checked there", program.Text).
				Hintf("run kubetest2 directly, or from a kubetest2 block"))
		}
	}
}
