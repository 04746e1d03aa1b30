package run

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/e2e/internal/run/plan"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

func watchJob(testerArgs ...string) contract.Job {
	argv := append(strings.Fields("kubetest2 gce --gcp-zone=us-central1-b --test=watch-load --"), testerArgs...)
	command, _ := kubetest2.Read(kubetest2.Words(argv...), nil)
	return contract.Job{
		Name: "ci-watch", Grid: "watch", Kind: "periodic", Axes: map[string]string{"os": "cos", "arch": "arm64", "release": "1.37"},
		Command: command,
	}
}

func TestAMissingProgramIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := newRunner(t.Context(), watchJob(), trials.Call{}); err == nil || !strings.Contains(err.Error(), "local") {
		t.Errorf("got %v", err)
	}
}

func useRealPrograms(t *testing.T) {
	clustertest.RequireControlPlane(t)
	t.Setenv("PATH", clustertest.Bin(t)+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func recordedRuns(t *testing.T, out string) []artifacts.ProwRun {
	t.Helper()
	source, err := artifacts.Open(t.Context(), out)
	if err != nil {
		t.Fatal(err)
	}
	jobs, err := source.Fetch(t.Context(), source.JobNames(), artifacts.FetchOptions{Runs: 10})
	if err != nil || len(jobs) != 1 {
		t.Fatalf("%d jobs, %v", len(jobs), err)
	}
	return jobs[0].Runs
}

func TestRunsAreReadyForCompareAndReport(t *testing.T) {
	useRealPrograms(t)
	var stdout, stderr strings.Builder
	out := t.TempDir()
	call := trials.Call{Runs: 2, TesterFlags: []string{"--watchers=5", "--duration=1s"}}
	passed, err := Repeat(t.Context(), watchJob("--watchers=1000", "--objects=5", "--rate=2"), call, out, &stdout, &stderr)
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	// On a busy machine the tester may fail its pace, so the outcomes are held to its cases, whatever those say.
	runs := recordedRuns(t, out)
	jobDir := filepath.Join(out, "logs", "ci-watch")
	want := map[bool]string{true: "passed ", false: "failed "}
	wantLines := want[runs[0].FailedCases == 0] + jobDir + "/1\n" + want[runs[1].FailedCases == 0] + jobDir + "/2\n"
	if diff := cmp.Diff(wantLines, stdout.String()); diff != "" {
		t.Error(diff)
	}
	if passed != (runs[0].Outcome == artifacts.Passed && runs[1].Outcome == artifacts.Passed) {
		t.Errorf("passed is %v for:\n%s", passed, &stdout)
	}
	said := strings.Join(strings.Fields(stderr.String()), " ")
	for _, want := range []string{"cluster kubetest2-gce kubetest2-local", "OS cos ", "architecture arm64 ", "Kubernetes 1.37 1."} {
		if !strings.Contains(said, want) {
			t.Errorf("no %q in:\n%s", want, &stderr)
		}
	}
	for _, run := range runs {
		measured := slices.ContainsFunc(run.Figures, func(f result.Figure) bool {
			return f.Name == "apiserver_cpu_seconds" && f.Value != nil
		})
		if !run.Local || !run.HasLog || run.Problems != nil || !measured ||
			run.Axes["grid"] != "watch" || run.Axes["os"] == "cos" || run.Parameters["watchers"] != "5" || run.Parameters["objects"] != "5" {
			t.Errorf("got %+v", run)
		}
	}
	outcome, err := compare.Folders(jobDir+"/1", jobDir+"/2", 0)
	if err != nil || len(outcome.Headlines(compare.TooFew)) < 3 {
		t.Errorf("compare must find watch-load's headline figures: %+v, %v", outcome, err)
	}
}

func TestATypoLeavesNoRun(t *testing.T) {
	useRealPrograms(t)
	out := filepath.Join(t.TempDir(), "out")
	for _, call := range []trials.Call{{Runs: 1, TesterFlags: []string{"--typo"}}, {Runs: 1, DeployerFlags: []string{"--typo"}}} {
		_, err := Repeat(t.Context(), watchJob(), call, out, io.Discard, io.Discard)
		if !errors.Is(err, plan.ErrFlags) || !strings.Contains(err.Error(), "--typo") {
			t.Errorf("got %v", err)
		}
	}
	if _, err := os.Stat(out); err == nil {
		t.Error("a run was recorded")
	}
}

// onOutput calls a function when some text has been written.
type onOutput struct {
	strings.Builder
	text string
	then func()
}

func (w *onOutput) Write(p []byte) (int, error) {
	w.Builder.Write(p)
	if strings.Contains(w.String(), w.text) {
		w.then()
	}
	return len(p), nil
}

func TestAnInterruptTakesTheClusterDownAndRecordsAnAbort(t *testing.T) {
	useRealPrograms(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	stderr := &onOutput{text: "writing", then: interrupt}
	out := t.TempDir()
	passed, err := Repeat(ctx, watchJob("--watchers=5", "--objects=5", "--rate=2", "--duration=2m"), trials.Call{Runs: 3}, out, io.Discard, stderr)
	if passed || err == nil {
		t.Errorf("got %v, %v", passed, err)
	}
	runs := recordedRuns(t, out)
	if len(runs) != 1 || runs[0].Outcome != artifacts.Aborted || !strings.Contains(stderr.String(), "removed the cluster") {
		t.Errorf("got %+v\n%s", runs, stderr)
	}
}

func TestBadSidesAreRefusedBeforeAClusterStarts(t *testing.T) {
	useRealPrograms(t)
	out := filepath.Join(t.TempDir(), "out")
	for want, b := range map[string][]string{
		"--scenaro":          {"--scenaro=by-label"},
		"by-lable":           {"--scenario=by-lable"},
		"--fake-nodes=-1":    {"--fake-nodes=-1"},
		"the same flags":     {"--rate=7.0"},
		"the other side":     {"--scenario=by-name", "--scenario=by-label"},
		"is not a flag":      {"scenario=by-label"},
		"cannot be one side": {"--artifacts=elsewhere"},
	} {
		call := trials.Call{Command: trials.ABCommand, B: b, Pairs: 4}
		_, err := Trials(t.Context(), watchJob("--rate=7"), call, Folders{Out: out}, io.Discard)
		if !errors.Is(err, plan.ErrFlags) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", b, err, want)
		}
	}
	if _, err := os.Stat(out); err == nil {
		t.Error("a run was recorded")
	}
}

func TestARealServerIsProfiledUnlessItForbidsThat(t *testing.T) {
	useRealPrograms(t)
	call := trials.Call{Command: trials.ABCommand, B: []string{"--apiserver-flag=profiling=false"}, Pairs: 1}
	job := watchJob("--watchers=5", "--objects=5", "--rate=2", "--duration=1s", "--profile=apiserver")
	record, err := Trials(t.Context(), job, call, Folders{Out: t.TempDir()}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	outcome := record.Comparison
	for _, want := range []string{"Differs in apiserver --profiling: (none) → false", "Warning: B: no cpu profile of the apiserver"} {
		if !strings.Contains(outcome.Text(), want) {
			t.Errorf("no %q in:\n%s", want, outcome.Text())
		}
	}
	dir := filepath.Join(outcome.A.Dir, "logs", job.Name, "1", "artifacts")
	run, err := result.Read(filepath.Join(dir, "watch-load.json"))
	if err != nil || run.Machine == nil || len(run.Usage) != 1 || len(run.Profiles) != 2 {
		t.Fatalf("got %+v, %v", run, err)
	}
	for _, profile := range run.Profiles {
		if _, err := os.Stat(filepath.Join(dir, profile.File)); err != nil || profile.Absent != "" {
			t.Errorf("got %+v, %v", profile, err)
		}
	}
}
