package report

import (
	"crypto/sha1"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// Everything here is made up, from a seed.

var now = time.Now().Truncate(time.Second)

const period = 8 * time.Hour

func input(jobs ...artifacts.Job) Input {
	gate := GateOptions{Recent: 6, LeastChange: compare.DefaultLeastChange}
	return Input{Source: "gs://example", Live: true, AllPullsSearched: true, Jobs: jobs, Now: now, Gate: gate}
}

const podsStart = "Every pod starts"

// commitAt stands for a branch that gets a commit every second.
func commitAt(started time.Time) string { return fmt.Sprintf("%x", sha1.Sum([]byte(started.String()))) }

// jobOf makes a periodic job with a run for each letter:
// passed, failed, failed in Up, aborted, conflicted, unfinished (r) or unreadable (?).
func jobOf(name, letters string, axes map[string]string) artifacts.Job {
	job := artifacts.Job{Name: name}
	for i, letter := range letters {
		started := now.Add(-time.Duration(len(letters)-i) * period)
		id := strconv.FormatInt(started.UnixMilli()<<20+int64(len(name)*7919*i), 10)
		run := artifacts.ProwRun{
			ID: id, URL: "https://prow.example/view/gs/example/logs/" + name + "/" + id, Started: started,
			Ended: started.Add(25 * time.Minute),
			Kind:  "periodic", Axes: axes, Cases: 12, Pins: artifacts.Pins{"image": "os-v1"}, Outcome: artifacts.Passed,
			Commit: artifacts.Commit{Repo: "org/repo", Link: "https://git.example/org/repo", Branch: "main", SHA: commitAt(started)},
		}
		switch letter {
		case 'p':
			run.PassedHashes = []uint32{artifacts.HashCase(podsStart)}
		case 'f':
			fail(&run, podsStart, "3 of 110 pods did not start\npod-17: CreateContainerError")
		case 'u':
			fail(&run, "Up", "quota exceeded")
			run.FailedStep = "Up"
			run.SetupStage = "Up"
			run.FailedNames = nil
		case 'a':
			run.Outcome = artifacts.Aborted
		case 'c':
			run.Outcome = artifacts.Conflicted
		case 'r':
			run.Outcome = artifacts.Unfinished
			run.Ended = time.Time{}
		case '?':
			run.Outcome = artifacts.Unreadable
			run.Problems = []string{"finished.json: cut short"}
		}
		job.Runs = append(job.Runs, run)
	}
	return job
}

func fail(run *artifacts.ProwRun, name, message string) {
	run.Outcome = artifacts.Failed
	run.FailedStep = "Test"
	run.FailedCases = 1
	run.FailedNames = []string{name}
	run.Failures = []artifacts.Failure{{Name: name, Message: message}}
}

func passes(runs int) string { return strings.Repeat("p", runs) }

// measure gives each run the density headline figures with 5% noise, slowed by factor(i), and more other figures.
func measure(job artifacts.Job, random *rand.Rand, more int, factor func(run int) float64) artifacts.Job {
	noisy := func(mean float64) float64 { return mean * (1 + 0.05*random.NormFloat64()) }
	for i := range job.Runs {
		run := &job.Runs[i]
		if run.FailedInSetup() || run.Outcome == artifacts.Unfinished {
			continue
		}
		run.Figures = []result.Figure{
			result.Measured("startup_p50_ms", "ms", result.Higher, noisy(1100*factor(i))),
			result.Measured("startup_p99_ms", "ms", result.Higher, noisy(2600*factor(i))).WithLimit(5000),
			result.Measured("kubelet_cpu_cores", "cores", result.Higher, noisy(0.12)),
			result.Measured("runtime_cpu_cores", "cores", result.Higher, noisy(0.08)),
		}
		for n := range more {
			run.Figures = append(run.Figures, result.Measured(fmt.Sprintf("other_%d_ms", n), "ms", result.Higher, noisy(float64(37*(n+1)))))
		}
		if i < len(job.Runs)-artifacts.RunsWithPods {
			continue
		}
		for n := range 110 {
			pod := result.Pod{Name: fmt.Sprintf("pod-%d", n), SentMs: 200*float64(n) + random.Float64()}
			if run.Outcome == artifacts.Passed || n%40 != 17 {
				pod.StartedMs = new((800 + 400*random.ExpFloat64()) * factor(i))
			}
			run.Pods = append(run.Pods, pod)
		}
	}
	return job
}

func steady(int) float64 { return 1 }

func slowerFrom(first int, factor float64) func(int) float64 {
	return func(run int) float64 {
		if run >= first {
			return factor
		}
		return 1
	}
}

func repin(job artifacts.Job, first int) {
	for i := first; i < len(job.Runs); i++ {
		job.Runs[i].Pins = artifacts.Pins{"image": "os-v2"}
	}
}

// sampleGrid has every state. Its arm64 jobs broke when their pin changed.
func sampleGrid() Input {
	const green = "pppppppppppppppppppppppp"
	random := rand.New(rand.NewPCG(1, 1))
	in := input()
	special := map[string]string{
		"ci-conformance-al2023-amd64-1.36": green[:22] + "uu",
		"ci-conformance-ubuntu-amd64-1.37": green[:16] + "fppfppfp",
		"ci-conformance-fedora-amd64-1.36": "",
		"ci-conformance-cos-amd64-master":  green[:21] + "?pr",
		"ci-conformance-fedora-amd64-1.37": green[:6],
		"ci-density-fedora-amd64-master":   "r",
		"ci-density-fedora-amd64-1.36":     "aa",
	}
	for _, grid := range []string{"conformance", "density"} {
		for _, os := range []string{"al2023", "cos", "fedora", "ubuntu"} {
			for _, arch := range []string{"amd64", "arm64"} {
				for _, release := range []string{"1.36", "1.37", "master"} {
					name := fmt.Sprintf("ci-%s-%s-%s-%s", grid, os, arch, release)
					axes := map[string]string{artifacts.GridAxis: grid, "os": os, "arch": arch, "release": release}
					bootsOnArm := os == "ubuntu" || (os == "al2023" && grid == "conformance")
					if arch == "arm64" && !bootsOnArm {
						in.Omitted = append(in.Omitted, Omitted{Axes: axes, Reason: "no boot files exist for this image"})
						continue
					}
					axes[artifacts.KindAxis] = "periodic"
					planned := Planned{Name: name, Axes: axes}
					if name == "ci-conformance-fedora-amd64-1.37" {
						planned.Paused = "Paused: the image has no kubelet"
					}
					in.Planned = append(in.Planned, planned)
					letters, isSpecial := special[name]
					if !isSpecial {
						letters = green
					}
					if arch == "arm64" {
						letters = green[:19] + "fffff"
					}
					job := jobOf(name, letters, axes)
					if arch == "arm64" {
						repin(job, 19)
					}
					switch {
					case letters == "":
						continue
					case name == "ci-conformance-cos-amd64-1.36":
						job.Runs = job.Runs[:8]
					case name == "ci-density-cos-amd64-master":
						repin(measure(job, random, 5, slowerFrom(18, 1.4)), 18)
					case grid == "density" && os == "ubuntu":
						measure(job, random, 5, slowerFrom(0, 1.6))
					case grid == "density":
						measure(job, random, 5, steady)
					}
					in.Jobs = append(in.Jobs, job)
				}
			}
		}
	}
	return in
}

// largeGrid is 200 jobs of 100 runs, each with 40 figures. One run in five fails, with messages that do not repeat.
func largeGrid() Input {
	random := rand.New(rand.NewPCG(2, 2))
	in := input()
	for n := range 200 {
		letters := make([]byte, 100)
		for i := range letters {
			letters[i] = "ppppf"[random.IntN(5)]
		}
		axes := map[string]string{
			artifacts.GridAxis: fmt.Sprint("grid", n%4),
			"os":               fmt.Sprint("os", n/4%5),
			"arch":             fmt.Sprint("arch", n/20%2),
			"release":          fmt.Sprint("1.3", n/40),
		}
		job := measure(jobOf(fmt.Sprintf("ci-node-density-ubuntu-gke-amd64-gce-%d", n), string(letters), axes), random, 36, steady)
		for i := range job.Runs {
			for j := range job.Runs[i].Failures {
				fail(&job.Runs[i], fmt.Sprint("case ", random.IntN(2000)), "")
				for range 100 {
					job.Runs[i].Failures[j].Message += fmt.Sprintf(" %x", random.Uint64())
				}
			}
		}
		in.Jobs = append(in.Jobs, job)
	}
	return in
}
