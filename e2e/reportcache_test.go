package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts/buckettest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/report"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// loadRun is the files of one passing run of a load job.
func loadRun(build int, startup float64) map[string]string {
	started := 1_700_000_000 + build*3600
	return map[string]string{
		"started.json":  fmt.Sprintf(`{"timestamp": %d}`, started),
		"finished.json": fmt.Sprintf(`{"timestamp": %d, "passed": true, "metadata": {"job-version": "v1.37.0"}}`, started+60),
		"prowjob.json":  `{"spec": {"type": "postsubmit"}, "status": {"state": "success"}}`,
		"artifacts/node-density.json": fmt.Sprintf(`{"version": 1, "tester": "node-density", "finished": true, "passed": true,
			"started": %q,
			"cases": [{"name": "Run ended"}], "figures": [{"name": "startup_p99_ms", "value": %v}]}`,
			time.Unix(int64(started), 0).Format(time.RFC3339), startup+float64(build%5)),
		"artifacts/junit_node-density.xml": `<testsuite><testcase name="Run ended"/></testsuite>`,
		"artifacts/junit_runner.xml":       `<testsuite><testcase name="Up" classname="kubetest2"/></testsuite>`,
	}
}

func buildDir(job, build int) string {
	return fmt.Sprintf("prow/logs/job-%d/%d", job, 2136488645316579328+build)
}

func reportOptions(tb testing.TB, source, cache string) ReportOptions {
	out := filepath.Join(tb.TempDir(), "report.html")
	gate := report.GateOptions{Recent: 6, LeastChange: 0.1}
	return ReportOptions{Source: source, Cache: cache, Out: out, Runs: 30, Gate: gate, Check: true}
}

func mustReport(tb testing.TB, options ReportOptions) (regressed bool, said string) {
	tb.Helper()
	var out bytes.Buffer
	regressed, err := Report(tb.Context(), options, &out, &out)
	if err != nil {
		tb.Fatal(err)
	}
	return regressed, out.String()
}

// countCalls serves jobs with 1,500 objects a run, and reports twice, with one new run a job in between.
// To save memory, only the last 40 runs have their logs. No reader lists inside the others.
func countCalls(
	tb testing.TB, scheme string, jobs, builds int, before func(source string, server *buckettest.Bucket),
) (first, second int) {
	logs := map[string]string{}
	for n := range 1500 - len(loadRun(0, 0)) {
		logs[fmt.Sprintf("artifacts/pods/%d.log", n)] = ""
	}
	server := &buckettest.Bucket{}
	add := func(build int) {
		for job := range jobs {
			server.Put(buildDir(job, build), loadRun(build, 1000))
			if build >= builds-40 {
				server.Put(buildDir(job, build), logs)
			}
		}
	}
	for build := range builds {
		add(build)
	}
	server.Serve(tb)
	options := reportOptions(tb, server.Address(scheme, "prow"), server.Address(scheme, "cache"))
	before(options.Source, server)
	mustReport(tb, options)
	first = server.TakeCalls().Count
	add(builds)
	if _, said := mustReport(tb, options); !strings.Contains(said, fmt.Sprintf("Read %d of %d runs\n", jobs, jobs)) {
		tb.Errorf("the second report must read the new runs alone:\n%s", said)
	}
	return first, server.TakeCalls().Count
}

func TestASecondReportMakesATwentiethOfTheCalls(t *testing.T) {
	for _, scheme := range []string{"gs", "s3"} {
		const jobs, builds = 4, 100
		first, second := countCalls(t, scheme, jobs, builds, func(string, *buckettest.Bucket) {})
		// An older run takes one call. The second report is held to a twentieth of the rest, so that a long past does not flatter it.
		recent := first - jobs*(builds-30)
		if recent > jobs*30*7 || second > recent/20 {
			t.Errorf("%s: %d calls, and then %d", scheme, first, second)
		}
	}
}

// BenchmarkCalls counts calls for 25 jobs, with the gate on. PROWGRID_PEER may name another prowgrid, whose calls are counted too.
func BenchmarkCalls(b *testing.B) {
	for _, scheme := range []string{"gs", "s3"} {
		b.Run(scheme, func(b *testing.B) {
			peer := 0
			first, second := countCalls(b, scheme, 25, 2000, func(source string, server *buckettest.Bucket) {
				program := os.Getenv("PROWGRID_PEER")
				if program == "" {
					b.Log("PROWGRID_PEER is not set, so no peer was measured")
					return
				}
				cmd := exec.CommandContext(b.Context(), program, "report", source, "--check")
				cmd.Dir = b.TempDir()
				if said, err := cmd.CombinedOutput(); err != nil {
					b.Fatalf("%v: %s", err, said)
				}
				peer = server.TakeCalls().Count
			})
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(first), "first-calls")
			b.ReportMetric(float64(second), "second-calls")
			b.ReportMetric(float64(second)/float64(first), "second/first")
			if peer > 0 {
				b.ReportMetric(float64(peer), "peer-calls")
				b.ReportMetric(float64(first)/float64(peer), "first/peer")
			}
		})
	}
}

func writeRuns(t *testing.T, root string, from, to int, startup float64) {
	t.Helper()
	for build := from; build < to; build++ {
		for name, content := range loadRun(build, startup) {
			file := filepath.Join(root, "logs/job", fmt.Sprint(build), name)
			if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestARegressionDoesNotTurnGreenByGrowingOld(t *testing.T) {
	root := t.TempDir()
	cached := reportOptions(t, root, t.TempDir())
	writeRuns(t, root, 0, 20, 1000)
	for end := 40; end <= 140; end += 20 {
		writeRuns(t, root, end-20, end, 1500)
		if regressed, said := mustReport(t, cached); !regressed || !strings.Contains(said, "since run 20.") {
			t.Fatalf("after %d runs:\n%s", end, said)
		}
	}
	if regressed, said := mustReport(t, reportOptions(t, root, "")); !regressed {
		t.Errorf("with no cache:\n%s", said)
	}
	// The bucket's own retention takes the old runs.
	for build := range 100 {
		if err := os.RemoveAll(filepath.Join(root, "logs/job", fmt.Sprint(build))); err != nil {
			t.Fatal(err)
		}
	}
	if regressed, said := mustReport(t, cached); !regressed {
		t.Errorf("once only the cache has the old level:\n%s", said)
	}
	cached.Gate.Accepted = []contract.Acceptance{{Job: "job", Figure: "startup_p99_ms", Since: "20", Reason: "worth it"}}
	if regressed, said := mustReport(t, cached); regressed || strings.Contains(said, "warning") {
		t.Errorf("once accepted:\n%s", said)
	}
	writeRuns(t, root, 140, 142, 3000)
	if regressed, said := mustReport(t, cached); !regressed || !strings.Contains(said, "since run 140.") {
		t.Errorf("worse again:\n%s", said)
	}
}

func TestTheGateSeesEveryRunThatTheSourceHolds(t *testing.T) {
	server := &buckettest.Bucket{}
	for build := range 201 {
		// It was mended for five runs, long before those that the page shows.
		mended := build >= 120 && build < 125
		files := loadRun(build, map[bool]float64{true: 1000, false: 2000}[mended])
		files["prowjob.json"] = fmt.Sprintf(`{"metadata": {"annotations": {"pin.prowgrid/os": "mended-%v"}},
			"spec": {"type": "postsubmit", "pod_spec": {"containers": [{"args": ["kubetest2", "vm", "--test=node-density"]}]}}}`, mended)
		if build == 200 {
			delete(files, "finished.json")
			delete(files, "artifacts/node-density.json")
		}
		server.Put(fmt.Sprint("prow/logs/job/", 1000+build), files)
	}
	server.Serve(t)
	cache := t.TempDir()
	for _, test := range []struct {
		runs  int
		cache string
	}{{30, ""}, {29, ""}, {1, ""}, {30, cache}, {30, cache}, {5, cache}} {
		options := reportOptions(t, server.Address("gs", "prow"), test.cache)
		options.Runs = test.runs
		regressed, said := mustReport(t, options)
		for _, want := range []string{"since run 1125.", "Pin os: mended-true → mended-false", "sees back 200 runs, to run 1000 of 2023-11-14"} {
			if !regressed || !strings.Contains(said, want) {
				t.Errorf("%+v: want %q in:\n%s", test, want, said)
			}
		}
	}
}

func TestADamagedCacheIsRebuilt(t *testing.T) {
	root := t.TempDir()
	writeRuns(t, root, 0, 8, 1000)
	options := reportOptions(t, root, t.TempDir())
	mustReport(t, options)
	file := filepath.Join(options.Cache, "prowgrid-runs-1.json.gz")
	sound, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	flipped := bytes.Clone(sound)
	flipped[len(flipped)/2] ^= 1
	damages := [][]byte{nil, sound[:2], sound[:5], sound[:len(sound)-4], flipped, []byte("[1]"), []byte("\x1f\x8bnot gzip at all")}
	for _, damaged := range damages {
		if err := os.WriteFile(file, damaged, 0o644); err != nil {
			t.Fatal(err)
		}
		if _, said := mustReport(t, options); !strings.Contains(said, "being rebuilt") || !strings.Contains(said, "Read 8 of 8 runs") {
			t.Errorf("%.20q:\n%s", damaged, said)
		}
		if _, said := mustReport(t, options); strings.Contains(said, "warning") || strings.Contains(said, "Read ") {
			t.Errorf("%.20q was not rebuilt:\n%s", damaged, said)
		}
	}
}

func TestTheCacheNeverHidesARun(t *testing.T) {
	server := &buckettest.Bucket{}
	add := func(build int, files map[string]string) { server.Put(fmt.Sprint("prow/logs/job/", build), files) }
	for build := 80; build < 99; build++ {
		add(build, loadRun(build, 1000))
	}
	add(99, map[string]string{"started.json": loadRun(99, 0)["started.json"]})
	server.Serve(t)
	options := reportOptions(t, server.Address("gs", "prow"), t.TempDir())
	options.Runs = 12
	mustReport(t, options)
	// One run ends, and the next sorts before all the others.
	add(99, loadRun(99, 3000))
	add(100, loadRun(100, 3000))
	if regressed, said := mustReport(t, options); !regressed || !strings.Contains(said, "Read 2 of 2 runs") {
		t.Errorf("got:\n%s", said)
	}
	options.Runs = 15
	if _, said := mustReport(t, options); !strings.Contains(said, "Read 3 of 3 runs") {
		t.Errorf("with more runs asked for:\n%s", said)
	}
}

func TestALocalRunThatWasReplacedIsReadAgain(t *testing.T) {
	root := t.TempDir()
	writeRuns(t, root, 0, 1, 1000)
	options := reportOptions(t, root, t.TempDir())
	mustReport(t, options)
	if err := os.WriteFile(root+"/logs/job/0/finished.json", []byte(`{"timestamp": 1700000060, "passed": false}`), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, said := mustReport(t, options); !strings.Contains(said, "1 failing") {
		t.Errorf("got:\n%s", said)
	}
}

func TestACacheThatCannotBeWrittenOnlyWarns(t *testing.T) {
	server := &buckettest.Bucket{ReadOnly: true}
	server.Put(buildDir(0, 1), loadRun(1, 1000))
	server.Serve(t)
	_, said := mustReport(t, reportOptions(t, server.Address("s3", "prow"), server.Address("s3", "cache")))
	if !strings.Contains(said, "was not saved") || !strings.Contains(said, "Listed the runs of 1 of 1 jobs") {
		t.Errorf("got:\n%s", said)
	}
}

func TestThousandsOfJobsDrawAWarningFirst(t *testing.T) {
	root := t.TempDir()
	writeRuns(t, root, 0, 1, 1000)
	for job := range manyJobs {
		if err := os.Mkdir(filepath.Join(root, "logs", fmt.Sprint("empty-", job)), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	options := reportOptions(t, root, "")
	if _, said := mustReport(t, options); !strings.HasPrefix(said, "warning: about to read 1001 jobs") {
		t.Errorf("got:\n%s", said)
	}
	options.Job = regexp.MustCompile("^job$")
	if _, said := mustReport(t, options); strings.Contains(said, "warning") {
		t.Errorf("with --job:\n%s", said)
	}
}

func TestUnderProwTheLinkIsWrittenBesideThePage(t *testing.T) {
	root := t.TempDir()
	writeRuns(t, root, 0, 1, 1000)
	const spec = `{"type": %q, "job": "job", "buildid": "12", "refs": {"org": "a", "repo": "b", "pulls": [{"number": 7}]},
		"decoration_config": {"gcs_configuration": {"bucket": %q, "path_strategy": "explicit"}}}`
	for want, jobSpec := range map[string]string{
		"gs://ci/logs/job/12/artifacts/report.html\n":                                   fmt.Sprintf(spec, "periodic", "ci"),
		"https://ci.s3.amazonaws.com/pr-logs/pull/a_b/7/job/12/artifacts/report.html\n": fmt.Sprintf(spec, "presubmit", "s3://ci"),
		"": fmt.Sprintf(spec, "other", "ci"),
	} {
		options := reportOptions(t, root, "")
		t.Setenv("ARTIFACTS", filepath.Dir(options.Out))
		t.Setenv("JOB_SPEC", jobSpec)
		_, said := mustReport(t, options)
		got, _ := os.ReadFile(filepath.Join(filepath.Dir(options.Out), "report.link.txt"))
		if string(got) != want || strings.Contains(said, "will not link") != (want == "") {
			t.Errorf("got %q, want %q:\n%s", got, want, said)
		}
	}
}
