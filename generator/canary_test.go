package generator_test

import (
	"strings"
	"testing"
)

const canarySpec = `axes: {os: [cos, ubuntu]}
grids:
  g:
    use: base
    vars: {runtime: old}
    dashboards: [team-blocking, team-all]
    job:
      spec: {containers: [{args: ["{{.runtime}}", "{{.name}}"]}]}
      annotations: {testgrid-alert-email: a@example.test, testgrid-num-failures-to-alert: "1", testgrid-tab-name: "{{.kind}}-{{.os}}"}
    periodic: {every: 8h}
    presubmit:
      repo: o/r
      job: {always_run: true, context: "{{.os}}", trigger: "/test {{.os}}", rerun_command: "/test {{.os}}"}
    canaries:
      - {name: next, where: {os: cos}, vars: {runtime: new}}
`

func TestACanaryIsItsJobOnceMoreAndNeverAlertsOrBlocks(t *testing.T) {
	t.Parallel()
	plain, _, _ := strings.Cut(canarySpec, "    canaries:")
	f := newFixture(t, plain)
	before := f.jobs()
	f.write("matrix/grid.yaml", canarySpec)
	jobs := f.jobs()
	assertOnlyAdded(t, before, jobs, "-cos-next")

	periodic := jobs["ci-g-cos-next"]
	assertSame[any](t, []any{"new", "ci-g-cos-next"}, field(periodic, "spec.containers.args"))
	assertSame[any](t, map[string]any{
		"prowgrid/grid": "g", "prowgrid/os": "cos", "prowgrid/canary": "next",
		"testgrid-dashboards": "team-all", "testgrid-tab-name": "periodic-cos-next",
	}, periodic["annotations"])
	assertSame[any](t, []any{}, field(periodic, "reporter_config.slack.job_states_to_report"))
	assertHolds(t, f.read("matrix/grid.lock"), "start ci-g-cos-next 8h ")

	presubmit := jobs["pull-g-cos-next"]
	assertSame(t, []any{true, true, "cos-next", nil},
		[]any{presubmit["optional"], presubmit["always_run"], presubmit["context"], presubmit["trigger"]})
}

func TestBadCanaries(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ from, to, want string }{
		{"name: next, ", "", "a canary needs a name"},
		{"name: next", "name: a b", `"a b" cannot be a canary's name`},
		{"{os: cos}, vars", "{kind: postsubmit}, vars", "the canary matches no job"},
		{"      - {name", "      - {name: next}\n      - {name", `the canary "next" is defined twice`},
	} {
		newFixture(t, strings.Replace(canarySpec, c.from, c.to, 1)).refuses(c.want, "1 error")
	}
}

func TestOnePresubmitFollowsTheReleaseAxis(t *testing.T) {
	t.Parallel()
	const spec = `axes: {os: [cos], release: [main, 1.10, 1.9]}
grids: {g: {over: [os], use: base, presubmit: {repo: o/r, releases: all}}}`
	for releases, want := range map[string][]any{
		"all":            {"^main$", `^release-1\.10$`, `^release-1\.9$`},
		`">=newest"`:     {"^main$", `^release-1\.10$`},
		"[main, oldest]": {"^main$", `^release-1\.9$`},
	} {
		assertSame[any](t, want, newFixture(t, strings.Replace(spec, "all", releases, 1)).jobs()["pull-g-cos"]["branches"])
	}
	for _, c := range []struct{ from, to, want string }{
		{"all", "1.11", `unknown release "1.11"`},
		{"all", `"<1.9"`, "this names no release"},
		{"all", "all, job: {branches: [main]}", "sets its branches by hand"},
		{"over: [os], ", "", "gives a job for each release"},
		{"presubmit: {", "periodic: {every: 1h, ", "a periodic runs on one branch"},
	} {
		newFixture(t, strings.Replace(spec, c.from, c.to, 1)).refuses(c.want)
	}

	f := newFixture(t, spec)
	f.cut("1.11")
	assertSame[any](t, []any{"^main$", `^release-1\.11$`, `^release-1\.10$`, `^release-1\.9$`}, f.jobs()["pull-g-cos"]["branches"])
}
