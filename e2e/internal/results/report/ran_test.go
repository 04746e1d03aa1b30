package report

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
)

// skipLast makes a run's last tests skip themselves.
func skipLast(job artifacts.Job, run, tests int, reason string) {
	r := &job.Runs[run]
	for range tests {
		r.Tests--
		hash := artifacts.HashCase(fmt.Sprint("test ", r.Tests))
		r.PassedHashes = slices.DeleteFunc(r.PassedHashes, func(passed uint32) bool { return passed == hash })
		r.Skips = append(r.Skips, artifacts.Skip{Hash: hash, Reason: reason})
	}
}

func TestThePageShowsWhichTestsRanWhere(t *testing.T) {
	in := input()
	for _, os := range []string{"cos", "ubuntu"} {
		for _, arch := range []string{"amd64", "arm64"} {
			job := withTests(os+"-"+arch, 5, 5, 5)
			for i := range job.Runs {
				job.Runs[i].Axes = map[string]string{"os": os, "arch": arch}
				skipLast(job, i, 1, "needs a GPU")
			}
			if arch == "arm64" {
				skipLast(job, 2, 1, "no <swap> here")
			}
			in.Jobs = append(in.Jobs, job)
		}
	}
	b := openBrowser(t, in)
	b.expect(".finding h2", "2 jobs run fewer tests than they did")
	b.click(`[data-key="tab ran"]`)
	b.expect("p.ran", "5 tests in 4 jobs, by each job’s last full run. Selected, but run nowhere: 1. Skipped in some jobs: 1.")
	b.expect(".case b", "test 4", "test 3", "test 0", "test 1", "test 2")
	b.expectText(".case:nth-child(2)", "Ran in 2 jobs. Skipped itself in 2 jobs. It did not run on arch arm64.")
	b.click(".case:nth-child(2) summary")
	b.expect(".cells li", "cos-arm64skipped: no <swap> here", "ubuntu-arm64skipped: no <swap> here", "cos-amd64ran", "ubuntu-amd64ran")
	b.find("test 3 ubuntu")
	b.expect(".case p:not(.message)", "Ran in 1 job. Skipped itself in 1 job. It did not run on arch arm64.")
	b.visit("#tab=ran&is.arch=amd64&open=tests+by+job")
	b.expect("tbody tr:first-child td", "cos-amd64", "4", "1", "4")
	b.visit("#job=cos-arm64")
	b.expectText("#figures", "Tests run")
	b.expectText(".finding", "It runs 3 tests, down from 4. “test 3” (no <swap> here) now skips itself.")
	b.expectFit("ran", map[string]string{"tests": "tab=ran&open=test+test+3", "job": "job=cos-arm64"})
}

// nodeGrid is the stock grid's size: 300 jobs of 30 runs, each of which selects about 1,100 of 1,500 tests with long names.
func nodeGrid() Input {
	random := rand.New(rand.NewPCG(8, 8))
	names := map[uint32]string{}
	var hashes []uint32
	for range 1500 {
		name := "[It] [sig-node]"
		for range 20 {
			name += fmt.Sprintf(" %x", random.Uint32()>>8)
		}
		names[artifacts.HashCase(name)] = name
		hashes = append(hashes, artifacts.HashCase(name))
	}
	slices.Sort(hashes)
	in := input()
	for n := range 300 {
		axes := map[string]string{"os": fmt.Sprint("os", n%6), "grid": fmt.Sprint("grid", n/6%10), "release": fmt.Sprint("1.3", n/60)}
		job := jobOf(fmt.Sprint("ci-node-serial-ubuntu-gke-containerd-amd64-gce-", n), passes(30), axes)
		job.CaseNames = names
		var passed []uint32
		var skips []artifacts.Skip
		for _, hash := range hashes {
			if draw := random.IntN(15); draw < 10 {
				passed = append(passed, hash)
			} else if draw == 10 {
				skips = append(skips, artifacts.Skip{Hash: hash, Reason: fmt.Sprintf("only for feature %x, on node %d", hash, n)})
			}
		}
		for i := range job.Runs {
			job.Runs[i].PassedHashes = passed
			job.Runs[i].Skips = skips
			job.Runs[i].Tests = len(passed)
			job.Runs[i].Cases = len(passed)
		}
		in.Jobs = append(in.Jobs, job)
	}
	return in
}

func TestAPageOfRealSuitesHasItsTestsAndIsUnder5MB(t *testing.T) {
	r := New(nodeGrid())
	page, err := r.Page()
	must(t, err)
	view, err := r.ranView()
	must(t, err)
	t.Logf("%d bytes, with a table of %d", len(page), len(view.Table))
	if len(page) >= 5_000_000 || view.Tests != 1500 || view.Table == nil {
		t.Errorf("want under 5 MB, with all 1,500 tests; got %d", view.Tests)
	}
}

// BenchmarkDrawTests loads that page in a running Chromium, on the view of its tests.
func BenchmarkDrawTests(b *testing.B) {
	browser := openBrowser(b, nodeGrid())
	for b.Loop() {
		browser.visit("#tab=ran")
	}
	browser.expectText("p.ran", "1,500 tests in 300 jobs")
}
