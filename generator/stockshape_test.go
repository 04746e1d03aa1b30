package generator_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/generator"
)

// stockPeriod is what docs/grid.md says of the tiers.
func stockPeriod(job generator.ListedJob) time.Duration {
	onMaster := job.Axes["release"] == generator.Master
	isBaseline := job.Grid == "conformance" && slices.Contains([]string{"ubuntu2604", "fedora-coreos"}, job.Axes["os"])
	switch {
	case isBaseline && onMaster:
		return 4 * time.Hour
	case isBaseline:
		return 8 * time.Hour
	case onMaster && !slices.Contains([]string{"extras", "containerd-versions", "capacity"}, job.Grid):
		return 24 * time.Hour
	}
	return 7 * 24 * time.Hour
}

func TestStockTiersAndAlertsHold(t *testing.T) {
	f := fixture{t, ".."}
	written := map[string]looseJob{}
	for _, text := range f.snapshot("jobs/prow") {
		maps.Copy(written, f.parseJobs(text))
	}
	listing := f.openStock().List()
	for _, job := range listing.Jobs {
		if len(job.Name) > 63 {
			t.Errorf("%s is too long for a label", job.Name)
		}
		if job.Kind != "periodic" || job.Axes["release"] == "" {
			continue
		}
		period := stockPeriod(job)
		if got, _ := time.ParseDuration(strings.Replace(job.Schedule, "7d", "168h", 1)); got != period {
			t.Errorf("%s runs every %s, not %v", job.Name, job.Schedule, period)
		}
		annotations := written[job.Name]["annotations"].(map[string]any)
		failures, err := strconv.Atoi(annotations["testgrid-num-failures-to-alert"].(string))
		f.must(err)
		stale, err := time.ParseDuration(annotations["testgrid-alert-stale-results-hours"].(string) + "h")
		f.must(err)
		const latest = 8 * 24 * time.Hour
		if time.Duration(failures)*period > latest || stale <= period || stale > latest {
			t.Errorf("%s runs every %v, and alerts after %d failures, or %v of silence", job.Name, period, failures, stale)
		}
	}
	for _, cell := range listing.Omitted {
		if cell.Reason == "" {
			t.Errorf("%s leaves out %v with no reason", cell.Grid, cell.Axes)
		}
	}
}

func TestStockSpansWhatTheManualSays(t *testing.T) {
	count := map[string]int{}
	releases := map[string]bool{}
	for _, job := range (fixture{t, ".."}).openStock().List().Jobs {
		release := job.Axes["release"]
		if release != "" {
			releases[release] = true
			count[job.Kind+" "+release+" "+job.Axes["scenario"]+job.Axes["workload"]]++
			count[job.Kind+" "+release+" "+job.Axes["workload"]+" "+job.Axes["cri"]]++
		}
	}
	assertSame(t, 8, count["periodic master pause containerd"])
	assertSame(t, 7, count["periodic master pause crio"])
	wanted := []string{
		"periodic master links-1ns crio", "periodic master links-4ns crio", "presubmit master pause", "presubmit master by-label",
	}
	for _, workload := range strings.Fields("links-1ns links-4ns configmap burst by-name by-label client list outage") {
		wanted = append(wanted, "periodic master "+workload+" containerd")
	}
	for release := range releases {
		wanted = append(wanted, "periodic "+release+" pause containerd", "periodic "+release+" pause crio")
		for _, scenario := range strings.Fields("conformance serial serial-slow features managers cgroupv1 swap standalone") {
			wanted = append(wanted, "periodic "+release+" "+scenario, "presubmit "+release+" "+scenario)
		}
	}
	for _, key := range wanted {
		if count[key] == 0 {
			t.Errorf("no job is a %s", key)
		}
	}
}

func TestStockEC2JobsOnBranchesMayUseANewerGo(t *testing.T) {
	f := fixture{t, ".."}
	project := f.openStock()
	for _, job := range project.List().Jobs {
		command, err := project.ShellCommand(job.Name)
		f.must(err)
		want := f.callOf(project, job.Name).Tester.Name.Text == "node" && job.Axes["cloud"] == "ec2" && job.Axes["release"] != generator.Master
		if got := strings.Contains(command, "export GOTOOLCHAIN=local+auto"); got != want {
			t.Errorf("%s sets GOTOOLCHAIN: %v", job.Name, got)
		}
	}
}

func gridExample(t *testing.T, comment string) string { return exampleIn(t, "docs/grid.md", comment) }

// exampleIn is the YAML in a page of the manual that opens with this comment.
func exampleIn(t *testing.T, page, comment string) string {
	t.Helper()
	manual := fixture{t, ".."}.read(page)
	match := regexp.MustCompile("(?s)```yaml\n# " + regexp.QuoteMeta(comment) + "[^\n]*\n(.*?)```").FindStringSubmatch(manual)
	if match == nil {
		t.Fatalf("%s has no example for %s", page, comment)
	}
	return match[1]
}

const blockingRulesGoHere = "# Rules that make a job block a release go here.\n"

func TestOneRuleMakesAStockJobBlockTheRelease(t *testing.T) {
	const name = "ci-node-conformance-fedora-coreos-crio-amd64-gce-master"
	f := stockCopy(t)
	before := f.jobs()
	f.edit("matrix/grid.yaml", blockingRulesGoHere, blockingRulesGoHere+gridExample(t, "matrix/grid.yaml, in templates.tiers"))
	after := f.jobs()
	assertClean(f)
	assertSame(t, "sig-release-master-blocking, sig-node-grid-master, sig-node-grid-fedora-coreos",
		after[name]["annotations"].(map[string]any)["testgrid-dashboards"])
	delete(before, name)
	assertKept(t, before, after)
}

// assertOnlyAdded holds that jobs were added, that each new one has the word in its name, and that no other changed.
func assertOnlyAdded(t *testing.T, before, after map[string]looseJob, word string) {
	t.Helper()
	assertKept(t, before, after)
	if len(after) == len(before) {
		t.Error("no job was added")
	}
	for name := range maps.Keys(after) {
		if before[name] == nil && !strings.Contains(name, word) {
			t.Errorf("%s was added too", name)
		}
	}
}

// The OS is the manual's own example, so that the example keeps working.
func TestAddingAnOSToTheStockGridChangesNoJob(t *testing.T) {
	f := stockCopy(t)
	before := f.jobs()
	f.edit("matrix/grid.yaml", "\n  os:\n", "\n  os:\n"+gridExample(t, "matrix/grid.yaml, under axes.os"))
	f.edit("matrix/pins/master.yaml", "\npins:\n", "\npins:\n"+gridExample(t, "matrix/pins/master.yaml"))
	assertOnlyAdded(t, before, f.jobs(), "-cos121-")
	assertClean(f)
}

func TestAddingAScenarioToTheStockGridChangesNoJob(t *testing.T) {
	f := stockCopy(t)
	before := f.jobs()
	f.edit("matrix/scenarios.yaml", "\n  scenario:\n", "\n  scenario:\n"+gridExample(t, "matrix/scenarios.yaml"))
	f.edit("matrix/e2e.yaml", "scenario: [slow, ", "scenario: [pod-resources, slow, ")
	assertOnlyAdded(t, before, f.jobs(), "-pod-resources-")
	assertClean(f)
}

func TestAStockCanaryRunsAsOftenAsItsJobAndAlertsNobody(t *testing.T) {
	f := stockCopy(t)
	before := f.jobs()
	f.edit("matrix/e2e.yaml", "\n  conformance:\n", "\n  conformance:\n"+gridExample(t, "matrix/e2e.yaml, under grids.conformance"))
	after := f.jobs()
	assertOnlyAdded(t, before, after, "-m125")
	const name = "ci-node-conformance-cos-containerd-amd64-gce-master-m125"
	assertSame(t, nil, after[name]["annotations"].(map[string]any)["testgrid-alert-email"])
	assertHolds(t, f.read("matrix/grid.lock"), "start "+name+" 24h ")
	assertClean(f)
}

func TestStockBranchesAreFrozen(t *testing.T) {
	f := stockCopy(t)
	f.edit("templates/node-e2e.yaml", "suiteTimeout: 65m", "suiteTimeout: 60m")
	f.refuses("release 1.34 is frozen", "--thaw")
}

func TestTheManualGivesTheStockGridsCost(t *testing.T) {
	f := fixture{t, ".."}
	manual := f.read("docs/grid.md")
	cost, err := f.openStock().Cost("grid")
	f.must(err)
	for _, share := range cost.Shares {
		row := regexp.MustCompile(fmt.Sprintf("(?m)^\\| `%s` .* %v \\|$", share.Value, share.RunsPerWeek))
		if share.Jobs > 1 && !row.MatchString(manual) {
			t.Errorf("docs/grid.md does not give %s its %v runs a week", share.Value, share.RunsPerWeek)
		}
	}
	if total := fmt.Sprintf("That is %v runs", cost.Total.RunsPerWeek); !strings.Contains(strings.ReplaceAll(manual, ",", ""), total) {
		t.Errorf("docs/grid.md does not say %q", total)
	}
}

func TestOneMoreReleaseOnlyAddsJobsAndFitsTheBudget(t *testing.T) {
	f := stockCopy(t)
	before := f.jobs()
	_, err := generator.CutRelease(t.Context(), f.dir, "1.99")
	f.must(err)
	assertOnlyAdded(t, before, f.jobs(), "-1-99")
	assertClean(f)
	cost, err := f.openStock().Cost("grid")
	f.must(err)
	if cost.Total.RunsPerWeek > 1300 {
		t.Errorf("%v runs a week", cost.Total.RunsPerWeek)
	}

	f.edit("matrix/grid.yaml", "every: 4h", "every: 1h")
	f.refuses("1300", "[budget]")
}
