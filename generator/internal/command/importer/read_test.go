package importer

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

func parsed(content string) (*jobFile, *diag.List) {
	f := &jobFile{path: "jobs.yaml", folder: ".", base: "jobs.yaml", named: true, content: []byte(content)}
	problems := &diag.List{}
	f.parse(problems)
	return f, problems
}

func TestUnreadableValueIsReportedAtItsLine(t *testing.T) {
	t.Parallel()
	const start = "periodics:\n- name: a\n  unknown: [b]\n"
	manyAliases := "x: &a " + strings.Repeat("x", 100_000) + "\ny: [" + strings.Repeat("*a,", 20_000) + "]\n"
	for content, want := range map[string]string{
		start + `  max_concurrency: "2"`:                    `4:20: max_concurrency takes no text`,
		start + `  decorate: "true"`:                        `4:13: decorate takes no text`,
		start + `  spec: {securityContext: {fsGroup: '1'}}`: `4:37: fsGroup takes no text`,
		start + `  labels: {go: 1.20}`:                      `4:16: it wants text here`,
		start + `  extra_refs: master`:                      `4:15: extra_refs takes a list`,
		start + "  name: b\n" + `  max_concurrency: "2"`:    `5:20: max_concurrency takes no text`,
		start + manyAliases:                                 "limit",
		start + "  name: b\n" + manyAliases:                 "limit",
		start + "  tags: !odd [a]\n" + manyAliases:          "limit",
	} {
		_, problems := parsed(content)
		errors := lists.Filter(problems.Sorted(), func(p diag.Problem) bool { return !p.Warning })
		said := lists.Map(errors, func(p diag.Problem) string { return p.Pos.String() + ": " + strings.TrimPrefix(p.Message, unreadable) })
		if len(said) != 1 || !strings.Contains(said[0], want) {
			t.Errorf("%.100q: got %.300v, want %q", content, said, want)
		}
	}
}

func TestEveryOf(t *testing.T) {
	t.Parallel()
	for schedule, want := range map[string]string{
		"interval: 90m": "1h30m", "interval: 168h": "7d", "cron: 7 1-23/2 * * *": "2h", "cron: 0 4 * * 2": "7d",
		"cron: 0 4 * * 1-5": "", "cron: 0 */5 * * *": "", "cron: 0 0 1 * *": "", "interval: 90s": "", "minimum_interval: 1h": "",
	} {
		if got := everyOf(tree.Parse("", []byte(schedule), &diag.List{})); got != want {
			t.Errorf("%s: got %q, want %q", schedule, got, want)
		}
	}
}

func TestKubetest2Of(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"kubetest2 gce --up --env=A=1 --env=B=2":         `{deployer: gce, flags: {up: true, env: [A=1, B=2]}}`,
		"kubetest2 noop --test=node -- --skip-regex=":    `{deployer: noop, tester: node, testerFlags: {skip-regex: ""}}`,
		"kubetest2 noop --test=exec -- --run=a b":        `{deployer: noop, tester: exec, testerArgs: [--run=a, b]}`,
		"kubetest2 gce --zone a":                         "",
		"kubetest2 gce --zone=$(ZONE)":                   "",
		"kubetest2 gce -- --focus=a":                     "",
		"kubetest2 noop --test=node --test=exec -- --up": "",
		"make test": "",
	} {
		container := tree.NewMap(nowhere).With("args", texts(strings.Fields(line)...))
		got := kubetest2Of(newSetting(containersPath, tree.NewList(nowhere, container)).asLayer().Get("job"))
		if want == "" && got != nil || want != "" && !tree.Equal(got, tree.Parse("", []byte(want), &diag.List{})) {
			t.Errorf("%s: got %+v, want %s", line, got, want)
		}
	}
}

var seedFiles = []string{
	"periodics:\n# a\n- name: ci-a-arm64 # b\n  cron: 0 1 * * *\n  extra_refs: [{org: o, repo: r, base_ref: release-1.2}]\n" +
		"  spec: &s {containers: [{image: 'a:v1', args: [kubetest2, noop, --up], env: [{name: A, value: '{{b}}'}]}]}\n" +
		"- {name: ci-a, interval: 1h, spec: *s, annotations: {testgrid-dashboards: 'a, b'}}\n",
	"presubmits:\n  o/r:\n  - &j {name: a, branches: [main], max_concurrency: 1}\n  - <<: *j\n    branches: [v1.2]\n" +
		"    spec:\n      containers:\n      - args:\n        - a # b\n        - --c=d\n" +
		"presets:\n- labels: {a: b}\n  env: [{name: A, value: b}]\n",
	"periodics:\n- name: a\n  \"\\0\": b # c\n",
}

// isRefusedOrWritten holds that any file is refused with a reason, or gives a spec that can be read.
func isRefusedOrWritten(t *testing.T, project *build.Plan, content string) {
	file, problems := parsed(content)
	if problems.Errors() > 0 {
		return
	}
	sources := []*jobFile{file}
	converts := len(content)%2 == 0
	respell(sources)
	prepare(sources, Options{Every: converts, Kubetest2: converts})
	files, err := newDesign(sources, project, nil).files()
	must(t, err)
	for name, written := range files {
		var faults diag.List
		if tree.Parse(name, written, &faults) == nil {
			t.Fatalf("%q gives %v in:\n%s", content, faults.Sorted(), written)
		}
	}
}

func FuzzJobFile(f *testing.F) {
	for _, seed := range seedFiles {
		f.Add(seed)
	}
	project := &build.Plan{Files: source.Files{Dir: f.TempDir()}}
	f.Fuzz(func(t *testing.T, content string) { isRefusedOrWritten(t, project, content) })
}

// TestOddValuesInAJobFile swaps whole values, which a fuzzer's changes of single bytes seldom do.
func TestOddValuesInAJobFile(t *testing.T) {
	t.Parallel()
	value := regexp.MustCompile(`\[[^][{}]*\]|\{[^][{}]*\}|[\w./-]+`)
	odd := strings.Fields(`null {} [] "" [null] [{}] [[]] {a:} ~ - _ ci- main 1.2 arm64 é "{{" "a\nb" "\n" "\0"
		*j *s name args spec containers`)
	project := &build.Plan{Files: source.Files{Dir: t.TempDir()}}
	random := rand.New(rand.NewPCG(1, 0))
	for range 3000 {
		content := seedFiles[random.IntN(len(seedFiles))]
		for range 1 + random.IntN(3) {
			places := value.FindAllStringIndex(content, -1)
			at := places[random.IntN(len(places))]
			content = content[:at[0]] + odd[random.IntN(len(odd))] + content[at[1]:]
		}
		isRefusedOrWritten(t, project, content)
	}
}
