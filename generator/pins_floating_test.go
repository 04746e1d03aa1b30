package generator_test

import (
	"slices"
	"strings"
	"testing"
)

func floatingOf(f fixture) []string {
	var found []string
	for _, input := range f.open().Floating().Floating {
		found = append(found, input.Release+": "+input.What)
	}
	return found
}

func TestFloatingNamesWhatCanMoveUnderARelease(t *testing.T) {
	t.Parallel()
	const spec = `presets: [{labels: {preset-own: "true"}, env: [{name: A, value: b}]}]
axes: {os: [cos], release: [master, 1.1]}
grids:
  g:
    periodic: {every: 24h, repo: o/r}
    job:
      name: ci-{{slug .release}}
      labels: {preset-own: "true"}
      extra_refs: [{org: o, repo: tools, base_ref: main, base_sha: '{{pin "c"}}'}, {org: o, repo: lib, base_ref: v1.2.3}]
      spec: {containers: [{image: "golang:1.27.3", command: [run, ci/latest-1.1.txt]}]}
-- matrix/pins/master.yaml --
pins: {c: {commit: "1111111111111111111111111111111111111111"}}
-- matrix/pins/1.1.yaml --
pins: {c: {commit: "2222222222222222222222222222222222222222"}}
`
	assertSame(t, []string(nil), floatingOf(newFixture(t, spec)))
	for _, c := range []struct{ from, to, want string }{
		{`, base_sha: '{{pin "c"}}'`, "", "clone o/tools at main"},
		{"{{pin ", "{{masterPin ", "master's pin c"},
		{"golang:1.27.3", "golang:1.27", "image golang:1.27"},
		{"golang:1.27.3", "localhost:5000/golang", "image localhost:5000/golang"},
		{"[run, ", "[go, install, example.test/tool@latest, ", "program example.test/tool@latest"},
		{"[run, ", "[run, --image-family=cos-beta, ", "OS image family cos-beta"},
		{"[run, ", `[run, "containerd-configure-sh<x", `, "runtime containerd"},
		{"latest-1.1.txt", "latest.txt", "Kubernetes ci/latest.txt"},
		{`      labels: {preset-own`, `      labels: {preset-other`, "preset preset-other"},
		{"    job:", "    floating: {the weather: nobody can pin it}\n    job:", "the weather"},
		{"grids:", "grids:\n  all: {over: [os], use: base, presubmit: {repo: o/r, releases: all}}", "a job that it shares with master"},
	} {
		assertSame(t, []string{"1.1: " + c.want}, floatingOf(newFixture(t, strings.Replace(spec, c.from, c.to, 1))))
	}
}

// The README's promise, and the table in docs/grid.md, name these.
func TestOnlyWhatNoJobCanPinFloatsInTheStockGrid(t *testing.T) {
	t.Parallel()
	var found []string
	for _, input := range (fixture{t, ".."}).openStock().Floating().Floating {
		found = append(found, input.What)
	}
	assertSame(t, []string{
		"COS's mounter", "OS packages",
		"preset preset-dind-enabled", "preset preset-e2e-containerd-ec2", "preset preset-k8s-ssh", "preset preset-service-account",
	}, slices.Compact(found))
}
