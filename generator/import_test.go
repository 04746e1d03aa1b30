package generator_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator"
)

// handWritten is a folder of job files beside a project.
type handWritten struct {
	fixture
	project fixture
	options generator.ImportOptions
}

func newHandWritten(t *testing.T, jobs string) handWritten {
	h := handWritten{fixture: fixture{t, filepath.Join(t.TempDir(), "team")}, project: fixture{t, t.TempDir()}}
	h.write("jobs.yaml", jobs)
	return h
}

// imports returns the whole spec, and all that was said.
func (h handWritten) imports(names ...string) (spec, said string) {
	h.t.Helper()
	imported, err := generator.Import(h.t.Context(), h.project.dir, h.paths(names), h.options)
	h.must(err)
	var text strings.Builder
	imported.Warnings.Print(&text)
	for _, name := range imported.Written {
		spec += h.project.read(name)
	}
	return spec, text.String() + strings.Join(slices.Concat(imported.Skipped, imported.Changes), "\n") + imported.Summary
}

func (h handWritten) paths(names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, h.path(name))
	}
	return paths
}

func (h handWritten) isRefused(names []string, texts ...string) {
	h.t.Helper()
	before := h.project.snapshot(".")
	_, err := generator.Import(h.t.Context(), h.project.dir, h.paths(names), h.options)
	if err == nil {
		h.t.Fatalf("import succeeded; want %q", texts)
	}
	assertHolds(h.t, describeFailure(err), texts...)
	assertSame(h.t, before, h.project.snapshot("."))
}

func assertHolds(t *testing.T, whole string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(whole, part) {
			t.Errorf("%q is missing from:\n%.4000s", part, whole)
		}
	}
}

func handWrittenPeriodic(name, args string) string {
	return fmt.Sprintf(`- name: %s
  interval: 4h
  cluster: build
  decorate: true
  decoration_config: {timeout: 90m}
  annotations: {testgrid-dashboards: team-blocking}
  spec:
    containers:
    - image: example.test/runner:v1
      command: [runner.sh]
      args: [%s]
      resources: {limits: {cpu: 4, memory: 6Gi}, requests: {cpu: 4, memory: 6Gi}}
`, name, args)
}

const oddJobs = `# Owned by the node team.
prow_ignored:
  # The pod of every job.
  pod: &pod
    containers: [{image: "example.test/runner:v1", command: [run]}]
presets:
# Keys for the machines.
- labels: {preset-ssh: "true"}
  env: [{name: KEY, value: "{{not a template}}"}, {name: GO, value: 1.20}]
presubmits:
  org/repo:
  # Blocks merges.
  - &first
    name: pull-unit
    branches: [main]
    always_run: true # since March
    max_concurrency: 1
    max_concurrency: 2
    optinal: true
    reporter_config: {slack: {report_template: '{{.Status.State}}', job_states_to_report: []}}
    spec: *pod
  - <<: *first
    branches: [old]
    optional: false # on purpose
`

func TestImportKeepsWhatProwReads(t *testing.T) {
	t.Parallel()
	h := newHandWritten(t, oddJobs)
	spec, said := h.imports("jobs.yaml")
	assertHolds(t, spec, "# Owned by the node team.", "# Keys for the machines.", "# Blocks merges.", "since March", "optional: on purpose",
		"# The pod of every job.")
	assertHolds(t, said, `jobs.yaml:17:5: warning: left out, since "max_concurrency" is repeated`,
		`Prow reads no key "optinal"`, `Prow reads the unquoted 1.20 as "1.2"`)
	h.project.generate()
	assertHolds(t, h.project.read("jobs/prow/imported-presets.yaml"), "{{not a template}}")
	generated := h.project.read("jobs/prow/imported-jobs.yaml")
	shared := []string{"name: pull-unit", `"{{.Status.State}}"`, "job_states_to_report: []", "max_concurrency: 2", "runner:v1"}
	for _, inBoth := range shared {
		assertSame(t, inBoth+" 2", fmt.Sprint(inBoth, " ", strings.Count(generated, inBoth)))
	}
}

func TestImportWaivesDriftOnlyWhereItIs(t *testing.T) {
	t.Parallel()
	const suite = "kubetest2, noop, --test=node, --, --repo-root=., --gcp-zone=z, --timeout="
	h := newHandWritten(t, "periodics:\n"+handWrittenPeriodic("slow", suite+"3h")+handWrittenPeriodic("quick", suite+"10m"))
	spec, said := h.imports("jobs.yaml")
	assertHolds(t, said, "jobs.yaml:12:", "[timeout]", "timeout (1 job)")
	assertSame(t, 1, strings.Count(spec, "timeout: as imported"))
	h.project.generate()
	h.project.edit("matrix/jobs.yaml", "10m", "5h")
	h.project.refuses("[timeout]", "in quick")
}

func TestImportAddsToAProject(t *testing.T) {
	t.Parallel()
	h := newHandWritten(t, "")
	h.project = newFixture(t, "axes: {os: [cos, ubuntu]}\ngrids: {ci-e2e: {use: base, periodic: {every: 24h}}}\n")
	h.write("grid.yaml", "periodics:\n"+handWrittenPeriodic("ci-e2e-cos", "cos")+handWrittenPeriodic("ci-e2e-ubuntu", "ubuntu"))
	before := h.project.snapshot(".")
	_, said := h.imports("grid.yaml")
	assertHolds(t, said, `generate will declare 1 dashboard of these jobs, such as "team-blocking"`)
	for name, content := range before {
		assertSame(t, content, h.project.read(name))
	}
	assertSame(t, []string{"ci-ci-e2e-cos", "ci-ci-e2e-ubuntu", "ci-e2e-cos", "ci-e2e-ubuntu"}, slices.Sorted(maps.Keys(h.project.jobs())))
	h.isRefused([]string{"grid.yaml"}, "grid.yaml:2:3: the spec gives a periodic named ci-e2e-cos already")
}

func TestImportWithProwsOwnSettings(t *testing.T) {
	t.Parallel()
	h := newHandWritten(t, "periodics:\n- {name: ci-a, interval: 1h, namespace: pods, "+
		"spec: {containers: [{image: 'example.test/runner:v1', command: [run]}]}}\n")
	h.isRefused([]string{"jobs.yaml"}, "Prow refuses the job", "prowConfig: PATH")
	h.project.write("config.yaml", "pod_namespace: pods\n")
	h.project.write("matrix/prow.yaml", "prowConfig: config.yaml\n")
	spec, _ := h.imports("jobs.yaml")
	assertHolds(t, spec, "namespace: pods", "dashboardGroup: imported")
}

func TestImportBadInput(t *testing.T) {
	t.Parallel()
	h := newHandWritten(t, "periodics:\n"+handWrittenPeriodic("ci-good", "a"))
	for name, content := range map[string]string{
		"images.yaml": "images: {cos: {project: p}}\n", "list.yaml": "- a\n",
		"config.yaml": "plank: {}\npresets: []\n",
		"broken.yaml": "periodics:\n\t- name: a\n",
		"typed.yaml":  "periodics:\n- name: a\n  decorate: perhaps\n", "empty.yaml": "# Nothing yet.\n",
		"number.yaml":  "periodics:\n- name: a\n  max_concurrency: 1\n  labels: {a: b, go: 1.20}\n",
		"refused.yaml": "periodics:\n" + strings.Replace(handWrittenPeriodic("ci-bad", "a"), "4h", "often", 1),
	} {
		h.write(name, content)
	}
	h.isRefused([]string{"jobs.yaml", "images.yaml", "list.yaml", "config.yaml", "broken.yaml", "typed.yaml", "absent.yaml"},
		"images.yaml:1:1: not job configuration", "list.yaml:1:1: not job configuration",
		"config.yaml:1:1: not job configuration: it is Prow's own",
		"broken.yaml:2:1: the line is indented with a tab", "typed.yaml:3:13: not job configuration",
		"absent.yaml:1:1: cannot read the file", "nothing was imported")
	h.isRefused([]string{"number.yaml"}, "number.yaml:4:22: not job configuration", "put it in quotes")
	h.isRefused([]string{"empty.yaml"}, "there are no jobs to import")
	h.isRefused([]string{"jobs.yaml", "refused.yaml"}, "refused.yaml:3:13: Prow refuses the job")
}

func TestImportWritesNothingUnlessTheJobsMatch(t *testing.T) {
	t.Parallel()
	// The generator drops a job's own repository from extra_refs.
	h := newHandWritten(t, `presubmits:
  org/repo:
  - name: pull-twice
    decorate: true
    extra_refs: [{org: org, repo: repo, base_ref: main}]
    spec: {containers: [{image: "example.test/runner:v1", command: [run]}]}
`)
	h.isRefused([]string{"jobs.yaml"}, "jobs.yaml:3:5: the spec would not give pull-twice as it is: extra_refs")
}

func TestImportFolderAsProwReadsIt(t *testing.T) {
	t.Parallel()
	h := newHandWritten(t, "# GENERATED FILE - DO NOT EDIT\nperiodics:\n"+handWrittenPeriodic("ci-top", "a"))
	h.write("sub/jobs.yml", "periodics:\n"+handWrittenPeriodic("ci-below", "b"))
	h.write("sub/hidden.yaml", "periodics:\n"+handWrittenPeriodic("ci-hidden", "c"))
	h.write("sub/.prowignore", "hidden.yaml\n")
	h.write("images.yaml", "images: {}\n")
	h.project.dir = h.project.path("not/there/yet")
	spec, said := h.imports(".", "jobs.yaml")
	assertHolds(t, said, "images.yaml:1:1: warning: left out, as not job configuration", "says that the file is generated")
	assertSame(t, false, strings.Contains(spec, "DO NOT EDIT"))
	assertSame(t, []string{"ci-below", "ci-top"}, slices.Sorted(maps.Keys(h.project.jobs())))
}
