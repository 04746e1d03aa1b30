package report

import (
	"bytes"
	"maps"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
)

const (
	// ranBudget is how many bytes of the page the packed table may take.
	ranBudget = 1_000_000

	// A job's mark for a test. A digit says that the test skipped itself, and is the reason's place among the test's.
	markUnselected = '.'
	markRan        = 'r'
	markSkipped    = 's'
	maxReasons     = 3
)

// ranView says which tests really ran where. The page unpacks Table when the reader asks for it.
type ranView struct {
	Tests int `json:"tests"`
	// Table is a ranTable as gzipped JSON. It is left out if the page has no room for it.
	Table []byte `json:"table,omitempty"`
}

type ranTable struct {
	Tests []ranTest `json:"tests"`
	Jobs  []ranJob  `json:"jobs"`
}

type ranTest struct {
	Name    string   `json:"name"`
	Reasons []string `json:"reasons,omitempty"`
}

// A ranJob is a job's last run that got through its suite.
type ranJob struct {
	Job int    `json:"job"`
	Run string `json:"run"`
	// Marks has one for each of the tests.
	Marks string `json:"marks"`
	// Most is the number of tests in its fullest run.
	Most int `json:"most"`
}

func (r *Report) ranView() (ranView, error) {
	table := r.ranTable()
	view := ranView{Tests: len(table.Tests)}
	if view.Tests == 0 {
		return view, nil
	}
	packed, err := compressed(table)
	if len(packed) <= ranBudget {
		view.Table = packed
	}
	return view, err
}

func (r *Report) ranTable() ranTable {
	var table ranTable
	var lastRuns []artifacts.ProwRun
	places := map[string]int{}
	for _, j := range r.jobs {
		runs := j.wholeSuites()
		if len(runs) == 0 || j.state == stale || j.state == paused {
			continue
		}
		last := runs[len(runs)-1]
		fullest := slices.MaxFunc(runs, func(a, b artifacts.ProwRun) int { return a.Tests - b.Tests })
		lastRuns = append(lastRuns, last)
		table.Jobs = append(table.Jobs, ranJob{Job: j.index, Run: last.ID, Most: fullest.Tests})
		for _, name := range j.testsRun(last) {
			places[name] = 0
		}
		for _, skip := range last.Skips {
			places[j.CaseNames[skip.Hash]] = 0
		}
	}
	for i, name := range slices.Sorted(maps.Keys(places)) {
		places[name] = i
		table.Tests = append(table.Tests, ranTest{Name: name})
	}
	for i, run := range lastRuns {
		j := r.jobs[table.Jobs[i].Job]
		marks := bytes.Repeat([]byte{markUnselected}, len(table.Tests))
		for _, skip := range run.Skips {
			at := places[j.CaseNames[skip.Hash]]
			marks[at] = table.Tests[at].markFor(skip.Reason)
		}
		for _, name := range j.testsRun(run) {
			marks[places[name]] = markRan
		}
		table.Jobs[i].Marks = string(marks)
	}
	return table
}

func (t *ranTest) markFor(reason string) byte {
	if !slices.Contains(t.Reasons, reason) && len(t.Reasons) < maxReasons {
		t.Reasons = append(t.Reasons, reason)
	}
	if at := slices.Index(t.Reasons, reason); at >= 0 {
		return "0123456789"[at]
	}
	return markSkipped
}
