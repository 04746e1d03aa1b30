package generator_test

import (
	"os/exec"
	"strings"
	"testing"
)

func (f fixture) tryGit(args ...string) (string, error) {
	identity := []string{"-C", f.dir, "-c", "user.name=t", "-c", "user.email=t@example.test", "-c", "commit.gpgsign=false"}
	said, err := exec.CommandContext(f.t.Context(), "git", append(identity, args...)...).CombinedOutput()
	return string(said), err
}

// A pullRequest replaces one text in one grid's file.
type pullRequest struct{ grid, from, to string }

const mergeGrid = `grids:
  GRID:
    axes:
      test:
        b:

        c:

        x:
    use: base
    dashboards: [team-all]
    job: {name: "ci-GRID-{{.test}}-{{slug .release}}", tags: ["{{.test}}", GRID]}
    periodic: {every: 24h, repo: o/r}
`

// mergeOf makes each pull request on a branch, thawing the release, and merges the two.
func mergeOf(t *testing.T, first, second pullRequest) (f fixture, conflicts string) {
	f = newFixture(t, "frozenReleases: true\naxes: {os: [cos], release: [master, 1.1]}")
	git := f.gitSays
	commit := func() {
		f.must(f.thaw("1.1"))
		f.newCommit("edit")
	}
	for _, grid := range []string{"api", "web"} {
		f.write("matrix/"+grid+".yaml", strings.ReplaceAll(mergeGrid, "GRID", grid))
	}
	git("init", "-qb", "main")
	commit()
	for branch, request := range map[string]pullRequest{"first": first, "second": second} {
		git("checkout", "-qb", branch, "main")
		f.edit("matrix/"+request.grid+".yaml", request.from, request.to)
		commit()
	}
	git("checkout", "-q", "second")
	if said, err := f.tryGit("merge", "--no-edit", "first"); err != nil {
		return f, said
	}
	return f, ""
}

func TestPullRequestsThatTouchDifferentJobsMerge(t *testing.T) {
	t.Parallel()
	for name, requests := range map[string][2]pullRequest{
		"new jobs at the seam of two grids": {{"api", "x:", "x:\n        z:"}, {"web", " b:", " a:\n        b:"}},
		"new jobs in one grid":              {{"api", "x:", "x:\n        z:"}, {"api", "c:", "bb:\n        c:"}},
		"one field of two neighbours":       {{"api", "b:", "b: {job: {cluster: p}}"}, {"api", "c:", "c: {job: {cluster: q}}"}},
		"two grids' periods":                {{"api", "24h", "8h"}, {"web", "24h", "12h"}},
		"a job goes, and another changes":   {{"api", "        x:\n", ""}, {"web", " b:", " b: {job: {cluster: q}}"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, conflicts := mergeOf(t, requests[0], requests[1])
			assertSame(t, "", conflicts)
			assertClean(f)
		})
	}
}

func TestGenerateMendsAConflictInFrozenLines(t *testing.T) {
	t.Parallel()
	f, conflicts := mergeOf(t, pullRequest{"api", "b:", "b: {job: {cluster: p}}"}, pullRequest{"api", "tags: [", "tags: [new, "})
	assertHolds(t, conflicts, "Merge conflict in matrix/grid.lock")

	// The conflict thaws only the jobs that it is about.
	f.edit("matrix/web.yaml", "tags: [", "tags: [stray, ")
	f.refuses("matrix/web.yaml", "release 1.1 is frozen")
	f.edit("matrix/web.yaml", "stray, ", "")

	job := f.jobs()["ci-api-b-1-1"]
	assertSame(t, []any{"p", []any{"new", "b", "api"}}, []any{job["cluster"], job["tags"]})
	assertClean(f)
	f.edit("matrix/api.yaml", "cluster: p", "cluster: q")
	f.refuses("release 1.1 is frozen")
}
