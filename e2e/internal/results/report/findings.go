package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const (
	// maxCards is for each of failing, failing in setup and getting worse. One more gathers the rest.
	maxCards = 3
	// sameEvent is how far apart two jobs' first bad runs can be, and still look like one breakage: daily jobs run a day apart.
	sameEvent = 2 * day
)

// A finding is a card at the top of the page.
type finding struct {
	State   state    `json:"state"`
	Title   string   `json:"title"`
	First   *onset   `json:"first,omitempty"`
	Lines   []string `json:"lines"`
	Changed changed  `json:"changed"`
	// Message is what the jobs say as they fail, and MessageLead says which of them do.
	MessageLead string `json:"messageLead,omitempty"`
	Message     string `json:"message,omitempty"`
	// Figure names the one that the card is about, if it is about one.
	Figure string `json:"figure,omitempty"`
	// Jobs are indexes into the page's jobs.
	Jobs []int `json:"jobs"`
}

// onset is the run with which a breakage began. Lead is the start of the sentence that names it.
type onset struct {
	Lead  string `json:"lead"`
	Job   int    `json:"job"`
	Run   string `json:"run"`
	Start int64  `json:"start"`
}

// findFailures groups the jobs in one state by what they share: a part of the grid, or a symptom.
// Failures in setup are kept apart from failed tests, since they cannot have one cause.
func (r *Report) findFailures(s state) []finding {
	broken := r.jobsIn(s)
	healthy := r.jobsIn(passing, flaky, worse)
	noun := "failing jobs"
	if s == setup {
		noun = "jobs failing in setup"
		healthy = r.jobsIn(passing, flaky, worse, failing)
	}
	someOf := func(group []*job) string {
		if len(group) == len(broken) {
			return allOf(len(group)) + " " + noun
		}
		return fmt.Sprintf("%d of the %d %s", len(group), len(broken), noun)
	}

	var findings []finding
	left := broken
	for len(findings) < maxCards {
		shared := commonestSymptom(left)
		// Up can fail for want of quota in one job, and of an image in another.
		if alike := shared.sayingAlike(); s == setup && len(alike) > 1 {
			shared.jobs = alike
		}
		group := shared.jobs
		// One fault can fail different tests in different jobs. A failed clone and a pod with no room are two faults.
		suspects := left
		if s == setup {
			suspects = group
		}
		p := r.bestPattern(suspects, healthy)
		if p != nil && count(suspects, p.matches) >= len(group) {
			group = lists.Filter(suspects, p.matches)
			f := r.describeFailures(s, fmt.Sprintf("%s are %s", someOf(group), p), group)
			f.Lines = []string{sentences(describeSpared(p.pattern, healthy, s), p.doubt()), howTheyFail(group)}
			findings = append(findings, f)
		} else if len(group) > 1 {
			subject := someOf(group)
			if s == setup {
				subject = english.Count(len(group), "job")
			}
			findings = append(findings, r.describeSymptom(s, subject, shared, healthy))
		} else {
			break
		}
		left = lists.Filter(left, func(j *job) bool { return !slices.Contains(group, j) })
	}
	if len(left) == 0 {
		return findings
	}
	var title string
	switch {
	case len(left) == 1:
		title = left[0].Name + " is " + s.label()
	case s == setup && len(findings) == 0:
		title = fmt.Sprintf("%d jobs are failing in setup", len(left))
	case len(findings) > 0:
		title = fmt.Sprintf("%d other jobs are %s", len(left), s.label())
	case len(healthy) == 0:
		title = "Every job with a current result is failing"
	default:
		title = fmt.Sprintf("No axis value sets the %d %s apart", len(left), noun)
	}
	f := r.describeFailures(s, title, left)
	f.Lines = []string{howTheyFail(left)}
	return append(findings, f)
}

func (r *Report) describeSymptom(s state, subject string, shared symptom, healthy []*job) finding {
	const longestInTitle = 70
	f := r.describeFailures(s, subject+" fail "+shared.how, shared.jobs)
	if len(shared.how) > longestInTitle {
		f.Title = subject + " fail in the same way"
		f.Lines = append(f.Lines, "They fail "+shared.how+".")
	}
	// A job that does not run the case says nothing about it.
	for _, name := range shared.jobs[0].lastSettled().FailedNames {
		if failsCase(name) != shared.how {
			continue
		}
		if witnesses := lists.Filter(healthy, func(j *job) bool { return j.lastSettled().PassedCase(name) }); len(witnesses) > 0 {
			healthy = witnesses
		}
	}
	f.Lines = append(f.Lines, cmp.Or(r.whatTheyShare(shared.jobs, healthy), nothingShared(healthy)))
	return f
}

func nothingShared(healthy []*job) string {
	if len(healthy) == 0 {
		return "No job passes."
	}
	return "No axis value sets them apart."
}

func describeSpared(p pattern, healthy []*job, s state) string {
	one, many := "passes", "pass"
	if s == setup {
		one, many = "gets past setup", "get past setup"
	}
	if spared := count(healthy, p.matches); spared > 0 {
		return fmt.Sprintf("%s %s.", english.Count(spared, "other such job"), english.Agree(spared, one, many))
	}
	return fmt.Sprintf("No such job %s.", one)
}

func (j *job) lastSettled() artifacts.ProwRun {
	settled := j.settled()
	return settled[len(settled)-1]
}

func (r *Report) describeFailures(s state, title string, group []*job) finding {
	f := r.describe(s, title, lists.Map(group, (*job).breakage))
	if shared := commonestSymptom(group); len(shared.jobs) > 1 || len(group) == 1 {
		f.MessageLead, f.Message = shared.quote()
	}
	return f
}

// describe says when the jobs turned, and what changed then.
func (r *Report) describe(s state, title string, points []changePoint) finding {
	f := finding{State: s, Title: title, Lines: []string{}}
	for _, t := range points {
		f.Jobs = append(f.Jobs, t.job.index)
	}
	slices.SortStableFunc(points, func(a, b changePoint) int { return a.bad.Started.Compare(b.bad.Started) })
	first, last := points[0], points[len(points)-1]
	lead := "Since"
	if !first.isExact() {
		lead = "Since at least"
	}
	if last.bad.Started.Sub(first.bad.Started) > sameEvent && !together(first, last) {
		lead = "They began on different days, the first with"
	}
	if !first.bad.Started.IsZero() {
		f.First = &onset{Lead: lead, Job: first.job.index, Run: first.bad.ID, Start: first.bad.Started.Unix()}
	}
	f.Changed = r.whatChanged(points)
	return f
}

// together reports whether one moment lies within both change points. The first must have gone bad first.
func together(first, later changePoint) bool {
	return later.good != nil && later.good.Started.Before(first.bad.Started)
}
