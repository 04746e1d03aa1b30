package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
)

const (
	// casesBudget is about how many bytes of the page the cases may take.
	casesBudget        = 400_000
	maxMessagesPerCase = 10
	// caseOverhead and cellOverhead are about what each takes in JSON, beside its text.
	caseOverhead = 100
	cellOverhead = 70
)

// A caseView is a test case that has failed lately, in any job.
type caseView struct {
	Name string `json:"name"`
	// Cells are the jobs in which it failed, and Passing counts those in which it only passed.
	Cells   []caseCell `json:"cells"`
	Passing int        `json:"passing"`
	// Shared says what sets those jobs apart from the ones in which it passes.
	Shared string `json:"shared,omitempty"`
	// Messages are different ones, from the newest failures.
	Messages []string `json:"messages"`

	failing, failures int
}

type caseCell struct {
	Job int `json:"job"`
	// History has p or f for each recent run that ran the case, oldest first.
	History string `json:"history"`
	// Run is the last in which it failed, and Failing says that the job's last run of it did.
	Run     string `json:"run"`
	Failing bool   `json:"failing,omitempty"`
}

// testedRuns are the job's recent runs that got as far as its tests.
func (j *job) testedRuns() []artifacts.ProwRun {
	if j.state == stale || j.state == paused {
		return nil
	}
	runs := filter(j.settled(), func(run artifacts.ProwRun) bool { return !run.FailedInSetup() && run.Cases > 0 })
	return runs[max(0, len(runs)-historyRuns):]
}

// caseViews ranks the cases by the jobs in which they fail now, and then by their failures. more counts those left out.
func (r *Report) caseViews() (views []caseView, more int) {
	tested := make([][]artifacts.ProwRun, len(r.jobs))
	byName := map[string]*caseView{}
	for _, j := range r.jobs {
		tested[j.index] = j.testedRuns()
		for name, cell := range caseCells(j, tested[j.index]) {
			if byName[name] == nil {
				byName[name] = &caseView{Name: name, Messages: []string{}}
			}
			byName[name].add(cell, tested[j.index])
		}
	}
	ranked := slices.SortedFunc(maps.Values(byName), func(a, b *caseView) int {
		return cmp.Or(cmp.Compare(b.failing, a.failing), cmp.Compare(b.failures, a.failures), cmp.Compare(a.Name, b.Name))
	})
	views = []caseView{}
	room := casesBudget
	for _, view := range ranked {
		room -= caseOverhead + len(view.Name) + cellOverhead*len(view.Cells) + len(strings.Join(view.Messages, ""))
		if room < 0 {
			break
		}
		r.addWhatCellsShare(view, tested)
		views = append(views, *view)
	}
	return views, len(ranked) - len(views)
}

// caseCells gives the history of each case that failed in one job.
func caseCells(j *job, runs []artifacts.ProwRun) map[string]caseCell {
	failedIn := map[string]map[int]bool{}
	for i, run := range runs {
		for _, name := range run.FailedNames {
			if failedIn[name] == nil {
				failedIn[name] = map[int]bool{}
			}
			failedIn[name][i] = true
		}
	}
	cells := map[string]caseCell{}
	for name, failed := range failedIn {
		cell := caseCell{Job: j.index}
		for i, run := range runs {
			if failed[i] {
				cell.History += "f"
				cell.Run = run.ID
			} else if run.PassedCase(name) {
				cell.History += "p"
			}
			// A case that passed when it was tried again is flaky, and so is one that a later passing run no longer has.
			if failed[i] || run.PassedCase(name) || run.Outcome == artifacts.Passed {
				cell.Failing = failed[i] && !run.PassedCase(name)
			}
		}
		cells[name] = cell
	}
	return cells
}

func (v *caseView) add(cell caseCell, runs []artifacts.ProwRun) {
	v.Cells = append(v.Cells, cell)
	v.failures += strings.Count(cell.History, "f")
	if cell.Failing {
		v.failing++
	}
	for _, run := range slices.Backward(runs) {
		for _, failure := range run.Failures {
			if failure.Name != v.Name || failure.Message == "" || len(v.Messages) == maxMessagesPerCase {
				continue
			}
			if message := clip(failure.Message); !slices.Contains(v.Messages, message) {
				v.Messages = append(v.Messages, message)
			}
		}
	}
}

// addWhatCellsShare compares only with jobs that run the case: the others say nothing about it.
func (r *Report) addWhatCellsShare(view *caseView, tested [][]artifacts.ProwRun) {
	var broken, healthy []*job
	for _, j := range r.jobs {
		i := slices.IndexFunc(view.Cells, func(cell caseCell) bool { return cell.Job == j.index })
		switch {
		case i >= 0 && (view.failing == 0 || view.Cells[i].Failing):
			broken = append(broken, j)
		case i >= 0:
			healthy = append(healthy, j)
		case slices.ContainsFunc(tested[j.index], func(run artifacts.ProwRun) bool { return run.PassedCase(view.Name) }):
			healthy = append(healthy, j)
			view.Passing++
		}
	}
	view.Shared = r.whatTheyShare(broken, healthy)
}
