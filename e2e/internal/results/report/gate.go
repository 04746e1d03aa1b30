package report

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/report/series"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// GateOptions say what counts as a regression.
type GateOptions struct {
	// Recent is how many of a job's last runs stand for the present. It is never more than half of them.
	Recent      int
	LeastChange float64
	Accepted    []contract.Acceptance
}

// firstAccepted gives the index of the run that an acceptance names, or else of the first after it, or -1.
func firstAccepted(runs []*artifacts.ProwRun, a contract.Acceptance) int {
	if date, err := time.Parse(time.DateOnly, a.Since); err == nil {
		return slices.IndexFunc(runs, func(run *artifacts.ProwRun) bool { return !run.Started.Before(date) })
	}
	exact := slices.IndexFunc(runs, func(run *artifacts.ProwRun) bool { return run.ID == a.Since })
	isNumber := a.Since != "" && strings.Trim(a.Since, "0123456789") == ""
	if exact >= 0 || !isNumber {
		return exact
	}
	return slices.IndexFunc(runs, func(run *artifacts.ProwRun) bool { return artifacts.CompareIDs(run.ID, a.Since) > 0 })
}

// A judgedFigure is one headline figure of one job.
type judgedFigure struct {
	figure result.Figure
	// runs are those that measured it, since it was last accepted. The Judgement's indexes are into them.
	runs   []*artifacts.ProwRun
	values []float64
	series.Judgement
	accepted *contract.Acceptance
	// missing counts the latest runs that passed or failed without measuring it, and absent is the last one's reason.
	missing int
	absent  string
}

// headlines gives the figures that the job's newest result is judged on, and those that have dropped out of it.
func headlines(runs []*artifacts.ProwRun) []result.Figure {
	var gate []string
	var found []result.Figure
	for _, run := range slices.Backward(runs) {
		if len(found) == 0 {
			gate = compare.HeadlinesOf(run.Gate)
		}
		for _, figure := range run.Figures {
			known := slices.ContainsFunc(found, func(f result.Figure) bool { return f.Name == figure.Name })
			if !known && slices.Contains(gate, figure.Name) {
				found = append(found, figure)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b result.Figure) int { return slices.Index(gate, a.Name) - slices.Index(gate, b.Name) })
	return found
}

// history gives every run that passed or failed, the older ones too.
func (j *job) history() []*artifacts.ProwRun {
	var runs []*artifacts.ProwRun
	for _, list := range [][]artifacts.ProwRun{j.Older, j.Runs} {
		for i, run := range list {
			if run.Settled() {
				runs = append(runs, &list[i])
			}
		}
	}
	return runs
}

// gather takes a figure from each run that can be trusted. One that failed a limit is among them.
func gather(figure result.Figure, history []*artifacts.ProwRun) judgedFigure {
	g := judgedFigure{figure: figure}
	for _, run := range history {
		i := slices.IndexFunc(run.Figures, func(f result.Figure) bool { return f.Name == figure.Name })
		g.missing++
		switch {
		case i < 0:
			g.absent = ""
		case run.Figures[i].Value == nil:
			g.absent = run.Figures[i].Absent
		case run.Untrusted(figure.Name) != "":
			g.absent = run.Untrusted(figure.Name)
		default:
			g.missing = 0
			g.runs = append(g.runs, run)
			g.values = append(g.values, *run.Figures[i].Value)
		}
	}
	return g
}

// accept forgets the runs before the accepted one. An acceptance of a run that has not happened accepts nothing.
func (g *judgedFigure) accept(a contract.Acceptance) {
	if first := firstAccepted(g.runs, a); first > 0 {
		g.runs = g.runs[first:]
		g.values = g.values[first:]
		g.accepted = &a
	}
}

func (r *Report) runGate() {
	judged := 0
	for _, j := range r.jobs {
		history := j.history()
		for _, figure := range headlines(history) {
			g := gather(figure, history)
			for _, a := range r.in.Gate.Accepted {
				if a.Job == j.Name && a.Figure == figure.Name {
					g.accept(a)
				}
			}
			// A figure with too few runs can raise no false alarm, so it takes no share of that chance.
			if len(g.values) >= series.LeastRuns {
				judged++
			}
			j.gate = append(j.gate, g)
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, j := range r.jobs {
		group.Go(func() error {
			for i, g := range j.gate {
				j.gate[i].Judgement = series.Judge(g.values, series.Options{
					LeastChange:  r.in.Gate.LeastChange,
					Recent:       r.in.Gate.Recent,
					Series:       judged,
					LowerIsWorse: g.figure.Worse == result.Lower,
				})
			}
			return nil
		})
	}
	_ = group.Wait() // Judging cannot fail.
	if r.in.Complete != nil {
		var witnesses []*artifacts.ProwRun
		for _, j := range r.jobs {
			witnesses = append(witnesses, j.witnesses()...)
		}
		r.in.Complete(witnesses)
	}
}

func (j *job) headlineIndex(figure string) int {
	return slices.IndexFunc(j.gate, func(g judgedFigure) bool { return g.figure.Name == figure })
}

func (j *job) figuresIn(verdict series.Verdict) []judgedFigure {
	return lists.Filter(j.gate, func(g judgedFigure) bool { return g.Verdict == verdict })
}

func (g judgedFigure) name() string { return g.figure.Name }

// describe reads "Pod start-up, median: 1100 → 1540 ms (+40%)".
func (g judgedFigure) describe() string {
	title, _ := inWords(g.figure)
	return capitalized(title) + ": " + g.amounts()
}

func (g judgedFigure) amounts() string {
	change := g.Standing
	_, unit := inWords(g.figure)
	text := strings.TrimSpace(fmt.Sprintf("%s → %s %s", result.FormatValue(change.Before), result.FormatValue(change.After), unit))
	if change.Before > 0 {
		text += fmt.Sprintf(" (%+.0f%%)", 100*(change.After/change.Before-1))
	}
	if change.Creep {
		text += ", creeping"
	}
	return text
}

// unmeasured names the headline figures that the last runs lack.
func (j *job) unmeasured() string {
	var names []string
	var last judgedFigure
	for _, g := range j.gate {
		if g.missing > 0 {
			names = append(names, g.figure.Name)
			last = g
		}
	}
	if len(names) == 0 {
		return ""
	}
	if busy := j.busyNow(); busy != "" && busy == last.absent {
		return fmt.Sprintf("Not judged: %s in %s, since %s.", strings.Join(names, ", "), lastRuns(last.missing), busy)
	}
	text := fmt.Sprintf("Not judged: %s, which %s did not measure", strings.Join(names, ", "), lastRuns(last.missing))
	if last.absent != "" {
		text += " (" + clip(last.absent) + ")"
	}
	return text + "."
}

// busyNow says how the machine was overloaded in the last run that passed or failed, if it was.
func (j *job) busyNow() string {
	history := j.history()
	if len(history) == 0 {
		return ""
	}
	return history[len(history)-1].Busy
}

// doubts names the figures that were measured, but shown neither to be the same nor to have changed.
func (j *job) doubts() []string {
	var lines, tooFew []string
	runs := 0
	for _, g := range j.gate {
		switch {
		case g.missing > 0:
		case g.Verdict == series.TooFew:
			tooFew = append(tooFew, g.figure.Name)
			runs = len(g.runs)
		case g.Verdict == series.Unclear:
			lines = append(lines, fmt.Sprintf("Unclear: %s %s; %s.", g.figure.Name, g.amounts(), g.whatWouldTell()))
		}
	}
	if len(tooFew) > 0 {
		names := strings.Join(tooFew, ", ")
		lines = append(lines, fmt.Sprintf("Too few runs of %s: %d, and a verdict needs %d.", names, runs, series.LeastRuns))
	}
	// Fewer could not hold a level of their own.
	if unread := len(lists.Filter(j.Older, isUnread)); unread >= series.LeastLevel && len(j.gate) > 0 {
		lines = append(lines, fmt.Sprintf("%d older runs could not be read, and may have been better.", unread))
	}
	return lines
}

func isUnread(run artifacts.ProwRun) bool { return len(run.Problems) > 0 && len(run.Figures) == 0 }

func (g judgedFigure) whatWouldTell() string {
	switch {
	case g.Stray:
		return fmt.Sprintf("the last run gave %s, which the next runs may confirm", result.FormatValue(g.values[len(g.values)-1]))
	case g.MoreRuns > 0:
		return fmt.Sprintf("about %d more %s would tell", g.MoreRuns, english.Agree(g.MoreRuns, "run", "runs"))
	}
	return "that is within its noise, and it would take many more runs to tell"
}

func (j *job) gateNotes() []string {
	notes := j.doubts()
	if seen := reach([]*job{j}); seen != "" {
		notes = append(notes, seen)
	}
	for _, g := range j.gate {
		if g.accepted != nil {
			notes = append(notes, fmt.Sprintf("Accepted: %s, since run %s: %s", g.figure.Name, g.runs[0].ID, g.accepted.Reason))
		}
	}
	return notes
}

// IdleAcceptances names those that cannot apply, so that a typo does not pass for a decision.
func (r *Report) IdleAcceptances() []string {
	var lines []string
	for _, a := range r.in.Gate.Accepted {
		at := slices.IndexFunc(r.jobs, func(j *job) bool { return j.Name == a.Job })
		if at < 0 || len(r.jobs[at].Runs) == 0 {
			continue
		}
		j := r.jobs[at]
		var fault string
		if j.headlineIndex(a.Figure) < 0 {
			names := lists.Map(j.gate, judgedFigure.name)
			fault = "the gate judges " + cmp.Or(strings.Join(names, ", "), "no figure of that job")
		} else if firstAccepted(j.history(), a) < 0 {
			fault = fmt.Sprintf("since is %q, and no run has that number or date (as 2026-03-20), or a later one", a.Since)
		}
		if fault != "" {
			lines = append(lines, plaintext.Blanked(fmt.Sprintf("the accept entry for %s of %s does nothing: %s", a.Figure, a.Job, fault)))
		}
	}
	return lines
}

// Evidence tells which older runs explain a change that the report shows, and so are worth keeping whole.
func (r *Report) Evidence() func(job, run string) bool {
	needed := map[[2]string]bool{}
	for _, j := range r.jobs {
		for _, run := range j.witnesses() {
			needed[[2]string{j.Name, run.ID}] = true
		}
	}
	return func(job, run string) bool { return needed[[2]string{job, run}] }
}
