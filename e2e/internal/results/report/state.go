package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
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
	passing state = "passing"
)

var states = []state{failing, setup, worse, flaky, stale, unknown, running, passing, never}

func (s state) label() string {
	return cmp.Or(map[state]string{setup: "failing in setup", worse: "getting worse", unknown: "with no result", never: "never run"}[s], string(s))
}

const (
	day = 24 * time.Hour
	// longestRun is how long a run with no recorded end is taken to be going still.
	longestRun  = day
	flakyWindow = 10
	// A job is stale after missing this many turns, and at least staleFloor.
	staleTurns = 3
	staleFloor = 2 * day
	// staleUnscheduled is for a job with too few runs to show how often it should run.
	staleUnscheduled = 14 * day
	maxWhy           = 160
)

// settled gives the runs that passed or failed. An aborted run says nothing about the job.
func (j *job) settled() []artifacts.Run {
	return filter(j.runs, func(run artifacts.Run) bool {
		return run.Outcome == artifacts.Passed || run.Outcome == artifacts.Failed
	})
}

// failingSince gives the index in settled at which the present failures began.
func failingSince(settled []artifacts.Run) int {
	i := len(settled)
	for i > 0 && settled[i-1].Outcome == artifacts.Failed {
		i--
	}
	return i
}

func (r *Report) judge(j *job) (state, string) {
	if len(j.runs) == 0 {
		return never, ""
	}
	settled := j.settled()
	if idle, overdue := r.idle(j); overdue {
		why := fmt.Sprintf("No run for %d days.", idle.Round(day)/day)
		if failingSince(settled) < len(settled) {
			why += " The last one failed."
		}
		return stale, why
	}
	newest := j.runs[len(j.runs)-1]
	switch {
	case len(settled) == 0 && r.outcome(newest) == "running":
		return running, ""
	case len(settled) == 0, newest.Outcome == artifacts.Unreadable && failingSince(settled) == len(settled):
		return unknown, cmp.Or(append(slices.Clone(newest.Problems), "No run has passed or failed.")...)
	}
	last := settled[len(settled)-1]
	if last.Outcome == artifacts.Failed {
		why := whyFailed(last)
		if streak := len(settled) - failingSince(settled); streak > 1 {
			why = fmt.Sprintf("%d runs in a row. %s", streak, why)
		}
		if last.FailedInSetup() {
			return setup, why
		}
		return failing, why
	}
	if j.gate.Verdict == compare.Worse {
		return worse, j.gate.changes()
	}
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
		return flaky, fmt.Sprintf("%d of the last %d runs failed.", failures, len(recent))
	}
	return passing, ""
}

// idle is the time since a job last started. Only a job on a schedule can be overdue.
func (r *Report) idle(j *job) (idle time.Duration, overdue bool) {
	runs := filter(j.runs, func(run artifacts.Run) bool { return !run.Started.IsZero() })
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
		allowed = max(staleFloor, staleTurns*gaps[len(gaps)/2])
	}
	idle = r.asOf.Sub(runs[len(runs)-1].Started)
	return idle, idle > allowed
}

func whyFailed(run artifacts.Run) string {
	if len(run.Failures) == 0 {
		return strings.TrimSpace("No test case failed; see the log. " + run.Description)
	}
	failure := run.Failures[0]
	if i := slices.IndexFunc(run.Failures, func(f artifacts.Failure) bool { return f.Name == run.FailedStep }); i >= 0 && run.FailedInSetup() {
		failure = run.Failures[i]
	}
	if line, _, _ := strings.Cut(failure.Message, "\n"); line != "" {
		return clip(failure.Name + ": " + line)
	}
	return clip(failure.Name)
}

func clip(text string) string {
	if runes := []rune(text); len(runes) > maxWhy {
		return string(runes[:maxWhy]) + "…"
	}
	return text
}

// outcome is the page's word for a run. No two begin with the same letter.
func (r *Report) outcome(run artifacts.Run) string {
	switch {
	case run.FailedInSetup():
		return "setup"
	case run.Outcome == artifacts.Unfinished && !run.Started.IsZero() && r.asOf.Sub(run.Started) < longestRun:
		return "running"
	case run.Outcome == artifacts.Unfinished, run.Outcome == artifacts.Unreadable:
		return "unknown"
	}
	return string(run.Outcome)
}
