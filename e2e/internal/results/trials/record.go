// Package trials is the folder that ab and sweep leave: what was asked, each run, and the answer.
//
//	OUT/ab/N or OUT/sweep/N
//	  trials.json                  the Record, replaced after every run
//	  SIDE/logs/JOB/N/             a side's runs, in Prow's layout: a and b, or value-1, value-2...
//	  profiled/SIDE/logs/JOB/N/    runs that were taken only to find a cause
//	  comparison.txt, .md, .json   ab's table, or that of the last good value against the first bad
package trials

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
)

const (
	// RecordFile marks a folder of trials.
	RecordFile = "trials.json"
	// Version is the newest format of RecordFile that this build reads, and the one it writes.
	Version = 1
)

// ErrNoRecord marks a folder that has no RecordFile.
var ErrNoRecord = errors.New("it has no " + RecordFile + ", which ab and sweep leave")

// A Record is one call of ab or sweep, with those that resumed it.
type Record struct {
	Version int  `json:"version"`
	Call    Call `json:"call"`
	// Job names the runs' folders. JobFlags are the job's own flags, as the spec gave them then.
	Job      string   `json:"job"`
	Tester   string   `json:"tester"`
	JobFlags []string `json:"jobFlags"`
	Machine  string   `json:"machine"`
	// OneCluster is true if the runs took turns on one cluster.
	OneCluster bool `json:"oneCluster"`

	// Sides are A and B, or every value that a sweep may take, in order. A search runs only some of them.
	Sides []Side `json:"sides"`
	// Runs are in the order in which they were taken.
	Runs []Trial `json:"runs"`

	// Judged counts the Runs that had given an outcome when the call was last resumed.
	Judged int `json:"judged,omitempty"`
	// Finished is false while the call goes on, and stays false if it was interrupted or killed.
	Finished bool `json:"finished"`
	// Summary is the outcome so far, in a sentence or two that a person can pass on.
	Summary string `json:"summary"`
	// Resume is the command that adds runs, if more would help.
	Resume string `json:"resume,omitempty"`
	// Comparison is ab's, or that of Answer.LastGood as A against Answer.FirstBad as B. With no answer, it is the search's last.
	Comparison *compare.Outcome `json:"comparison,omitempty"`
	// Sweep is nil under ab.
	Sweep *Sweep `json:"sweep,omitempty"`

	// Dir is the folder that holds the record.
	Dir string `json:"-"`
	// read keeps the results, by their runs' folders, so that each is read once.
	read map[string]compare.Measurement
}

// A Side is one way to run the job.
type Side struct {
	// Value is "A" or "B", or the value of the flag that is varied.
	Value string `json:"value"`
	// Flags are this side's alone.
	Flags []string `json:"flags"`
	// Dir is relative to the record's folder.
	Dir string `json:"dir"`
}

// Status is how a run ended.
type Status string

const (
	Passed Status = "passed"
	// Failed did all its work, and failed a check.
	Failed Status = "failed"
	// Busy ran beside load that was not its own, so it is not believed.
	Busy Status = "busy"
	// BrokeOff began its load, and could not finish it.
	BrokeOff Status = "broke-off"
	// Refused has a value that a program would not try, such as more pods than the node allows.
	Refused Status = "refused"
	// DidNotStart left no result, as when its cluster did not come up.
	DidNotStart Status = "did-not-start"
)

// Counts is true of a run whose figures are believed.
func (s Status) Counts() bool { return s == Passed || s == Failed }

// Phrase goes after a run's name, as in "side B did not start".
func (s Status) Phrase() string {
	switch s {
	case Busy:
		return "is not believed"
	case Refused:
		return "was refused"
	}
	return strings.ReplaceAll(string(s), "-", " ")
}

// A Trial is one run that ended by itself.
type Trial struct {
	// Side is an index of Record.Sides.
	Side int `json:"side"`
	// Against is the side that it was paired with, or else its own.
	Against int `json:"against"`
	// Dir has Prow's records, and is relative to the record's folder. It is empty if the flags were refused.
	Dir     string    `json:"dir,omitempty"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Status  Status    `json:"status"`
	// Check is the first case that failed, and Reason is why the run did not pass.
	Check  string `json:"check,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Profiled runs explain a verdict, and have no part in it.
	Profiled bool `json:"profiled,omitempty"`
}

// Artifacts is the folder of a run's result and profiles.
func (r *Record) Artifacts(run Trial) string { return filepath.Join(r.Dir, run.Dir, "artifacts") }

// Result reads what a run's tester wrote, less the figures that the runs before it may have raised.
func (r *Record) Result(run Trial) (*result.Result, error) {
	measured, err := artifacts.ReadResult(filepath.Join(r.Artifacts(run), contract.ResultFile(r.Tester)))
	if err != nil || !r.OneCluster {
		return measured, err
	}
	for i, figure := range measured.Figures {
		if OutlastsARun(figure.Name) {
			measured.Figures[i] = result.Unmeasured(figure.Name, figure.Unit, figure.Worse, "the runs shared a cluster, where it only grows")
		}
	}
	return measured, nil
}

var componentSize = regexp.MustCompile(`^(apiserver|etcd|kubelet|runtime)_.*_mib$`)

// OutlastsARun is true of a component's memory and of etcd's size. On a cluster that is kept, one side's would be charged to the other.
func OutlastsARun(figure string) bool { return componentSize.MatchString(figure) }

// Write replaces the record in its folder.
func (r *Record) Write() error {
	return result.WriteJSON(filepath.Join(r.Dir, RecordFile), r)
}

// Read opens the record in a folder.
func Read(dir string) (*Record, error) {
	file := filepath.Join(dir, RecordFile)
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", dir, ErrNoRecord)
	}
	if err != nil {
		return nil, err
	}
	record := &Record{Dir: dir}
	err = json.Unmarshal(data, record)
	if record.Version > Version {
		return nil, fmt.Errorf("%s is of format %d, and this prowgrid reads up to %d; upgrade prowgrid", file, record.Version, Version)
	}
	if err == nil {
		err = record.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is cut short or damaged: %w", file, err)
	}
	return record, nil
}

// check keeps a damaged record from leading a reader out of its lists, or out of its folder.
func (r *Record) check() error {
	if r.Version < 1 || !contract.IsSuite(r.Tester) {
		return errors.New(`it needs a "version" and a "tester"`)
	}
	for _, side := range r.Sides {
		if !filepath.IsLocal(side.Dir) {
			return fmt.Errorf("%q is not a folder beside it", side.Dir)
		}
	}
	for i, run := range r.Runs {
		if run.Side < 0 || run.Side >= len(r.Sides) || (run.Dir != "" && !filepath.IsLocal(run.Dir)) {
			return fmt.Errorf("run %d has no side, or no folder beside it", i+1)
		}
	}
	return nil
}
