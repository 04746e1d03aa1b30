package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/report/series"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const (
	// A job nears a time limit if its last few runs usually take usualShare of it, or the last one took lastShare.
	timedRuns  = 3
	usualShare = 0.8
	lastShare  = 0.9
)

// A notice is something amiss in a job that Prow may well show as green.
type notice struct {
	job  *job
	text string
	// began is set if it began at a known run.
	began *changePoint
}

// noticeKinds are in the order of their cards. Each has its title's end, for one job and for several.
var noticeKinds = []struct {
	one, many string
	find      func(*job) *notice
}{
	{"ran no test", "ran no test", (*job).ranNoTest},
	{"runs fewer tests than it did", "run fewer tests than they did", (*job).lostTests},
	{"is near its time limit", "are near their time limits", (*job).nearsLimit},
	{"was not judged: its machine was overloaded", "were not judged: their machines were overloaded", (*job).wasOverloaded},
}

func (r *Report) noticesBy(find func(*job) *notice) []notice {
	var notices []notice
	for _, j := range r.jobs {
		if len(j.Runs) == 0 || j.state == stale || j.state == paused {
			continue
		}
		if n := find(j); n != nil {
			notices = append(notices, *n)
		}
	}
	return notices
}

// notices leaves out what a job's state already says.
func (r *Report) notices() []notice {
	var all []notice
	for _, kind := range noticeKinds {
		all = append(all, r.noticesBy(kind.find)...)
	}
	return lists.Filter(all, func(n notice) bool { return n.job.state != unknown })
}

// findNotices gives a card to each kind.
func (r *Report) findNotices() []finding {
	var findings []finding
	for _, kind := range noticeKinds {
		notices := r.noticesBy(kind.find)
		switch len(notices) {
		case 0:
		case 1:
			findings = append(findings, r.describeNotices(notices[0].job.Name+" "+kind.one, notices))
		default:
			findings = append(findings, r.describeNotices(fmt.Sprintf("%d jobs %s", len(notices), kind.many), notices))
		}
	}
	return findings
}

func (r *Report) describeNotices(title string, notices []notice) finding {
	const mostNamed = 5
	f := finding{State: stale, Title: title}
	var points []changePoint
	for _, n := range notices {
		f.Jobs = append(f.Jobs, n.job.index)
		if n.began != nil {
			points = append(points, *n.began)
		}
	}
	if len(points) == len(notices) {
		f = r.describe(stale, title, points)
	}
	if len(notices) == 1 {
		f.Lines = []string{notices[0].job.inPlainWords(notices[0].text)}
		return f
	}
	for _, n := range notices[:min(len(notices), mostNamed)] {
		f.Lines = append(f.Lines, n.job.Name+": "+n.job.inPlainWords(n.text))
	}
	if more := len(notices) - mostNamed; more > 0 {
		f.Lines = append(f.Lines, fmt.Sprintf("And %s.", english.Count(more, "other job")))
	}
	return f
}

func (j *job) ranNoTest() *notice {
	var n *notice
	for i, run := range slices.Backward(j.Runs) {
		switch {
		case run.Outcome == artifacts.NoTests && n == nil:
			n = &notice{job: j, text: run.Cause, began: &changePoint{job: j, bad: &j.Runs[i]}}
		case run.Outcome == artifacts.NoTests:
			n.began.bad = &j.Runs[i]
		case run.Settled():
			if n != nil {
				n.began.good = &j.Runs[i]
			}
			return n
		}
	}
	return n
}

func (j *job) wasOverloaded() *notice {
	if j.busyNow() == "" || j.unmeasured() == "" {
		return nil
	}
	return &notice{job: j, text: j.unmeasured()}
}

// nearsLimit goes by the limits of the newest run, so that raising one ends the notice.
func (j *job) nearsLimit() *notice {
	settled := j.settled()
	// A job that has timed out is past warning.
	if len(settled) == 0 || settled[len(settled)-1].Cause != "" {
		return nil
	}
	runs := lists.Filter(settled, func(run artifacts.ProwRun) bool { return run.Cause == "" && !run.FailedInSetup() })
	runs = runs[max(0, len(runs)-timedRuns):]
	newest := j.Runs[len(j.Runs)-1]
	var whole, tests []float64
	for _, run := range runs {
		if run.Ended.After(run.Started) {
			whole = append(whole, run.Ended.Sub(run.Started).Seconds())
		}
		if run.TestTime > 0 {
			tests = append(tests, run.TestTime.Seconds())
		}
	}
	text := sentences(nearness("It", whole, "the job's timeout", newest.Timeout),
		nearness("Its tests", tests, "the tester's timeout", newest.TestTimeout))
	if text == "" {
		return nil
	}
	return &notice{job: j, text: text}
}

// nearness is empty if there is room enough.
func nearness(subject string, seconds []float64, name string, limit time.Duration) string {
	if len(seconds) == 0 || limit <= 0 {
		return ""
	}
	took, when := seconds[len(seconds)-1], "in the last run"
	if took < lastShare*limit.Seconds() {
		took = series.Median(seconds)
		when = "in " + lastRuns(len(seconds))
	}
	if took < usualShare*limit.Seconds() {
		return ""
	}
	rounded := time.Duration(took) * time.Second
	if rounded > 10*time.Minute {
		rounded = rounded.Round(time.Minute)
	}
	return fmt.Sprintf("%s took %s %s, which is %.0f%% of %s of %s.",
		subject, english.Duration(rounded), when, 100*took/limit.Seconds(), name, english.Duration(limit))
}
