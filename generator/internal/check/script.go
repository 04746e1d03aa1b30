package check

import "github.com/prowgrid/prowgrid/internal/document/diag"

const script = "script"

func checkScript(s *subject) {
	for _, c := range s.containers {
		for _, fault := range c.Faults {
			problem := diag.Error(fault.Pos, script, "%s", fault.Message).Hintf("%s", fault.Hint)
			problem.Warning = fault.Warning
			s.report(fault.Node, problem)
		}
	}
}
