package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/report/series"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

const (
	gateSuite = "regressions"
	// readCase fails when the gate could not look, so that it is never green for want of runs.
	readCase = "Results read"
)

// Check is the gate's result.
type Check struct {
	// Worse counts the jobs that got worse.
	Worse int
	// Lines say how each did, name what could not be judged, and end with the count.
	Lines []string
	// Err says which runs could not be reached.
	Err error
	// Suite has a case for each job with a headline figure, so that TestGrid gives each a row.
	Suite result.Suite
}

// Unread is the gate's JUnit when the runs could not be read.
func Unread(err error) result.Suite {
	return result.Suite{Name: gateSuite, Cases: []result.Case{{Name: readCase, Failure: err.Error()}}}
}

// Check finds the jobs that are worse than they were. A job's case passes only if each of its figures was shown not to be.
func (r *Report) Check() Check {
	check := Check{Err: r.unreached(), Suite: result.Suite{Name: gateSuite, Cases: []result.Case{{Name: readCase}}}}
	if check.Err != nil {
		check.Suite = Unread(check.Err)
	}
	var checked, tooFew, unclear, unjudged, canaries int
	for _, j := range r.jobs {
		if len(j.gate) == 0 {
			continue
		}
		c := result.Case{Name: j.Name, Output: reach([]*job{j})}
		doubts := sentences(append([]string{j.unmeasured()}, j.doubts()...)...)
		switch {
		case j.state == stale || j.state == paused:
			unjudged++
			c.Skipped = "Not judged. " + j.why
		case len(j.figuresIn(series.Worse)) > 0 && j.axes[contract.CanaryAxis] != "":
			checked++
			canaries++
			c.Skipped = strings.Join(append([]string{"Worse, but a canary does not alert."}, r.evidence(j)...), "\n")
		case len(j.figuresIn(series.Worse)) > 0:
			checked++
			check.Worse++
			c.Failure = strings.Join(lists.Filter(append(r.evidence(j), doubts), func(line string) bool { return line != "" }), "\n")
		case j.state == unknown:
			unjudged++
			c.Skipped = "Not judged. " + j.why
		case j.unmeasured() != "":
			unjudged++
			c.Skipped = doubts
		case len(j.figuresIn(series.TooFew)) == len(j.gate):
			tooFew++
			c.Skipped = doubts
		default:
			checked++
			c.Skipped = doubts
			if doubts != "" {
				unclear++
			}
		}
		if said := c.Failure + c.Skipped; said != "" {
			check.Lines = append(check.Lines, indented(j.Name+": "+said)...)
		}
		check.Suite.Cases = append(check.Suite.Cases, c)
		check.Suite.Figures = append(check.Suite.Figures, j.ratios()...)
	}
	if seen := reach(r.jobs); seen != "" {
		check.Lines = append(check.Lines, seen)
	}
	total := fmt.Sprintf("Checked %s: %d worse", english.Count(checked, "job"), check.Worse)
	if canaries > 0 {
		total += fmt.Sprintf(", besides %d %s", canaries, english.Agree(canaries, "canary", "canaries"))
	}
	if unclear > 0 {
		total += fmt.Sprintf(", %d unclear", unclear)
	}
	total += fmt.Sprintf("; %d more had too few runs", tooFew)
	if unjudged > 0 {
		total += fmt.Sprintf("; %d could not be judged", unjudged)
	}
	check.Lines = append(check.Lines, total)
	return check
}

// reach says how far back the gate sees, since a level that only deleted runs held is lost to it.
func reach(jobs []*job) string {
	var counts []int
	var oldest *artifacts.ProwRun
	for _, j := range jobs {
		measured := lists.Filter(j.history(), func(run *artifacts.ProwRun) bool { return len(run.Figures) > 0 })
		if len(j.gate) == 0 || len(measured) == 0 {
			continue
		}
		counts = append(counts, len(measured))
		if oldest == nil || measured[0].Started.Before(oldest.Started) {
			oldest = measured[0]
		}
	}
	if oldest == nil {
		return ""
	}
	runs := english.Count(slices.Max(counts), "run")
	if slices.Min(counts) < slices.Max(counts) {
		runs = fmt.Sprintf("%d to %s", slices.Min(counts), runs)
	}
	if len(counts) > 1 {
		runs += " a job"
	}
	first := "run " + oldest.ID
	if !oldest.Started.IsZero() {
		first += " of " + oldest.Started.UTC().Format(time.DateOnly)
	}
	return plaintext.Blanked(fmt.Sprintf("The gate sees back %s, to %s at the earliest, and no regression from before that.", runs, first))
}

func indented(text string) []string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = plaintext.Blanked(line)
		if i > 0 {
			lines[i] = "  " + lines[i]
		}
	}
	return lines
}

// ratios become the properties of the job's case.
func (j *job) ratios() []result.Figure {
	var ratios []result.Figure
	for _, g := range j.gate {
		if g.Verdict != series.TooFew && g.missing == 0 && j.state != stale && j.state != paused {
			ratio := result.Measured(g.figure.Name+"_ratio", "", result.Neither, g.Standing.After/g.Standing.Before)
			ratio.Case = j.Name
			ratios = append(ratios, ratio)
		}
	}
	return ratios
}

// evidence says what got worse and when, what changed there, and how to accept it.
func (r *Report) evidence(j *job) []string {
	var lines []string
	for _, shift := range j.regressions() {
		for _, g := range shift.figures {
			lines = append(lines, fmt.Sprintf("%s %s, %s.", g.figure.Name, g.amounts(), shift.since()))
		}
		lines = append(lines, r.differences([]changePoint{shift}).lines()...)
		lines = append(lines, "If that is the new normal, add to the spec:", shift.acceptance())
	}
	return lines
}

func (r *Report) unreached() error {
	if len(r.in.Jobs) == 0 {
		return fmt.Errorf("%s has no run of these jobs", r.in.Source)
	}
	var errs []error
	for _, found := range r.in.Jobs {
		if found.Problem != "" {
			errs = append(errs, fmt.Errorf("%s: %s", found.Name, found.Problem))
		}
	}
	if len(errs) == 0 && !slices.ContainsFunc(r.in.Jobs, hasReadableRun) {
		return fmt.Errorf("no run in %s could be read", r.in.Source)
	}
	return errors.Join(errs...)
}

func hasReadableRun(job artifacts.Job) bool {
	return slices.ContainsFunc(job.Runs, func(run artifacts.ProwRun) bool { return len(run.Problems) == 0 || len(run.Figures) > 0 })
}
