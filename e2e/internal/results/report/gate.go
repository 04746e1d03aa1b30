package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// maxBaseline is the most earlier runs that are used: past 25, benchmath's p is an approximation, and a poor one for six.
const maxBaseline = 24

// fewestRuns can give a p of 0.05. A job with fewer can raise no false alarm, so it takes no share of that chance.
const fewestRuns = 8

// GateOptions say what counts as a regression.
type GateOptions struct {
	// Recent is how many of a job's last runs are set against the earlier ones. It is never more than half of them.
	Recent      int
	LeastChange float64
}

// verdict is the gate's word on one job. Its Verdict is empty if the job has no headline figure.
type verdict struct {
	compare.Comparison
	earlier, recent []artifacts.Run
}

// measured gives the runs whose figures can be trusted. One that failed a limit is among them.
func (j *job) measured() []artifacts.Run {
	return filter(j.settled(), func(run artifacts.Run) bool {
		return !run.Partial && slices.ContainsFunc(run.Figures, func(f result.Figure) bool { return f.Value != nil && compare.IsHeadline(f.Name) })
	})
}

func (r *Report) runGate() {
	judged := filter(r.jobs, func(j *job) bool { return len(j.measured()) > 0 })
	siblings := max(0, count(judged, func(j *job) bool { return len(j.measured()) >= fewestRuns })-1)
	for _, j := range judged {
		runs := j.measured()
		split := len(runs) - min(r.in.Gate.Recent, len(runs)/2)
		j.gate.earlier, j.gate.recent = thin(runs[:split], maxBaseline), runs[split:]
		j.gate.Comparison = compare.Runs(samples(j.gate.earlier), samples(j.gate.recent),
			compare.Options{LeastChange: r.in.Gate.LeastChange, Siblings: siblings})
	}
}

// thin picks evenly over the whole history, so that a slow creep is measured from where it began.
func thin(runs []artifacts.Run, count int) []artifacts.Run {
	if len(runs) <= count {
		return runs
	}
	picked := make([]artifacts.Run, count)
	for i := range picked {
		picked[i] = runs[i*len(runs)/count]
	}
	return picked
}

func samples(runs []artifacts.Run) []compare.Run {
	out := make([]compare.Run, len(runs))
	for i, run := range runs {
		out[i] = compare.Run{Figures: run.Figures, Parameters: run.Parameters}
	}
	return out
}

func (v verdict) changes() string {
	var changes []string
	for _, m := range v.Headlines(compare.Worse) {
		changes = append(changes, m.Change())
	}
	return strings.Join(changes, "; ")
}

// evidence says what was compared, and what else differs between the two sides.
func (v verdict) evidence() []string {
	lines := []string{fmt.Sprintf("%s, in the last %d runs against %d earlier.", v.changes(), len(v.recent), len(v.earlier))}
	for _, d := range v.Differences {
		lines = append(lines, fmt.Sprintf("The runs differ in %s.", d))
	}
	for _, pin := range v.recent[len(v.recent)-1].Pins.Changes(v.earlier[len(v.earlier)/2].Pins) {
		lines = append(lines, fmt.Sprintf("A pin changed: %s.", describePin(pin)))
	}
	return lines
}

const (
	gateSuite = "regressions"
	// readCase fails when the gate could not look, so that it is never green for want of runs.
	readCase = "Results read"
)

// Check is the gate's result.
type Check struct {
	// Worse counts the jobs that got worse.
	Worse int
	// Lines say how each did, and end with the count.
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

// Check finds the jobs whose last runs are worse than their earlier ones.
func (r *Report) Check() Check {
	check := Check{Err: r.unreached(), Suite: result.Suite{Name: gateSuite, Cases: []result.Case{{Name: readCase}}}}
	if check.Err != nil {
		check.Suite = Unread(check.Err)
	}
	judged, tooFew := 0, 0
	for _, j := range r.jobs {
		c := result.Case{Name: j.name}
		switch {
		case j.gate.Verdict == "":
			continue
		case j.state == stale:
			c.Skipped = j.why
		case j.gate.Verdict == compare.TooFew:
			tooFew++
			c.Skipped = fmt.Sprintf("too few runs: %d against %d earlier, and a verdict needs %d a side", len(j.gate.recent), len(j.gate.earlier), j.gate.RunsNeeded)
		case j.gate.Verdict == compare.Worse:
			check.Worse++
			c.Failure = strings.Join(j.gate.evidence(), "\n")
			check.Lines = append(check.Lines, compare.Printable(j.name+": "+c.Failure))
			fallthrough
		default:
			judged++
			for _, m := range j.gate.Metrics {
				if m.Headline && m.Ratio != nil {
					check.Suite.Figures = append(check.Suite.Figures, result.Figure{Name: m.Name + "_ratio", Value: m.Ratio, Case: j.name})
				}
			}
		}
		check.Suite.Cases = append(check.Suite.Cases, c)
	}
	check.Lines = append(check.Lines, fmt.Sprintf("Checked %s: %d worse; %d more had too few runs", plural(judged, "job"), check.Worse, tooFew))
	return check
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
	return slices.ContainsFunc(job.Runs, func(run artifacts.Run) bool { return len(run.Problems) == 0 || len(run.Figures) > 0 })
}
