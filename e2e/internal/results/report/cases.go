package report

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const (
	// casesBudget is about how many bytes of the page the cases may take.
	casesBudget        = 400_000
	maxMessagesPerCase = 10
	// caseOverhead and cellOverhead are about what each takes in JSON, beside its text.
	caseOverhead = 100
	cellOverhead = 100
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
	// Run is the last in which it failed.
	Run      string   `json:"run"`
	Standing standing `json:"standing"`
	// Failing is for programs that read the page's data.
	Failing bool `json:"failing,omitempty"`
	// Messages are the places, in the case's, of those that it gave in this job.
	Messages []int `json:"messages"`
}

// standing is how a case stands in one job. The page's script knows the same words.
type standing string

const (
	caseFailing standing = "failing"
	caseFlaky   standing = "flaky"
	// caseGone failed when it last ran, and the job has since passed without it.
	caseGone standing = "gone"
	// caseMended failed in one stretch of runs, and has passed since.
	caseMended standing = "mended"
)

var oneStretch = regexp.MustCompile(`^p*ff+p+$`)

// testedRuns are the job's recent runs that got as far as its tests.
func (j *job) testedRuns() []artifacts.ProwRun {
	if j.state == stale || j.state == paused {
		return nil
	}
	runs := lists.Filter(j.settled(), func(run artifacts.ProwRun) bool { return !run.FailedInSetup() && run.Cases > 0 })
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
		if room < 0 && len(views) > 0 {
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
		names := slices.Clone(run.FailedNames)
		for _, flake := range run.Flakes {
			names = append(names, flake.Name)
		}
		for _, name := range names {
			if failedIn[name] == nil {
				failedIn[name] = map[int]bool{}
			}
			failedIn[name][i] = true
		}
	}
	cells := map[string]caseCell{}
	for name, failed := range failedIn {
		cell := caseCell{Job: j.index, Messages: []int{}}
		retried := false
		for i, run := range runs {
			switch passed := run.PassedCase(name); {
			case failed[i]:
				cell.History += "f"
				cell.Run = run.ID
				cell.Standing = caseFailing
				if passed {
					retried = true
					cell.Standing = caseFlaky
				}
			case passed:
				cell.History += "p"
				cell.Standing = caseFlaky
			case run.Outcome == artifacts.Passed && cell.Standing == caseFailing:
				cell.Standing = caseGone
			}
		}
		if !retried && oneStretch.MatchString(cell.History) {
			cell.Standing = caseMended
		}
		cells[name] = cell
	}
	return cells
}

func (v *caseView) add(cell caseCell, runs []artifacts.ProwRun) {
	v.failures += strings.Count(cell.History, "f")
	cell.Failing = cell.Standing == caseFailing
	if cell.Failing {
		v.failing++
	}
	for _, run := range slices.Backward(runs) {
		for _, failure := range slices.Concat(run.Failures, run.Flakes) {
			if failure.Name == v.Name && failure.Message != "" {
				v.addMessage(&cell, clip(plainBreaches(failure.Message, run.Figures)))
			}
		}
	}
	v.Cells = append(v.Cells, cell)
}

// addMessage always has room for a job's newest message, so that a search finds each job by it.
func (v *caseView) addMessage(cell *caseCell, message string) {
	at := slices.Index(v.Messages, message)
	if at < 0 && (len(cell.Messages) == 0 || len(v.Messages) < maxMessagesPerCase) {
		at = len(v.Messages)
		v.Messages = append(v.Messages, message)
	}
	if at >= 0 && !slices.Contains(cell.Messages, at) {
		cell.Messages = append(cell.Messages, at)
	}
}

// addWhatCellsShare compares only with jobs that run the case: the others say nothing about it.
func (r *Report) addWhatCellsShare(view *caseView, tested [][]artifacts.ProwRun) {
	var broken, healthy []*job
	for _, j := range r.jobs {
		i := slices.IndexFunc(view.Cells, func(cell caseCell) bool { return cell.Job == j.index })
		switch {
		case i >= 0 && (view.failing == 0 || view.Cells[i].Standing == caseFailing):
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
