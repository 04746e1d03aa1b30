package artifacts

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts/buckettest"
)

const (
	firstJUnit  = "artifacts/junit_01.xml"
	secondJUnit = "artifacts/junit_02.xml"
	endedBadly  = `{"timestamp": 1700000600, "passed": false}`
)

func suiteOf(name string, cases ...string) string {
	return `<testsuite name="` + name + `">` + strings.Join(cases, "") + `</testsuite>`
}

func caseOf(class, name, body string) string {
	return fmt.Sprintf(`<testcase classname=%q name=%q>%s</testcase>`, class, name, body)
}

func TestAPassNeedsATestThatRan(t *testing.T) {
	setup := caseOf("e2e", "[SynchronizedBeforeSuite]", "")
	filtered := caseOf("e2e", "a", `<skipped message="skipped"/>`)
	dryRun := `<properties><property name="DryRun" value="true"/></properties>`
	for name, test := range map[string]struct {
		junit, command string
		want           Outcome
	}{
		"all filtered out":       {suiteOf("e2e", setup, filtered), "", NoTests},
		"all skip themselves":    {suiteOf("e2e", caseOf("e2e", "a", `<skipped message="skipped - no GPU"/>`)), "", NoTests},
		"marked by status alone": {`<testsuite><testcase name="a" status="notrun"/></testsuite>`, "", NoTests},
		"an empty suite":         {`<testsuites tests="0"/>`, "", NoTests},
		"a dry run":              {suiteOf("e2e", dryRun, caseOf("e2e", "a", "")), "", NoTests},
		"node e2e with no JUnit": {"", "kubetest2 noop --test=node", NoTests},
		"one ran":                {suiteOf("e2e", filtered, caseOf("e2e", "b", "")), "", Passed},
		"a script":               {"", "make verify # kubetest2 noop --test=node", Passed},
		"a script by kubetest2":  {"", "kubetest2 noop --test=exec -- true", Passed},
	} {
		run := readOne(t, tree{
			firstJUnit: test.junit, prowJobFile: prowJobIn("success", "", test.command),
			"artifacts/junit_runner.xml": suiteOf("kubetest2", caseOf("kubetest2", "Test", "")),
		})
		if run.Outcome != test.want || (run.Cause != "") != (test.want == NoTests) {
			t.Errorf("%s: got %s, %q", name, run.Outcome, run.Cause)
		}
	}
}

func TestACaseIsItsSuiteClassAndName(t *testing.T) {
	const failure = `<failure message="boom"/>`
	fails, passes := caseOf("Cart", "get", failure), caseOf("Cart", "get", "")
	long := func(middle string) string { return strings.Repeat("x", 300) + middle + strings.Repeat("x", 300) }
	for name, test := range map[string]struct {
		files tree
		// want is the failing cases and the flakes.
		want string
	}{
		"another class": {tree{finishedFile: endedBadly, firstJUnit: suiteOf("s", fails, caseOf("Till", "get", ""))}, "get (Cart)|"},
		"another suite": {tree{finishedFile: endedBadly, firstJUnit: suiteOf("a", fails), secondJUnit: suiteOf("b", passes)},
			"get (suite a)|"},
		"another machine": {tree{finishedFile: endedBadly, firstJUnit: suiteOf("s", fails), secondJUnit: suiteOf("s", passes)}, "get|"},
		"a repeat fails":  {tree{finishedFile: endedBadly, firstJUnit: suiteOf("s", passes, fails)}, "get|"},
		"a retry":         {tree{firstJUnit: suiteOf("s", fails, passes)}, "|get: boom"},
		"in a new file":   {tree{firstJUnit: suiteOf("s", fails), secondJUnit: suiteOf("s", passes)}, "|get: boom"},
		"as Surefire has": {tree{firstJUnit: suiteOf("s", caseOf("Cart", "get", `<flakyFailure message="boom"/>`))}, "|get: boom"},
		"long names": {tree{finishedFile: endedBadly, firstJUnit: suiteOf("s", caseOf("", long("a"), failure), caseOf("", long("b"), ""))},
			identifying(long("a")) + "|"},
	} {
		run := readOne(t, test.files)
		got := strings.Join(run.FailedNames, ",") + "|"
		for _, flake := range run.Flakes {
			got += flake.Name + ": " + flake.Message
			if !run.PassedCase(flake.Name) {
				t.Errorf("%s: the flake did not pass", name)
			}
		}
		if got != test.want || slices.ContainsFunc(run.FailedNames, run.PassedCase) {
			t.Errorf("%s: got %q, want %q, and no failing case among the passing", name, got, test.want)
		}
	}
}

func TestATestThatSkippedItselfIsToldFromOneThatWasNotSelected(t *testing.T) {
	junit := suiteOf("e2e", caseOf("e2e", "ran", ""),
		caseOf("e2e", "filtered", `<skipped message="skipped"/>`), caseOf("e2e", "pending", `<skipped message="pending"/>`),
		caseOf("e2e", "swap", `<skipped message="skipped - needs cgroup v2"/>`))
	job := readAll(t, tree{}.addRun("logs/job/1", tree{firstJUnit: junit}).write(t), 1)[0]
	run := job.Runs[0]
	if run.Tests != 1 || len(run.Skips) != 1 || job.CaseNames[run.Skips[0].Hash] != "swap" || run.Skips[0].Reason != "needs cgroup v2" {
		t.Errorf("%d tests, and skips %v of %v", run.Tests, run.Skips, job.CaseNames)
	}
}

func TestJUnitIsReadAtAnyDepthOfALargeRun(t *testing.T) {
	files := tree{}
	for build := range 4 {
		run := tree{prowJobFile: `{"status": {"state": "success"}}`}
		for n := range pageSize + 1 {
			run[fmt.Sprintf("artifacts/logs/%d.log", n)] = "."
		}
		if build == 1 {
			run["artifacts/node1/junit_02.xml"] = suiteOf("s", caseOf("", "nested", "<failure/>"))
		}
		files.addRun(fmt.Sprint("logs/job/", build), run)
	}
	server := &buckettest.Bucket{}
	server.Put("prow", files)
	server.Serve(t)
	if got := readAll(t, server.Address("gs", "prow"), 4)[0].Runs[1].FailedNames; !slices.Equal(got, []string{"nested"}) {
		t.Errorf("got %q", got)
	}
}
