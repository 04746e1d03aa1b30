package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// stockLoadJobs is how many periodics of the stock grid have headline figures, give or take a few. Each has four.
const stockLoadJobs = 60

// stockGrid makes up 30 runs of each, with 5% log-normal noise, and with 2% of runs at 1.5 times.
// A stray slows a whole run, or else each figure strays alone. Each factor scales one job's first figure.
func stockGrid(random *rand.Rand, wholeRuns bool, factors ...func(run int) float64) Input {
	stray := func() float64 {
		if random.Float64() < 0.02 {
			return 1.5
		}
		return 1
	}
	in := input()
	for n := range stockLoadJobs {
		job := artifacts.Job{Name: fmt.Sprintf("job-%02d", n), Runs: make([]artifacts.ProwRun, 30)}
		for i := range job.Runs {
			run := artifacts.ProwRun{ID: fmt.Sprint(i), Started: now.Add(time.Duration(i-30) * day), Outcome: artifacts.Passed}
			slowed := stray()
			for at, name := range []string{"startup_p50_ms", "startup_p99_ms", "kubelet_cpu_cores", "runtime_cpu_cores"} {
				if !wholeRuns {
					slowed = stray()
				}
				value := 100 * slowed * math.Exp(0.05*random.NormFloat64())
				if n < len(factors) && at == 0 {
					value *= factors[n](i)
				}
				run.Figures = append(run.Figures, result.Measured(name, "", result.Higher, value))
			}
			job.Runs[i] = run
		}
		in.Jobs = append(in.Jobs, job)
	}
	return in
}

func TestTheGateOnMadeUpHistoriesOfTheStockGrid(t *testing.T) {
	const grids = 100
	random := rand.New(rand.NewPCG(16, 16))
	var alarms, placed, quick int
	for grid := range grids {
		wholeRuns := grid%2 == 0
		if New(stockGrid(random, wholeRuns)).Check().Worse > 0 {
			alarms++
		}
		planted := 4 + random.IntN(23)
		jobs := New(stockGrid(random, wholeRuns, slowerFrom(planted, 1.3), slowerFrom(28, 2))).jobs
		stepped, doubled := jobs[0], jobs[1]
		if off := stepped.gate[0].Standing.At - planted; stepped.state == worse && off >= -1 && off <= 1 {
			placed++
		}
		if doubled.state == worse {
			quick++
		}
	}
	t.Logf("of %d grids: %d quiet ones alarm; %d steps of 30%% are placed within a run; %d doublings trip by their second run",
		grids, alarms, placed, quick)
	if alarms > grids*5/100 || placed < grids*90/100 || quick < grids*98/100 {
		t.Error("want at most 5%, at least 90% and at least 98%")
	}
}

// longJob is one job of stockGrid's kind with a longer past, of which a report shows the last 30 runs.
func longJob(random *rand.Rand, runs int, factor func(run int) float64) artifacts.Job {
	all := make([]artifacts.ProwRun, runs)
	for i := range all {
		value := 100 * factor(i) * math.Exp(0.05*random.NormFloat64())
		if random.Float64() < 0.02 {
			value *= 1.5
		}
		all[i] = artifacts.ProwRun{ID: fmt.Sprint(i), Started: now.Add(time.Duration(i-runs) * day), Outcome: artifacts.Passed}
		all[i].Figures = []result.Figure{result.Measured("startup_p50_ms", "", result.Higher, value)}
	}
	return artifacts.Job{Name: fmt.Sprint("long-", random.Uint32()), Older: all[:runs-30], Runs: all[runs-30:]}
}

func TestTheGateOnMadeUpHistoriesThatAreLongOrBusy(t *testing.T) {
	const each, runs, week = 100, 200, 7
	random := rand.New(rand.NewPCG(17, 17))
	// The four kinds of job make 400 figures, which is more than the stock grid has.
	in := input()
	began := map[string]int{}
	var returned, old, busy []string
	add := func(names *[]string, first int, job artifacts.Job) {
		in.Jobs = append(in.Jobs, job)
		*names = append(*names, job.Name)
		began[job.Name] = first
	}
	var quiet []string
	for range each {
		mended := 20 + random.IntN(100)
		back := mended + 10
		add(&returned, back, longJob(random, runs, func(run int) float64 { return 1.3 * slowerFrom(mended, 1/1.3)(run) * slowerFrom(back, 1.3)(run) }))
		add(&old, mended, longJob(random, runs, slowerFrom(mended, 1.3)))
		job := longJob(random, runs, slowerFrom(runs-week, 2))
		for i := range week {
			job.Runs[29-i].Busy = "the machine was overloaded"
		}
		add(&busy, 0, job)
		add(&quiet, 0, longJob(random, runs, steady))
	}
	jobs := map[string]*job{}
	for _, j := range New(in).jobs {
		jobs[j.Name] = j
	}
	tally := func(names []string, holds func(j *job) bool) int {
		return len(lists.Filter(names, func(name string) bool { return holds(jobs[name]) }))
	}
	isWorse := func(j *job) bool { return j.state == worse }
	isPlaced := func(j *job) bool {
		off := j.gate[0].Standing.At - began[j.Name]
		return isWorse(j) && off >= -1 && off <= 1
	}
	namesMachine := func(j *job) bool { return !isWorse(j) && strings.Contains(j.why, "overloaded") }
	t.Logf("of %d jobs of %d runs: %d quiet ones alarm; %d steps of 30%% older than the page's runs are placed within a run, "+
		"and %d that came back after 10 good runs; after a busy week, %d alarm and %d name the machine", each, runs,
		tally(quiet, isWorse), tally(old, isPlaced), tally(returned, isPlaced), tally(busy, isWorse), tally(busy, namesMachine))
	if tally(quiet, isWorse) > 0 || tally(old, isPlaced) < 95 || tally(returned, isPlaced) < 90 || tally(busy, namesMachine) < each {
		t.Error("want none, at least 95, at least 90, and all to name the machine")
	}
}

func TestABusyMachineLeavesOnlyItsOwnRunsAndFiguresUnjudged(t *testing.T) {
	const busy = "the machine was overloaded: other programs used 3.0 cores"
	for name, test := range map[string]struct {
		figure            string
		slowFrom, busyFor int
		worse             int
	}{
		"slow only while busy": {"startup_p50_ms", 16, 4, 0},
		"slow before that":     {"startup_p50_ms", 10, 4, 1},
		"a count":              {"events_missed", 16, 4, 1},
	} {
		job := jobOf("job", passes(20), nil)
		for i := range job.Runs {
			job.Runs[i].Figures = []result.Figure{result.Measured(test.figure, "", result.Higher, slowerFrom(test.slowFrom, 2)(i))}
			if i >= 20-test.busyFor {
				job.Runs[i].Busy = busy
			}
		}
		r := New(input(job))
		check := r.Check()
		named := strings.Contains(strings.Join(check.Lines, "\n"), busy) && strings.Contains(said(r), "its machine was overloaded")
		if check.Worse != test.worse || named != result.Timed(test.figure) {
			t.Errorf("%s: %q", name, check.Lines)
		}
	}
}

func TestGate(t *testing.T) {
	for name, test := range map[string]struct {
		runs   int
		factor func(int) float64
		worse  int
	}{
		"steady":               {30, steady, 0},
		"a planted slowdown":   {30, slowerFrom(24, 1.25), 1},
		"six runs a side":      {12, slowerFrom(6, 1.4), 1},
		"a creep over a month": {90, func(run int) float64 { return 1 + 0.005*float64(run) }, 1},
		"faster":               {30, slowerFrom(24, 0.7), 0},
		"one slow run":         {30, slowerFrom(29, 3), 0},
	} {
		// The other jobs share the chance of a false alarm, and must not hide the slowdown.
		random := rand.New(rand.NewPCG(3, 3))
		in := input(measure(jobOf("job", passes(test.runs), nil), random, 0, test.factor), jobOf("no-figures", "ppf", nil))
		for n := range 40 {
			in.Jobs = append(in.Jobs, measure(jobOf(fmt.Sprint("other-", n), passes(test.runs), nil), random, 0, steady))
		}
		check := New(in).Check()
		failure := check.Suite.Cases[1].Failure
		if check.Worse != test.worse || strings.Contains(failure, "startup_p") != (test.worse > 0) {
			t.Errorf("%s: %d worse, want %d: %q", name, check.Worse, test.worse, check.Lines)
		}
		if len(check.Suite.Cases) != 42 {
			t.Errorf("%s: %d cases, want one for reading and one for each job with figures", name, len(check.Suite.Cases))
		}
	}
}

func TestGatePassesOnlyWhatItHasShown(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	measured := func(letters string, change func(i int, run *artifacts.ProwRun)) artifacts.Job {
		job := measure(jobOf("job", letters, nil), random, 0, steady)
		for i := range job.Runs {
			change(i, &job.Runs[i])
		}
		return job
	}
	unchanged := func(int, *artifacts.ProwRun) {}
	for want, job := range map[string]artifacts.Job{
		"a verdict needs 6": measured("ppp", unchanged),
		"the last 6 runs did not measure (the tester broke off)": measured("ppppppffffff", func(i int, run *artifacts.ProwRun) {
			run.Partial = i >= 6
		}),
		"startup_p50_ms, which the last 2 runs did not measure (no metrics)": measured(passes(20), func(i int, run *artifacts.ProwRun) {
			if i >= 18 {
				run.Figures[0] = result.Unmeasured("startup_p50_ms", "ms", result.Higher, "no metrics")
			}
		}),
		"the last run did not measure": measured(passes(20)+"u", unchanged),
		"never recorded an end":        measured(passes(20)+"rrrr", unchanged),
		"Unclear: startup_p50_ms": measured(passes(20), func(i int, run *artifacts.ProwRun) {
			*run.Figures[0].Value = []float64{800, 1000, 1300}[i%3]
		}),
		"which the next runs may confirm": measured(passes(20), func(i int, run *artifacts.ProwRun) {
			*run.Figures[0].Value *= slowerFrom(19, 2)(i)
		}),
	} {
		check := New(input(job)).Check()
		if c := check.Suite.Cases[1]; check.Worse != 0 || !strings.Contains(c.Skipped, want) || !strings.Contains(check.Lines[0], want) {
			t.Errorf("got %+v and %q, want it skipped for %q", c, check.Lines, want)
		}
	}
}

func TestTheTesterNamesItsHeadlineFigures(t *testing.T) {
	job := measure(jobOf("job", passes(20), nil), rand.New(rand.NewPCG(5, 5)), 0, slowerFrom(10, 2))
	for i := range job.Runs {
		job.Runs[i].Gate = []string{"achieved_rate"}
		job.Runs[i].Figures = append(job.Runs[i].Figures, result.Measured("achieved_rate", "1/s", result.Lower, slowerFrom(18, 0.4)(i)))
	}
	failure := New(input(job)).Check().Suite.Cases[1].Failure
	if !strings.HasPrefix(failure, "achieved_rate 1 → 0.4 per second (-60%), since run "+job.Runs[18].ID) || strings.Contains(failure, "startup") {
		t.Errorf("got %q", failure)
	}
}

func TestACanaryThatGetsWorseIsShownAndDoesNotAlert(t *testing.T) {
	canary := jobOf("job", passes(20), map[string]string{contract.CanaryAxis: "next-os"})
	r := New(input(measure(canary, rand.New(rand.NewPCG(6, 6)), 0, slowerFrom(12, 2))))
	if check := r.Check(); check.Worse != 0 || r.jobs[0].state != worse || !strings.Contains(check.Suite.Cases[1].Skipped, "since run") {
		t.Errorf("got %q", check.Lines)
	}
}

func TestAccept(t *testing.T) {
	job := measure(jobOf("job", passes(30), nil), rand.New(rand.NewPCG(6, 6)), 0, slowerFrom(12, 2))
	first := job.Runs[12]
	for name, test := range map[string]struct {
		figure, since string
		worse, idle   int
	}{
		"its first run":     {"startup_p99_ms", first.ID, 0, 0},
		"a later day":       {"startup_p99_ms", first.Started.Add(day).UTC().Format(time.DateOnly), 0, 0},
		"long before it":    {"startup_p99_ms", job.Runs[2].ID, 1, 0},
		"another figure":    {"kubelet_cpu_cores", first.ID, 1, 0},
		"a misspelt figure": {"startup_p99", first.ID, 1, 1},
		"a run to come":     {"startup_p99_ms", first.ID + "0", 1, 1},
		"no run at all":     {"startup_p99_ms", "monday", 1, 1},
	} {
		in := input(job)
		in.Gate.Accepted = []contract.Acceptance{
			{Job: "job", Figure: "startup_p50_ms", Since: first.ID},
			{Job: "job", Figure: test.figure, Since: test.since},
		}
		r := New(in)
		if check, idle := r.Check(), r.IdleAcceptances(); check.Worse != test.worse || len(idle) != test.idle {
			t.Errorf("%s: got %q and %q", name, check.Lines, idle)
		}
	}
}

func TestGateFailsIfItCouldNotLook(t *testing.T) {
	denied := jobOf("denied", "pp", nil)
	for i := range denied.Runs {
		denied.Runs[i].Problems = []string{"finished.json: denied"}
	}
	for want, job := range map[string]artifacts.Job{"could be read": denied, "unlisted: denied": {Name: "unlisted", Problem: "denied"}} {
		if check := New(input(job)).Check(); check.Err == nil || !strings.Contains(check.Suite.Cases[0].Failure, want) {
			t.Errorf("got %+v, want %q", check, want)
		}
	}
}
