package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/e2e/internal/run/plan"
	"github.com/prowgrid/prowgrid/e2e/internal/run/search"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

const (
	// mostBusyTries is how often a run is taken before its machine is given up as busy.
	mostBusyTries = 4
	// linesOfReason is how much of a failure a record quotes.
	linesOfReason = 3
)

// A loop takes the runs that a search asks for, and keeps the record as it goes.
// When a call is resumed, it first hands back the runs that are on record.
type loop struct {
	*runner
	ctx      context.Context
	record   *trials.Record
	sides    []side
	progress io.Writer

	// earlier has, for each request, the indexes of the record's runs that have not been handed back yet.
	earlier map[request][]int
	// replaying is true if the latest run was handed back.
	replaying bool
	// stayedBusy is true once there is no point in taking a run again.
	stayedBusy bool
}

// A request is for one run. Runs that were paired are handed back only for the same pair of sides: across hours, the machine drifts.
type request struct {
	side, against int
	profiled      bool
}

func newLoop(ctx context.Context, r *runner, record *trials.Record, sides []side, progress io.Writer) *loop {
	l := &loop{runner: r, ctx: ctx, record: record, sides: sides, progress: progress, earlier: map[request][]int{}}
	for i, run := range record.Runs {
		// The rest are tried again, since the user may have mended their cause.
		breaksLimit := record.Call.Find == trials.FindLimit && (run.Status == trials.BrokeOff || run.Status == trials.Refused)
		if run.Status.Counts() || breaksLimit {
			key := request{run.Side, run.Against, run.Profiled}
			l.earlier[key] = append(l.earlier[key], i)
		}
	}
	return l
}

// Take implements search.Loop.
func (l *loop) Take(side, against int) (search.Sample, error) {
	return l.take(request{side: side, against: against})
}

func (l *loop) take(wanted request) (search.Sample, error) {
	indexes := l.earlier[wanted]
	l.replaying = len(indexes) > 0
	if l.replaying {
		l.earlier[wanted] = indexes[1:]
		return l.sample(indexes[0])
	}
	for try := 1; ; try++ {
		run, err := l.runOnce(wanted)
		if l.ctx.Err() != nil {
			err = ErrInterrupted
		}
		if err != nil {
			return search.Sample{}, err
		}
		l.announce(run)
		l.record.Runs = append(l.record.Runs, run)
		if err := l.save(); err != nil {
			return search.Sample{}, err
		}
		l.stayedBusy = l.stayedBusy || (run.Status == trials.Busy && try == mostBusyTries)
		// A profile names the same functions on a busy machine.
		if run.Status != trials.Busy || l.stayedBusy || wanted.profiled {
			return l.sample(len(l.record.Runs) - 1)
		}
	}
}

func (l *loop) sample(index int) (search.Sample, error) {
	run := l.record.Runs[index]
	sample := search.Sample{Trial: run, Judged: index < l.record.Judged}
	if !run.Status.Counts() && run.Status != trials.Busy {
		return sample, nil
	}
	measured, err := l.record.Result(run)
	if err != nil {
		return sample, fmt.Errorf("the result in %s cannot be read: %w", l.record.Artifacts(run), err)
	}
	sample.Measured = compare.NewMeasurement(l.record.Artifacts(run), measured)
	return sample, nil
}

func (l *loop) runOnce(wanted request) (trials.Trial, error) {
	run := trials.Trial{Side: wanted.side, Against: wanted.against, Profiled: wanted.profiled, Started: time.Now().UTC()}
	p, err := l.planSide(l.ctx, l.sides[wanted.side])
	if errors.Is(err, plan.ErrFlags) {
		run.Status = trials.Refused
		run.Reason = brief(strings.TrimPrefix(err.Error(), plan.ErrFlags.Error()+": "))
		return run, nil
	}
	if err != nil {
		return run, err
	}
	root := l.record.Sides[wanted.side].Dir
	if wanted.profiled {
		root = filepath.Join("profiled", root)
		p.TesterFlags = append(p.TesterFlags, kubetest2.NewFlag("profile", loadedComponents(p)))
	}
	// The start of a shared cluster is no part of a run's time.
	if err := l.prepare(l.ctx); err != nil {
		return run, err
	}
	run.Started = time.Now().UTC()
	dir, _, err := l.run(l.ctx, p, filepath.Join(l.record.Dir, root), io.Discard)
	if err != nil {
		return run, err
	}
	run.Seconds = time.Since(run.Started).Round(100 * time.Millisecond).Seconds()
	run.Dir, err = filepath.Rel(l.record.Dir, dir)
	l.setStatus(&run)
	return run, err
}

// loadedComponents are those that the load reaches.
func loadedComponents(p plan.Plan) string {
	switch {
	case p.Needs.Node:
		return "apiserver,kubelet,scheduler"
	case p.Needs.AnyNode:
		return "apiserver,scheduler"
	}
	return "apiserver"
}

func (l *loop) setStatus(run *trials.Trial) {
	measured, err := l.record.Result(*run)
	if err != nil {
		l.distrustCluster()
		run.Status = trials.DidNotStart
		run.Reason = brief(lastError(l.logOf(*run)))
		return
	}
	if failures := measured.Failures(); len(failures) > 0 {
		run.Check = failures[0].Name
		run.Reason = brief(failures[0].Failure)
	}
	if !measured.Finished && measured.Refused == "" {
		l.distrustCluster()
	}
	switch {
	case measured.Refused != "":
		run.Status = trials.Refused
		run.Reason = brief(measured.Refused)
	case measured.Busy() != "":
		run.Status = trials.Busy
		run.Reason = measured.Busy()
	case !measured.Finished:
		run.Status = trials.BrokeOff
	case measured.Passed:
		run.Status = trials.Passed
	default:
		run.Status = trials.Failed
	}
}

func (l *loop) logOf(run trials.Trial) string {
	return filepath.Join(l.record.Dir, run.Dir, artifacts.LogFile)
}

// lastError is the complaint with which a deployer ended its log, or else the log's last line.
func lastError(log string) string {
	content, _ := os.ReadFile(log) // Without it, there is no reason to give.
	text := "\n" + strings.TrimSpace(string(content))
	if _, complaint, found := strings.CutLast(text, "\nError: "); found {
		return complaint
	}
	return text[strings.LastIndex(text, "\n")+1:]
}

// brief puts the start of a failure on one line.
func brief(failure string) string {
	lines := strings.Split(strings.TrimSpace(result.WithoutSecrets(failure)), "\n")
	return strings.Join(strings.Fields(strings.Join(lines[:min(len(lines), linesOfReason)], " ")), " ")
}

func (l *loop) announce(run trials.Trial) {
	line := fmt.Sprintf("  %s %s (%.1f s)", l.sides[run.Side].name, run.Status.Phrase(), run.Seconds)
	if run.Reason != "" {
		line += ": " + run.Reason
	}
	fmt.Fprintln(l.progress, plaintext.Blanked(line))
}

// Progress implements search.Loop. It is silent about runs that are only handed back.
func (l *loop) Progress(known string, fewestLeft, mostLeft int) {
	l.record.Summary = result.WithoutSecrets(known) + "."
	if !l.replaying {
		fmt.Fprintln(l.progress, plaintext.Blanked(result.WithoutSecrets(known)+l.timeLeft(fewestLeft, mostLeft)))
	}
}

// timeLeft goes by the latest runs, since a search's grow longer.
func (l *loop) timeLeft(fewestRuns, mostRuns int) string {
	const latest = 6
	runs := slices.DeleteFunc(slices.Clone(l.record.Runs), func(run trials.Trial) bool { return !run.Status.Counts() })
	runs = runs[max(0, len(runs)-latest):]
	if len(runs) == 0 {
		return ""
	}
	var seconds float64
	for _, run := range runs {
		seconds += run.Seconds / float64(len(runs))
	}
	timeOf := func(count int) time.Duration { return time.Duration(seconds*float64(count)) * time.Second }
	if mostRuns <= fewestRuns {
		return fmt.Sprintf("; about %s left", timeOf(fewestRuns))
	}
	return fmt.Sprintf("; about %s to %s left", timeOf(fewestRuns), timeOf(mostRuns))
}

// save writes the record, with a sweep's table so far.
func (l *loop) save() error {
	if l.record.Sweep != nil {
		l.record.Tabulate()
	}
	return l.record.Write()
}
