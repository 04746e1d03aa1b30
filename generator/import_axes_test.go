package generator_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/prowgrid/prowgrid/generator"
)

// releasedJobs has a folder for each branch, in which unit tests run on two architectures and e2e tests on two systems.
func releasedJobs(t *testing.T) handWritten {
	h := newHandWritten(t, "")
	h.must(os.Remove(h.path("jobs.yaml")))
	for branch, suffix := range map[string]string{"main": "", "release-1.9": "-1-9", "release-1.10": "-1-10"} {
		jobs := "periodics:\n"
		add := func(name, args, more string) {
			job := handWrittenPeriodic(name+suffix, args)
			job = strings.Replace(job, "runner:v1", "runner:v20260101-"+branch, 1)
			refs := fmt.Sprintf("  extra_refs: [{org: o, repo: r, base_ref: %s}, {org: o, repo: tools, base_ref: main}]\n", branch)
			jobs += strings.Replace(job, "  spec:\n", refs+"  spec:\n"+more, 1)
		}
		add("ci-unit", "unit", "    nodeSelector: {kubernetes.io/arch: amd64}\n")
		add("ci-unit-arm64", "unit", "    nodeSelector: {kubernetes.io/arch: arm64}\n    tolerations: [{key: arch, value: arm64}]\n")
		add("ci-e2e-cos", "e2e, --os=cos", "")
		add("ci-e2e-ubuntu", "e2e, --os=ubuntu", "")
		h.write("r/"+branch+"/r-"+branch+".yaml", jobs)
	}
	return h
}

func TestImportFindsTheRealAxes(t *testing.T) {
	t.Parallel()
	h := releasedJobs(t)
	spec, said := h.imports(".")
	assertHolds(t, said, "12 jobs", "release has master, 1.10, 1.9", "arch has amd64, arm64", "os has cos, ubuntu", "Pinned 3 images")
	assertHolds(t, spec, "master: {branch: main}", `base_ref: "{{.branch}}"`, "repo: tools, base_ref: main", "--os={{.os}}")
	assertSame(t, 1, strings.Count(spec, "runner:v20260101-main"))
	var warnings strings.Builder
	h.project.generate().Warnings.Print(&warnings)
	assertSame(t, "", warnings.String())
	assertHolds(t, h.project.read("jobs/prow/r/release-1.9/imported-r-1.9.yaml"), "name: ci-unit-arm64-1-9")
	if _, err := os.Stat(h.project.path("jobs/testgrid")); err == nil {
		t.Error("dashboards that exist already were declared")
	}
}

func TestAfterImportAReleaseAnArchitectureAndAnImageAreOneEditEach(t *testing.T) {
	t.Parallel()
	h := releasedJobs(t)
	h.imports(".")
	pin := generator.Pin{Name: "runner", Release: "master", Image: "example.test/new:v20260202"}
	_, err := generator.SetPin(t.Context(), h.project.dir, pin)
	h.must(err)
	_, err = generator.CutRelease(t.Context(), h.project.dir, "1.11")
	h.must(err)
	h.project.edit("matrix/imported.yaml", "arm64]", "arm64, s390x]")
	h.project.generate()
	cut := h.project.parseJobs(h.project.read("jobs/prow/r/release-1.11/imported-r-1.11.yaml"))
	assertSame(t, []string{"ci-e2e-cos-1-11", "ci-e2e-ubuntu-1-11", "ci-unit-1-11", "ci-unit-arm64-1-11", "ci-unit-s390x-1-11"},
		slices.Sorted(maps.Keys(cut)))
	assertHolds(t, fmt.Sprint(cut["ci-unit-s390x-1-11"]),
		"base_ref:release-1.11", "kubernetes.io/arch:s390x", "key:arch value:s390x", "example.test/new:v20260202")
}

func TestImportWithNamedAxes(t *testing.T) {
	t.Parallel()
	jobs := "periodics:\n"
	for _, name := range []string{"calico-main", "cilium-main", "cilium-stable"} {
		cni, branch, _ := strings.Cut(name, "-")
		jobs += handWrittenPeriodic("ci-net-"+name, "--cni="+cni) + "  extra_refs: [{org: o, repo: r, base_ref: " + branch + "}]\n"
	}
	h := newHandWritten(t, jobs)
	name := func(axes ...string) {
		parsed, err := generator.ParseImportAxes(axes)
		h.must(err)
		h.options.Axes = parsed
	}
	name("cni=calico,cilum")
	h.isRefused([]string{"jobs.yaml"}, `--axis cni: no job has the word "cilum" in its name; did you mean "cilium"?`)
	name("release=main,next")
	h.isRefused([]string{"jobs.yaml"}, `--axis release: no job tests a branch for "next"`)
	name("cni=calico,cilium", "release=main,stable")
	spec, said := h.imports("jobs.yaml")
	assertHolds(t, said, "cni has calico, cilium", "release has master, stable", "1 grid")
	assertHolds(t, spec, "--cni={{.cni}}")
	for _, invalid := range [][]string{{"cni"}, {"cni="}, {"cni=a,,b"}, {"kind=a"}, {"a-b=c"}, {"cni=a", "cni=b"}} {
		if _, err := generator.ParseImportAxes(invalid); err == nil {
			t.Errorf("--axis %q was accepted", invalid)
		}
	}
}

func TestImportConvertsOnRequest(t *testing.T) {
	t.Parallel()
	const line = "kubetest2, noop, --test=node, --, --repo-root=., --gcp-zone=z, --timeout=1h"
	weekdays := strings.Replace(handWrittenPeriodic("ci-weekdays", "lint"), "interval: 4h", "cron: 0 4 * * 1-5", 1)
	h := newHandWritten(t, "periodics:\n"+handWrittenPeriodic("ci-node", line)+weekdays)
	h.options = generator.ImportOptions{Every: true, Kubetest2: true}
	spec, said := h.imports("jobs.yaml")
	assertHolds(t, spec, "every: 4h", "deployer: noop", "gcp-zone: z", "cron: 0 4 * * 1-5")
	assertHolds(t, said, `ci-node: interval: "4h" -> none`, "ci-node: cron: none -> ", "args (order)", "but for the 3 changes above")
}

func TestImportSkipsCoveredJobs(t *testing.T) {
	t.Parallel()
	h := newHandWritten(t, unitTests+"presets: [{labels: {preset-kept: 'true'}}]\nperiodics:\n"+handWrittenPeriodic("ci-other", "lint"))
	h.options.SkipCovered = true
	h.isRefused([]string{"jobs.yaml"}, "--skip-covered needs a project")
	h.project = newFixture(t, overlapSpec)
	spec, said := h.imports("jobs.yaml")
	assertHolds(t, said, "old, covered by pull-unit", "Imported 1 job and 1 preset", "Left out 1 job")
	assertHolds(t, spec, "ci-other", "preset-kept")
}

func TestSecondImportFitsBesideTheFirstsAxes(t *testing.T) {
	t.Parallel()
	h := releasedJobs(t)
	h.imports(".")
	for folder, releases := range map[string][]string{"same": {"1.9", "1.10"}, "other": {"3.1", "3.2"}} {
		jobs := "periodics:\n"
		for _, release := range releases {
			jobs += handWrittenPeriodic("ci-"+folder+"-"+release, folder)
			jobs += "  extra_refs: [{org: o, repo: s, base_ref: release-" + release + "}]\n"
		}
		h.write(folder+"/"+folder+".yaml", jobs)
		h.imports(folder)
	}
	assertHolds(t, h.project.read("matrix/same.yaml"), "over: [release]")
	assertHolds(t, h.project.read("matrix/other.yaml"), `imported_release: ["3.2", "3.1"]`)
}

func TestImportKeepsAnnotationsOfOurPrefix(t *testing.T) {
	t.Parallel()
	owned := strings.Replace(handWrittenPeriodic("ci-a", "a"), "annotations: {", "annotations: {prowgrid/owner: ann, ", 1)
	h := newHandWritten(t, "periodics:\n"+owned)
	h.imports("jobs.yaml")
	h.project.generate()
	assertHolds(t, h.project.read("jobs/prow/imported-jobs.yaml"), "prowgrid/owner: ann")
}

func TestOneMissingSettingOfProwsIsOneError(t *testing.T) {
	t.Parallel()
	jobs := "periodics:\n"
	for i := range 5 {
		jobs += fmt.Sprintf("- {name: ci-%c, interval: 1h, spec: {containers: [{name: a, image: 'a.test/a:v1', command: [a]}, "+
			"{name: b, image: 'a.test/a:v1', command: [b%d]}]}}\n", 'a'+i, i)
	}
	h := newHandWritten(t, jobs)
	h.isRefused([]string{"jobs.yaml"}, "in 5 jobs", "decorate_all_jobs", "1 error; nothing was imported")
}

func TestImportsIntoANewFolderTakeTurns(t *testing.T) {
	t.Parallel()
	h := newHandWritten(t, "")
	h.project.dir = h.project.path("new")
	var group sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		h.write(name+".yaml", "presets: [{labels: {preset-"+name+": 'true'}}]\nperiodics:\n"+handWrittenPeriodic("ci-"+name, name))
		group.Go(func() {
			if _, err := generator.Import(t.Context(), h.project.dir, h.paths([]string{name + ".yaml"}), h.options); err != nil {
				t.Error(describeFailure(err))
			}
		})
	}
	group.Wait()
	h.project.generate()
	assertHolds(t, h.project.read("jobs/prow/imported-presets.yaml"), "preset-a", "preset-b", "preset-c")
}
