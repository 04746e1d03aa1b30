package compare

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles/profiletest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// compareWith writes six runs a side, of which B's start pods more slowly. change adds to each run.
func compareWith(t *testing.T, change func(run *result.Result, dir string, isB bool)) *Outcome {
	t.Chdir(t.TempDir())
	for side, startup := range map[string]float64{"a": 1000, "b": 2000} {
		for i := range 6 {
			dir := fmt.Sprintf("%s/%d", side, i)
			must(t, os.MkdirAll(dir, 0o755))
			run := result.New(contract.NodeDensity, map[string]string{})
			run.SetFigures(result.Measured("startup_p50_ms", "ms", result.Higher, startup+float64(i)))
			change(run, dir, side == "b")
			run.End(nil)
			must(t, run.Write(dir))
		}
	}
	outcome, err := Folders("a", "b", DefaultLeastChange)
	must(t, err)
	return outcome
}

func pick[T any](isB bool, a, b T) T {
	if isB {
		return b
	}
	return a
}

func wantLines(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestWhatGrewIsNamed(t *testing.T) {
	outcome := compareWith(t, func(run *result.Result, dir string, isB bool) {
		started := pick(isB, 1000.0, 2000.0)
		run.Pods = []result.Pod{{ScheduledMs: new(10.0), StartedMs: &started, ReadyMs: &started}}
		run.SetFigures(
			result.Measured(result.CRIFigure("run_podsandbox"), "s", result.Higher, pick(isB, 3.0, 9.0)),
			result.Measured(result.CRIFigure("start_container"), "s", result.Higher, 2))
		run.Profiles = []result.Profile{
			{Component: "kubelet", Kind: result.CPUProfile, File: "k.pprof"},
			{Component: "scheduler", Kind: result.CPUProfile, Absent: "forbidden"},
		}
		samples := map[string]int64{"k8s.io/kubelet/pleg.relist": pick[int64](isB, 10, 90), "k8s.io/kubelet.sync": 200}
		must(t, os.WriteFile(dir+"/k.pprof", profiletest.CPU(t, samples), 0o644))
	})
	wantLines(t, outcome.Text(), "scheduled to started 0.99 s 1.99 s", "run_podsandbox 3 s 9 s", "kubelet: pleg.relist 0.1 s 0.9 s",
		"go tool pprof -top -cum -diff_base=a/0/k.pprof b/0/k.pprof", "No cpu profile of the scheduler to compare: forbidden.")
	if len(outcome.Why) != 1 || len(outcome.Phases) != 1 || len(outcome.Operations) != 1 {
		t.Errorf("only what grew is a cause: %+v", outcome.Explanation)
	}
}

func TestWhatMayHaveDisturbedTheRunsIsNamed(t *testing.T) {
	outcome := compareWith(t, func(run *result.Result, dir string, isB bool) {
		run.Machine = &result.Machine{CPUPressure: new(pick(isB, 0.05, 0.7))}
		run.Cluster.Settings = map[string]map[string]string{"kubelet": {"maxPods": pick(isB, "110", "50"), "port": "1"}}
		if dir == "a/2" || dir == "a/4" {
			run.Warnings = []string{"the server ended 1" + dir[2:] + " watches"}
		}
	})
	wantLines(t, outcome.Text(), "Differs in kubelet maxPods: 110 → 50 Warning: the sides ran under unlike CPU pressure, 5% and 70%",
		"Warning: A: the server ended 12 watches (in a/2, a/4)")
}

func TestRunsOnABusyMachineAreNotBelieved(t *testing.T) {
	busyIn := func(dirs string) *Outcome {
		return compareWith(t, func(run *result.Result, dir string, _ bool) {
			if strings.HasPrefix(dir, dirs) {
				run.SetFigures(result.Measured(result.ForeignCPUFigure, "cores", result.Neither, 1.5))
			}
		})
	}
	one := busyIn("b/3")
	wantLines(t, one.Text(), "B: b, 5 runs", "Left out b/3: the machine was overloaded", "B is worse")
	all := busyIn("b/")
	wantLines(t, all.Text(), "No time or CPU figure is believed, because the machine was overloaded")
	if all.Verdict != Unclear || all.RulesOutWorse() {
		t.Error(all.Text())
	}
}

func TestTextFromResultsStaysText(t *testing.T) {
	const hostile = "@bob #12 https://example.com \x1b[2J\u202e\n/lgtm"
	outcome := compareWith(t, func(run *result.Result, _ string, isB bool) {
		run.Parameters["note"] = pick(isB, "", hostile)
		run.Warnings = []string{hostile}
		run.Gate = []string{hostile}
		run.SetFigures(result.Measured(hostile, "", result.Higher, pick(isB, 1.0, 2.0)))
		run.Profiles = []result.Profile{{Component: hostile, Kind: result.CPUProfile, Absent: hostile}}
	})
	for _, raw := range []string{"\x1b", "\u202e", "\n/lgtm"} {
		if strings.Contains(outcome.Text()+outcome.Markdown(), raw) {
			t.Errorf("%q is printed", raw)
		}
	}
	for _, live := range []string{"@bob", "#12", "https://"} {
		if strings.Contains(outcome.Markdown(), live) {
			t.Errorf("%q is live in:\n%s", live, outcome.Markdown())
		}
	}
}

func TestResultsThatProwGzippedAreRead(t *testing.T) {
	twoSides(t)
	const file = "a/0/watch-load.json"
	content, err := os.ReadFile(file)
	must(t, err)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(content)
	must(t, err)
	must(t, packer.Close())
	writeFile(t, file, packed.String())
	outcome, err := Folders("a", "b", DefaultLeastChange)
	must(t, err)
	if outcome.A.Runs != 6 {
		t.Error(outcome.Text())
	}
}
