package generator_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/generator"
)

// taggedTests has a made-up test for each feature that SIG Node's jobs name, with each mix of the tags that pick a lane.
func taggedTests() string {
	features := strings.Fields(`CPUManager CriProxy DynamicResourceAllocation Eviction HugePages InPlacePodVerticalScaling
		KubeletCredentialProviders LockContention MemoryManager NodeSwap PodLevelResources ProcMountType SCTPConnectivity StandaloneMode
		SupplementalGroupsPolicy TopologyManager UserNamespacesHostNetworkSupport UserNamespacesPodSecurityStandards UserNamespacesSupport New`)
	subjects := []string{"plain", "[NodeConformance]", "[Conformance]", "[Benchmark]", "[Flaky]"}
	for _, feature := range features {
		subjects = append(subjects, strings.Replace("[Feature:"+feature+"]", "[Feature:Dynamic", "[DRA] [Feature:Dynamic", 1))
	}
	list := "The following spec names can be used with 'ginkgo run --focus/skip':\n"
	for _, subject := range subjects {
		for _, gate := range []string{"", " [Alpha] [Feature:OffByDefault]", " [Beta] [Feature:OffByDefault]"} {
			for _, pace := range []string{"", " [Serial]", " [Slow]", " [Serial] [Slow]"} {
				list += "    test/e2e_node/a_test.go:1: [sig-node] " + subject + gate + pace + "\n"
			}
		}
	}
	return list + "\n"
}

func TestStockRunsOrExcusesEachMixOfTags(t *testing.T) {
	t.Parallel()
	scratch := emptyFixture(t)
	scratch.write("list.txt", taggedTests())
	project := fixture{t, ".."}.openStock()
	scratch.must(project.ReadTestLists(scratch.path("list.txt")))
	releases := map[string]bool{}
	for _, job := range project.List().Jobs {
		releases[job.Axes["release"]] = true
	}
	delete(releases, "")
	for release := range releases {
		scratch.must(project.Choose([]string{"release=" + release}, ""))
		report, err := project.Tests("")
		scratch.must(err)
		if report.Check() != nil || len(report.Unread) > 0 {
			var said strings.Builder
			scratch.must(report.PrintGaps(&said))
			t.Errorf("on %s:\n%s", release, &said)
		}
	}

	scratch.must(project.Choose([]string{"release=" + generator.Master}, "AllAlpha=true"))
	report, err := project.Tests("[Feature:New] [Alpha] [Feature:OffByDefault] [Serial]")
	scratch.must(err)
	assertSame(t, []string{}, report.Nowhere)
}

func TestStockChecksEachReleasesTestsThoughOneFails(t *testing.T) {
	f := emptyFixture(t)
	newStandIns(f)
	f.write("bin/prowgrid", f.read("bin/prowgrid")+`[ "$6" != release=1.37 ]`)
	jobs := f.parseJobs(fixture{t, ".."}.read("jobs/prow/sig-node-grid-housekeeping.yaml"))
	run := runAmongStandIns(f, jobs["ci-node-grid-tests"], "", 0)
	if run.err == nil || !strings.HasSuffix(run.stderr, "on: 1.37\n") {
		t.Errorf("the job ends with %v, and says: %s", run.err, run.stderr)
	}
	const list = "/logs/my artifacts/tests-master.json"
	last := run.calls[len(run.calls)-3:]
	assertSame(t, "--branch=master", last[0][4])
	assertSame(t, "--ginkgo.json-report="+list, last[1][len(last[1])-1])
	assertSame(t, []string{"prowgrid", "tests", "--check", "--from", list, "--where", "release=master", "-C", "."}, last[2])
}

func TestStockGinkgoStopsBeforeItsRunnerKillsIt(t *testing.T) {
	t.Parallel()
	f := fixture{t, ".."}
	project := f.openStock()
	ginkgoTimeout := regexp.MustCompile(`--ginkgo\.timeout=(\S+)`)
	jobs := slices.DeleteFunc(project.List().Jobs, func(job generator.ListedJob) bool { return job.Axes["scenario"] == "" })
	for _, job := range jobs {
		tester := f.callOf(project, job.Name).Tester
		match := ginkgoTimeout.FindStringSubmatch(tester.Flag("test-args").Value.Text)
		if match == nil {
			t.Fatalf("%s gives Ginkgo no timeout", job.Name)
		}
		ofGinkgo, err := time.ParseDuration(match[1])
		f.must(err)
		ofRunner, err := time.ParseDuration(tester.Flag("timeout").Value.Text)
		f.must(err)
		if ofRunner-ofGinkgo < 5*time.Minute {
			t.Errorf("%s: Ginkgo stops after %v, and is killed after %v", job.Name, ofGinkgo, ofRunner)
		}
	}
	if len(jobs) < 300 {
		t.Errorf("only %d jobs run node e2e", len(jobs))
	}
}
