package generator_test

import (
	"fmt"
	"os"
	"regexp"
	"testing"
)

// neighbour is a project beside f, which writes to the same folder.
func (f fixture) neighbour(name, prefix, grid string) fixture {
	other := fixture{f.t, f.path("../" + name)}
	other.write("matrix/grid.yaml", fmt.Sprintf(`output: {prow: ../jobs, testgrid: ../boards, prefix: %s}
grids:
  %s:
    presubmit: {repo: a/b}
    dashboards: [%s-all]
    job: {name: pull-%[3]s, decorate: true, spec: {containers: [{image: "golang:1.27.3", command: [make, %[3]s]}]}}
`, prefix, grid, name))
	return other
}

func (f fixture) forgetFiles() {
	f.write("matrix/grid.lock", regexp.MustCompile(`(?m)^file .*\n`).ReplaceAllString(f.read("matrix/grid.lock"), ""))
}

func TestAProjectRemovesOnlyWhatItWrote(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(a, b fixture){
		"a new project":       func(_, _ fixture) {},
		"a copy of the first": func(a, b fixture) { b.write("matrix/grid.lock", a.read("matrix/grid.lock")) },
		"locks with no list": func(a, b fixture) {
			a.forgetFiles()
			b.write("matrix/grid.lock", a.read("matrix/grid.lock"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := emptyFixture(t)
			a, b := f.neighbour("a", "team-", "g"), f.neighbour("b", "team-b-", "g")
			a.generate()
			prepare(a, b)
			b.generate()
			a.generate()
			assertSame(t, []string{"../jobs/team-b-g.yaml", "../jobs/team-g.yaml"}, a.names("../jobs"))
			assertClean(a)
			assertClean(b)

			a.edit("matrix/grid.yaml", "  g:", "  h:")
			_, removed := a.generate().Files()
			assertSame(t, []string{"../jobs/team-g.yaml"}, removed)
			b.edit("matrix/grid.yaml", "team-b-", "ours-")
			_, removed = b.generate().Files()
			assertSame(t, []string{"../boards/team-b-dashboards.yaml", "../jobs/team-b-g.yaml"}, removed)
		})
	}
}

func TestAProjectReplacesOnlyWhatItWrote(t *testing.T) {
	t.Parallel()
	f := emptyFixture(t)
	a := f.neighbour("a", "same-", "g")
	a.generate()
	f.neighbour("b", "same-", "g").refuses("../jobs/same-g.yaml exists, and this project did not write it",
		"../boards/same-dashboards.yaml exists")

	f.must(os.Remove(a.path("matrix/grid.lock")))
	written, _ := a.generate().Files()
	assertSame(t, []string{"matrix/grid.lock"}, written)
}

func TestAFileThatTheLockLostIsNamed(t *testing.T) {
	t.Parallel()
	f := newFixture(t, baseJob)
	f.generate()
	f.must(os.Remove(f.path("matrix/grid.lock")))
	f.edit("matrix/grid.yaml", "  g:", "  h:")
	assertHolds(t, f.warnings(), "prowgrid-g.yaml:1:1: warning: matrix/grid.lock does not list this file")
}
