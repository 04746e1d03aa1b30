package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

const base = `every: 24h
dashboards: [sig-x-all]
job:
  name: "{{.prefix}}-{{.grid}}-{{slug .release}}"
  cluster: k8s-infra-prow-build
  decorate: true
  extra_refs: [{org: kubernetes, repo: kubernetes, base_ref: "{{.branch}}", path_alias: k8s.io/kubernetes}]
  spec:
    containers:
      - {image: "example.test/runner:v1", command: [runner.sh], resources: {requests: {cpu: 4, memory: 6Gi}, limits: {cpu: 4000m, memory: 6Gi}}}
`

const grid = `dashboardGroup: sig-x
axes:
  release: [master, 1.3, 1.30]
grids:
  g: {use: [base, try], periodic: {}, presubmit: {repo: kubernetes/kubernetes}}
`

// An example is a layer for all the jobs of grid and, after a line of ---, another file of matrix/.
// Each line of want is part of one problem, written as "LINE:COL check: message; hint", with a ? before a warning's check.
type example struct{ layer, want string }

func try(t *testing.T, settings string, examples map[string]example) {
	t.Helper()
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			layer, more, _ := strings.Cut(e.layer, "\n---\n")
			var got, want []string
			for _, p := range problemsOf(t, map[string][]byte{
				"matrix/grid.yaml": []byte(grid + settings), "matrix/more.yaml": []byte(more), "templates/base.yaml": []byte(base), "templates/try.yaml": []byte(layer),
			}) {
				if p.Warning {
					p.Check = "?" + p.Check
				}
				got = append(got, fmt.Sprintf("%d:%d %s: %s; %s", p.Pos.Line, p.Pos.Col, p.Check, p.Message, p.Hint))
			}
			for line := range strings.Lines(e.want) {
				want = append(want, strings.TrimSpace(line))
			}
			matches := len(got) == len(want)
			for i := 0; matches && i < len(got); i++ {
				matches = strings.Contains(" "+got[i], " "+want[i])
			}
			if !matches {
				t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		})
	}
}

func node(flags string) string {
	return "kubetest2: {deployer: noop, tester: node, testerFlags: {repo-root: ., gcp-zone: z, timeout: 1h,\n  " + flags + "}}"
}

func container(fields string) string { return "job: {spec: {containers: [{\n  " + fields + "}]}}" }

func args(words string) string { return container("args: [" + words + "]") }

func bash(script string) string {
	return "job:\n  spec:\n    containers:\n    - args:\n      - bash\n      - -ec\n      - |\n        " + strings.ReplaceAll(script, "\n", "\n        ")
}

func presubmit(fields string) string {
	return "rules: [{where: {kind: presubmit}, job: {\n  " + fields + "}}]"
}

func TestWaivers(t *testing.T) {
	try(t, "", map[string]example{
		"waived":        {node("paralellism: 8") + "\nallow: {flag-name: a fork has it}", ""},
		"another check": {node("paralellism: 8") + "\nallow: {timeout: why}", "flag-name:"},
		"of TestGrid":   {"allow: {testgrid: why}", ""},
		"unknown":       {"allow: {flag-nam: why}", `1:9 allow: unknown check "flag-nam"; did you mean "flag-name"?`},
		"unwaivable":    {"allow: {prow: why}", "allow: the check prow cannot be waived"},
		"of itself":     {"allow: {allow: why}", "allow: the check allow cannot be waived"},
		"no reason":     {`allow: {timeout: " "}`, "allow: the check timeout is waived without a reason"},
	})
}

func TestOneFaultIsOneProblemWithACount(t *testing.T) {
	problems := problemsOf(t, map[string][]byte{
		"matrix/grid.yaml": []byte(grid), "templates/base.yaml": []byte(base),
		"templates/try.yaml": []byte(node(`parallelism: "{{.n}}"`) + "\n" + `vars: {n: "x{{.release}}"}`),
	})
	if len(problems) != 1 || problems[0].Jobs() != 6 || len(problems[0].Notes) != 1 || problems[0].Notes[0].Pos.Line != 3 {
		t.Errorf("got %+v, want one problem of 6 jobs that cites the var", problems)
	}
}

// BenchmarkRun checks the example's grid, widened to some 2,500 jobs with a trigger on each presubmit.
func BenchmarkRun(b *testing.B) {
	values := make([]string, 156)
	for i := range values {
		values[i] = fmt.Sprint("v", i)
	}
	files := source.Files{Dir: shared(b, "example")}
	spec := strings.NewReplacer(
		"over: [cloud, os, arch, release]", "axes: {n: ["+strings.Join(values, ", ")+"]}",
		"use: [node-e2e]", "use: [node-e2e]\n    vars: {name: '{{.prefix}}-{{.os}}-{{.arch}}-{{slug .release}}-{{.n}}'}\n    job: {name: '{{.name}}'}",
		"testerFlags:", "testerFlags:\n        test-args: --n={{.n}}",
		"optional: true", `optional: true, trigger: '(?m)^/test( | .* )({{.name}}|all-node),?($|\s.*)', rerun_command: '/test {{.name}}'`,
	).Replace(files.Text("matrix/grid.yaml"))
	files.Overlay = map[string][]byte{"matrix/grid.yaml": []byte(spec)}
	made := build.Make(files, build.Options{})
	var problems []diag.Problem
	for b.Loop() {
		problems = run(made)
	}
	if len(made.Jobs) != 16*len(values) || len(problems) > 0 {
		b.Fatalf("%d jobs, with problems %v %v", len(made.Jobs), made.Problems.Sorted(), problems)
	}
}
