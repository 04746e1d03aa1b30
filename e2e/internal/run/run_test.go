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
)

func watchJob(testerArgs ...string) Job {
	return Job{Name: "ci-watch", Grid: "watch", Kind: "periodic", Axes: map[string]string{"os": "cos", "arch": "arm64", "release": "1.37"},
		Deployer: "gce", DeployerArgs: []string{"--gcp-zone=us-central1-b"}, Tester: result.WatchLoad, TesterArgs: testerArgs}
}

func TestPlan(t *testing.T) {
	density, local, fromShell := watchJob("--image=registry.example/pause", "--rate=5"), watchJob("--image=loaded"), watchJob()
	density.Tester = result.NodeDensity
	local.Deployer, local.DeployerArgs = localDeployer, []string{"--fake-nodes=3"}
	fromShell.Unresolved = []string{"--rate=$RATE", "--worker-image=$IMAGE"}
	for _, test := range []struct {
		job     Job
		options Options
		want    string
	}{
		{watchJob("--rate=5"), Options{TesterArgs: []string{"--rate=9"}}, "--control-plane-only --test=watch-load -- --rate=5 --rate=9"},
		{watchJob("--workers=2"), Options{}, "--test=watch-load -- --workers=2"},
		{watchJob(), Options{TesterArgs: []string{"--workers", "2"}}, "--test=watch-load -- --workers 2"},
		{watchJob("--etcd-stop-command=gcloud compute ssh", "--kubeconfig=/real"), Options{}, "--control-plane-only --test=watch-load --"},
		{density, Options{DeployerArgs: []string{"--node-ttl=60"}}, "--node-ttl=60 --test=node-density -- --rate=5"},
		{local, Options{}, "--control-plane-only --fake-nodes=3 --test=watch-load -- --image=loaded"},
		{fromShell, Options{TesterArgs: []string{"--rate=1"}}, "--control-plane-only --test=watch-load -- --rate=1"},
	} {
		p, err := newPlan(test.job, test.options)
		if got := strings.Join(p.args(), " "); err != nil || got != test.want {
			t.Errorf("got %q, %v; want %q", got, err, test.want)
		}
	}
	if _, err := newPlan(fromShell, Options{}); !errors.Is(err, ErrFlags) || !strings.Contains(err.Error(), "--rate=VALUE") {
		t.Errorf("a value that only the job's shell knows: %v", err)
	}
}

func TestAMissingProgramIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := findPrograms(result.WatchLoad); err == nil || !strings.Contains(err.Error(), "local") {
		t.Errorf("got %v", err)
	}
}

func useRealPrograms(t *testing.T) {
	clustertest.RequireControlPlane(t)
	t.Setenv("PATH", clustertest.Bin(t)+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func recorded(t *testing.T, out string) []artifacts.Run {
	t.Helper()
	source, err := artifacts.Open(t.Context(), out)
	if err != nil {
		t.Fatal(err)
	}
	jobs, err := source.Read(t.Context(), source.JobNames(), 10, func(int, int) {})
	if err != nil || len(jobs) != 1 {
		t.Fatalf("%d jobs, %v", len(jobs), err)
	}
	return jobs[0].Runs
}

func TestRunsAreReadyForCompareAndReport(t *testing.T) {
	useRealPrograms(t)
	var stdout, stderr strings.Builder
	options := Options{Out: t.TempDir(), Repeat: 2, TesterArgs: []string{"--watchers=5", "--duration=1s"}}
	passed, err := Run(t.Context(), watchJob("--watchers=1000", "--objects=5", "--rate=2"), options, &stdout, &stderr)
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	// On a busy machine the tester may fail its pace, so the outcomes are held to its cases, whatever those say.
	runs, jobDir := recorded(t, options.Out), filepath.Join(options.Out, "logs", "ci-watch")
	want := map[bool]string{true: "passed ", false: "failed "}
	if diff := cmp.Diff(want[runs[0].FailedCases == 0]+jobDir+"/1\n"+want[runs[1].FailedCases == 0]+jobDir+"/2\n", stdout.String()); diff != "" {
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
		measured := slices.ContainsFunc(run.Figures, func(f result.Figure) bool { return f.Name == "apiserver_cpu_seconds" && f.Value != nil })
		if !run.Local || !run.HasLog || run.Problems != nil || !measured ||
			run.Axes["grid"] != "watch" || run.Parameters["watchers"] != "5" || run.Parameters["objects"] != "5" {
			t.Errorf("got %+v", run)
		}
	}
	if outcome, err := compare.Folders(jobDir+"/1", jobDir+"/2", 0); err != nil || len(outcome.Headlines(compare.TooFew)) != 4 {
		t.Errorf("compare must find watch-load's four headline figures: %+v, %v", outcome, err)
	}
}

func TestATypoLeavesNoRun(t *testing.T) {
	useRealPrograms(t)
	out := filepath.Join(t.TempDir(), "out")
	for _, options := range []Options{{TesterArgs: []string{"--typo"}}, {DeployerArgs: []string{"--typo"}}} {
		options.Out, options.Repeat = out, 1
		if _, err := Run(t.Context(), watchJob(), options, io.Discard, io.Discard); !errors.Is(err, ErrFlags) || !strings.Contains(err.Error(), "--typo") {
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
	if w.Builder.Write(p); strings.Contains(w.String(), w.text) {
		w.then()
	}
	return len(p), nil
}

func TestAnInterruptTakesTheClusterDownAndRecordsAnAbort(t *testing.T) {
	useRealPrograms(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	stderr := &onOutput{text: "writing", then: interrupt}
	options := Options{Out: t.TempDir(), Repeat: 3}
	if passed, err := Run(ctx, watchJob("--watchers=5", "--objects=5", "--rate=2", "--duration=2m"), options, io.Discard, stderr); passed || err == nil {
		t.Errorf("got %v, %v", passed, err)
	}
	if runs := recorded(t, options.Out); len(runs) != 1 || runs[0].Outcome != artifacts.Aborted || !strings.Contains(stderr.String(), "removed the cluster") {
		t.Errorf("got %+v\n%s", runs, stderr)
	}
}
