package artifacts

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// A tree maps paths to contents.
type tree map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (files tree) write(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	return root
}

// addRun adds a run that passed, and then the files that differ. An empty content removes a file.
func (files tree) addRun(dir string, changes tree) tree {
	run := tree{
		startedFile:              `{"timestamp": 1700000000, "repos": {"kubernetes/kubernetes": "master"}}`,
		finishedFile:             `{"timestamp": 1700000600, "passed": true, "result": "SUCCESS"}`,
		LogFile:                  "log",
		"artifacts/junit_01.xml": `<testsuite><testcase name="works"/></testsuite>`,
	}
	maps.Copy(run, changes)
	for name, content := range run {
		if content != "" {
			files[dir+"/"+name] = content
		}
	}
	return files
}

func readAll(t *testing.T, source string, lastRuns int) []Job {
	t.Helper()
	s, err := Open(t.Context(), source)
	must(t, err)
	defer s.Close()
	jobs, err := s.Fetch(t.Context(), s.JobNames(), FetchOptions{Runs: lastRuns})
	must(t, err)
	return jobs
}

func readOne(t *testing.T, changes tree) ProwRun {
	t.Helper()
	return readAll(t, tree{}.addRun("logs/job/1", changes).write(t), 1)[0].Runs[0]
}

// outline reads "job: 1 passed, 2 failed".
func outline(jobs []Job) string {
	var lines []string
	for _, job := range jobs {
		var runs []string
		for _, run := range job.Runs {
			runs = append(runs, strings.Join(slices.Concat([]string{run.ID, string(run.Outcome)}, run.Problems), " "))
		}
		lines = append(lines, job.Name+": "+strings.Join(runs, ", "))
	}
	return strings.Join(lines, "; ")
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func prowTree() tree {
	files := tree{
		"logs/ci-a/latest-build.txt":                "100",
		"logs/ci-a/old-notes/readme":                "not a run",
		"logs/not-a-job/folder/readme":              "not a run",
		"pr-logs/directory/pull-b/7.txt":            "gs://kubernetes-ci-logs/pr-logs/pull/org_repo/12/pull-b/7\n",
		"pr-logs/directory/pull-b/latest-build.txt": "7",
	}
	for _, id := range []string{"9", "10", "100"} {
		files.addRun("logs/ci-a/"+id, tree{"artifacts/deep/junit_02.xml": gzipped(`<testsuite><testcase name="zipped"/></testsuite>`)})
	}
	return files.addRun("pr-logs/pull/org_repo/12/pull-b/7", tree{finishedFile: ""})
}

func TestAnyLevelOfTheLayoutWillDo(t *testing.T) {
	const periodic, presubmit = "ci-a: 10 passed, 100 passed", "pull-b: 7 unfinished"
	root := prowTree().write(t)
	for dir, want := range map[string]string{
		".": periodic + "; " + presubmit, "logs": periodic, "logs/ci-a": periodic,
		"pr-logs": presubmit, "pr-logs/directory": presubmit, "pr-logs/directory/pull-b": presubmit, "pr-logs/pull/org_repo/12": presubmit,
	} {
		if got := outline(readAll(t, filepath.Join(root, dir), 2)); got != want {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
	}
	must(t, os.RemoveAll(filepath.Join(root, pointersDir)))
	if got := outline(readAll(t, root, 2)); !strings.HasSuffix(got, presubmit) {
		t.Errorf("without pointers: %q", got)
	}
}

func TestSourcesThatAreRefused(t *testing.T) {
	root := prowTree().write(t)
	for source, want := range map[string]string{
		root + "/missing":                    "logs/JOB/BUILD/",
		root + "/logs/ci-a/latest-build.txt": "not a folder",
		root + "/logs/ci-a/9":                "that is one run",
		"ftp://bucket":                       "gs://BUCKET/PATH",
		"gs://":                              "gs://BUCKET/PATH",
	} {
		if _, err := Open(t.Context(), source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func TestABadFileMarksItsOwnRunOnly(t *testing.T) {
	for _, test := range []struct {
		file, content, problem string
		outcome                Outcome
	}{
		{startedFile, "", "missing", Passed},
		{startedFile, `{"timestamp": 1700000000000}`, "Unix seconds", Passed},
		{finishedFile, `{"timestamp": 17`, "cut short", Unreadable},
		{finishedFile, `{"timestamp": 1700000600}`, "neither", Unreadable},
		{prowJobFile, `<html>`, "not what Prow writes", Passed},
		{prowJobFile, gzipped(strings.Repeat(" ", maxRecordSize+1)), "limit of 4 MB", Passed},
		{"artifacts/metadata.json", `[]`, "not what Prow writes", Passed},
		{"artifacts/junit_02.xml", `<testsuite><testcase name="a"/><testc`, "unexpected EOF", Passed},
		{"artifacts/junit_02.xml", `<html></html>`, "not JUnit", Passed},
		{"artifacts/junit_02.xml", `text`, "not XML", Passed},
		{"artifacts/junit_02.xml", strings.Repeat("<testsuite>", 200), "100 deep", Passed},
		{"artifacts/watch-load.json", `{"version": 99, "tester": "watch-load"}`, "upgrade prowgrid", Passed},
	} {
		runs := readAll(t, tree{}.addRun("logs/job/1", tree{test.file: test.content}).addRun("logs/job/2", nil).write(t), 2)[0].Runs
		slices.SortFunc(runs, func(a, b ProwRun) int { return CompareIDs(a.ID, b.ID) })
		bad, good := runs[0], runs[1]
		named := len(bad.Problems) == 1 && strings.HasPrefix(bad.Problems[0], test.file) && strings.Contains(bad.Problems[0], test.problem)
		if !named || bad.Outcome != test.outcome || bad.Cases == 0 {
			t.Errorf("%s: %s with %d cases and %q, want %s and %q", test.file, bad.Outcome, bad.Cases, bad.Problems, test.outcome,
				test.problem)
		}
		if good.Outcome != Passed || good.Problems != nil {
			t.Errorf("%s spoiled the next run: %+v", test.file, good)
		}
	}
}

func TestJUnitPastTheLimitIsNotRead(t *testing.T) {
	root := tree{}.addRun("logs/job/1", nil).write(t)
	must(t, os.Truncate(filepath.Join(root, "logs/job/1/artifacts/junit_01.xml"), maxJUnitSize+1))
	if got, want := outline(readAll(t, root, 1)), "job: 1 passed artifacts/junit_01.xml: larger than the limit of 100 MB"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestABadPointerMarksItsRun(t *testing.T) {
	files := tree{
		"pr-logs/directory/job/1.txt": "gs://b/pr-logs/pull/../../elsewhere",
		"pr-logs/directory/job/2.txt": "gs://b/pr-logs/pull/1/job/2",
	}
	for _, run := range readAll(t, files.write(t), 2)[0].Runs {
		if run.Outcome != Unreadable || len(run.Problems) != 1 {
			t.Errorf("got %+v", run)
		}
	}
}

func TestOutcomes(t *testing.T) {
	for _, test := range []struct {
		finished, prowJob string
		want              Outcome
	}{
		{`{"timestamp": 1, "passed": false, "result": "FAILURE"}`, "", Failed},
		{`{"timestamp": 1, "passed": false, "result": "aborted"}`, "", Aborted},
		{`{"timestamp": 1, "result": "SUCCESS"}`, "", Passed},
		{`{"timestamp": 1, "passed": true, "metadata": {"nested": {"a": 1}}}`, "", Passed},
		{"", `{"status": {"state": "pending"}}`, Unfinished},
		{"", `{"status": {"state": "error"}}`, Failed},
	} {
		run := readOne(t, tree{finishedFile: test.finished, prowJobFile: test.prowJob})
		if run.Outcome != test.want || run.Problems != nil {
			t.Errorf("%s%s: got %s %q, want %s", test.finished, test.prowJob, run.Outcome, run.Problems, test.want)
		}
	}
}

func TestAFailedUpIsToldFromAFailedTest(t *testing.T) {
	failed := func(step, tester string) ProwRun {
		return readOne(t, tree{
			finishedFile:                 `{"timestamp": 1, "passed": false}`,
			"artifacts/junit_01.xml":     tester,
			"artifacts/junit_runner.xml": failedStep(step),
		})
	}
	if run := failed("Up", ""); !run.FailedInSetup() {
		t.Errorf("Up: %+v", run)
	}
	run := failed("Test", `<testsuite><testcase name="Up" classname="suite"><failure message="slow"/></testcase></testsuite>`)
	if run.FailedInSetup() || run.FailedCases != 1 || len(run.Failures) != 1 || run.Failures[0].Message != "slow" {
		t.Errorf("a tester's case named Up: %+v", run)
	}
}

func TestFiguresComeFromTheResultAndFromAnyJUnit(t *testing.T) {
	ours := result.New(contract.NodeDensity, map[string]string{"rate": "5"})
	ours.SetFigures(result.Measured("startup_p99_ms", "ms", result.Higher, 1500).WithLimit(5000))
	ours.Pods = []result.Pod{{Name: "pod"}}
	encoded, err := json.Marshal(ours)
	must(t, err)
	run := readOne(t, tree{"artifacts/node-density.json": string(encoded), "artifacts/junit_01.xml": `<testsuite>
		<properties><property name="suite-level" value="1"/></properties>
		<testcase name="a"><properties>
			<property name="startup_p99_ms" value="1500"/><property name="words" value="many"/><property name="odd" value="NaN"/>
			<property name="repeated" value="1"/><property name="repeated" value="3"/><property name="shared" value="4"/>
		</properties></testcase>
		<testcase name="b"><properties><property name="shared" value="5"/></properties></testcase></testsuite>`})
	got := map[string]float64{}
	for _, figure := range run.Figures {
		got[figure.Name] = *figure.Value
	}
	if diff := cmp.Diff(map[string]float64{"startup_p99_ms": 1500, "repeated": 2, "a: shared": 4, "b: shared": 5}, got); diff != "" {
		t.Error(diff)
	}
	if len(run.Figures) != 4 || *run.Figures[0].Limit != 5000 || !run.Partial || len(run.Pods) != 1 || run.Parameters["rate"] != "5" {
		t.Errorf("got %+v", run)
	}
}

func TestAxesAndPins(t *testing.T) {
	script, err := json.Marshal(`set -euo pipefail
AMI=$(aws ssm get-parameter --name '/aws/service/canonical/26.04/20260722/ami-id' --output text)
OTHER="$(aws ec2 describe-images --filters 'Name=name,Values=al2023-ami-2023.12-x86_64')"
exec kubetest2 ec2 --worker-image="$AMI" '--env=KUBE_GCE_NODE_IMAGE=cos-129' --image-project=cos-cloud --images cos-125`)
	must(t, err)
	run := readOne(t, tree{
		"artifacts/metadata.json": `{"node-os-image": "Ubuntu 26.04", "job-version": "v1.37.0"}`,
		prowJobFile: fmt.Sprintf(`{"metadata": {"annotations": {"prowgrid/grid": "density", "prowgrid/arch": "arm64", "description": "x"}},
			"spec": {"type": "periodic",
			"pod_spec": {"containers": [{"image": "kubekins:v1", "args": ["bash", "-c", %s]}]}}}`, script),
	})
	if diff := cmp.Diff(map[string]string{"grid": "density", "arch": "arm64"}, run.Axes); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(Pins{
		"container image": "kubekins:v1", "--images": "cos-125", "KUBE_GCE_NODE_IMAGE": "cos-129", "node-os-image": "Ubuntu 26.04",
		"SSM path": "/aws/service/canonical/26.04/20260722/ami-id", "AMI name": "al2023-ami-2023.12-x86_64",
	}, run.Pins); diff != "" {
		t.Error(diff)
	}
	if run.Flags["--image-project"] != "cos-cloud" || run.Flags["--env"] != "KUBE_GCE_NODE_IMAGE=cos-129" {
		t.Errorf("flags: %v", run.Flags)
	}
}

func TestPinsComeFromAnnotationsWhereAJobHasThem(t *testing.T) {
	run := readOne(t, tree{prowJobFile: `{"metadata": {"annotations": {"pin.prowgrid/gce.cos": "cos-129", "prowgrid/os": "cos"}},
		"spec": {"pod_spec": {"containers": [{"image": "kubekins:v1", "args": ["--images=cos-129"]}]}}}`})
	if !maps.Equal(run.Pins, Pins{"gce.cos": "cos-129"}) || len(run.Axes) != 1 {
		t.Errorf("pins %v and axes %v", run.Pins, run.Axes)
	}
}

func TestCommits(t *testing.T) {
	const sha = "2f7d917b1a746c55df3efa77f94a19015d5d55ad"
	started := func(more string) string { return `{"timestamp": 1, ` + more + `}` }
	for name, test := range map[string]struct {
		started, spec string
		want          Commit
	}{
		"no prowjob.json": {started(`"repos": {"a/b": "main"}, "repo-commit": "` + sha + `"`), "",
			Commit{Repo: "a/b", Link: "https://github.com/a/b", Branch: "main", SHA: sha}},
		"not yet cloned": {started(`"repo-commit": "master"`), "", Commit{}},
		"a helper's repository first": {started(`"repo-commit": "` + sha + `"`),
			`{"spec": {"extra_refs": [{"org": "x", "repo": "y", "auxiliary": true},
				{"org": "a", "repo": "b", "clone_uri": "git@host:b"}]}}`,
			Commit{Repo: "a/b", SHA: sha}},
		"a pull request": {started(`"pull": "7", "repo-commit": "1234567"`),
			`{"spec": {"refs": {"org": "a", "repo": "b", "base_sha": "` + sha + `", "repo_link": "https://git.example/b"}}}`,
			Commit{Repo: "a/b", Link: "https://git.example/b", SHA: sha, Pull: "7"}},
	} {
		if got := readOne(t, tree{startedFile: test.started, prowJobFile: test.spec}).Commit; got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestTheTrialsOfABAndSweepAreNotTheJobsOwn(t *testing.T) {
	run := readOne(t, tree{"artifacts/ab/1/junit_x.xml": failedStep("Up"), "artifacts/sweep/1/watch-load.json": "{"})
	if run.Cases != 1 || run.Problems != nil {
		t.Errorf("got %+v", run)
	}
}

func TestLocalRunsAtOnceGetTheirOwnFoldersAndReadBack(t *testing.T) {
	root := t.TempDir()
	var runs sync.WaitGroup
	for range 11 {
		runs.Go(func() {
			run, err := Begin(root, "job", "grid", "periodic", map[string]string{"os": "cos"}, nil)
			if err == nil {
				err = run.End(Failed)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	got := readAll(t, root, 30)[0].Runs
	if run := got[0]; len(got) != 11 || run.Outcome != Failed || !run.Local || run.Axes["os"] != "cos" || run.Problems != nil {
		t.Errorf("%d runs, the first %+v", len(got), run)
	}
}
