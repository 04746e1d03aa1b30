package compare

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/lists"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

const runnerJUnit = "junit_runner.xml"

// A Side is one folder of runs.
type Side struct {
	Dir string `json:"dir"`
	// Flags are those that ab gave to this side alone.
	Flags []string `json:"flags,omitempty"`
	Runs  int      `json:"runs"`
	// Failed counts those of Runs that finished with a failing check.
	Failed  int       `json:"failed"`
	LeftOut []LeftOut `json:"leftOut"`

	runs []Measurement
}

// LeftOut is a run that was not counted.
type LeftOut struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// NewSide is a side with no runs yet.
func NewSide(dir string) Side { return Side{Dir: dir, LeftOut: []LeftOut{}} }

// Add counts a run.
func (s *Side) Add(run Measurement) {
	s.runs = append(s.runs, run)
	s.Runs++
	if !run.Passed {
		s.Failed++
	}
}

// LeaveOut names a run that does not count.
func (s *Side) LeaveOut(path, reason string) {
	s.LeftOut = append(s.LeftOut, LeftOut{Path: path, Reason: reason})
}

// Outcome is a comparison of two sides, with what may have disturbed it and what explains it.
type Outcome struct {
	A Side `json:"a"`
	B Side `json:"b"`
	Comparison
	Warnings []Warning `json:"warnings"`
	Explanation
}

// NewOutcome takes the comparison of the two sides' runs.
func NewOutcome(a, b Side, comparison Comparison) *Outcome {
	o := &Outcome{A: a, B: b, Comparison: comparison, Warnings: []Warning{}}
	if !comparison.Paired {
		o.Warnings = append(o.Warnings, unlikePressure(a.runs, b.runs)...)
	}
	o.Warnings = append(o.Warnings, warnings("A", a.runs)...)
	o.Warnings = append(o.Warnings, warnings("B", b.runs)...)
	o.Explain(a.runs, b.runs)
	return o
}

// Folders compares the runs found at any depth under two folders.
func Folders(dirA, dirB string, leastChange float64) (*Outcome, error) {
	a, errA := load(dirA)
	b, errB := load(dirB)
	if err := errors.Join(errA, errB); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(a.testers(), func(tester string) bool { return slices.Contains(b.testers(), tester) }) {
		return nil, fmt.Errorf("%s holds runs of %s and %s of %s; compare runs of the same tester",
			dirA, a.testers()[0], dirB, b.testers()[0])
	}
	return NewOutcome(a, b, Runs(a.runs, b.runs, leastChange)), nil
}

func (s Side) testers() []string {
	var testers []string
	for _, run := range s.runs {
		testers = append(testers, run.Tester)
	}
	return distinct(testers)
}

func load(dir string) (Side, error) {
	side := NewSide(dir)
	info, err := os.Stat(dir)
	if err != nil {
		return side, fmt.Errorf("%s: %w", dir, errors.Unwrap(err))
	}
	if !info.IsDir() {
		return side, fmt.Errorf("%s is a file; give a folder of runs", dir)
	}
	side.walk(dir, map[string]bool{})
	if side.Runs > 0 {
		return side.withoutBusyRuns(), nil
	}
	expected := lists.Map(contract.Suites, contract.ResultFile)
	var reasons strings.Builder
	for _, left := range side.LeftOut {
		fmt.Fprintf(&reasons, "\n  left out %s: %s", plaintext.Blanked(left.Path), plaintext.Blanked(left.Reason))
	}
	return side, fmt.Errorf("%s holds no finished run: expected %s at any depth%s", dir, strings.Join(expected, " or "), &reasons)
}

// withoutBusyRuns keeps them all if none was quiet: their counts and sizes can still be judged.
func (s Side) withoutBusyRuns() Side {
	quiet := Side{Dir: s.Dir, LeftOut: s.LeftOut}
	for _, run := range s.runs {
		if run.Busy() == "" {
			quiet.Add(run)
		} else {
			quiet.LeaveOut(run.dir, run.Busy())
		}
	}
	if quiet.Runs == 0 {
		return s
	}
	return quiet
}

// walk follows links to folders, but enters each once: a link named "latest" must not count a run twice.
func (s *Side) walk(dir string, seen map[string]bool) {
	target, err := filepath.EvalSymlinks(dir)
	if err == nil {
		target, err = filepath.Abs(target)
	}
	if err != nil || seen[target] {
		return
	}
	seen[target] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		s.LeaveOut(dir, errors.Unwrap(err).Error())
	}
	var begun, hasResult bool
	for _, entry := range entries {
		file := filepath.Join(dir, entry.Name())
		info, err := os.Stat(file)
		suite, isResult := artifacts.SuiteOfResult(entry.Name())
		switch {
		case err != nil:
			// A link to nothing is no run.
		case info.IsDir():
			s.walk(file, seen)
		case isResult:
			hasResult = true
			s.read(dir, suite)
		case marksRun(entry.Name()):
			begun = true
		}
	}
	if begun && !hasResult {
		s.LeaveOut(dir, "the tester left no result")
	}
}

// marksRun reports whether a file shows that a deployer or a suite began a run in its folder.
func marksRun(name string) bool {
	return name == runnerJUnit || slices.ContainsFunc(contract.Suites, func(suite string) bool { return name == contract.JUnitFile(suite) })
}

func (s *Side) read(dir, suite string) {
	file := filepath.Join(dir, contract.ResultFile(suite))
	run, err := artifacts.ReadResult(file)
	switch {
	case err != nil:
		s.LeaveOut(file, err.Error())
	case !run.Finished:
		s.LeaveOut(file, "the run did not finish")
	default:
		run.Tester = suite
		s.Add(NewMeasurement(dir, run))
	}
}
