package report

import (
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/GoogleCloudPlatform/testgrid/metadata"
	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// The planted grid is made up, and written to disk as Prow, kubetest2, Ginkgo and node-density write theirs.
const (
	plantedRuns = 12
	evicts      = "[It] [sig-node] Eviction evicts the pod that is over its limit"
	restarts    = "[It] [sig-node] Restart keeps containers running"
	slowJob     = "ci-density-ubuntu-gke-arm64-master"
	regressed   = "ci-density-cos-amd64-master"
)

// A plantedRun is what one run's folder holds.
type plantedRun struct {
	result string
	// failedStep is kubetest2's, and said is its error.
	failedStep, said string
	// cases are Ginkgo's, by name, with the message of each that fails.
	cases   map[string]string
	density *result.Result
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func writeFile(tb testing.TB, file string, content []byte) {
	tb.Helper()
	must(tb, os.MkdirAll(filepath.Dir(file), 0o755))
	must(tb, os.WriteFile(file, content, 0o644))
}

func writeJSON[T any](tb testing.TB, file string, record T) {
	tb.Helper()
	content, err := json.Marshal(record)
	must(tb, err)
	writeFile(tb, file, content)
}

func (p plantedRun) write(tb testing.TB, dir string, job Planned, started time.Time) {
	record := prowapi.ProwJob{Spec: prowapi.ProwJobSpec{Job: job.Name, Type: prowapi.PeriodicJob}}
	record.Annotations = map[string]string{}
	for axis, value := range job.Axes {
		record.Annotations[contract.AxisPrefix+axis] = value
	}
	writeJSON(tb, filepath.Join(dir, "prowjob.json"), record)
	writeJSON(tb, filepath.Join(dir, "started.json"), metadata.Started{Timestamp: started.Unix()})
	if p.result == "" {
		return
	}
	finished := metadata.Finished{Timestamp: new(started.Unix() + 900), Passed: new(p.result == "SUCCESS"), Result: p.result}
	writeJSON(tb, filepath.Join(dir, "finished.json"), finished)

	steps := `<?xml version="1.0" encoding="UTF-8"?><testsuite name="kubetest2" failures="0" tests="3" time="900.1">`
	for _, step := range []string{"Up", "Test", "Down"} {
		failure := ""
		if step == p.failedStep {
			failure = "<failure>" + html.EscapeString(p.said) + "</failure>"
		}
		if step != "Test" || p.failedStep != "Up" {
			steps += fmt.Sprintf("\n    <testcase name=%q classname=\"kubetest2\" time=\"4.2e-07\">%s</testcase>", step, failure)
		}
	}
	writeFile(tb, filepath.Join(dir, "artifacts", "junit_runner.xml"), []byte(steps+"\n</testsuite>"))
	if p.density != nil {
		must(tb, p.density.Write(filepath.Join(dir, "artifacts")))
	}
	if p.cases == nil {
		return
	}
	suite := `<testsuites><testsuite name="E2eNode Suite"><testcase name="[SynchronizedBeforeSuite]" classname="E2eNode Suite"/>`
	for name, message := range p.cases {
		failure := ""
		if message != "" {
			failure = `<failure message="" type="failed">` + html.EscapeString(message) + "</failure>"
		}
		suite += fmt.Sprintf(`<testcase name=%q classname="E2eNode Suite">%s</testcase>`, name, failure)
	}
	writeFile(tb, filepath.Join(dir, "artifacts", "junit_node01.xml"), []byte(suite+"</testsuite></testsuites>"))
}

// densityRun is a result of 30 pods that start in about so many milliseconds, against a limit of 5,000.
func densityRun(random *rand.Rand, ms float64) *result.Result {
	run := result.New(contract.NodeDensity, map[string]string{"pods-per-node": "30"})
	ms *= 1 + 0.005*random.NormFloat64()
	for n := range 30 {
		started := ms * (0.5 + float64(n)/29)
		pod := result.Pod{Name: fmt.Sprint("pause-", n), SentMs: 200 * float64(n), ScheduledMs: new(20.0), StartedMs: &started}
		pod.ReadyMs = new(started + 5)
		run.Pods = append(run.Pods, pod)
	}
	usage := result.Usage{Component: "kubelet", Samples: []result.UsageSample{{MemoryMiB: 80}}}
	for second := 1.0; second < 9; second++ {
		usage.Samples = append(usage.Samples, result.UsageSample{Seconds: second, CPUCores: new(0.3 + random.Float64()/5), MemoryMiB: 80 + second})
	}
	run.SetUsage(usage)
	startup := []result.Figure{
		result.Measured("startup_p50_ms", "ms", result.Higher, ms),
		result.Measured("startup_p99_ms", "ms", result.Higher, 1.5*ms).WithLimit(5000),
	}
	run.Check("Start-up latency", result.Breaches(startup...), startup...)
	run.SetFigures(result.Measured("achieved_rate", "1/s", result.Lower, 4.877), result.Measured("retried_requests", "", result.Higher, 0))
	run.Gate = []string{"startup_p50_ms", "startup_p99_ms"}
	run.End(nil)
	return run
}

func plantDensity(job Planned, n int, random *rand.Rand) plantedRun {
	at := job.Axes
	if at["cloud"] == "ec2" && at["arch"] == "arm64" && n >= 9 {
		said := "starting the VM: InsufficientInstanceCapacity: there is no m6g.large in us-east-1%c (request %x)"
		return plantedRun{result: "FAILURE", failedStep: "Up", said: fmt.Sprintf(said, 'a'+random.IntN(4), random.Uint64()<<4+1)}
	}
	ms := map[string]float64{"cos": 1030, "ubuntu-gke": 1000, "al2023": 1000, "ubuntu2404": 1400, "fedora-coreos": 700}[at["os"]]
	if job.Name == regressed && n >= 6 {
		ms = 1400
	}
	if job.Name == slowJob && n == plantedRuns-1 {
		return plantedRun{result: "FAILURE", failedStep: "Test", said: "exit status 1", density: densityRun(random, 4000)}
	}
	return plantedRun{result: "SUCCESS", density: densityRun(random, ms)}
}

func plantNodeE2E(job Planned, n int) plantedRun {
	at := job.Axes
	run := plantedRun{result: "SUCCESS", cases: map[string]string{evicts: "", restarts: ""}}
	switch {
	case at["cri"] == "crio" && n >= 9:
		run.cases[evicts] = fmt.Sprintf("[FAILED] the node never reported memory pressure\nwaited %d s", 600+len(job.Name))
	case job.Name == "ci-serial-cos-amd64-1-36" && n%4 == 2:
		run.cases[restarts] = "[FAILED] the kubelet did not come back"
	case job.Name == "ci-serial-cos-amd64-1-35" && n < 2:
		run.cases[evicts] = "[FAILED] an old fault"
	case job.Name == "ci-serial-al2023-amd64-1-35" && n < 2:
		run.cases[evicts] = "[FAILED] a test that was then removed"
	case job.Name == "ci-serial-al2023-amd64-1-35":
		delete(run.cases, evicts)
	case job.Name == "ci-conformance-al2023-amd64-1-35" && n >= 9:
		return plantedRun{result: "ABORTED"}
	}
	if run.cases[evicts]+run.cases[restarts] != "" {
		run.result = "FAILURE"
		run.failedStep = "Test"
		run.said = "exit status 255"
	}
	return run
}

func plantedCells() (planned []Planned, omitted []Omitted) {
	clouds := map[string]string{"al2023": "ec2", "ubuntu2404": "ec2", "cos": "gce", "fedora-coreos": "gce", "ubuntu-gke": "gce"}
	for _, grid := range []string{"cgroupv1", "conformance", "density", "memory-qos", "serial"} {
		for _, os := range []string{"al2023", "cos", "fedora-coreos", "ubuntu-gke", "ubuntu2404"} {
			for _, arch := range []string{"amd64", "arm64"} {
				for _, release := range []string{"1.35", "1.36", "master"} {
					cri := map[bool]string{true: "crio", false: "containerd"}[os == "fedora-coreos"]
					axes := map[string]string{"grid": grid, "os": os, "arch": arch, "release": release, "cloud": clouds[os], "cri": cri}
					switch {
					case arch == "arm64" && (os == "cos" || os == "fedora-coreos"):
						omitted = append(omitted, Omitted{Axes: axes, Reason: "no boot files exist for this image"})
					case grid == "density" && (release == "1.35" || cri == "crio"), grid == "memory-qos" && (release != "master" || os != "cos"):
						omitted = append(omitted, Omitted{Axes: axes, Reason: "over the budget"})
					default:
						axes[artifacts.KindAxis] = "periodic"
						name := strings.Join([]string{"ci", grid, os, arch, strings.ReplaceAll(release, ".", "-")}, "-")
						planned = append(planned, Planned{Name: name, Axes: axes})
					}
				}
			}
		}
	}
	return planned, omitted
}

// readFolder reads runs as `prowgrid report` does.
func readFolder(tb testing.TB, dir string) Input {
	tb.Helper()
	source, err := artifacts.Open(tb.Context(), dir)
	must(tb, err)
	defer source.Close()
	jobs, err := source.Fetch(tb.Context(), source.JobNames(), artifacts.FetchOptions{Runs: 30, Progress: func(artifacts.Stage, int, int) {}})
	must(tb, err)
	return input(jobs...)
}

// plantedGrid has a job in every state. CRI-O's jobs fail a case, and EC2 has no arm64 machine for density's.
func plantedGrid(tb testing.TB) Input {
	dir := tb.TempDir()
	random := rand.New(rand.NewPCG(3, 3))
	planned, omitted := plantedCells()
	for i, job := range planned {
		first, end := 0, plantedRuns
		switch {
		case job.Name == "ci-cgroupv1-cos-amd64-1-35":
			end = 3
		case job.Name == "ci-cgroupv1-ubuntu-gke-amd64-1-35":
			planned[i].Paused = "Paused: the image has no kubelet"
			continue
		case job.Name == "ci-cgroupv1-ubuntu-gke-amd64-master":
			plantedRun{}.write(tb, filepath.Join(dir, "logs", job.Name, "1"), job, now.Add(-time.Minute))
			continue
		case job.Axes["grid"] == "cgroupv1" && job.Axes["arch"] == "arm64":
			continue
		case job.Axes["grid"] != "density" && job.Axes["cri"] != "crio" && job.Axes["arch"] == "arm64":
			first = plantedRuns - 2
		}
		for n := first; n < end; n++ {
			run := plantNodeE2E(job, n)
			if job.Axes["grid"] == "density" {
				run = plantDensity(job, n, random)
			}
			run.write(tb, filepath.Join(dir, "logs", job.Name, fmt.Sprint(n+1)), job, now.Add(-time.Duration(plantedRuns-n)*period))
		}
	}
	in := readFolder(tb, dir)
	in.Omitted = omitted
	in.Planned = slices.Concat(planned, []Planned{
		{Name: "ci-report", Axes: map[string]string{"grid": "report", "kind": "periodic"}},
		{Name: "pull-serial-cos", Axes: map[string]string{"grid": "serial", "kind": "presubmit", "os": "cos", "arch": "amd64", "cri": "containerd"}},
	})
	return in
}
