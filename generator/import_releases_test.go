package generator_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/prowgrid/prowgrid/generator"
)

// branchPeriodic is a job of one branch of o/app. container holds its keys besides the image.
func branchPeriodic(name, branch, dashboard, container string) string {
	return fmt.Sprintf(`- name: %s
  interval: 4h
  decorate: true
  extra_refs: [{org: o, repo: app, base_ref: %s}]
  annotations: {testgrid-dashboards: %s}
  spec: {containers: [{image: "example.test/kubekins-e2e:v1-master", %s}]}
`, name, branch, dashboard, container)
}

// movedScripts has two tests on three branches. Master has moved its scripts, and has a test of its own.
func movedScripts() string {
	jobs := "periodics:\n"
	for _, b := range []struct{ branch, suffix, dashboard, folder, cpu, version string }{
		{"main", "", "app-main", "hack", "4", "v1.33.1"},
		{"release-3.6", "-release36", "app-3.6", "scripts", "2", "v1.32.4"},
		{"release-3.5", "-release35", "app-3.5", "scripts", "2", "v1.31.9"},
	} {
		for _, test := range []string{"unit", "lint"} {
			container := fmt.Sprintf("command: [%s/%s.sh], env: [{name: K8S, value: %s}], resources: {limits: {cpu: %s}}",
				b.folder, test, b.version, b.cpu)
			jobs += branchPeriodic("ci-"+test+b.suffix, b.branch, b.dashboard, container)
		}
	}
	return jobs + branchPeriodic("ci-tip", "main", "app-main", "command: [tip]") +
		branchPeriodic("ci-legacy-release36", "release-3.6", "app-3.6", "command: [legacy]")
}

func (f fixture) namesEndingIn(suffix string) []string {
	names := slices.Sorted(maps.Keys(f.jobs()))
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, suffix) })
}

func (f fixture) setImage(pin, image string) {
	f.t.Helper()
	_, err := generator.SetPin(f.t.Context(), f.dir, generator.Pin{Name: pin, Release: "master", Image: image})
	f.must(err)
}

func (f fixture) jobsWith(text string) []string {
	jobs := f.jobs()
	maps.DeleteFunc(jobs, func(_ string, j looseJob) bool { return !strings.Contains(fmt.Sprint(j), text) })
	return slices.Sorted(maps.Keys(jobs))
}

func TestACutOfAnImportGivesMastersJobs(t *testing.T) {
	t.Parallel()
	h := newHandWritten(t, movedScripts())
	spec, said := h.imports("jobs.yaml")
	assertHolds(t, said, "release has master, 3.6, 3.5")
	assertSame(t, false, strings.Contains(said, "Waived"))
	assertHolds(t, h.project.read("matrix/imported.yaml"), "k8s: v1.33.1", "k8s: v1.32.4", "k8s: v1.31.9")
	assertSame(t, 1, strings.Count(spec, "v1.32.4"))

	before := h.project.jobs()
	change := h.project.cut("3.7")
	after := h.project.jobs()
	assertSame(t, []string{"ci-lint-release37", "ci-unit-release37"}, h.project.namesEndingIn("37"))
	assertSame(t, before["ci-unit"]["spec"], after["ci-unit-release37"]["spec"])
	for name, job := range before {
		assertSame(t, job, after[name])
	}
	assertSame(t, []string{
		`annotations.testgrid-dashboards: "...main" -> "...3.7" (ci-unit-release37, ci-lint-release37)`,
		`extra_refs[o/app].base_ref: "main" -> "release-3.7" (ci-unit-release37, ci-lint-release37)`,
		`name: gains "-release37" (ci-unit-release37, ci-lint-release37)`,
	}, change.Differences)
	assertSame(t, []string{"app-3.7"}, change.Dashboards)
	assertHolds(t, strings.Join(change.MasterOnly, "\n"), "matrix/jobs.yaml:", "(ci-tip)")

	// The release keeps what it was cut with, and the next cut takes what master has by then.
	h.project.edit("matrix/imported.yaml", "k8s: v1.33.1", "k8s: v1.34.0")
	h.project.setImage("kubekins-e2e", "example.test/kubekins-e2e:v2-master")
	h.project.cut("3.8")
	assertSame(t, []string{"ci-lint", "ci-lint-release38", "ci-unit", "ci-unit-release38"}, h.project.jobsWith("v1.34.0"))
	assertSame(t, []string{"ci-lint", "ci-lint-release38", "ci-tip", "ci-unit", "ci-unit-release38"}, h.project.jobsWith("v2-master"))
}

func TestAnImportRaisesNoAlarmOfItsOwn(t *testing.T) {
	t.Parallel()
	jobs := "periodics:\n"
	for _, branch := range []string{"main", "release-1.14"} {
		jobs += fmt.Sprintf("- {name: ci-%s, interval: 1h, decorate: true, spec: {containers: [{image: 'a.test/kubekins-e2e:v1-1.36', command: [a]}]},\n"+
			"   extra_refs: [{org: o, repo: app, base_ref: %[1]s}, {org: kubernetes, repo: kubernetes, base_ref: master}]}\n", branch)
	}
	h := newHandWritten(t, jobs)
	h.project.write("matrix/policy.yaml", "policy: kubernetes\n")
	_, said := h.imports("jobs.yaml")
	assertSame(t, false, strings.Contains(said, "release-image"))
	h.project.cut("1.15")
	var warnings strings.Builder
	h.project.generate().Warnings.Print(&warnings)
	assertSame(t, "", warnings.String())
}

func TestACutOfAnImportPassesWhatTheImportWaived(t *testing.T) {
	t.Parallel()
	long := "ci-" + strings.Repeat("long-", 12) + "unit"
	h := newHandWritten(t, "periodics:\n"+
		branchPeriodic(long, "main", "app", `command: [run, "--a='b'"]`)+
		branchPeriodic(long+"-1-5", "release-1.5", "app", "command: [run]"))
	h.imports("jobs.yaml")
	h.project.cut("1.6")
	assertSame(t, []string{long + "-1-6"}, h.project.namesEndingIn("1-6"))
}

func TestReleasesInListsOfBranches(t *testing.T) {
	t.Parallel()
	presubmit := func(name, branches string) string {
		return fmt.Sprintf("  - {name: pull-%s, branches: [%s], spec: {containers: [{image: 'a.test/a:v1', command: [%[1]s]}]}}\n", name, branches)
	}
	h := newHandWritten(t, "presubmits:\n  o/app:\n"+presubmit("unit", `^main$, ^release-1\.9$, ^release-1\.8$`)+
		presubmit("ready", "main, release-1.10, release-1.9")+presubmit("tip", "main"))
	_, said := h.imports("jobs.yaml")
	assertHolds(t, said, "release has master, 1.10, 1.9, 1.8")
	h.project.edit("matrix/imported.yaml", `"1.10": {}`, "")
	branchesOf := func(name string) string { return fmt.Sprint(h.project.jobs()[name]["branches"]) }
	h.project.cut("1.10")
	assertSame(t, `[^main$ ^release-1\.10$ ^release-1\.9$ ^release-1\.8$]`, branchesOf("pull-unit"))
	assertSame(t, "[main release-1.10 release-1.9]", branchesOf("pull-ready"))
	h.project.retire("1.9")
	assertSame(t, `[^main$ ^release-1\.10$ ^release-1\.8$] [main]`, branchesOf("pull-unit")+" "+branchesOf("pull-tip"))
}

// forkedJobs is laid out as test-infra's config-forker leaves it. The master job of pull-other belongs to another team.
var forkedJobs = map[string]string{
	"node/node.yaml": `presubmits:
  kubernetes/kubernetes:
  - name: pull-node
    skip_branches: [release-\d+\.\d+]
    annotations:
      fork-per-release: "true"
      fork-per-release-replacements: latest-fast.txt -> latest-{{.Version}}.txt, ci/fast -> ci
      testgrid-dashboards: node
      testgrid-alert-email: node@example.test
    spec: {containers: [{image: "a.test/kubekins-e2e:v1-master", command: [new, --dir=ci/fast, --marker=latest-fast.txt]}]}
`,
	"release/1.37.yaml": `presubmits:
  kubernetes/kubernetes:
  - name: pull-node
    branches: [release-1.37]
    spec: {containers: [{image: "a.test/kubekins-e2e:v1-1.37", command: [old, --dir=ci, --marker=latest-1.37.txt]}]}
  - {name: pull-other, branches: [release-1.37], spec: {containers: [{image: "a.test/krte:v1-1.37", command: [other]}]}}
  - {name: pull-third, branches: [release-1.37], spec: {containers: [{image: "a.test/krte:v1-1.37", command: [third]}]}}
`,
}

func TestACutOfJobsThatWereForkedIntoAnotherFolder(t *testing.T) {
	t.Parallel()
	h := newHandWritten(t, "")
	for name, content := range forkedJobs {
		h.write(name, content)
	}
	_, said := h.imports("node", "release")
	assertHolds(t, said, "Keep one way to fork")
	change := h.project.cut("1.38")
	h.project.generate()
	cut := h.project.parseJobs(h.project.read("jobs/prow/release/imported-node-1.38.yaml"))["pull-node"]
	assertHolds(t, fmt.Sprint(cut), "branches:[release-1.38]", "[new --dir=ci --marker=latest-1.38.txt]", "kubekins-e2e:v1-1.38")
	assertSame(t, false, strings.Contains(fmt.Sprint(cut), "fork-per-release"))
	h.project.holds("matrix/pins/1.38.yaml", "a.test/krte:v1-1.38")
	assertHolds(t, strings.Join(change.WithoutMaster, "\n"), "pull-other, pull-third")
	assertHolds(t, strings.Join(change.Forked, "\n"), "pull-node")
}

func TestACutLeavesAnotherRepositorysReleasesAlone(t *testing.T) {
	t.Parallel()
	h := newHandWritten(t, movedScripts())
	operator := branchPeriodic("ci-operator", "main", "op", "command: [op]") + branchPeriodic("ci-operator-0-2", "release-0.2", "op", "command: [op]")
	h.write("operator.yaml", "periodics:\n"+strings.ReplaceAll(operator, "repo: app", "repo: operator"))
	h.imports(".")
	assertSame(t, 2, h.project.cut("3.7").Added)
	assertSame(t, 1, h.project.cut("0.3").Added)
	assertSame(t, []string{"ci-operator-0-3"}, h.project.namesEndingIn("0-3"))
}

func TestImportFindsNoAxisByAccident(t *testing.T) {
	t.Parallel()
	jobs := "periodics:\n"
	for name, arg := range map[string]string{"shard-2-1": "1/2", "shard-2-2": "2/2", "e2e-1-33": "v1.33", "e2e-1-34": "v1.34"} {
		tools := "  extra_refs: [{org: o, repo: tools, base_ref: release-0.7}, {org: o, repo: app, base_ref: main}]\n"
		jobs += handWrittenPeriodic("ci-"+name, arg) + tools
	}
	h := newHandWritten(t, jobs)
	spec, _ := h.imports("jobs.yaml")
	assertHolds(t, spec, `version: ["1.34", "1.33"]`, "shard-2-1:", "shard-2-2:")
	assertSame(t, false, strings.Contains(spec, "release:"))
}

func TestASecondImportAddsItsImagesToThePins(t *testing.T) {
	t.Parallel()
	h := newHandWritten(t, movedScripts())
	h.imports("jobs.yaml")
	more := branchPeriodic("ci-docs", "main", "docs", "command: [docs]") + branchPeriodic("ci-docs-3-6", "release-3.6", "docs", "command: [docs]")
	h.write("docs.yaml", "periodics:\n"+strings.ReplaceAll(more, "kubekins-e2e:v1-master", "hugo:v7"))
	h.imports("docs.yaml")
	h.project.holds("matrix/pins/3.6.yaml", "hugo:v7", "kubekins-e2e:v1-master")
	h.project.setImage("hugo", "example.test/hugo:v8")
	assertSame(t, []string{"ci-docs"}, h.project.jobsWith("hugo:v8"))
}

func earlyImport(t *testing.T) fixture {
	f := fixture{t, t.TempDir()}
	content, err := os.ReadFile("testdata/early-import.txtar")
	f.must(err)
	for _, file := range txtar.Parse(content).Files {
		f.write(file.Name, string(file.Data))
	}
	return f
}

func TestAnEarlyImportStillGivesItsJobs(t *testing.T) {
	t.Parallel()
	f := earlyImport(t)
	stored := f.parseJobs(f.read("jobs/prow/imported-app.yaml"))
	assertSame(t, 6, len(stored))
	assertSame(t, stored, f.jobs())
}

// The changelog gives these two ways.
func TestAnEarlyImportStopsFollowingMaster(t *testing.T) {
	t.Parallel()
	onMaster := []string{"ci-lint-main", "ci-unit-main"}
	byHand := earlyImport(t)
	for _, release := range []string{"1.9", "1.8"} {
		byHand.write("matrix/pins/"+release+".yaml", byHand.read("matrix/pins/master.yaml"))
	}
	byHand.edit("matrix/app.yaml", "masterPin", "pin")
	byHand.setImage("golang", "golang:1.26.0")
	assertSame(t, onMaster, byHand.jobsWith("golang:1.26.0"))

	again := handWritten{fixture: earlyImport(t), project: fixture{t, t.TempDir()}}
	again.imports("jobs/prow")
	again.project.setImage("golang", "golang:1.26.0")
	assertSame(t, onMaster, again.project.jobsWith("golang:1.26.0"))
	again.project.cut("1.10")
	assertSame(t, []string{"ci-unit-main", "ci-unit-release-1-10"}, again.project.jobsWith("hack/unit.sh"))
}
