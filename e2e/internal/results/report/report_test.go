package report

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

func moved(job artifacts.Job, by time.Duration) artifacts.Job {
	for i := range job.Runs {
		job.Runs[i].Started = job.Runs[i].Started.Add(by)
	}
	return job
}

func TestStates(t *testing.T) {
	for _, test := range []struct {
		runs string
		age  time.Duration
		want state
	}{
		{"ppp", 0, passing},
		{"fffp", 0, passing},
		{"pfp", 0, flaky},
		{"pfpppppppppp", 0, passing},
		{"ppf", 0, failing},
		{"pfar", 0, failing},
		{"pf?", 0, failing},
		{"pfu", 0, setup},
		{"ppa", 0, passing},
		{"p?p", 0, passing},
		{"pp?", 0, unknown},
		{"r", 0, running},
		{"r", 2 * day, unknown},
		{"aa", 0, unknown},
		{"ppaaa", 0, unknown},
		{"pprrrr", 0, unknown},
		{"ppr", 0, passing},
		{"ppcccc", 0, passing},
		{"c", 0, unknown},
		{"ppp", day, passing},
		{"ppp", 3 * day, stale},
		{"ppf", 3 * day, stale},
		{"p", 3 * day, passing},
	} {
		if got := New(input(moved(jobOf("job", test.runs, nil), -test.age))).jobs[0].state; got != test.want {
			t.Errorf("%q, %v old: got %s, want %s", test.runs, test.age, got, test.want)
		}
	}
}

func TestOnlyAScheduledJobGoesStale(t *testing.T) {
	presubmit := moved(jobOf("pull", "ppp", nil), -30*day)
	for i := range presubmit.Runs {
		presubmit.Runs[i].Kind = "presubmit"
	}
	in := input(presubmit, moved(jobOf("copied", "ppp", nil), -20*day), moved(jobOf("stopped", "ppp", nil), -30*day),
		moved(jobOf("wrong-clock", "p", nil), 900*day))
	in.Live = false
	if got := New(in).jobsIn(stale); len(got) != 1 || got[0].Name != "stopped" {
		t.Errorf("stale in a folder copied 20 days ago: %v", got)
	}
}

// gridOf makes the jobs os × arch × release, each with the runs that letters gives it.
func gridOf(letters func(os, arch, release string) string) Input {
	in := input()
	for _, os := range []string{"cos", "fedora", "ubuntu"} {
		for _, arch := range []string{"amd64", "arm64"} {
			for _, release := range []string{"1.9", "1.10", "master"} {
				axes := map[string]string{"os": os, "arch": arch, "release": release}
				in.Jobs = append(in.Jobs, jobOf(os+"-"+arch+"-"+release, letters(os, arch, release), axes))
			}
		}
	}
	return in
}

func TestAVerdictNamesWhatItCouldNotJudge(t *testing.T) {
	for runs, want := range map[string]string{
		"ppa":    "The last run was aborted.",
		"pprrrr": "The last 2 runs gave no result. The newest never recorded an end.",
		"pfc":    "The last run says nothing of the job.",
	} {
		if got := New(input(jobOf("job", runs, nil))).jobs[0].why; !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %q, want %q", runs, got, want)
		}
	}
	lost := artifacts.ProwRun{Outcome: artifacts.Failed, Cases: 3, CasesLost: true}
	if got := whyFailed(lost); strings.Contains(got, "No test case failed") {
		t.Errorf("with JUnit that could not be read: %q", got)
	}
}

func TestARunIsOverOnceItsDeadlineHasPassed(t *testing.T) {
	job := jobOf("job", "ppr", nil)
	job.Runs[2].Deadline = 2 * time.Hour
	if got := New(input(job)).jobs[0].state; got != unknown {
		t.Errorf("got %s", got)
	}
}

func TestAPresubmitWasNotAskedForOnlyIfEveryPullWasSearched(t *testing.T) {
	in := input()
	in.Planned = []Planned{{Name: "pull", Axes: map[string]string{artifacts.KindAxis: "presubmit"}}}
	for searched, want := range map[bool]state{true: unasked, false: unknown} {
		in.AllPullsSearched = searched
		if got := New(in).jobs[0].state; got != want {
			t.Errorf("searched %v: got %s, want %s", searched, got, want)
		}
	}
}

func TestAxisValuesAreInNaturalOrder(t *testing.T) {
	got := New(gridOf(func(_, _, _ string) string { return "p" })).axes
	want := []axis{
		{"arch", []string{"amd64", "arm64"}},
		{"os", []string{"cos", "fedora", "ubuntu"}},
		{"release", []string{"1.9", "1.10", "master"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFiguresAreNamedInWords(t *testing.T) {
	for name, want := range map[string]string{
		"startup_p99_ms":        "pod start-up, 99th percentile|ms",
		"delivery_p50_ms":       "event delivery, median|ms",
		"apiserver_cpu_seconds": "API server CPU time|s",
		"kubelet_memory_mib":    "kubelet memory|MiB",
		"anything_else":         "anything else|",
		"ms":                    "ms|ms",
	} {
		if title, unit := inWords(result.Figure{Name: name}); title+"|"+unit != want {
			t.Errorf("%s: got %q and %q, want %q", name, title, unit, want)
		}
	}
}

func TestOverBudgetOlderRunsLoseTheirMessagesFirst(t *testing.T) {
	r := New(input(measure(jobOf("job", "ffffffr", nil), rand.New(rand.NewPCG(5, 5)), 0, steady)))
	for budget, want := range map[int]string{1 << 20: "0 1 2 3 4 5 ", 1: "5 "} {
		packed, err := r.detail(r.jobs[0], r.jobs[0].figures()).pack(budget)
		if err != nil {
			t.Fatal(err)
		}
		var d detail
		unpacked, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil || json.NewDecoder(unpacked).Decode(&d) != nil {
			t.Fatal("the detail does not unpack", err)
		}
		got := ""
		for i, run := range d.Runs {
			if run.Failures != nil && run.Measured.Pods != nil {
				got += fmt.Sprint(i, " ")
			}
		}
		if got != want || d.Figures[0].Values[0] == nil {
			t.Errorf("budget %d: runs %q are whole, want %q, and every figure kept", budget, got, want)
		}
	}
}

func TestLinks(t *testing.T) {
	r := New(Input{Prow: "https://prow.example/", PageDir: "/results/page"})
	inBucket := artifacts.ProwRun{Address: "gs://bucket/logs/a b#/1"}
	if got, want := r.prowLink(inBucket), "https://prow.example/view/gs/bucket/logs/a%20b%23/1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	onDisk := artifacts.ProwRun{Address: "/results/logs/a b#/1", HasLog: true}
	if got, want := r.logLink(onDisk), "./../logs/a%20b%23/1/build-log.txt"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
