package generator_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/generator"
	"github.com/prowgrid/prowgrid/internal/contract"
)

const baseJob = "axes: {os: [cos]}\ngrids:\n  g:\n    use: base\n    periodic: {every: 24h}\n"

// warnings generates, and returns what it warned of.
func (f fixture) warnings() string {
	f.t.Helper()
	var said strings.Builder
	f.generate().Warnings.Print(&said)
	return said.String()
}

func (f fixture) open() *generator.Project {
	f.t.Helper()
	project, err := generator.Open(f.dir)
	f.must(err)
	return project
}

func TestListEditsAndPeriodicRepos(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, spec, want string }{
		{"append, prepend and remove", baseJob + `    job: {spec: {containers: [{command: {$prepend: time, $append: [-v], $remove: ["{{.grid}}"]}}]}}`,
			`spec.containers.command: [time, run, cos, -v]`},
		{"an edit with no list before it", baseJob + "    job: {tags: {$append: [a]}}\n    rules: [{job: {tags: {$append: [b]}}}]", `tags: [a, b]`},
		{"a var", baseJob + `    vars: {skip: [a, b]}
    job: {cluster: '{{join "-" .skip}}'}
    rules: [{where: {os: cos}, vars: {skip: {$append: ["{{.os}}"], $remove: [a]}}}]`, `cluster: b-cos`},
		{"a flag's one value", baseJob + `    kubetest2: {deployer: own, wrapper: [timeout, 1h], flags: {env: A=1}}
    rules: [{kubetest2: {flags: {env: {$append: [B=2]}}}}]`, `spec.containers.args: [timeout, 1h, kubetest2, own, --env=A=1, --env=B=2]`},
		{"two axes append", `axes: {os: {cos: {job: {tags: {$append: [a]}}}}, cri: {crio: {job: {tags: {$append: [b]}}}}}
grids: {g: {use: base, periodic: {every: 24h}}}`, `tags: [a, b]`},
		{"a ref goes first", baseJob + `    job: {extra_refs: [{org: o, repo: a, base_ref: x}, {org: o, repo: b, base_ref: x}]}
    rules: [{job: {extra_refs: {$prepend: [{org: o, repo: b}]}}}]`,
			`extra_refs: [{org: o, repo: b, base_ref: x}, {org: o, repo: a, base_ref: x}]`},
		{"a periodic's repo", `axes: {os: [cos], release: [1.2]}
grids:
  g:
    use: base
    periodic: {every: 24h, repo: o/r}
    job: {extra_refs: [{org: o, repo: tools, base_ref: main}, {org: o, repo: r, path_alias: o.test/r}]}`,
			`extra_refs: [{org: o, repo: r, base_ref: release-1.2, path_alias: o.test/r}, {org: o, repo: tools, base_ref: main}]`},
		{"off the release axis, it clones the trunk", "axes: {os: [cos], release: [main]}\ngrids: {g: {over: [os], use: base, periodic: {every: 24h, repo: o/r}}}",
			`extra_refs: [{org: o, repo: r, base_ref: main}]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, c.spec)
			var want looseJob
			f.must(yaml.Unmarshal([]byte(c.want), &want))
			job := f.jobs()["ci-g-cos"]
			for path, value := range want {
				assertSame(t, value, field(job, path))
			}
		})
	}
}

func TestTemplateFunctions(t *testing.T) {
	t.Parallel()
	cases := map[string]string{
		`{{add .time "30m"}} {{sub "1d" "1h"}} {{mul .time 1.5}}`:                   "2h30m 23h 3h",
		`{{add 0.1 0.2}} {{add 1 2 3}} {{mul 100 4}}`:                               "0.3 6 400",
		`{{ge .release "1.9"}} {{lt .release "master"}} {{le 1.9 1.10}}`:            "true true true",
		`{{gt "90m" .time}} {{gt "v1.10" "v1.9"}} {{ge .release "newest"}}`:         "false true true",
		`{{replace "." "_" .release}} {{join "," .list}} {{upper .os}}`:             "1_10 a,b COS",
		`{{default "x" .unset}} {{.unset | default "y"}} {{default "z" .os}}`:       "x y cos",
		`{{default "x" (index . "un-set")}} {{.map.b | default "y"}} {{.map.a}}`:    "x y z",
		`{{hash "abc"}} {{.name}} {{.repo}} {{index (split "/" .repo) 1}}`:          "ba7816bf ci-g-cos o/r r",
		`{{trimPrefix "c" .os}} {{if hasSuffix "os" .os}}yes{{else}}{{.no}}{{end}}`: "os yes",
		`{{range $k, $v := .vars}}{{$k}} {{end}}`:                                   "list map time ",
	}
	spec := `axes: {os: [cos], release: [1.10]}
grids:
  g:
    use: base
    periodic: {every: 24h, repo: o/r}
    vars: {time: 2h, list: [a, b], map: {a: z}}
    job:
      tags:
`
	var want []any
	for _, template := range slices.Sorted(maps.Keys(cases)) {
		spec += "        - '" + template + "'\n"
		want = append(want, cases[template])
	}
	assertSame[any](t, want, newFixture(t, spec).jobs()["ci-g-cos"]["tags"])

	own := newFixture(t, baseJob+"    vars: {name: mine, repo: ours}\n    job: {cluster: '{{.name}}-{{.repo}}'}")
	assertSame(t, "mine-ours", own.jobs()["ci-g-cos"]["cluster"])
}

func TestReleasesByNameAndPlace(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ releases, where, want string }{
		{"[master, 1.9, 1.10, 1.8]", "{release: newest}", "release-1.10"},
		{"[master, 1.9, 1.10, 1.8]", "[{release: oldest}, {release: master}]", "master release-1.8"},
		{"[master, 1.9, 1.10, 1.8]", `{release: "<newest >oldest"}`, "release-1.9"},
		{"[main, stable, lts]", `{release: ">=stable"}`, "main stable"},
		{"[main, stable, lts]", `{release: "<master"}`, "stable lts"},
		{"[main, stable, lts]", "{release: newest}", "stable"},
		{"[main, next, 1.9, 1.11]", `{release: ">1.10"}`, "main next release-1.11"},
	} {
		f := newFixture(t, fmt.Sprintf(`axes: {os: [cos], release: %s}
grids: {g: {use: base, where: %s, job: {name: "{{.branch}}"}, periodic: {every: 24h}}}`, c.releases, c.where))
		var got []string
		for _, job := range f.open().List().Jobs {
			got = append(got, job.Name)
		}
		assertSame(t, c.want, strings.Join(got, " "))
	}
}

func TestEachGridHasItsOwnNewest(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `axes: {os: [cos]}
templates: {t: {job: {name: "{{.grid}}-{{.release}}"}, rules: [{where: {release: newest}, job: {cluster: newest}}]}}
grids:
  a: {use: [base, t], axes: {release: [1.2, 1.1]}, periodic: {every: 24h}}
  b: {use: [base, t], axes: {release: [1.1, 1.0]}, periodic: {every: 24h}}`)
	jobs := f.jobs()
	assertSame(t, []any{"newest", nil, "newest"}, []any{jobs["a-1.2"]["cluster"], jobs["a-1.1"]["cluster"], jobs["b-1.1"]["cluster"]})
}

func TestNamedReleasesAreCutAndRetired(t *testing.T) {
	t.Parallel()
	const spec = `axes: {os: [cos, ubuntu], release: [main, stable, lts]}
grids:
  g:
    use: base
    job: {name: "ci-{{.os}}-{{.release}}", cluster: '{{pin "c"}}-{{.release}}'}
    periodic: {every: 24h}
    pause: [{where: {release: lts, os: cos}, reason: broken}]
    rules:
      - where: [{release: lts}, {os: ubuntu}]
        every: 8h
      - where: [{release: lts, os: cos}, {release: lts, os: ubuntu}]
        every: 4h
      - {where: {release: oldest}, every: 12h}
`
	f := newFixture(t, spec)
	for _, release := range []string{"main", "stable", "lts"} {
		f.write("matrix/pins/"+release+".yaml", "pins: {c: {image: "+release+"1}}\n")
	}
	f.generate()
	_, err := generator.CutRelease(t.Context(), f.dir, "next")
	f.must(err)
	assertSame(t, "main1-next", f.jobs()["ci-cos-next"]["cluster"])
	_, err = generator.RetireRelease(t.Context(), f.dir, "lts")
	f.must(err)
	assertSame(t, `axes: {os: [cos, ubuntu], release: [main, next, stable]}
grids:
  g:
    use: base
    job: {name: "ci-{{.os}}-{{.release}}", cluster: '{{pin "c"}}-{{.release}}'}
    periodic: {every: 24h}
    rules:
      - where: [{os: ubuntu}]
        every: 8h
      - {where: {release: oldest}, every: 12h}
`, f.read("matrix/grid.yaml"))
	if _, err := generator.RetireRelease(t.Context(), f.dir, "main"); err == nil {
		t.Error("main was retired")
	}
}

func TestBadUseOfTheSpec(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]string{
		baseJob + "    pause: [{where: {kind: presubmit}, reason: r}]":   "grid.yaml:6:21: the pause matches no job",
		baseJob + "    pause: [{where: {os: cos}}]":                      "a pause needs a reason",
		baseJob + "    pause: [{reason: r, until: next week}]":           `until cannot be "next week"`,
		baseJob + "    where: []":                                        "where is an empty list",
		baseJob + "    where: [{os: cos}, {kind: presubmit}]":            "grid.yaml:6:24: no cell of the grid g has kind presubmit",
		baseJob + "    file: ../{{.os}}":                                 `"../cos" cannot be a file's name`,
		baseJob + "    file: '{{.repo}}/jobs'":                           "give the periodic a repo",
		baseJob + "    job: {tags: {$apend: [a]}}":                       `did you mean "$append"?`,
		baseJob + "    rules: {$append: [{every: 1h}]}":                  "rules takes a list",
		baseJob + `    job: {cluster: '{{add "1h" 5}}'}`:                 "a number and a duration cannot be summed",
		baseJob + `    job: {cluster: '{{add .os 5}}'}`:                  `"cos" is neither a number nor a duration`,
		baseJob + `    job: {name: '{{.name}}'}`:                         "defined in terms of itself",
		baseJob + "accept: [{job: ci-g-cos}]":                            "needs job, figure, since and reason",
		strings.Replace(baseJob, "[cos]", "[cos], release: [newest]", 1): `"newest" cannot name a release`,
		`axes: {os: {cos: {job: {tags: {$append: [a]}}}}, cri: {crio: {job: {tags: [b]}}}}
grids: {g: {use: base, periodic: {every: 24h}}}`: "os cos and cri crio set job.tags differently",
	} {
		newFixture(t, spec).refuses(want)
	}
}

func TestWhatReachesNoJobIsAWarning(t *testing.T) {
	t.Parallel()
	twoValues := strings.Replace(baseJob, "[cos]", "[cos, ubuntu]", 1)
	const env = "    job: {spec: {containers: [{env: [{name: GOFLAGS, value: x}]}]}}\n"
	for spec, want := range map[string]string{
		twoValues + "    where: {os: cos}":                                                                    "grid.yaml:1:18: warning: the os ubuntu is in no job",
		twoValues + "    exclude: [{where: {os: ubuntu}, reason: not yet}]":                                   "",
		baseJob + env + "    rules: [{job: {spec: {containers: [{env: [{name: GOFLAG, $patch: delete}]}]}}}]": `did you mean "GOFLAGS"?`,
		baseJob + "    job: {tags: [slow]}\n    rules: [{job: {tags: {$remove: [slwo]}}}]":                    `this deletes nothing: no job has "slwo"`,
		twoValues + "    rules: [{where: {os: cos}, job: {tags: [a]}}, {job: {tags: {$remove: [a]}}}]":        "",
		baseJob + "accept: [{job: ci-g-cso, figure: f, since: 12, reason: r}]":                                `did you mean "ci-g-cos"?`,
	} {
		if said := newFixture(t, spec).warnings(); !strings.Contains(said, want) || want == "" && said != "" {
			t.Errorf("for\n%s\ngot %q, want %q", spec, said, want)
		}
	}
}

func TestAPausedJobComesBackUnchanged(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `axes: {os: [cos, ubuntu, flatcar], a: [x, z], b: [p, q]}
grids:
  g:
    use: base
    cover: pairwise
    job: {name: "ci-{{.os}}-{{.a}}-{{.b}}", tags: ["{{.name}}"]}
    periodic: {every: 8h}
`)
	all := f.jobs()
	spec := f.read("matrix/grid.yaml")
	before := f.snapshot(".")
	f.write("matrix/grid.yaml", spec+"    pause: [{where: {os: cos}, reason: the image is broken, until: 2020-01-31}]\n")
	if said := f.warnings(); strings.Contains(said, "pause") {
		t.Errorf("generate reads the date: %s", said)
	}
	assertSame(t, before["matrix/grid.lock"], f.read("matrix/grid.lock"))
	listing := f.open().List()
	assertSame(t, len(all)-2, len(f.jobs()))
	assertSame(t, 2, len(listing.Paused))
	assertSame(t, "the image is broken", listing.Paused[0].Reason)

	update, err := generator.Verify(t.Context(), f.dir, nil)
	f.must(err)
	var said strings.Builder
	update.Warnings.Print(&said)
	assertHolds(t, said.String(), "warning: this pause was to last until 2020-01-31")

	f.write("matrix/grid.yaml", spec)
	f.generate()
	assertSame(t, before, f.snapshot("."))
}

func TestPinAnnotations(t *testing.T) {
	t.Parallel()
	f := newFixture(t, baseJob+`    vars: {unread: '{{pin "other"}}', used: ['{{pin .os "amd64"}}']}
    job: {cluster: '{{if eq .os "cos"}}{{join "" .used}}{{else}}{{.unread}}{{end}}'}
-- matrix/pins/master.yaml --
pins: {cos/amd64: {image: cos-1}, other: {image: other-1}}`)
	want := map[string]any{"prowgrid/grid": "g", "prowgrid/os": "cos"}
	assertSame[any](t, want, f.jobs()["ci-g-cos"]["annotations"])
	f.write("matrix/settings.yaml", "pinAnnotations: true\naccept: [{job: ci-g-cos, figure: f, since: 0012, reason: r}]")
	want["pin.prowgrid/cos.amd64"] = "cos-1"
	assertSame[any](t, want, f.jobs()["ci-g-cos"]["annotations"])
	assertSame(t, []contract.Acceptance{{Job: "ci-g-cos", Figure: "f", Since: "0012", Reason: "r"}}, f.open().Accepted())
}

func TestExplainSaysWhy(t *testing.T) {
	t.Parallel()
	f := newFixture(t, baseJob+`    vars: {zone: a}
    job: {cluster: "{{.zone}}", decoration_config: {timeout: 1h}, decorate: true, tags: [x]}
    rules:
      - where: [{os: cos, kind: periodic}]
        vars: {zone: b}
        every: 8h
        job: {decoration_config: {timeout: 2h}, tags: null}
`)
	explain := func(field string) generator.Field {
		explanation, err := f.open().Explain("ci-g-cos", field)
		f.must(err)
		assertSame(t, 1, len(explanation.Fields))
		return explanation.Fields[0]
	}
	const file = "matrix/grid.yaml"
	assertSame(t, generator.Field{
		Path: "decoration_config.timeout", Value: "2h", File: file, Line: 12,
		Rules:    []generator.Rule{{Where: "os cos, kind periodic", File: file, Line: 9}},
		Overrode: []generator.Overridden{{Value: "1h", File: file, Line: 7}},
	}, explain("timeout"))
	assertSame(t, []generator.Overridden{{Value: "a", File: file, Line: 6}}, explain("cluster").Via[0].Overrode)
	assertSame(t, []generator.Overridden{{Value: "24h", File: file, Line: 5}}, explain("cron").Overrode)
	if _, err := f.open().Explain("ci-g-cos", "tags"); err == nil || !strings.Contains(err.Error(), "grid.yaml:12 deletes it") {
		t.Errorf("got %v", err)
	}
}
