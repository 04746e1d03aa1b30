package generator_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/generator"
	"github.com/prowgrid/prowgrid/internal/cloudtest"
)

func (f fixture) gitSays(args ...string) string {
	f.t.Helper()
	said, err := f.tryGit(args...)
	if err != nil {
		f.t.Fatalf("git %q: %v\n%s", args, err, said)
	}
	return strings.TrimSpace(said)
}

func (f fixture) newCommit(message string) string {
	f.gitSays("add", "-A")
	f.gitSays("commit", "--allow-empty", "-qm", message)
	return f.gitSays("rev-parse", "HEAD")
}

func (f fixture) pinStatus(release, name string) string {
	query := generator.PinQuery{Patterns: []string{name}, Release: release, Timeout: 5 * time.Minute}
	// Any status but ok is an error too.
	report, _ := generator.CheckPins(f.t.Context(), f.dir, query, false)
	return report.Pins[0].Status
}

const commitSpec = `axes: {os: [cos], release: [master]}
grids:
  g:
    use: base
    periodic: {every: 8h, repo: o/r}
    job:
      name: ci-{{slug .release}}
      extra_refs: [{org: o, repo: tools, base_ref: main, base_sha: '{{pin "tools"}}'}]
      spec: {containers: [{command: [/home/prow/go/src/github.com/o/tools/boot.sh]}]}
-- matrix/pins/master.yaml --
pins:
  tools:
    commit: "COMMIT"
    source: {git: {repository: "file://TOOLS", branch: main}}
`

// commitProject pins the one commit of a real repository.
func commitProject(t *testing.T) (f, tools fixture, commit string) {
	tools = fixture{t, t.TempDir()}
	tools.gitSays("init", "-qb", "main")
	tools.write("boot.sh", "true\n")
	commit = tools.newCommit("first")
	return newFixture(t, strings.NewReplacer("COMMIT", commit, "TOOLS", tools.dir).Replace(commitSpec)), tools, commit
}

func TestAReleaseKeepsTheCommitThatItWasCutWith(t *testing.T) {
	t.Parallel()
	f, tools, first := commitProject(t)
	f.cut("1.37")
	f.generate()
	tools.gitSays("rm", "-q", "boot.sh")
	second := tools.newCommit("second")
	f.changesOnly(f.pinUpdate("", ""), masterPins, first, second)
	for name, want := range map[string]string{"ci-master": second, "ci-1-37": first} {
		assertSame[any](t, want, f.jobs()[name]["extra_refs"].([]any)[1].(map[string]any)["base_sha"])
	}

	// A job's files are looked for at its own commit.
	_, err := generator.Verify(t.Context(), f.dir, map[string]string{"o/tools": tools.dir})
	if err == nil {
		t.Fatal("verify finds boot.sh, which master's commit lacks")
	}
	assertHolds(t, describeFailure(err), "o/tools has no boot.sh on "+second, "in ci-master", "1 error")

	assertSame(t, "ok", f.pinStatus("master", "tools"))
	assertSame(t, "ok", f.pinStatus("1.37", "tools"))
	tools.gitSays("reset", "-q", "--hard", first)
	assertSame(t, "deprecated", f.pinStatus("master", "tools"))
	tools.gitSays("reflog", "expire", "--expire=now", "--all")
	tools.gitSays("gc", "-q", "--prune=now")
	assertSame(t, "gone", f.pinStatus("master", "tools"))

	failsWhole(f, f.pinUpdate("", "other", "tools"), "has no branch other")
	f.edit(masterPins, tools.dir, tools.dir+"/absent")
	assertSame(t, "could-not-ask", f.pinStatus("master", "tools"))
}

func TestBadCommitPins(t *testing.T) {
	t.Parallel()
	f, _, commit := commitProject(t)
	failsWhole(f, f.pinSet("", "tools", "main", ""), `"main" is not the whole id of a commit`)
	good := f.read(masterPins)
	for _, c := range []struct{ from, to, want string }{
		{commit, commit[:12], "master.yaml:3:13: \"" + commit[:12] + "\" is not the whole id"},
		{"commit:", "version:", "is a branch, and the pin is no commit"},
		{"    source", "    image: i-1\n    source", "more than one of image, version and commit"},
		{"branch: main", "series: 2", "its source names no branch"},
		{"branch: main", "branch: main, series: 2", "takes no series"},
		{"branch: main", "branch: --all", `branch cannot be "--all"`},
	} {
		f.write(masterPins, strings.Replace(good, c.from, c.to, 1))
		f.refuses(c.want, "1 error")
	}
}

func TestARuntimeMovesOnlyToAVersionThatCanBeDownloaded(t *testing.T) {
	cloud := (&cloudtest.Cloud{Tags: map[string][]string{"runtime": {"v2.1.8", "v2.1.9", "v2.1.10"}}}).Use(t)
	published := []string{"/v2.1.8/amd64-2.1.8", "/v2.1.8/arm64", "/v2.1.9/amd64-2.1.9", "/v2.1.9/arm64", "/v2.1.10/amd64-2.1.10"}
	missing := http.StatusNotFound
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !slices.Contains(published, r.URL.Path) {
			w.WriteHeader(missing)
		}
	}))
	defer host.Close()
	f := newFixture(t, baseJob+strings.NewReplacer("REPO", cloud.Repository("runtime"), "HOST", host.URL).Replace(`-- matrix/pins/master.yaml --
pins:
  runtime:
    version: v2.1.8
    source: {git: {repository: "REPO", series: 2.1, archives: ["HOST/{tag}/amd64-{version}", "HOST/{tag}/arm64"]}}
`))
	f.changesOnly(f.pinUpdate("", ""), masterPins, "v2.1.8", "v2.1.9")
	assertSame(t, "ok", f.pinStatus("", "runtime"))

	missing = http.StatusServiceUnavailable
	failsWhole(f, f.pinUpdate("", ""), "answered with an error (503")
	missing, published = http.StatusNotFound, nil
	failsWhole(f, f.pinUpdate("", ""), "that can be downloaded")
	assertSame(t, "gone", f.pinStatus("", "runtime"))
}
