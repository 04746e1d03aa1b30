package result

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/GoogleCloudPlatform/testgrid/metadata/junit"
	"github.com/google/go-cmp/cmp"

	"github.com/prowgrid/prowgrid/internal/contract"
)

// Every later release must open this file, so it is never edited. A new format gets a new one.
const formatOne = "testdata/format-1.json"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sameJSON(t *testing.T, want, got []byte) {
	t.Helper()
	var a, b any
	if err := errors.Join(json.Unmarshal(want, &a), json.Unmarshal(got, &b)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(a, b); diff != "" {
		t.Error(diff)
	}
}

func TestFormatOneOpensWithNothingLost(t *testing.T) {
	dir := t.TempDir()
	if err := must(Read(formatOne)).Write(dir); err != nil {
		t.Fatal(err)
	}
	sameJSON(t, must(os.ReadFile(formatOne)), must(os.ReadFile(filepath.Join(dir, "node-density.json"))))
	if files := must(os.ReadDir(dir)); len(files) != 2 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestFilesThatCannotBeReadSayWhy(t *testing.T) {
	for content, says := range map[string]string{
		`{"figures": {"reshaped": 1}, "version": 2, "tester": "x", "testerVersion": "v9.0.0"}`: "format 2, written by prowgrid v9.0.0",
		`{"started": 5, "version": 2, "tester": "x", "testerVersion": "v9.0.0"}`:               "format 2, written by prowgrid v9.0.0",
		`{"version": "1.0", "dataItems": []}`:                                                  "not a prowgrid result",
		`[]`:                                                                                   "not a prowgrid result",
		`null`:                                                                                 "not a prowgrid result",
		`{"version": 1, "tester": "x", "figures": 5}`:                                          "damaged",
		`{"version": 1, "tes`:                                                                  "cut short",
		``:                                                                                     "cut short",
	} {
		path := filepath.Join(t.TempDir(), "x.json")
		if err := WriteFile(path, []byte(content)); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), says) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", content, err)
		}
	}
}

func TestTestGridReadsTheJUnit(t *testing.T) {
	dir, run := t.TempDir(), must(Read(formatOne))
	run.Check("Odd", errors.New("<b> & ]]> \x1b[0m\nsecond line"))
	if err := run.Write(dir); err != nil {
		t.Fatal(err)
	}
	suites := must(junit.ParseStream(bytes.NewReader(must(os.ReadFile(filepath.Join(dir, "junit_node-density.xml"))))))
	var got []string
	for _, c := range suites.Suites[0].Results {
		line := c.Name
		if c.Failure != nil {
			line += " fails: " + c.Failure.Value
		}
		if c.Skipped != nil {
			line += " skips: " + c.Skipped.Value
		}
		if c.Properties != nil {
			for _, p := range c.Properties.PropertyList {
				line += " " + p.Name + "=" + p.Value
			}
		}
		got = append(got, line)
	}
	if diff := cmp.Diff([]string{
		"Run ended pods_measured=2",
		"Start-up latency fails: startup_p99_ms is 6000, above the limit of 5000 startup_p50_ms=812.4 startup_p99_ms=6000",
		"Node usage skips: no reading of the runtime pods_cpu_cores=0",
		"Cleaned up",
		"Odd fails: <b> & ]]> \uFFFD[0m\nsecond line",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestARunFailsUntilItHasEnded(t *testing.T) {
	run := New(contract.NodeDensity, nil)
	if len(run.Failures()) != 1 || run.Finished || run.Passed {
		t.Errorf("new: %+v", run)
	}
	if run.End(nil); len(run.Failures()) != 0 || !run.Finished || !run.Passed {
		t.Errorf("ended: %+v", run)
	}
	run.Check("x", errors.New("no"))
	if run.End(nil); !run.Finished || run.Passed {
		t.Errorf("with a failed check: %+v", run)
	}
}

func TestBreach(t *testing.T) {
	for says, f := range map[string]Figure{
		"":                                       Measured("a", "", Higher, 5).WithLimit(5),
		"a is 5.123, above the limit of 5":       Measured("a", "", Higher, 5.12345).WithLimit(5),
		"a is 4, below the limit of 5":           Measured("a", "", Lower, 4).WithLimit(5),
		"a was not measured: it came out as NaN": Measured("a", "", Higher, math.NaN()).WithLimit(5),
	} {
		if err := f.Breach(); (err == nil) != (says == "") || err != nil && err.Error() != says {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestPerfDashHasOnlyMeasuredPercentiles(t *testing.T) {
	dir := t.TempDir()
	if err := must(Read(formatOne)).WritePerfDash(dir, "p.json", map[string]string{"startup": "pod_startup"}); err != nil {
		t.Fatal(err)
	}
	sameJSON(t, []byte(`{"version": "1.0", "dataItems": [
		{"data": {"Perc50": 812.4, "Perc99": 6000}, "unit": "ms", "labels": {"Metric": "pod_startup"}}]}`),
		must(os.ReadFile(filepath.Join(dir, "p.json"))))
}

func TestMetadataKeepsWhatOthersWrote(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, MetadataName)
	if err := errors.Join(
		WriteMetadata(dir, map[string]string{"a": "1", "b": "old"}),
		MergeMetadata(dir, map[string]string{"b": "new"}),
	); err != nil {
		t.Fatal(err)
	}
	sameJSON(t, []byte(`{"a": "1", "b": "new"}`), must(os.ReadFile(path)))

	if err := WriteFile(path, []byte("notes")); err != nil {
		t.Fatal(err)
	}
	if err := MergeMetadata(dir, map[string]string{"b": "new"}); err == nil || string(must(os.ReadFile(path))) != "notes" {
		t.Errorf("a foreign file was replaced; error %v", err)
	}
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "taken", "by-a-folder"), 0o755); err != nil {
		t.Fatal(err)
	}
	err := WriteFile(filepath.Join(dir, "taken"), []byte("x"))
	if files := must(os.ReadDir(dir)); err == nil || len(files) != 1 {
		t.Errorf("error %v, and the folder holds %v", err, files)
	}
}
