package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/internal/contract"
)

func saveResult(t *testing.T, dir string, minute int, finished bool) {
	t.Helper()
	run := result.New(contract.WatchLoad, nil)
	run.Started = time.Date(2026, 1, 1, 0, minute, 0, 0, time.UTC)
	run.SetFigures(result.Measured("delivery_p50_ms", "ms", result.Higher, 5))
	if finished {
		run.End(nil)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := run.Write(dir); err != nil {
		t.Fatal(err)
	}
}

func saveFile(t *testing.T, file, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestReportTellsItsSourcesApart(t *testing.T) {
	t.Chdir(t.TempDir())
	saveResult(t, "grid/logs/job/1/artifacts", 0, true)
	saveFile(t, "grid/logs/job/1/started.json", `{"timestamp": 1767225600}`)
	saveFile(t, "grid/logs/job/1/finished.json", `{"timestamp": 1767225660, "passed": true, "result": "SUCCESS"}`)
	saveResult(t, "grid", 0, true)
	saveFile(t, "cut/watch-load.json", `{"version":`)
	saveFile(t, "out/ab/1/trials.json", `{"version": 1, "tester": "watch-load", "call": {"command": "ab"}, "sides": [{"dir": "a"}, {"dir": "b"}]}`)
	// The first release left no trials.json. Here B's first run broke off, so that pair was taken again.
	for minute, side := range []string{"a", "b", "a", "b"} {
		saveResult(t, fmt.Sprintf("first/%s/logs/job/%d/artifacts", side, minute/2+1), minute, minute != 1)
	}
	saveFile(t, "first/comparison.json", `{"verdict": "same", "conclusive": false, "paired": true}`)

	for _, test := range []struct {
		source       string
		check        bool
		said, onPage string
	}{
		{source: "grid", said: "1 job: 1 passing", onPage: `"jobs":[`},
		{source: "grid/logs/job/1", said: "The run passed", onPage: `"checks":[`},
		{source: "grid/logs/job/1/artifacts", said: "The run passed", onPage: `"checks":[`},
		{source: "grid/watch-load.json", said: "The run passed", onPage: `"checks":[`},
		{source: "out/ab/1", said: "There is no verdict yet", onPage: "--resume"},
		{source: "first", said: "It is unclear whether B differs from A", onPage: `"pairs":[[2,3]]`},
		{source: "out", said: "name one:\n  out/ab/1"},
		{source: "cut", said: "cut/watch-load.json: cut short"},
		{source: "out/ab/1", check: true, said: "--check follows jobs"},
	} {
		var said bytes.Buffer
		options := ReportOptions{Source: test.source, Out: filepath.Join(t.TempDir(), "page.html"), Runs: 30, Check: test.check}
		options.Gate.Recent = 6
		_, err := Report(t.Context(), options, &said, &said)
		page, _ := os.ReadFile(options.Out)
		fmt.Fprint(&said, err)
		if (err != nil) != (test.onPage == "") || !strings.Contains(said.String(), test.said) || !bytes.Contains(page, []byte(test.onPage)) {
			t.Errorf("%s: said %q, want %q, and %q on the page", test.source, &said, test.said, test.onPage)
		}
	}
}

func TestAComparingPresubmitLeavesALinkToItsPage(t *testing.T) {
	artifacts := t.TempDir()
	t.Setenv("ARTIFACTS", artifacts)
	t.Setenv("JOB_SPEC", `{"type": "presubmit", "job": "pull", "buildid": "9", "refs": {"org": "o", "repo": "r", "pulls": [{"number": 7}]},
		"decoration_config": {"gcs_configuration": {"bucket": "gs://logs", "path_strategy": "explicit"}}}`)
	record := &trials.Record{Dir: filepath.Join(artifacts, "ab", "1"), Sides: []trials.Side{{}, {}}}
	var said bytes.Buffer
	leavePage(t.Context(), record, &said)
	link, err := os.ReadFile(filepath.Join(record.Dir, "report.link.txt"))
	if want := "gs://logs/pr-logs/pull/o_r/7/pull/9/artifacts/ab/1/report.html\n"; string(link) != want || !exists(filepath.Join(record.Dir, "report.html")) {
		t.Errorf("got %q and %v, want %q beside the page; it said %q", link, err, want, &said)
	}
}
