package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/report/series"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// state is how a job stands. The page's script knows the same words.
type state string

const (
	failing state = "failing"
	setup   state = "setup"
	worse   state = "worse"
	flaky   state = "flaky"
	stale   state = "stale"
	unknown state = "unknown"
	running state = "running"
	never   state = "never"
	unasked state = "unasked"
	paused  state = "paused"
	passing state = "passing"
)

var states = []state{failing, setup, worse, flaky, stale, unknown, running, passing, paused, never, unasked}

var stateLabels = map[state]string{
	setup: "failing in setup", worse: "getting worse", unknown: "with no result", never: "never run", unasked: "not asked for",
}

func (s state) label() string { return cmp.Or(stateLabels[s], string(s)) }

const (
	day = 24 * time.Hour
	// A run with no recorded end is taken to be going still until its deadline and this much more, or else for longestRun.
	startingTime = time.Hour
	longestRun   = day
	// A pass stops counting after this many aborted runs in a row.
	mostAborted = 3
	flakyWindow = 10
	// A job is stale after this many of its usual gaps with no run, and at least staleFloor.
	staleGaps  = 3
	staleFloor = 2 * day
	// staleUnscheduled is for a job with too few runs to show how often it should run.
	staleUnscheduled = 14 * day
	maxWhy           = 400
)

func (j *job) settled() []artifacts.ProwRun { return lists.Filter(j.Runs, artifacts.ProwRun.Settled) }

// failingSince gives the index in settled at which the present failures began.
func failingSince(settled []artifacts.ProwRun) int {
	i := len(settled)
	for i > 0 && settled[i-1].Outcome == artifacts.Failed {
		i--
	}
	return i
}

func (r *Report) judge(j *job) (state, string) {
	switch {
	case j.Problem != "":
		return unknown, j.Problem
	case j.paused != "":
		return paused, j.paused
	case len(j.Runs) == 0 && j.axes[artifacts.KindAxis] == "presubmit" && !r.in.AllPullsSearched:
		return unknown, "No run was found. Not every pull request was searched, and a run whose pod never started leaves no other trace."
	case len(j.Runs) == 0 && j.axes[artifacts.KindAxis] == "presubmit":
		return unasked, ""
	case len(j.Runs) == 0:
		return never, ""
	}
	settled := j.settled()
	isFailing := failingSince(settled) < len(settled)
	if idle, overdue := r.idle(j); overdue {
		why := fmt.Sprintf("No run for %d days.", idle.Round(day)/day)
		if isFailing {
			why += " The last one failed."
		}
		return stale, why
	}
	unjudged := r.unjudged(j)
	note := describeUnjudged(unjudged)
	switch {
	case isFailing:
		last := settled[len(settled)-1]
		why := sentences(j.streak(settled), whyFailed(last), whyBusy(last), note)
		if last.FailedInSetup() {
			return setup, why
		}
		return failing, why
	case len(settled) == 0 && len(unjudged) == 0:
		return running, ""
	case len(settled) == 0, outdates(unjudged):
		return unknown, note
	}
	if regressions := j.figuresIn(series.Worse); len(regressions) > 0 {
		return worse, sentences(append(lists.Map(regressions, judgedFigure.describe), note)...)
	}
	note = sentences(note, j.unmeasured())
	if why := flakiness(settled); why != "" {
		return flaky, sentences(why, note)
	}
	return passing, note
}

func (j *job) streak(settled []artifacts.ProwRun) string {
	since := failingSince(settled)
	length := len(settled) - since
	switch {
	case length == 1:
		return ""
	case since == 0 && j.HasEarlier:
		return fmt.Sprintf("At least %d runs in a row.", length)
	}
	return fmt.Sprintf("%d runs in a row.", length)
}

func whyBusy(run artifacts.ProwRun) string {
	if run.Busy == "" || strings.Contains(whyFailed(run), run.Busy) {
		return ""
	}
	return "In that run " + run.Busy + "."
}

func flakiness(settled []artifacts.ProwRun) string {
	recent := settled[max(0, len(settled)-flakyWindow):]
	flips, failures := 0, 0
	for i, run := range recent {
		if i > 0 && run.Outcome != recent[i-1].Outcome {
			flips++
		}
		if run.Outcome == artifacts.Failed {
			failures++
		}
	}
	if flips >= 2 {
		return fmt.Sprintf("%d of the last %d runs failed.", failures, len(recent))
	}
	if retried := lists.Filter(recent, func(run artifacts.ProwRun) bool { return len(run.Flakes) > 0 }); len(retried) > 0 {
		last := retried[len(retried)-1].Flakes[0]
		return fmt.Sprintf("In %d of %s, a case passed only on a retry: %s", len(retried), lastRuns(len(recent)), clip(last.Name))
	}
	return ""
}

// unjudged gives the runs since the last that passed or failed, newest first, but for those that are still going.
func (r *Report) unjudged(j *job) []artifacts.ProwRun {
	var runs []artifacts.ProwRun
	for _, run := range slices.Backward(j.Runs) {
		if run.Settled() {
			break
		}
		if !r.isRunning(run) {
			runs = append(runs, run)
		}
	}
	return runs
}

// outdates reports whether these runs leave an earlier pass as no evidence. One abort is routine, and so is a merge conflict.
func outdates(unjudged []artifacts.ProwRun) bool {
	aborted := 0
	for _, run := range unjudged {
		if run.Outcome == artifacts.Unfinished || run.Outcome == artifacts.Unreadable || run.Outcome == artifacts.NoTests {
			return true
		}
		if run.Outcome == artifacts.Aborted {
			aborted++
		}
	}
	return aborted >= mostAborted
}

func describeUnjudged(unjudged []artifacts.ProwRun) string {
	if len(unjudged) == 0 {
		return ""
	}
	newest := unjudged[0]
	lead := "The last run"
	if len(unjudged) > 1 {
		lead = fmt.Sprintf("The last %d runs gave no result. The newest", len(unjudged))
	}
	switch newest.Outcome {
	case artifacts.Aborted:
		return sentences(lead+" was aborted.", clip(newest.Cause))
	case artifacts.Conflicted, artifacts.StoodIn:
		return sentences(lead+" says nothing of the job.", clip(newest.Cause))
	case artifacts.NoTests:
		return sentences(lead+" is no pass.", clip(newest.Cause))
	case artifacts.Unfinished:
		return lead + " never recorded an end."
	}
	return sentences(lead+" cannot be read.", clip(cmp.Or(newest.Problems...)))
}

// idle is the time since a job last started. Only a job on a schedule can be overdue.
func (r *Report) idle(j *job) (idle time.Duration, overdue bool) {
	runs := lists.Filter(j.Runs, func(run artifacts.ProwRun) bool { return !run.Started.IsZero() })
	if kind := j.axes[artifacts.KindAxis]; len(runs) == 0 || runs[len(runs)-1].Local || (kind != "" && kind != "periodic") {
		return 0, false
	}
	var gaps []time.Duration
	for i := 1; i < len(runs); i++ {
		gaps = append(gaps, runs[i].Started.Sub(runs[i-1].Started))
	}
	allowed := staleUnscheduled
	if len(gaps) > 0 {
		slices.Sort(gaps)
		allowed = max(staleFloor, staleGaps*gaps[len(gaps)/2])
	}
	idle = r.asOf.Sub(runs[len(runs)-1].Started)
	return idle, idle > allowed
}

func whyFailed(run artifacts.ProwRun) string {
	if run.Cause != "" {
		return clip(run.Cause)
	}
	if len(run.Failures) == 0 {
		if run.CasesLost {
			return "Some of its JUnit could not be read, so the failing case is not known; see the log."
		}
		if run.Cases == 0 {
			return "It failed and recorded no test case; see the log."
		}
		if len(run.Flakes) > 0 {
			return "No test case failed but for those that passed on a retry; see the log."
		}
		return "No test case failed; see the log."
	}
	failure := run.Failures[0]
	if i := slices.IndexFunc(run.Failures, func(f artifacts.Failure) bool { return f.Name == run.SetupStage }); i >= 0 {
		failure = run.Failures[i]
	}
	why := failure.Name
	if line, _, _ := strings.Cut(failure.Message, "\n"); line != "" {
		why += ": " + line
	}
	if run.SetupStage == artifacts.StageTester {
		why = "The tester failed before any test case. " + why
	}
	return clip(why)
}

func (r *Report) isRunning(run artifacts.ProwRun) bool {
	limit := longestRun
	if run.Deadline > 0 {
		limit = run.Deadline + startingTime
	}
	return run.Outcome == artifacts.Unfinished && !run.Started.IsZero() && r.asOf.Sub(run.Started) < limit
}

// outcome is the page's word for a run. No two begin with the same letter.
func (r *Report) outcome(run artifacts.ProwRun) string {
	switch {
	case run.FailedInSetup():
		return "setup"
	case r.isRunning(run):
		return "running"
	case slices.Contains([]artifacts.Outcome{artifacts.Passed, artifacts.Failed, artifacts.Aborted, artifacts.Conflicted}, run.Outcome):
		return string(run.Outcome)
	}
	return "unknown"
}
