package generator_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator"
)

const frozenSpec = `frozenReleases: true
axes:
  os: [cos, ubuntu]
  release: [master, 1.2, 1.1]
grids:
  g:
    use: base
    vars:
      zone: west
    job:
      name: "ci-{{.os}}-{{slug .release}}"
      cluster: '{{pin "cluster" | upper}}'
      max_concurrency: 2
      labels: {a: b}
    kubetest2:
      deployer: own
      setup: [echo hello]
      flags:
        zone: "{{.zone}}"
        release: "{{.release}}"
    periodic: {every: 24h}
    rules:
      - {where: {release: newest}, job: {tags: [newest]}}
`

func frozenFixture(t *testing.T) fixture {
	f := newFixture(t, frozenSpec)
	for _, release := range []string{"master", "1.2", "1.1"} {
		f.write("matrix/pins/"+release+".yaml", "pins: {cluster: {image: one}}\n")
	}
	f.generate()
	return f
}

func (f fixture) thaw(releases ...string) error {
	_, err := generator.Generate(f.t.Context(), f.dir, generator.GenerateOptions{Thaw: releases})
	return err
}

func TestAFrozenReleaseNamesTheLineThatWouldChangeIt(t *testing.T) {
	t.Parallel()
	const frozen = ": release 1.1 is frozen, and this "
	for _, c := range []struct{ from, to, want string }{
		{"max_concurrency: 2", "max_concurrency: 3", "grid.yaml:13:24" + frozen + "changes max_concurrency"},
		{"zone: west", "zone: east", "see matrix/grid.yaml:9:13: vars.zone is set here"},
		{"      labels: {a: b}\n", "", frozen + "removes labels.a"},
		{"{every: 24h}", "{every: 24h, kubetest2: {flags: {zone: null}}}", "grid.yaml:21:54" + frozen + "removes args[--zone]"},
		{"echo hello", "echo goodbye", "grid.yaml:17:15" + frozen + "changes kubetest2.setup"},
		{"{every: 24h}", "{every: 24h, job: {labels: null}}", "grid.yaml:21:42" + frozen + "removes labels.a"},
		{"[cos, ubuntu]", "[cos, ubuntu, flatcar]", "grid.yaml:3:21" + frozen + "adds a job"},
		{"    rules:", "    exclude: [{where: {os: cos}, reason: r}]\n    rules:", "grid.yaml:22:15" + frozen + "removes a job"},
		{`"ci-{{.os}}`, `"e2e-{{.os}}`, "grid.yaml:11:13" + frozen + "changes name"},
	} {
		t.Run(c.to, func(t *testing.T) {
			t.Parallel()
			f := frozenFixture(t)
			f.edit("matrix/grid.yaml", c.from, c.to)
			f.refuses(c.want, "--thaw 1.1", "--thaw 1.2")
			// The lock alone must be enough to refuse.
			f.must(os.RemoveAll(f.path("jobs")))
			f.refuses("release 1.1 is frozen")
			if err := f.thaw("1.2"); err == nil || strings.Contains(describeFailure(err), "1.2 is frozen") {
				t.Errorf("a thaw of 1.2 alone gives %v", err)
			}
			f.must(f.thaw("1.2", "1.1"))
			assertSame(t, 0, len(f.changedByGenerate()))
		})
	}
}

func (f fixture) changedByGenerate() []string {
	written, removed := f.generate().Files()
	return append(written, removed...)
}

func TestWhatMayChangeOnAFrozenRelease(t *testing.T) {
	t.Parallel()
	f := frozenFixture(t)
	f.edit("matrix/pins/1.1.yaml", "one", "two")
	f.edit("matrix/grid.yaml", "every: 24h", "every: 5h")
	f.edit("matrix/grid.yaml", "  g:", "  g:\n    pause: [{where: {os: cos}, reason: r}]")
	f.edit("matrix/grid.yaml", "axes:", "pinAnnotations: true\naxes:\n  more: [x]")
	f.edit("matrix/grid.yaml", "    rules:", "    rules:\n      - {where: {release: master}, job: {hidden: true}}")
	assertSame(t, "TWO", f.jobs()["ci-ubuntu-1-1"]["cluster"])

	for _, notFrozen := range []string{"master", "1.3"} {
		if err := f.thaw(notFrozen); err == nil {
			t.Errorf("%s was thawed", notFrozen)
		}
	}
	f.edit("matrix/grid.yaml", "zone: west", "zone: east")
	if _, err := generator.Generate(t.Context(), f.dir, generator.GenerateOptions{Replan: true}); err == nil {
		t.Error("a replan thawed the releases")
	}
}

func TestACutMovesPlacesOnAndLetsNothingElseThrough(t *testing.T) {
	t.Parallel()
	f := frozenFixture(t)
	f.edit("matrix/grid.yaml", "zone: west", "zone: east")
	if _, err := generator.CutRelease(t.Context(), f.dir, "1.3"); err == nil || !strings.Contains(describeFailure(err), "is frozen") {
		t.Fatalf("got %v", err)
	}
	f.edit("matrix/grid.yaml", "zone: east", "zone: west")
	_, err := generator.CutRelease(t.Context(), f.dir, "1.3")
	f.must(err)
	jobs := f.jobs()
	assertSame(t, []any{[]any{"newest"}, nil}, []any{jobs["ci-cos-1-3"]["tags"], jobs["ci-cos-1-2"]["tags"]})

	_, err = generator.RetireRelease(t.Context(), f.dir, "1.1")
	f.must(err)
	if lock := f.read("matrix/grid.lock"); strings.Contains(lock, "frozen 1.1") {
		t.Errorf("the lock keeps 1.1:\n%s", lock)
	}
	f.edit("matrix/grid.yaml", "zone: west", "zone: east")
	f.refuses("release 1.3 is frozen")
}

// A stored lock must go on matching its jobs, so the hash may never change.
func TestTheHashOfAFrozenJob(t *testing.T) {
	t.Parallel()
	assertHolds(t, frozenFixture(t).read("matrix/grid.lock"), "frozen 1.1 job ci-cos-1-1 5d35cf0192ca periodic g os=cos release=1.1\n")
}

const presetSpec = `frozenReleases: true
presets:
  - {labels: {preset-go: "true"}, env: [{name: GOFLAGS, value: -race}]}
  - {labels: {preset-new: "true"}, env: [{name: NEW, value: one}]}
presetsFrom: [others.yaml]
axes: {os: [cos], release: [master, 1.1]}
grids:
  g:
    use: base
    job: {name: "ci-{{slug .release}}", labels: {preset-go: "true", preset-other: "true"}}
    periodic: {every: 24h, repo: o/r}
    rules: [{where: {release: master}, job: {labels: {preset-new: "true"}}}]
-- others.yaml --
presets: [{labels: {preset-other: "true"}, env: [{name: OTHER, value: one}]}]
`

func TestAFreezeCoversThePresetsThatItsJobsUse(t *testing.T) {
	t.Parallel()
	const spec, frozen = "matrix/grid.yaml", ": release 1.1 is frozen, and "
	for _, c := range []struct{ file, from, to, want string }{
		{spec, "-race", "-short", "grid.yaml:3:5" + frozen + "this changes the preset preset-go=true"},
		{"others.yaml", "one", "two", "grid.yaml:5:15" + frozen + "this changes the preset preset-other=true"},
		{spec, "presets:\n", "presets:\n  - env: [{name: ALL, value: x}]\n", frozen + "this adds a preset of every job"},
		{spec, "presetsFrom: [others.yaml]", "", frozen + "its jobs lose the preset preset-other=true"},
	} {
		f := newFixture(t, presetSpec)
		f.generate()
		f.edit(spec, "NEW, value: one", "NEW, value: two")
		f.generate()
		f.edit(c.file, c.from, c.to)
		f.refuses(c.want, "1 error")
		f.must(f.thaw("1.1"))
		assertClean(f)
	}
}

func TestAPresetThatOnlyComesIntoViewNeedsNoThaw(t *testing.T) {
	t.Parallel()
	f := newFixture(t, strings.Replace(presetSpec, "presetsFrom: [others.yaml]", "", 1))
	f.generate()
	f.write("matrix/named.yaml", "presetsFrom: [others.yaml]")
	assertSame(t, "", f.warnings())
	f.write("matrix/named.yaml", f.read("others.yaml"))
	assertSame(t, "", f.warnings())
}

func TestALockFromBeforePresetsWereFrozenOpens(t *testing.T) {
	t.Parallel()
	f := newFixture(t, presetSpec)
	f.generate()
	lock := f.read("matrix/grid.lock")
	old := regexp.MustCompile(`frozen 1.1 preset .*`).ReplaceAllString(lock, "frozen 1.1 field name 9a8b7c6d5e4f")
	f.write("matrix/grid.lock", old)
	assertClean(f)
	f.generate()
	assertSame(t, lock, f.read("matrix/grid.lock"))
}

func TestAFrozenReleaseDoesNotFollowMastersPins(t *testing.T) {
	t.Parallel()
	for _, lockHoldsPins := range []bool{true, false} {
		f := newFixture(t, `frozenReleases: true
axes: {os: [cos], release: [master, 1.1]}
grids: {g: {use: base, job: {name: "ci-{{slug .release}}", cluster: '{{masterPin "c"}}'}, periodic: {every: 24h, repo: o/r}}}
-- matrix/pins/master.yaml --
pins: {c: {image: one}}`)
		clusters := func() []any {
			jobs := f.jobs()
			return []any{jobs["ci-master"]["cluster"], jobs["ci-1-1"]["cluster"]}
		}
		f.generate()
		if !lockHoldsPins {
			f.edit("matrix/grid.lock", "frozen 1.1 masterPin c one\n", "")
		}
		changes, err := f.pinSet("", "c", "two", "")()
		f.must(err)
		assertSame(t, []string{"1.1"}, changes.Held)
		assertSame(t, 1, changes.Moved[0].Jobs)
		assertSame(t, []any{"two", "one"}, clusters())
		f.cut("1.2")
		assertSame(t, []any{"two", "one"}, clusters())
		f.must(f.thaw("1.1"))
		assertSame(t, []any{"two", "two"}, clusters())
	}
}
