package compare

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeRun(t *testing.T, dir, tester, scenario string, cpu float64, end error) {
	t.Helper()
	run := result.New(tester, map[string]string{"scenario": scenario, "watchers": "1000"})
	run.SetFigures(result.Measured("relists", "", result.Higher, 0), result.Measured("apiserver_cpu_seconds", "s", result.Higher, cpu))
	run.End(end)
	must(t, os.MkdirAll(dir, 0o755))
	must(t, run.Write(dir))
}

func writeFile(t *testing.T, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(t, os.WriteFile(name, []byte(content), 0o644))
}

func twoSides(t *testing.T) {
	t.Chdir(t.TempDir())
	for i := range 6 {
		writeRun(t, fmt.Sprintf("a/%d", i), contract.WatchLoad, "by-name", 10+float64(i)/10, nil)
		writeRun(t, fmt.Sprintf("b/logs/job/%d/artifacts", i), contract.WatchLoad, "by|<label>", 16+float64(i)/10, nil)
	}
}

func TestOutput(t *testing.T) {
	twoSides(t)
	writeRun(t, "a/killed", contract.WatchLoad, "by-name", 99, errors.New("interrupted"))
	must(t, os.Symlink("5", "a/latest"))
	must(t, os.Symlink("..", "a/5/loop"))
	outcome, err := Folders("a", "b", DefaultLeastChange)
	must(t, err)

	if diff := cmp.Diff(`A: a, 6 runs
B: b, 6 runs
Left out a/killed/watch-load.json: the run did not finish
Differs in scenario: by-name → by|<label>

FIGURE                   A          B          B/A   INTERVAL      P       VERDICT
apiserver_cpu_seconds *  10.25 ±2%  16.25 ±2%  1.59  1.55 to 1.62  0.0022  worse

* decides the result. Medians, ± their 95% interval; B/A, with its 95% interval. A change counts from 10% and p ≤ 0.05.
-o markdown, json and csv have 1 more figure.
No function is named: that takes runs with --profile on both sides.
B is worse: apiserver_cpu_seconds 10.25 → 16.25 (+59%, p=0.0022).
`, outcome.Text()); diff != "" {
		t.Error(diff)
	}
	const row = "| **apiserver_cpu_seconds** | 10.25 ±2% | 16.25 ±2% | 1.59 | 1.55 to 1.62 | 0.0022 | worse |"
	for _, want := range []string{`by\|\<label\>`, row} {
		if !strings.Contains(outcome.Markdown(), want) {
			t.Errorf("no %q in:\n%s", want, outcome.Markdown())
		}
	}
	encoded, err := json.Marshal(outcome)
	must(t, err)
	for _, want := range []string{
		`"metrics":[{"name":"apiserver_cpu_seconds"`, `"a":10.25,"b":16.25,"ratio":1.58`, `"aInterval":[10,10.5]`, `"ratio":null`,
		`"p":0.00216`, `"verdict":"worse","conclusive":true`, `"ratioInterval":[1.55`, `"why":[]`,
	} {
		if !strings.Contains(string(encoded), want) {
			t.Errorf("no %s in %s", want, encoded)
		}
	}
}

func TestBadRunsAreLeftOutByName(t *testing.T) {
	twoSides(t)
	writeFile(t, "a/cut/watch-load.json", `{"version": 1, "tes`)
	writeFile(t, "a/foreign/watch-load.json", `[1]`)
	writeFile(t, "a/newer/watch-load.json", `{"version": 99, "tester": "watch-load", "testerVersion": "v9"}`)
	writeFile(t, "a/no-cluster/junit_runner.xml", ``)
	writeFile(t, "a/oversized/watch-load.json", ``)
	must(t, os.Truncate("a/oversized/watch-load.json", 100<<20+1))
	outcome, err := Folders("a", "b", DefaultLeastChange)
	must(t, err)
	want := [][2]string{
		{"cut", "cut short"}, {"foreign", "not a prowgrid result"}, {"newer", "v9"}, {"no-cluster", "no result"}, {"oversized", "100 MB"},
	}
	if len(outcome.A.LeftOut) != len(want) || outcome.A.Runs != 6 || outcome.Verdict != Worse {
		t.Fatal(outcome.Text())
	}
	for i, left := range outcome.A.LeftOut {
		if !strings.Contains(left.Path, want[i][0]) || !strings.Contains(left.Reason, want[i][1]) {
			t.Errorf("got %+v, want %q", left, want[i])
		}
	}
}

func TestFoldersThatCannotBeCompared(t *testing.T) {
	twoSides(t)
	writeRun(t, "density", contract.NodeDensity, "", 1, nil)
	writeRun(t, "unfinished", contract.WatchLoad, "", 1, errors.New("timed out"))
	must(t, os.Mkdir("empty", 0o755))
	for dir, want := range map[string]string{
		"missing":             "missing: no such file",
		"a/0/watch-load.json": "give a folder",
		"empty":               "expected node-density.json or watch-load.json",
		"unfinished":          "left out unfinished/watch-load.json: the run did not finish",
		"density":             "the same tester",
	} {
		if _, err := Folders("a", dir, DefaultLeastChange); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", dir, err, want)
		}
	}
}

func TestCSVHasARowForEachRunAndFigure(t *testing.T) {
	twoSides(t)
	outcome, err := Folders("a", "b", DefaultLeastChange)
	must(t, err)
	outcome.B.runs[0].Figures[0] = result.Unmeasured("=SUM(1,2)", "", result.Higher, "it was not there")
	rows := strings.Split(strings.TrimSpace(outcome.CSV()), "\n")
	want := []string{
		"side,run,passed,figure,value,unit", "A,a/1,true,apiserver_cpu_seconds,10.1,s", `B,b/logs/job/0/artifacts,true,"'=SUM(1,2)",,`,
	}
	if len(rows) != 1+2*6*2 {
		t.Fatalf("got %q", rows)
	}
	if diff := cmp.Diff(want, []string{rows[0], rows[4], rows[13]}); diff != "" {
		t.Error(diff)
	}
}
