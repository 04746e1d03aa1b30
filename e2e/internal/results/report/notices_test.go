package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
)

func said(r *Report) string { return strings.Join(slices.Concat(r.Summary(), r.Causes()), "\n") }

// withTests makes a passing job whose runs have so many of the tests "test 0", "test 1" and so on.
func withTests(name string, counts ...int) artifacts.Job {
	job := jobOf(name, passes(len(counts)), nil)
	job.CaseNames = map[uint32]string{}
	hashes := make([]uint32, slices.Max(counts))
	for n := range hashes {
		hashes[n] = artifacts.HashCase(fmt.Sprint("test ", n))
		job.CaseNames[hashes[n]] = fmt.Sprint("test ", n)
	}
	for i, count := range counts {
		run := &job.Runs[i]
		run.Tests = count
		run.Cases = count
		run.PassedHashes = slices.Sorted(slices.Values(hashes[:count]))
		if count == 0 {
			run.Outcome = artifacts.NoTests
			run.Cause = "It ran no test."
		}
	}
	return job
}

func TestARunWithNoTestEndsThePassing(t *testing.T) {
	job := withTests("job", 5, 5, 0, 0)
	repin(job, 2)
	r := New(input(job))
	if r.jobs[0].state != unknown || len(r.findings) != 1 || r.findings[0].Title != "job ran no test" {
		t.Fatal(said(r))
	}
	if moved := r.findings[0].Changed.Moved; len(moved) != 1 || moved[0].Text != "os-v1 → os-v2" {
		t.Errorf("what changed: %+v", moved)
	}
	if r := New(input(withTests("job", 0, 5))); r.jobs[0].state != passing || len(r.findings) > 0 {
		t.Errorf("once mended: %s", said(r))
	}
}

func TestAFallInTheNumberOfTestsGetsACard(t *testing.T) {
	skipping := withTests("job", 10, 10, 7)
	skipping.Runs[2].Skips = []artifacts.Skip{{Hash: artifacts.HashCase("test 9"), Reason: "no swap"}}
	want := "job: It runs 7 tests, down from 10. 2 are no longer selected, such as “test 7”. “test 9” (no swap) now skips itself."
	if got := said(New(input(skipping))); !strings.Contains(got, want) || !strings.Contains(got, "job runs fewer tests than it did") {
		t.Errorf("got %q, want %q", got, want)
	}
	stopped := withTests("job", 10, 10, 3)
	fail(&stopped.Runs[2], "test 3", "")
	for name, job := range map[string]artifacts.Job{
		"it grew":              withTests("job", 7, 10, 10),
		"it came back":         withTests("job", 10, 7, 7, 10),
		"it always varies":     withTests("job", 9, 10, 9, 10, 10, 9),
		"one of many retired":  withTests("job", 1100, 1100, 1099),
		"stopped at a failure": stopped,
	} {
		if got := said(New(input(job))); strings.Contains(got, "fewer") {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestAJobThatNearsItsTimeLimitIsNamed(t *testing.T) {
	for _, test := range []struct {
		minutes          []time.Duration
		limit, testLimit time.Duration
		want             string
	}{
		{[]time.Duration{60, 60, 60}, 120, 0, ""},
		{[]time.Duration{60, 100, 60}, 120, 0, ""},
		{[]time.Duration{98, 100, 102}, 120, 0, "It took 1h40m in the last 3 runs, which is 83% of the job's timeout of 2h."},
		{[]time.Duration{60, 60, 114}, 120, 0, "It took 1h54m in the last run, which is 95% of the job's timeout of 2h."},
		{[]time.Duration{60, 60, 60}, 120, 55, "Its tests took 50m in the last run, which is 91% of the tester's timeout of 55m."},
	} {
		job := jobOf("job", "ppp", nil)
		for i, minutes := range test.minutes {
			run := &job.Runs[i]
			run.Ended = run.Started.Add(minutes * time.Minute)
			run.TestTime = (minutes - 10) * time.Minute
			run.Timeout = test.limit * time.Minute
			run.TestTimeout = test.testLimit * time.Minute
		}
		got := said(New(input(job)))
		if !strings.HasSuffix(got, test.want) || strings.Contains(got, "near its time limit") != (test.want != "") {
			t.Errorf("%v: got %q, want %q", test.minutes, got, test.want)
		}
	}
}

func TestAPassOnARetryIsAFlake(t *testing.T) {
	job := jobOf("job", "ppp", nil)
	job.Runs[1].Flakes = []artifacts.Failure{{Name: podsStart}}
	if j := New(input(job)).jobs[0]; j.state != flaky || !strings.HasSuffix(j.why, "only on a retry: "+podsStart) {
		t.Errorf("%s: %s", j.state, j.why)
	}
}
