package generator_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/generator"
)

func assertSame[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestDesignExample(t *testing.T) {
	t.Parallel()
	const example = "../../shared/example"
	if _, err := os.Stat(example); err != nil {
		t.Skip("the example is not beside the repository, in ../shared")
	}
	f := fixture{t, t.TempDir()}
	f.must(os.CopyFS(f.dir, os.DirFS(example)))
	got := f.jobs()
	if summary := f.generate().Summary; !strings.HasPrefix(summary, "10 periodics, 6 presubmits:") {
		t.Errorf("got %s", summary)
	}
	want := f.parseJobs(f.read("expected.yaml"))
	assertSame(t, 2, len(want))
	for name, job := range want {
		if _, periodic := job["cron"]; periodic {
			job["cron"] = got[name]["cron"]
		}
		assertSame(t, job, got[name])
	}
}

// field follows a dotted path through a job. In a list it takes the first item.
func field(job looseJob, path string) any {
	var at any = job
	for key := range strings.SplitSeq(path, ".") {
		if list, ok := at.([]any); ok {
			at = list[0]
		}
		parts, _ := at.(map[string]any)
		at = parts[key]
	}
	return at
}

const oneGrid = "axes: {os: [cos]}\ngrids:\n  g:\n    periodic: {every: 24h}\n"

func TestFields(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, spec, job, want string }{
		{"later layers win", `
axes: {os: {cos: {vars: {b: axis, c: axis, d: axis, e: axis}}}}
templates: {t: {vars: {a: template, b: template}}}
grids:
  g:
    use: [base, t]
    vars: {c: grid, d: grid, e: grid}
    periodic: {every: 24h, vars: {d: kind, e: kind}}
    rules: [{where: {os: cos}, vars: {e: rule}}]
    job: {cluster: "{{.a}}-{{.b}}-{{.c}}-{{.d}}-{{.e}}"}`, "ci-g-cos", `cluster: template-axis-grid-kind-rule`},
		{"false is false wherever it comes from", `
axes: {os: [cos], swap: [false]}
grids:
  g:
    use: base
    periodic: {every: 24h}
    vars: {made: '{{eq .os "flatcar"}}', m: {off: false}, quoted: "false"}
    job: {cluster: '{{if .swap}}a{{end}}{{if .made}}b{{end}}{{if .m.off}}c{{end}}{{if ne .quoted ""}}d{{end}}-{{printf "%s" .swap}}'}`, "ci-g-cos", `cluster: d-false`},
		{"a number in a template is as typed", `
axes: {os: [cos], release: [1.30]}
grids: {g: {use: base, periodic: {every: 24h}, job: {cluster: '{{if eq .release 1.30}}is{{end}}-{{slug 1.20}}'}}}`, "ci-g-cos", `cluster: is-1-20`},
		{"a var that takes the scope is no cycle", oneGrid + `    use: base
    vars:
      a-b: x
      cos: z
      a: '{{index . "a-b"}}{{with .os}}{{.}}{{end}}{{index $ .os}}{{.vars.cos}}'
      b: "{{.a}}"
    job: {cluster: "{{.a}}-{{.b}}"}`, "ci-g-cos", `cluster: xcoszz-xcoszz`},
		{"a template applies once, where first used", `
axes: {os: {cos: {job: {cluster: axis}}}}
templates: {t: {job: {cluster: template}}}
grids: {g: {use: [base, t], periodic: {every: 24h, use: t}}}`, "ci-g-cos", `cluster: axis`},
		{"an unused template may be for other axes", "templates: {t: {rules: [{where: {cloud: ec2}}]}}\n" + oneGrid + "    use: base", "ci-g-cos", `decorate: true`},
		{"scalars stay as typed", oneGrid + `    use: base
    vars: {go: 1.20}
    job:
      annotations: {a: 5319e7, b: "{{.go}}", on: 2026-01-02, c: 0x10}
      spec: {containers: [{env: [{name: A, value: no}, {name: B, value: 010}]}]}`, "ci-g-cos",
			`{annotations.a: "5319e7", annotations.b: "1.20", annotations.on: "2026-01-02", annotations.c: "0x10", spec.containers.env: [{name: A, value: "no"}, {name: B, value: "010"}]}`},
		{"templates give typed fields", oneGrid + `    use: base
    vars: {n: 3, quiet: false}
    job: {max_concurrency: "{{.n}}", hidden: "{{not .quiet}}", cluster: "{{if .quiet}}a{{else}}b{{end}}"}`, "ci-g-cos",
			`{max_concurrency: 3, hidden: true, cluster: b}`},
		{"env merges by name, in written order, with one source", `
templates:
  t: {job: {spec: {containers: [{env: [{name: Z, value: z}, {name: A, value: a}, {name: GONE, value: x}, {name: B, value: $(Z)}]}]}}}
` + oneGrid + `    use: [base, t]
    job: {spec: {containers: [{env: [{name: C, value: ""}, {name: GONE, $patch: delete}, {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]}}`, "ci-g-cos",
			`spec.containers.env: [{name: Z, value: z}, {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: B, value: $(Z)}, {name: C, value: ""}]`},
		{"a volume keeps one source, and can be mounted twice", `
templates:
  t: {job: {spec: {volumes: [{name: v, emptyDir: {}}], containers: [{volumeMounts: [{name: v, mountPath: /a}]}]}}}
` + oneGrid + `    use: [base, t]
    job: {spec: {volumes: [{name: v, secret: {secretName: s}}], containers: [{volumeMounts: [{name: v, readOnly: true}, {name: v, mountPath: /b}]}]}}`, "ci-g-cos",
			`{spec.volumes: [{name: v, secret: {secretName: s}}], spec.containers.volumeMounts: [{name: v, mountPath: /a, readOnly: true}, {name: v, mountPath: /b}]}`},
		{"only null deletes, and other lists are replaced", `
templates: {t: {job: {cluster: c, hidden: true, max_concurrency: 2, tags: [a, b], labels: {a: x, b: x}}}}
` + oneGrid + `    use: [base, t]
    job: {cluster: null, hidden: false, max_concurrency: 0, tags: [c], labels: {a: null, b: ""}, annotations: {prowgrid/os: null}}`, "ci-g-cos",
			`{cluster: null, hidden: false, max_concurrency: 0, tags: [c], labels: {b: ""}, annotations: {prowgrid/grid: g}}`},
		{"dashboards accumulate without repeats", `
templates: {t: {dashboards: [team-cos, team-all]}}
` + oneGrid + `    use: [base, t]
    dashboards: [team-all, "team-{{.os}}", team-more]`, "ci-g-cos", `annotations.testgrid-dashboards: "team-cos, team-all, team-more"`},
		{"a later layer settles two axis values", `
axes: {os: {cos: {job: {cluster: a}}}, arch: {arm: {job: {cluster: b}}}}
grids: {g: {use: base, periodic: {every: 24h}, rules: [{where: {os: cos}, job: {cluster: c}}]}}`, "ci-g-cos", `cluster: c`},
		{"a period that cron cannot keep is an interval", "axes: {os: [cos]}\ngrids: {g: {use: base, periodic: {every: 7h}}}", "ci-g-cos", `{interval: 7h, cron: null}`},
		{"an interval suppresses cron", oneGrid + "    use: base\n    job: {interval: 4h}", "ci-g-cos", `{interval: 4h, cron: null}`},
		{"a null cron leaves an interval", oneGrid + "    use: base\n    job: {cron: null}", "ci-g-cos", `{interval: 24h, cron: null}`},
		{"branches are anchored, and the job's own ref goes", `
axes: {os: [cos], release: [1.3, 1.30]}
grids:
  g:
    use: base
    job:
      name: "{{.prefix}}-{{slug .release}}"
      extra_refs: [{org: o, repo: r, base_ref: "{{.branch}}", path_alias: o.test/r}, {org: o, repo: other, base_ref: main}]
    postsubmit: {repo: o/r}`, "post-1-3", `{branches: ['^release-1\.3$'], path_alias: o.test/r, extra_refs: [{org: o, repo: other, base_ref: main}]}`},
		{"a release can name its branch", `
axes: {os: [cos], release: {master: {branch: main}}}
grids: {g: {use: base, presubmit: {repo: o/r}}}`, "pull-g-cos", `{branches: [^main$], always_run: null}`},
		{"skip_branches suppresses branches", `
axes: {os: [cos], release: [master]}
grids: {g: {use: base, presubmit: {repo: o/r, job: {skip_branches: [^old$]}}}}`, "pull-g-cos", `{branches: null, skip_branches: [^old$]}`},
		{"vars read vars, lists and maps, and an unread one cannot fail", oneGrid + "    use: base\n" + `    vars: {a: "{{.b}}!", b: "{{.os}}", a-b: dash, l: [x, y], m: {cos: z}, unread: '{{pin "none"}}'}
    job: {annotations: {a: '{{.a}} {{index . "a-b"}} {{range .l}}{{.}}{{end}} {{index .m .os}} {{.vars.b}} {{quote "a b"}} {{"{{.Status}}"}}'}}`, "ci-g-cos",
			`annotations.a: "cos! dash xy z cos 'a b' {{.Status}}"`},
		{"flags are sorted, and a list repeats one", oneGrid + `    use: base
    job: {spec: {containers: [{command: [runner.sh]}]}}
    kubetest2: {deployer: own, flags: {up: true, env: [B=1, A=2]}, tester: mine, testerFlags: {min: 1.30, empty: ""}, testerArgs: [last]}`, "ci-g-cos",
			`spec.containers.args: [kubetest2, own, --env=B=1, --env=A=2, --up=true, --test=mine, --, --empty=, --min=1.30, last]`},
		{"what only Prow's configuration could define is taken to exist", oneGrid + "    use: base\n    job: {job_queue_name: q, labels: {preset-mine: true}}", "ci-g-cos",
			`{job_queue_name: q, labels: {preset-mine: "true"}}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, c.spec)
			job := f.jobs()[c.job]
			var want looseJob
			f.must(yaml.Unmarshal([]byte(c.want), &want))
			if job == nil {
				t.Fatalf("there is no job %s", c.job)
			}
			for path, value := range want {
				assertSame(t, looseJob{path: value}, looseJob{path: field(job, path)})
			}
		})
	}
}

const selecting = `
axes:
  os: {cos: {only: {release: ">=1.10"}, reason: too old}, ubuntu: }
  release: [master, 1.10, 1.9]
grids:
  g:
    use: base
    job: {name: "{{.prefix}}-{{.os}}-{{slug .release}}", spec: {containers: [{args: ["{{.release}}"]}]}}
    exclude: [{where: {os: ubuntu, release: [1.10]}, reason: broken}]
    periodic: {every: 8h}
    presubmit: {repo: o/r, where: {release: "<master"}}
`

func TestListGivesJobsAndReasons(t *testing.T) {
	t.Parallel()
	f := newFixture(t, selecting)
	project, err := generator.Open(f.dir)
	f.must(err)
	assertSame(t, []string{"ci-cos-1-10", "ci-cos-master", "ci-ubuntu-1-9", "ci-ubuntu-master", "pull-cos-1-10", "pull-ubuntu-1-9"}, project.JobNames())
	assertSame(t, []generator.OmittedCell{
		{Grid: "g", Axes: map[string]string{"os": "cos", "release": "1.9"}, Reason: "too old"},
		{Grid: "g", Axes: map[string]string{"os": "ubuntu", "release": "1.10"}, Reason: "broken"},
	}, project.List().Omitted)
	report, err := project.Cost("os")
	f.must(err)
	want := generator.Spending{Jobs: 6, RunsPerWeek: 84, JobHoursPerWeek: 168, JobsAtOnce: 1}
	want.Unknown = []string{"pods that request no CPU"}
	assertSame(t, want, report.Total)
}

func TestSameInputsGiveSameBytes(t *testing.T) {
	t.Parallel()
	first, second := newFixture(t, selecting), newFixture(t, selecting)
	first.generate()
	second.generate()
	assertSame(t, first.snapshot("."), second.snapshot("."))
	if written, removed := first.generate().Files(); len(written)+len(removed) > 0 {
		t.Errorf("a second generate wrote %v and removed %v", written, removed)
	}
}

const pairwiseSpec = `
axes:
  os: [o1, o2, o3, o4, o5, o6]
  b: [b1, b2, b3, b4, b5]
  c: [c1, c2, c3, c4]
  d: [d1, d2, d3]
  e: [e1, e2]
  f: [f1, f2]
grids:
  g:
    use: base
    cover: pairwise
    vars: {cell: "{{.os}}-{{.b}}-{{.c}}-{{.d}}-{{.e}}-{{.f}}"}
    job: {name: "ci-{{.cell}}", spec: {containers: [{args: ["{{.cell}}"]}]}}
    periodic: {every: 8h}
`

func assertKept(t *testing.T, before, after map[string]looseJob) {
	t.Helper()
	for name, job := range before {
		assertSame(t, job, after[name])
	}
}

func TestGrowingMovesNoJob(t *testing.T) {
	t.Parallel()
	f := newFixture(t, pairwiseSpec)
	before := f.jobs()
	if len(before) < 30 || len(before) > 33 {
		t.Errorf("got %d jobs, want 30 to 33", len(before))
	}
	f.edit("matrix/grid.yaml", "[o1,", "[new, o1,")
	f.edit("matrix/grid.yaml", "    cover:", "    require: [{os: o1, b: b1, c: c1, d: d1, e: e1, f: f2}]\n    cover:")
	after := f.jobs()
	assertKept(t, before, after)
	if len(after) < len(before)+5 || after["ci-o1-b1-c1-d1-e1-f2"] == nil {
		t.Errorf("the new value or the required cell lacks jobs: %v", slices.Sorted(maps.Keys(after)))
	}

	_, err := generator.Generate(t.Context(), f.dir, generator.GenerateOptions{Replan: true})
	f.must(err)
	fresh := newFixture(t, f.read("matrix/grid.yaml"))
	fresh.generate()
	assertSame(t, fresh.snapshot("."), f.snapshot("."))
}

func TestLockIsMendedAfterAConflict(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "axes: {os: [a, b]}\ngrids: {g: {use: base, periodic: {every: 24h}}}")
	f.write("matrix/grid.lock", "<<<<<<< HEAD\nstart ci-g-a 24h 1h2m\n||||||| base\nstart ci-g-b 24h 9h\n=======\nstart ci-g-a 24h 5h\nstart ci-g-b 24h 3h4m\nstart gone 24h 0s\n>>>>>>> other\n")
	jobs := f.jobs()
	assertSame[any](t, "2 1 * * *", jobs["ci-g-a"]["cron"])
	assertSame[any](t, "4 3 * * *", jobs["ci-g-b"]["cron"])
	if lock := f.read("matrix/grid.lock"); !strings.HasSuffix(lock, "g.yaml\n\n# g\n\nstart ci-g-a 24h 1h2m\n\nstart ci-g-b 24h 3h4m\n") {
		t.Errorf("got the lock:\n%s", lock)
	}
}

func TestStartsCoverThePeriod(t *testing.T) {
	t.Parallel()
	f := newFixture(t, fmt.Sprintf("axes: {os: [%s]}\ngrids: {g: {use: base, periodic: {every: 8h}}}", numbered("o", 40)))
	perHour := make([]int, 8)
	for _, job := range f.jobs() {
		var minute, hour int
		_, err := fmt.Sscanf(job["cron"].(string), "%d %d", &minute, &hour)
		f.must(err)
		perHour[hour]++
	}
	if slices.Min(perHour) < 3 || slices.Max(perHour) > 7 {
		t.Errorf("starts in each hour: %v", perHour)
	}
}

func numbered(prefix string, count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("%s%d", prefix, i)
	}
	return strings.Join(names, ", ")
}

func TestExplainCitesTheLineThatWon(t *testing.T) {
	t.Parallel()
	f := newFixture(t, oneGrid+"    use: base\n    vars: {where: there}\n    job: {cluster: '{{.where}}'}")
	project, err := generator.Open(f.dir)
	f.must(err)
	explanation, err := project.Explain("ci-g-cos", "")
	f.must(err)
	byPath := map[string]generator.Field{}
	for _, field := range explanation.Fields {
		byPath[field.Path] = field
	}
	assertSame(t, generator.Field{Path: "decorate", Value: "true", File: "templates/base.yaml", Line: 3}, byPath["decorate"])
	assertSame(t, generator.Field{Path: "cluster", Value: "there", File: "matrix/grid.yaml", Line: 7,
		Via: []generator.Origin{{Name: "vars.where", File: "matrix/grid.yaml", Line: 6}}}, byPath["cluster"])
	assertSame(t, 4, byPath["cron"].Line)
	if _, err := project.Explain("ci-g-coss", ""); err == nil || !strings.Contains(err.Error(), `did you mean "ci-g-cos"`) {
		t.Errorf("got %v", err)
	}
}
