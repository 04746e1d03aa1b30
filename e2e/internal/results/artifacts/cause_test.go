package artifacts

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts/buckettest"
)

func failedStep(step string) string {
	return `<testsuite><testcase name="` + step + `" classname="kubetest2"><failure>exit status 1</failure></testcase></testsuite>`
}

func prowJobIn(state, description, args string) string {
	return fmt.Sprintf(`{"spec": {"decoration_config": {"timeout": "2h"}, "pod_spec": {"containers": [{"args": ["sh", "-c", %q]}]}},
		"status": {"state": %q, "description": %q}}`, args, state, description)
}

func TestWhyARunDidNotPass(t *testing.T) {
	const (
		cases       = "artifacts/junit_01.xml"
		runner      = "artifacts/junit_runner.xml"
		failed      = `{"timestamp": 1700000600, "passed": false, "result": "FAILURE"}`
		failedLate  = `{"timestamp": 1700007300, "passed": false, "result": "FAILURE"}`
		aborted     = `{"timestamp": 1700000600, "passed": false, "result": "ABORTED"}`
		abortedLate = `{"timestamp": 1700172800, "passed": false, "result": "ABORTED"}`
		byReporter  = `{"timestamp": 1700000600, "passed": false, "result": "error", "metadata": {"uploader": "crier"}}`
		notEnded    = `<testsuite><testcase name="Run ended"><failure>still going</failure></testcase></testsuite>`
		noSuite     = `<testsuite><testcase name="[SynchronizedBeforeSuite]"><failure>no kubelet</failure></testcase></testsuite>`
		badClone    = `[{"refs": {"org": "a", "repo": "b"}, "failed": true,
			"commands": [{"command": "git fetch", "output": "x\nnot found\n"}]}]`
		conflict = `[{"refs": {"base_ref": "main", "pulls": [{"number": 8}]}, "failed": true,
			"commands": [{"command": "git merge abc"}]}]`
	)
	for name, test := range map[string]struct {
		files tree
		// want is the outcome, the stage of setup and the cause.
		want string
	}{
		"killed for memory": {tree{finishedFile: aborted, prowJobFile: prowJobIn("error", "OOM killed.", "")}, "failed||OOM killed."},
		"the same, before the sidecar wrote": {tree{finishedFile: byReporter, LogFile: "", cases: "",
			prowJobFile: prowJobIn("error", "OOM killed.", "")}, "failed||OOM killed."},
		"no room": {tree{startedFile: "", finishedFile: byReporter, LogFile: "", cases: "",
			prowJobFile: prowJobIn("error", "No room.", "")}, "failed|the pod's start|No room."},
		"an image that never came": {tree{finishedFile: byReporter, LogFile: "", cases: "",
			podFile:     `{"pod": {"status": {"phase": "Pending"}}}`,
			prowJobFile: prowJobIn("error", "Pending.", "")}, "failed|the pod's start|Pending."},
		"a failed clone": {tree{finishedFile: failed, cases: "", clonesFile: badClone},
			"failed|the clone|The clone of a/b failed: not found."},
		"a merge conflict": {tree{finishedFile: failed, cases: "", clonesFile: conflict},
			"conflicted||Merge conflict: pull request 8 does not merge into main."},
		"timed out": {tree{finishedFile: failedLate, cases: notEnded, runner: gzipped(""), prowJobFile: prowJobIn("failure", "", "")},
			"failed||Timed out: it ran past its limit of 2h."},
		"hung": {tree{finishedFile: abortedLate, prowJobFile: prowJobIn("aborted", "Hung.", "")},
			"failed||Timed out: it ran past its limit of 2h. Hung."},
		"aborted": {tree{finishedFile: aborted, runner: gzipped(""),
			prowJobFile: prowJobIn("aborted", "By hand.", "")}, "aborted||By hand."},
		"passed, but Prow says not": {tree{prowJobFile: prowJobIn("error", "Evicted.", "")}, "failed||Evicted."},
		"node e2e with no VM": {tree{finishedFile: failed, cases: "", runner: failedStep("Test")},
			"failed|the tester's own setup|"},
		"node e2e with no kubelet": {tree{finishedFile: failed, cases: noSuite, runner: failedStep("Test")},
			"failed|the tester's own setup|"},
		"a tester that ran its cases": {tree{finishedFile: failed, runner: failedStep("Test")}, "failed||"},
		"a script, which has no cases": {tree{finishedFile: failed, cases: "", runner: failedStep("Test"),
			prowJobFile: prowJobIn("failure", "", "kubetest2 noop --test exec")}, "failed||"},
		"stopped by Prow in its tests": {tree{finishedFile: failedLate, cases: "", runner: failedStep("Test"),
			prowJobFile: prowJobIn("failure", "", "")}, "failed||Timed out: it ran past its limit of 2h."},
		"stopped by Prow in Up": {tree{finishedFile: failedLate, cases: "", runner: failedStep("Up"),
			prowJobFile: prowJobIn("failure", "", "")}, "failed|Up|"},
		"past the tester's limit": {tree{finishedFile: failed, cases: "", runner: failedStep("Test"),
			prowJobFile: prowJobIn("failure", "", "kubetest2 noop --test=node -- --timeout=9m")},
			"failed||Timed out in its tests: they ran past their limit of 9m, and left no JUnit."},
		"within the tester's limit": {tree{finishedFile: failed, cases: "", runner: failedStep("Test"),
			prowJobFile: prowJobIn("failure", "", "kubetest2 noop --test=node -- --timeout=11m")}, "failed|the tester's own setup|"},
		"killed on its VM": {tree{finishedFile: failed, cases: "", runner: failedStep("Test"),
			LogFile: "command [ssh host timeout -k 30s 2700s ./ginkgo ./e2e_node.test] failed with error: exit status 124\n"},
			"failed||Timed out in its tests: the suite was killed at its limit, and left no JUnit."},
		"its VM was lost": {tree{finishedFile: failed, cases: "", runner: failedStep("Test"), LogFile: "Will run 12 of 900 specs\n"},
			"failed||Its tests began, but left no JUnit; see the log."},
		"stopped by ginkgo": {tree{finishedFile: failed, runner: failedStep("Test"), cases: `<testsuite><properties>
			<property name="SpecialSuiteFailureReason" value="Suite Timeout Elapsed"/></properties><testcase name="a"/></testsuite>`},
			"failed||Timed out in its tests: ginkgo stopped the suite at its time limit."},
	} {
		run := readOne(t, test.files)
		if got := fmt.Sprintf("%s|%s|%s", run.Outcome, run.SetupStage, run.Cause); got != test.want || run.Problems != nil {
			t.Errorf("%s: got %q and %q, want %q", name, got, run.Problems, test.want)
		}
		if run.Cause != "" && len(run.FailedNames) > 0 {
			t.Errorf("%s: the tester's guess stands beside the cause: %v", name, run.Failures)
		}
	}
}

func TestAPassWithNoRecordOfItsStepsIsMarked(t *testing.T) {
	root := tree{}.addRun("logs/job/1", nil).write(t)
	must(t, os.WriteFile(root+"/logs/job/1/artifacts/junit_runner.xml", nil, 0o644))
	if got, want := outline(readAll(t, root, 1)), "job: 1 passed artifacts/junit_runner.xml: empty"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPresubmitWhosePodNeverStartedIsFound(t *testing.T) {
	noPod := tree{finishedFile: "", prowJobFile: prowJobIn("error", "No pod.", "")}
	files := prowTree().addRun("pr-logs/pull/org_repo/13/pull-b/8", noPod).addRun("pr-logs/pull/14/pull-c/9", noPod)
	const want = "pull-b: 7 unfinished, 8 failed; pull-c: 9 failed"
	for _, source := range []string{files.write(t), serve(t, &buckettest.Bucket{}, files)["gs"]} {
		if got := outline(readAll(t, source, 2)); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestTheSearchOfPullRequestsIsBounded(t *testing.T) {
	files := prowTree()
	for pull := range 100 {
		files.addRun(fmt.Sprintf("pr-logs/pull/%d/pull-%d/1", pull, pull), nil)
	}
	server := &buckettest.Bucket{}
	server.Put("prow", files)
	server.Serve(t)
	s, err := Open(t.Context(), server.Address("s3", "prow"))
	must(t, err)
	defer s.Close()
	if calls := server.TakeCalls().Count; s.AllPullsSearched || calls > 20 || s.jobs["pull-99"] == nil {
		t.Errorf("%d calls found %v; all searched: %v", calls, s.JobNames(), s.AllPullsSearched)
	}
}

func TestRunsThatProwWrote(t *testing.T) {
	const bucket = "../../../../../shared/prow-bucket"
	if _, err := os.Stat(bucket); err != nil {
		t.Skip("../shared/prow-bucket, with runs that Prow's own components wrote, is not here")
	}
	want := map[string]string{
		"ci-node-cgroupv1-cos-containerd-amd64-gce-1-34":           "failed|the clone|The clone of containerd/containerd failed",
		"ci-node-conformance-al2023-containerd-amd64-ec2-master":   "failed|the pod's start|Pod can not be created",
		"ci-node-density-pause-cos-amd64-gce-master":               "passed||",
		"ci-node-watch-by-label-cos-amd64-gce-master":              "failed|the pod's start|Pod scheduling timeout",
		"ci-node-watch-by-name-cos-amd64-gce-master":               "failed||Timed out: it ran past its limit of 30s",
		"ci-node-watch-scoped-ubuntu2604-amd64-ec2-master":         "aborted||Aborted by hand",
		"pull-node-conformance-al2023-containerd-amd64-ec2-master": "failed|the pod's start|Pod can not be created",
		"pull-node-conformance-cos-containerd-amd64-gce-master":    "conflicted||Merge conflict: pull request 8",
	}
	jobs := readAll(t, bucket, 30)
	if len(jobs) != len(want) {
		t.Errorf("%d jobs, want %d", len(jobs), len(want))
	}
	for _, job := range jobs {
		run := job.Runs[0]
		got := fmt.Sprintf("%s|%s|%s", run.Outcome, run.SetupStage, run.Cause)
		if len(job.Runs) != 1 || !strings.HasPrefix(got, want[job.Name]) || run.Problems != nil {
			t.Errorf("%s: %d runs, %q, %q", job.Name, len(job.Runs), got, run.Problems)
		}
	}
}
