package check

import (
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const flagName = "flag-name"

func checkFlagNames(s *subject) {
	for run, call := range s.calls() {
		for _, flag := range call.Flags {
			if call.Table != nil && call.Table.Type(flag.Name) == "" {
				s.report(nil, unknownFlag(run, call, flag))
			}
		}
	}
}

func unknownFlag(run *cmdline.Run, call *cmdline.Call, flag cmdline.Flag) diag.Problem {
	if strings.HasPrefix(flag.Name, "-") {
		return diag.Error(flag.Pos, flagName, "%s has no flag %s", call, flag.Name).Hintf("start a flag with two dashes")
	}
	problem := diag.Error(flag.Pos, flagName, "%s has no flag --%s", call, flag.Name)
	other, key, side := &run.Tester, "testerFlags", "after"
	if call == other {
		other, key, side = &run.Deployer, "flags", "before"
	}
	switch {
	case other.Table.Type(flag.Name) != "" && run.ByHand:
		return problem.Hintf("%s has it: put it %s a bare --", other, side)
	case other.Table.Type(flag.Name) != "":
		return problem.Hintf("%s has it: move it to %s", other, key)
	}
	if nearest, ok := diag.Nearest(flag.Name, call.Table.Names()); ok {
		return problem.Hintf("did you mean %q?", nearest)
	}
	return problem.Hintf("remove it, or if the flag is new, add it to flagTables.%ss.%s.flags", call.Role, call.Name.Text)
}
