package generator_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator"
)

const diffGrid = `axes: {os: [cos, ubuntu]}
grids:
  e2e:
    use: base
    periodic: {every: 24h}
    job: {decoration_config: {timeout: 1h}}
`

func (f fixture) git(args ...string) {
	f.t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		f.t.Skip("git is not on PATH")
	}
	cmd := exec.CommandContext(f.t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.test"}, args...)...)
	// Nothing of the user's: no signing, no hooks, no GIT_DIR.
	cmd.Dir, cmd.Env = f.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		f.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
}

// committedFixture generates, and commits the project as a subfolder of a new repository.
func committedFixture(t *testing.T, archive string) fixture {
	f := newFixture(t, archive)
	f.generate()
	f.git("init", "-q", "..")
	f.git("add", "..")
	f.git("commit", "-qm", "first")
	return f
}

type (
	diffField struct {
		Path     string
		From, To any
	}
	diffResult struct {
		Added, Removed []string
		Changed        []struct {
			Name   string
			Fields []diffField
		}
		Renamed        []struct{ From, To string }
		Cost           struct{ Before, After map[string]float64 }
		text, markdown string
	}
)

func (f fixture) diff(revision string) (result diffResult) {
	f.t.Helper()
	project, err := generator.Open(f.dir)
	f.must(err)
	difference, err := project.Diff(f.t.Context(), revision)
	f.must(err)
	content, err := json.Marshal(difference)
	f.must(err)
	f.must(json.Unmarshal(content, &result))
	var text, markdown strings.Builder
	difference.WriteText(&text)
	difference.WriteMarkdown(&markdown)
	result.text, result.markdown = text.String(), markdown.String()
	return result
}

func TestDiffJobsAndCost(t *testing.T) {
	t.Parallel()
	f := committedFixture(t, diffGrid)
	assertHolds(t, f.diff("HEAD").text, "No job changes since HEAD.", "14 -> 14 (0)")
	f.edit("matrix/grid.yaml", "[cos, ubuntu]", "[cos, fedora, flatcar]")
	f.edit("matrix/grid.yaml", "1h", "2h")
	check := func(got diffResult) {
		assertSame(t, []string{"ci-e2e-fedora", "ci-e2e-flatcar"}, got.Added)
		assertSame(t, []string{"ci-e2e-ubuntu"}, got.Removed)
		assertSame(t, 0, len(got.Renamed))
		assertSame(t, 1, len(got.Changed))
		assertSame(t, []diffField{{"decoration_config.timeout", "1h", "2h"}}, got.Changed[0].Fields)
		assertSame(t, map[string]float64{"runsPerWeek": 14, "jobHoursPerWeek": 14}, got.Cost.Before)
		assertSame(t, map[string]float64{"runsPerWeek": 21, "jobHoursPerWeek": 42}, got.Cost.After)
		assertHolds(t, got.markdown, "| Runs a week | 14 | 21 | +7 |")
	}
	check(f.diff("HEAD"))
	f.generate()
	f.git("commit", "-qam", "second")
	check(f.diff("HEAD~1"))
}

func TestDiffShowsOneChangeOnce(t *testing.T) {
	t.Parallel()
	f := committedFixture(t, strings.Replace(diffGrid, "[cos, ubuntu]", "["+numbered("os", 80)+"]", 1))
	f.edit("templates/base.yaml", "runner:v1", "runner:v1-{{.os}}")
	f.edit("templates/base.yaml", "command:", "args: [--b=1, \"a\\nb {{.os}}\\necho old\\n\"], command:")
	f.generate()
	f.git("commit", "-qam", "second")
	f.edit("templates/base.yaml", "runner:v1", "runner:v2")
	f.edit("templates/base.yaml", "[--b=1", "[--a=new, --b=1")
	f.edit("templates/base.yaml", "old", "fresh")
	f.edit("matrix/grid.yaml", "24h", "12h")
	got := f.diff("HEAD")
	assertSame(t, 80, len(got.Changed))
	for _, once := range []string{"Changed in", "Changed in 80 jobs", "…v2…", "+   --a=new", "+   echo fresh", "+   14 runs a week"} {
		if strings.Count(got.text, once) != 1 || strings.Count(got.markdown, once) != 1 {
			t.Errorf("want %q once in each of:\n%.1500s\n%.1500s", once, got.text, got.markdown)
		}
	}
	assertSame(t, false, strings.Contains(got.text, "--b=1"))
}

func TestDiffFlagsRenames(t *testing.T) {
	t.Parallel()
	for name, edits := range map[string][][3]string{
		"same cell": {{"templates/base.yaml", "{{.prefix}}-{{.grid}}", "ci-new"}, {"matrix/grid.yaml", "1h", "2h"}},
		"new grid":  {{"matrix/grid.yaml", "e2e:", "new:"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := committedFixture(t, diffGrid)
			for _, edit := range edits {
				f.edit(edit[0], edit[1], edit[2])
			}
			got := f.diff("HEAD")
			assertSame(t, []struct{ From, To string }{{"ci-e2e-cos", "ci-new-cos"}, {"ci-e2e-ubuntu", "ci-new-ubuntu"}}, got.Renamed)
			assertHolds(t, got.text, "TestGrid history", "ci-e2e-cos -> ci-new-cos")
		})
	}
}

func TestDiffTellsNamesakesApart(t *testing.T) {
	t.Parallel()
	f := committedFixture(t, `axes: {os: [cos], release: [1.35, 1.36]}
presets: [{labels: {preset-a: "true"}, env: [{name: A, value: old}]}]
grids: {unit: {use: base, presubmit: {repo: o/r}}}
`)
	f.edit("matrix/grid.yaml", "1.35, 1.36", "1.36, 1.37")
	f.edit("matrix/grid.yaml", "old", "new")
	got := f.diff("HEAD")
	assertSame(t, 0, len(got.Changed)+len(got.Renamed))
	assertHolds(t, got.text, `+ pull-unit-cos (presubmit o/r ^release-1\.37$)`, `- pull-unit-cos (presubmit o/r ^release-1\.35$)`, "presets[preset-a=true].env[0].value")
}

func TestDiffKeepsTextAsText(t *testing.T) {
	t.Parallel()
	f := committedFixture(t, diffGrid)
	f.edit("matrix/grid.yaml", "job: {", "job: {annotations: {description: \"```\\n/lgtm\\n<b>@all</b>\\e[2J\"}, ")
	got := f.diff("HEAD")
	assertHolds(t, got.markdown, "````diff\n  annotations.description\n+   ```\n+   /lgtm\n+   <b>@all</b>\\x1b[2J\n````\n")
	assertSame(t, false, strings.Contains(got.text, "\x1b"))
}

func TestDiffFollowsTheOutput(t *testing.T) {
	t.Parallel()
	f := committedFixture(t, "output: {prow: ../config/jobs}\n"+diffGrid+"-- ../config/jobs/by-hand.yaml --\nperiodics: [{name: other, interval: 1h}]\n")
	assertHolds(t, f.diff("HEAD").text, "No job changes")
	f.edit("matrix/grid.yaml", "../config/jobs", "../elsewhere/jobs")
	assertHolds(t, f.diff("HEAD").text, "No job changes")

	// Only the output is in git.
	f = newFixture(t, "output: {prow: ../config/jobs}\n"+diffGrid)
	f.generate()
	output := fixture{t, f.path("../config")}
	output.git("init", "-q")
	output.git("add", ".")
	output.git("commit", "-qm", "first")
	f.edit("matrix/grid.yaml", "cos, ", "")
	assertSame(t, []string{"ci-e2e-cos"}, f.diff("HEAD").Removed)
}

func TestDiffBadInput(t *testing.T) {
	t.Parallel()
	f := newFixture(t, diffGrid)
	project, err := generator.Open(f.dir)
	f.must(err)
	refuses := func(revision, want string) {
		t.Helper()
		if _, err := project.Diff(t.Context(), revision); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("diff %q: got %v, want %q", revision, err, want)
		}
	}
	f.git("version")
	refuses("HEAD", "is not in a git repository")
	f.git("init", "-q")
	refuses("HEAD", "has no commit yet")
	f.git("commit", "-qm", "first", "--allow-empty")
	for _, revision := range []string{"nonesuch", "--all", "HEAD..HEAD", "^HEAD", ""} {
		refuses(revision, "unknown revision")
	}
	assertSame(t, 2, len(f.diff("HEAD").Added))
}
