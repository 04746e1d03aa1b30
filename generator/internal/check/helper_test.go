package check_test

import (
	"testing"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/check"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

func plan(t testing.TB, files map[string][]byte) *build.Plan {
	t.Helper()
	made := build.Make(source.Files{Dir: t.TempDir(), Overlay: files}, build.Options{})
	if made.Problems.Errors() > 0 {
		t.Fatalf("the jobs cannot be made: %v", made.Problems.Sorted())
	}
	return made
}

func run(made *build.Plan) []diag.Problem {
	var problems diag.List
	check.Run(check.Input{Files: made.Files, Spec: made.Spec, Prow: made.Prow, Jobs: made.Jobs}, &problems)
	return problems.Sorted()
}

// problemsOf gives what this package finds in a project.
func problemsOf(t testing.TB, files map[string][]byte) []diag.Problem {
	t.Helper()
	return run(plan(t, files))
}
