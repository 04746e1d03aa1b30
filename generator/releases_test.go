package generator_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/prow/cmd/generic-autobumper/imagebumper"

	"github.com/prowgrid/prowgrid/generator"
)

// copyOfStockGrid is the repository's own spec, freshly generated.
func copyOfStockGrid(t *testing.T) fixture {
	f := fixture{t, t.TempDir()}
	for _, dir := range []string{"matrix", "templates"} {
		f.must(os.CopyFS(f.path(dir), os.DirFS("../"+dir)))
	}
	f.generate()
	return f
}

func (f fixture) cut(release string) *generator.ReleaseChange {
	f.t.Helper()
	change, err := generator.CutRelease(f.t.Context(), f.dir, release)
	f.must(err)
	return change
}

func (f fixture) retire(release string) *generator.ReleaseChange {
	f.t.Helper()
	change, err := generator.RetireRelease(f.t.Context(), f.dir, release)
	f.must(err)
	return change
}

// failsWhole holds that a command fails with each of the texts, and changes no byte.
func failsWhole[T any](f fixture, command func() (T, error), texts ...string) {
	f.t.Helper()
	before := f.snapshot(".")
	_, err := command()
	if err == nil {
		f.t.Fatalf("the command succeeded; want %q", texts)
	}
	for _, text := range texts {
		if said := describeFailure(err); !strings.Contains(said, text) {
			f.t.Errorf("the command does not say %q:\n%s", text, said)
		}
	}
	assertSame(f.t, before, f.snapshot("."))
}

func (f fixture) holds(name string, texts ...string) {
	f.t.Helper()
	for _, text := range texts {
		if !strings.Contains(f.read(name), text) {
			f.t.Errorf("%s does not hold %q:\n%s", name, text, f.read(name))
		}
	}
}

// cutOnlyAddsAndRetireRestores runs inspect between the two.
func (f fixture) cutOnlyAddsAndRetireRestores(release string, inspect func(*generator.ReleaseChange)) {
	f.t.Helper()
	jobs, files := f.jobs(), f.snapshot(".")
	change := f.cut(release)
	after := f.jobs()
	if len(after) == len(jobs) || len(after)-len(jobs) != change.Added {
		f.t.Errorf("%d jobs became %d, and the cut counted %d", len(jobs), len(after), change.Added)
	}
	maps.DeleteFunc(after, func(name string, _ looseJob) bool {
		return strings.HasSuffix(name, strings.ReplaceAll(release, ".", "-"))
	})
	if diff := cmp.Diff(jobs, after); diff != "" {
		f.t.Errorf("the cut changed other jobs:\n%s", diff)
	}
	inspect(change)
	f.retire(release)
	assertSame(f.t, files, f.snapshot("."))
}

func TestStockGridSurvivesACutAndItsRetirement(t *testing.T) {
	f := copyOfStockGrid(t)
	f.cutOnlyAddsAndRetireRestores("1.99", func(*generator.ReleaseChange) {
		f.holds("matrix/pins/1.99.yaml", "-1.99\n", `-1\.99$`)
	})
}

func TestVerifyPassesAfterTheAutobumper(t *testing.T) {
	f := copyOfStockGrid(t)
	before := f.snapshot(".")
	bump := func(_, _, tag string) (string, error) {
		_, _, variant := imagebumper.DeconstructTag(tag)
		return "v29990101-0123456789" + variant, nil
	}
	for name := range before {
		if strings.HasSuffix(name, ".yaml") {
			f.must(new(imagebumper.Client).UpdateFile(bump, f.path(name), nil))
		}
	}
	f.holds("matrix/pins/master.yaml", ":v29990101-0123456789-master")
	update, err := generator.Verify(t.Context(), f.dir, nil)
	f.must(err)
	if written, removed := update.Files(); len(written)+len(removed) > 0 {
		t.Errorf("generate would change %v and %v", written, removed)
	}
}

const releaseTemplate = `-- templates/base.yaml --
vars: {note: none}
job:
  name: "{{.prefix}}-{{.grid}}-{{.os}}-{{slug .release}}"
  decorate: true
  spec:
    containers:
      - {image: '{{pin "tool"}}', command: [run, "{{.grid}}", "{{.os}}", "{{.release}}", "{{.note}}"]}
`

func releaseFixture(t *testing.T, grid string, releases ...string) fixture {
	f := newFixture(t, grid+releaseTemplate)
	for _, release := range releases {
		f.write("matrix/pins/"+release+".yaml", "pins:\n  tool: {image: \"example.test/master-tool:v1-"+release+"\"} # the runner\n")
	}
	return f
}

func TestCutFollowsTheSpecsOwnStyle(t *testing.T) {
	for name, tc := range map[string]struct{ axis, want string }{
		"upwards":    {`[1.9, "1.37", master]`, `[1.9, "1.37", "1.38", master]`},
		"block list": {"\n  - master\n  # supported\n  - 1.37  # newest\n  - 1.9", "- master\n  - 1.38\n  # supported\n  - 1.37  # newest\n"},
		"settings": {
			"\n    master: {vars: {note: tip, go: 1.26, on: false}}\n    1.37:\n      branch: rel-1.37\n      every: 24h\n" +
				"      vars: {note: v1.37 1-37 11.37 1.370, go: 1.37.2}\n    1.9:",
			"    1.38:\n      vars:\n        note: v1.38 1-38 11.37 1.370\n        go: 1.26\n        \"on\": false\n      branch: rel-1.38\n    1.37:\n",
		},
		"first cut": {"{master: {branch: main, vars: {note: tip}}}", "{note: tip}}, 1.38: {vars: {note: tip}}}"},
	} {
		t.Run(name, func(t *testing.T) {
			f := releaseFixture(t, "axes:\n  os: [a]\n  release: "+tc.axis+"\ngrids:\n  g: {use: base, periodic: {every: 8h}}\n", "master", "1.37", "1.9")
			f.cutOnlyAddsAndRetireRestores("1.38", func(*generator.ReleaseChange) {
				f.holds("matrix/grid.yaml", tc.want)
				f.holds("matrix/pins/1.38.yaml", `{image: "example.test/master-tool:v1-1.38"} # the runner`)
			})
		})
	}
}

func TestCutAndSelectors(t *testing.T) {
	f := releaseFixture(t, `axes:
  os: [a, b, c]
  release: [master, 1.37, 1.36]
grids:
  recent:
    use: base
    where: {release: [master, 1.37]}
    periodic: {every: 8h}
  paired:
    use: base
    axes: {size: [s, l]}
    cover: pairwise
    job: {name: "p-{{.os}}-{{.size}}-{{slug .release}}"}
    vars: {note: "{{.size}}"}
    periodic: {every: 8h}
    rules:
      - {where: {release: ">=1.36 <master"}, every: 12h}
      - {where: {release: 1.37}, every: 6h}
      - {where: {release: ">1.37 <master"}, every: 24h}
`, "master", "1.37", "1.36")
	f.write("matrix/grid.yaml", "\uFEFF"+strings.ReplaceAll(f.read("matrix/grid.yaml"), "\n", "\r\n"))
	f.cutOnlyAddsAndRetireRestores("1.38", func(change *generator.ReleaseChange) {
		f.holds("matrix/grid.yaml", "where: {release: [master, 1.38, 1.37]}\r\n")
		if diff := cmp.Diff([]string{"matrix/grid.yaml:18: this rule is for 1.37 and not for 1.38"}, change.Left); diff != "" {
			t.Error(diff)
		}
	})
}

func TestCutAndRetireReachCanariesAndLiveBranches(t *testing.T) {
	f := releaseFixture(t, `axes: {os: [a], release: [master, 1.37, 1.36]}
grids:
  g:
    use: base
    periodic: {every: 8h}
    canaries:
      - {name: next, where: {release: [master, 1.37]}, vars: {note: next}}
      - {name: old, where: {release: 1.36}, vars: {note: old}}
  live:
    over: []
    job: {name: pull-live, spec: {containers: [{image: "example.test/a:v1", command: [a]}]}}
    presubmit: {repo: o/r, releases: [master, 1.37, 1.36]}
`, "master", "1.37", "1.36")
	assertSame(t, 2, f.cut("1.38").Added)
	f.retire("1.36")
	assertSame(t, `[^master$ ^release-1\.38$ ^release-1\.37$]`, fmt.Sprint(f.jobs()["pull-live"]["branches"]))
	assertSame(t, false, strings.Contains(f.read("matrix/grid.yaml"), "name: old"))
	f.edit("matrix/grid.yaml", "releases: [master, 1.38, 1.37]", "releases: 1.37")
	failsWhole(f, func() (*generator.ReleaseChange, error) { return generator.RetireRelease(t.Context(), f.dir, "1.37") }, "no branch to run on")
}

func TestRetireRemovesWhatWasForTheReleaseAlone(t *testing.T) {
	// Lines that begin with - go, and those that begin with + come.
	const spec = ` axes:
   os:
-    a: {only: [{release: 1.35}, {release: ">=1.36"}]}
+    a: {only: [{release: ">=1.36"}]}
-    # The last of its kind.
-    old: {only: {release: 1.35}}
-  release: [master, 1.36, 1.35] # 1.35 ends soon
+  release: [master, 1.36] # 1.35 ends soon
-budgets:
-  - {where: {grid: legacy}, runsPerWeek: 100}
 grids:
-  # Only the oldest needs this.
-  legacy:
-    use: base
-    periodic: {every: 8h, where: {release: "<1.36"}}
   main:
     use: base
-    where: {os: [a, old]}
+    where: {os: [a]}
-    require: [{release: 1.35}]
-    exclude:
-      - {where: {os: a, release: 1.35}, reason: broken}
     periodic: {every: 8h}
-    postsubmit: {repo: org/repo, where: {release: 1.35}}
     rules:
-      # Slow there.
-      - where: {os: old}
-        every: 24h
       # Branches are quiet.
-      - where: {release: ['1.35', '1.36']}
+      - where: {release: ['1.36']}
         every: 12h
       - {where: {release: ">=1.35"}, vars: {note: new}}
`
	var before, want strings.Builder
	for line := range strings.Lines(spec) {
		if line[0] != '+' {
			before.WriteString(line[1:])
		}
		if line[0] != '-' {
			want.WriteString(line[1:])
		}
	}
	f := releaseFixture(t, before.String(), "master", "1.36", "1.35")
	template := f.read("templates/base.yaml")
	f.write("templates/base.yaml", template+"rules:\n- {where: {release: 1.35}, vars: {note: old}}\n")
	f.generate()
	change := f.retire("1.35")
	if diff := cmp.Diff(want.String()+template, f.read("matrix/grid.yaml")+f.read("templates/base.yaml")); diff != "" {
		t.Error(diff)
	}
	for name, content := range f.snapshot(".") {
		if strings.Contains(name+content, "1-35") || strings.Contains(name, "1.35") || strings.Contains(name, "legacy") {
			t.Errorf("%s outlived the release", name)
		}
	}
	if diff := cmp.Diff([]string{"matrix/grid.yaml:4: this line still mentions 1.35"}, change.Left); diff != "" {
		t.Error(diff)
	}
}

func TestRetireLeavesAnUnusedTemplateItsOwnAxes(t *testing.T) {
	t.Parallel()
	const spare = "rules:\n  - {where: {cloud: gce}, every: 1h}\n  - {where: {os: [cos, flatcar]}, every: 2h}\n"
	f := newFixture(t, "axes: {os: [cos], release: [master, 1.37]}\ngrids: {g: {use: base, presubmit: {repo: o/r}}}\n-- templates/spare.yaml --\n"+spare)
	f.retire("1.37")
	assertSame(t, spare, f.read("templates/spare.yaml"))
}

func TestRefusedReleaseCommandsChangeNothing(t *testing.T) {
	const grid = "axes:\n  os: [a]\n  release: [master, 1.37]\ngrids:\n  g: {use: base, periodic: {every: 24h}}\n"
	for _, tc := range []struct{ command, release, file, from, to, want string }{
		{"cut", "v1.38", "", "", "", `"v1.38" cannot name a new release`},
		{"cut", "1.38.0", "", "", "", "give it as many parts as 1.37"},
		{"cut", "138", "", "", "", "give it as many parts as 1.37"},
		{"cut", "../1.38", "", "", "", "cannot name a new release"},
		{"cut", "master", "", "", "", "cannot name a new release"},
		{"cut", "1.37", "", "", "", "matrix/grid.yaml:3:21: the release 1.37 exists already"},
		{"cut", "1.38", "grid", "master, ", "", "there is no master"},
		{"cut", "1.38", "pins/master", "v1-master", "latest-master", "the pin tool can move"},
		{"cut", "1.38", "grid", "grids:", "budgets: [{runsPerWeek: 14}]\ngrids:", "[budget]"},
		{"retire", "master", "", "", "", "master cannot be retired"},
		{"retire", "1.3", "", "", "", `there is no release "1.3"; the spec has: 1.37, master`},
		{"retire", "1.37", "grid", "master, ", "", "the axis release would have no values"},
		{"retire", "1.37", "grid", "use: base", "use: base, where: {os: typo}", `unknown os "typo"`},
		{"retire", "1.37", "grid", "[master, 1.37]", "{1.37: &shared {every: 8h}, master: *shared}", "holds an anchor that is used elsewhere"},
	} {
		f := releaseFixture(t, grid, "master", "1.37")
		if tc.file != "" {
			f.edit("matrix/"+tc.file+".yaml", tc.from, tc.to)
		}
		command := generator.CutRelease
		if tc.command == "retire" {
			command = generator.RetireRelease
		}
		failsWhole(f, func() (*generator.ReleaseChange, error) { return command(t.Context(), f.dir, tc.release) }, tc.want)
	}
}
