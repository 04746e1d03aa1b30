package report

import (
	"fmt"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const (
	// leastLoss is the share of a job's tests whose loss gets a card. A large suite retires a few all the time.
	leastLoss = 0.02
	// countedRuns is how many runs before a fall must all have had more tests.
	countedRuns = 3

	testCountFigure = "tests_run"
)

// ranWholeSuite is true of a run whose number of tests says what the job selects, and not how far it got.
func ranWholeSuite(run artifacts.ProwRun) bool {
	ended := run.Settled() || run.Outcome == artifacts.NoTests
	cutShort := run.Outcome == artifacts.Failed && (run.Cause != "" || run.SetupStage != "" || run.Tests == 0)
	return ended && !cutShort && !run.CasesLost && !run.Partial && (run.Tests > 0 || run.Outcome == artifacts.NoTests)
}

// wholeSuites gives none for a job of our testers, whose cases are checks that come and go with the machine.
func (j *job) wholeSuites() []artifacts.ProwRun {
	if len(j.gate) > 0 {
		return nil
	}
	return lists.Filter(j.Runs, ranWholeSuite)
}

func (j *job) testsRun(run artifacts.ProwRun) []string {
	var names []string
	for _, hash := range slices.Concat(run.PassedHashes, run.FailedHashes) {
		if name := j.CaseNames[hash]; name != "" && !artifacts.IsSuiteSetup(name) {
			names = append(names, name)
		}
	}
	return names
}

// withTestCount adds the job's number of tests to its figures over time.
func (j *job) withTestCount(figures []figureView) []figureView {
	if len(j.wholeSuites()) == 0 {
		return figures
	}
	view := figureView{Name: testCountFigure, Title: "tests run", Values: make([]*float64, len(j.Runs))}
	for i, run := range j.Runs {
		if ranWholeSuite(run) {
			view.Values[i] = new(float64(run.Tests))
		}
	}
	return append([]figureView{view}, figures...)
}

// lostTests finds the largest fall in the job's number of tests that has lasted until now. A pull request may remove tests.
func (j *job) lostTests() *notice {
	runs := j.wholeSuites()
	if len(runs) == 0 || j.axes[artifacts.KindAxis] == "presubmit" || runs[len(runs)-1].Tests == 0 {
		return nil
	}
	counts := make([]int, len(runs))
	for i, run := range runs {
		counts[i] = run.Tests
	}
	at, most := 0, 0
	for i := 1; i < len(runs); i++ {
		before := slices.Min(counts[max(0, i-countedRuns):i])
		lost := before - slices.Max(counts[i:])
		// A suite may stop at its first failure.
		confirmed := slices.ContainsFunc(runs[i:], func(run artifacts.ProwRun) bool { return run.Outcome == artifacts.Passed })
		if lost > most && float64(lost) >= leastLoss*float64(before) && confirmed {
			at = i
			most = lost
		}
	}
	if most == 0 {
		return nil
	}
	good, now := runs[at-1], runs[len(runs)-1]
	text := sentences(fmt.Sprintf("It runs %s, down from %d.", english.Count(now.Tests, "test"), good.Tests), j.describeLost(good, now))
	return &notice{job: j, text: text, began: &changePoint{job: j, good: &good, bad: &runs[at]}}
}

// describeLost tells the tests that are no longer selected from those that skip themselves.
func (j *job) describeLost(before, now artifacts.ProwRun) string {
	stillRun := map[string]bool{}
	for _, name := range j.testsRun(now) {
		stillRun[name] = true
	}
	reasons := map[string]string{}
	for _, skip := range now.Skips {
		reasons[j.CaseNames[skip.Hash]] = skip.Reason
	}
	var gone, skipping []string
	for _, name := range j.testsRun(before) {
		switch {
		case stillRun[name]:
		case reasons[name] != "":
			skipping = append(skipping, fmt.Sprintf("“%s” (%s)", name, reasons[name]))
		default:
			gone = append(gone, "“"+name+"”")
		}
	}
	return sentences(
		withExample(gone, "is no longer selected", "are no longer selected"),
		withExample(skipping, "now skips itself", "now skip themselves"))
}

func withExample(names []string, one, many string) string {
	switch len(names) {
	case 0:
		return ""
	case 1:
		return names[0] + " " + one + "."
	}
	return fmt.Sprintf("%d %s, such as %s.", len(names), many, slices.Min(names))
}
