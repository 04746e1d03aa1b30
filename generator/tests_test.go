package generator_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator"
)

const listedSpec = `testLists:
  - {where: {release: master}, file: tests/master.json}
  - {where: {release: 1.36}, file: tests/1.36.json}
axes:
  lane:
    quick: {vars: {skip: '\[Serial\]'}}
    serial: {vars: {skip: '\[Feature:Eviction\]|\[Feature:CPUManager\]|starts'}}
  release: [master, 1.36]
grids:
  e2e:
    periodic: {every: 24h}
    job:
      name: "ci-{{.lane}}-{{slug .release}}"
      decorate: true
      spec: {containers: [{image: "example.test/runner:v1", command: [runner.sh]}]}
    kubetest2:
      deployer: noop
      tester: ginkgo
      testerFlags: {timeout: 1h, test-package-marker: "{{.release}}", skip-regex: "{{.skip}}"}
`

const (
	starts   = "starts"
	restarts = "reboots [Serial]"
	evicts   = "evicts [Feature:Eviction] [Serial]"
	pinsCPUs = "pins [Feature:CPUManager] [Serial]"
)

// ginkgoReport is the little of Ginkgo's JSON report that a list needs.
func ginkgoReport(suite string, names ...string) string {
	var specs []string
	for _, name := range names {
		specs = append(specs, fmt.Sprintf(`{"LeafNodeType": "It", "LeafNodeText": %q}`, name))
	}
	return fmt.Sprintf(`[{"SuiteDescription": %q, "SpecReports": [%s]}]`, suite, strings.Join(specs, ", "))
}

func listedArchive() string {
	report := ginkgoReport("Kubernetes e2e suite", starts, restarts, evicts, pinsCPUs)
	return listedSpec + "-- tests/master.json --\n" + report + "\n-- tests/1.36.json --\n" + report
}

func (f fixture) withLists(where ...string) *generator.Project {
	f.t.Helper()
	project, err := generator.Open(f.dir)
	f.must(err)
	f.must(project.ReadTestLists(""))
	f.must(project.Choose(where, ""))
	return project
}

func (f fixture) tests(where ...string) *generator.TestReport {
	f.t.Helper()
	report, err := f.withLists(where...).Tests("")
	f.must(err)
	return report
}

func TestAJobThatCannotBeReadCountsAsNeitherAllNorNone(t *testing.T) {
	f := newFixture(t, listedArchive())
	assertSame(t, []string{evicts, pinsCPUs}, f.tests().Nowhere)

	f.edit("matrix/grid.yaml", "    kubetest2:", `    rules:
      - where: {lane: serial, release: 1.36}
        kubetest2: {setup: [SKIP=$(cat skip)], testerFlags: {skip-regex: {shell: $SKIP}}}
    kubetest2:`)
	report := f.tests()
	assertSame(t, []string{}, report.Nowhere)
	assertSame(t, []string{evicts, pinsCPUs}, report.Unsure)
	assertSame(t, "ci-serial-1-36", report.Unread[0].Name)
	assertSame(t, 3, len(report.Jobs))
	// Nor is it said that the serial test never runs on 1.36.
	assertSame(t, map[string][]string{"lane": {"quick"}}, report.Tests[2].Never)
	if err := report.Check(); err == nil || !strings.Contains(err.Error(), "cannot tell") {
		t.Errorf("the check says: %v", err)
	}
}

func TestAnExcuseForOldReleasesIsNoneForMaster(t *testing.T) {
	f := newFixture(t, "unrun: [{tests: [evicts, pins], where: {release: <master}, reason: too slow}]\n"+listedArchive())
	f.must(f.tests("release=1.36").Check())
	if f.tests("release=master").Check() == nil || f.tests().Check() == nil {
		t.Error("master is excused too")
	}
	f.edit("matrix/grid.yaml", "[evicts, pins]", "'evicts||pins'")
	f.refuses("would excuse every test")
}

func TestAListOfAnotherReleaseOrSuiteIsPointedOut(t *testing.T) {
	f := newFixture(t, listedArchive())
	assertSame(t, []string{}, f.tests().Warnings)
	f.write("tests/master.json", ginkgoReport("E2eNode Suite", starts))
	f.write("tests/v1.35.json", f.read("tests/1.36.json"))
	f.edit("matrix/grid.yaml", "tests/1.36.json", "tests/v1.35.json")
	assertSame(t, []string{
		`tests/master.json lists "E2eNode Suite", and the job runs "Kubernetes e2e suite" (2 jobs, such as ci-quick-master)`,
		"tests/v1.35.json seems to list release 1.35, and the job runs another (2 jobs, such as ci-quick-1-36)",
	}, f.tests().Warnings)
	f.refuses("the job selects no test of tests/master.json")
}

func TestTestListsFollowTheReleases(t *testing.T) {
	f := newFixture(t, listedArchive())
	_, err := generator.CutRelease(t.Context(), f.dir, "1.37")
	f.must(err)
	_, err = generator.RetireRelease(t.Context(), f.dir, "1.36")
	f.must(err)
	assertSame(t, []string{"jobs that run Ginkgo are left out, since no item of testLists matches them (2 jobs, such as ci-quick-1-37)"},
		f.tests().Warnings)
}

func TestALostBarIsCaughtAndItsTestsAreShown(t *testing.T) {
	f := committedFixture(t, listedArchive())
	f.edit("matrix/grid.yaml", `\]|\[Feature:CPU`, `\]\[Feature:CPU`)
	f.edit("matrix/grid.yaml", "|starts", "|starts|reboots")
	// A new name loses no test.
	f.edit("matrix/grid.yaml", `"ci-`, `"ci-e2e-`)
	difference, err := f.withLists().Diff(t.Context(), "HEAD")
	f.must(err)
	var said strings.Builder
	difference.WriteText(&said)
	for _, want := range []string{
		`\[Feature:Eviction\]\[Feature:CPUManager\] in the skip matches no test`,
		"Tests that no periodic runs any more:\n  - " + restarts + "\n\n",
		"1 test lost and 2 gained in 2 jobs:\n  - " + restarts + "\n  + " + evicts + "\n  + " + pinsCPUs + "\n  in ci-e2e-serial-1-36\n",
	} {
		if !strings.Contains(said.String(), want) {
			t.Errorf("diff does not say %q:\n%s", want, &said)
		}
	}
	text, err := json.Marshal(difference)
	f.must(err)
	if want := `"lost":[{"name":"reboots [Serial]","jobs":["ci-e2e-serial-1-36","ci-e2e-serial-master"]}]`; !strings.Contains(string(text), want) {
		t.Errorf("the JSON lacks %s:\n%s", want, text)
	}
}

func TestABudgetOfVCPUHours(t *testing.T) {
	f := newFixture(t, "budgets: [{vcpuHoursPerWeek: 1000}]\n"+listedArchive())
	f.edit("matrix/grid.yaml", "command: [runner.sh]", "command: [runner.sh], resources: {requests: {cpu: 2}}")
	f.edit("matrix/grid.yaml", "deployer: noop", "deployer: vm\n      flags: {up: true, cloud: ec2, image: a, machine-type: m6a.8xlarge}")
	f.refuses("1904 vCPU-hours a week, over the budget of 1000")

	f.edit("matrix/grid.yaml", "m6a.8xlarge", "m6a.metal")
	var said strings.Builder
	f.generate().Warnings.Print(&said)
	if !strings.Contains(said.String(), "the budget leaves out m6a.metal") {
		t.Errorf("the unknown size is not named:\n%s", &said)
	}
}
