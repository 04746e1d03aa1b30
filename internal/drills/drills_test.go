package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryDrillNamesAStockJob(t *testing.T) {
	var jobs strings.Builder
	err := filepath.WalkDir("../../jobs", func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		jobs.Write(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range allDrills {
		if !strings.Contains(jobs.String(), "name: "+d.job+"\n") {
			t.Errorf("%s: there is no job %s", d.name, d.job)
		}
	}
}

func TestOnlyTheDrillsOwnFigureMakesItRed(t *testing.T) {
	for text, want := range map[string]string{
		`{"passed": true, "figures": [{"name": "f", "value": 1, "limit": 2}]}`:                                                green,
		`{"passed": false, "figures": [{"name": "f", "value": 3, "limit": 2}]}`:                                               red,
		`{"passed": false, "figures": [{"name": "f", "value": 1, "limit": 2}]}`:                                               broken,
		`{"figures": [{"name": "f", "value": 3, "limit": 2}], "cases": [{"name": "` + machineCase + `", "failure": "busy"}]}`: broken,
		`{"passed": true, "figures": [{"name": "f", "value": 1}]}`:                                                            broken,
	} {
		var result testerResult
		if err := json.Unmarshal([]byte(text), &result); err != nil || result.judge("f").colour != want {
			t.Errorf("%s is %s, want %s (%v)", text, result.judge("f"), want, err)
		}
	}
	for text, want := range map[string]string{
		`{"verdict": "same", "metrics": [{"name": "f", "headline": true, "verdict": "same"}]}`:                               green,
		`{"verdict": "worse", "metrics": [{"name": "f", "headline": true, "verdict": "worse"}]}`:                             red,
		`{"verdict": "worse", "metrics": [{"name": "f", "headline": true, "verdict": "same"}]}`:                              broken,
		`{"verdict": "unclear", "metrics": [{"name": "f", "headline": true, "verdict": "unclear"}]}`:                         broken,
		`{"verdict": "better", "metrics": [{"name": "f", "headline": true, "verdict": "better"}]}`:                           broken,
		`{"threshold": 0.01, "metrics": [{"name": "f", "headline": true, "verdict": "same", "a": 1, "b": 1.2, "p": 0.001}]}`: broken,
		`{"verdict": "too-few", "metrics": [{"name": "f", "headline": true, "verdict": "too-few"}]}`:                         broken,
		`{"verdict": "same", "metrics": [{"name": "f", "verdict": "worse"}]}`:                                                broken,
	} {
		var c comparison
		if err := json.Unmarshal([]byte(text), &c); err != nil || c.judge("f").colour != want {
			t.Errorf("%s is %s, want %s (%v)", text, c.judge("f"), want, err)
		}
	}
}
