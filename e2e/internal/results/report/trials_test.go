package report

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles/profiletest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/internal/contract"
)

const (
	// markup would end the page's data, or become an element, if it were ever taken for HTML.
	markup    = `</script><b/id="markup">&lt;'`
	dispatch  = "k8s.io/apiserver/pkg/storage/cacher.(*cacheWatcher).process"
	oddHelper = "k8s.io/util.Helper[" + markup + "]"
)

// addRun writes a run into a record's folder, as ab and sweep do.
func addRun(t *testing.T, record *trials.Record, side, against int, measured *result.Result) compare.Measurement {
	run := trials.Trial{Side: side, Against: against, Status: trials.Passed, Started: now.Add(time.Duration(len(record.Runs)) * time.Minute)}
	run.Dir = filepath.Join(record.Sides[side].Dir, "logs", record.Job, fmt.Sprint(len(record.Runs)+1))
	if failures := measured.Failures(); len(failures) > 0 {
		run.Status = trials.Failed
		run.Reason = failures[0].Failure
	}
	measured.Started = run.Started
	must(t, os.MkdirAll(record.Artifacts(run), 0o755))
	must(t, measured.Write(record.Artifacts(run)))
	record.Runs = append(record.Runs, run)
	return compare.NewMeasurement(record.Artifacts(run), measured)
}

// madeUpAB has six pairs, in which B starts pods half as slowly again. stacksOf, if set, gives each run a profile.
func madeUpAB(t *testing.T, stacksOf func(side int) map[string]int64) *trials.Record {
	random := rand.New(rand.NewPCG(4, 4))
	call := trials.Call{Command: trials.ABCommand}
	record := &trials.Record{Call: call, Job: "job", Tester: contract.NodeDensity, Dir: t.TempDir(), Finished: true}
	record.Sides = []trials.Side{{Value: "A", Dir: "a"}, {Value: "B", Dir: "b", Flags: []string{"--workload=" + markup}}}
	sides := []compare.Side{compare.NewSide("a"), compare.NewSide("b")}
	var runs [2][]compare.Measurement
	for range 6 {
		for side := range sides {
			measured := densityRun(random, []float64{1000, 1500}[side])
			measured.Parameters["workload"] = []string{"pause", markup}[side]
			if stacksOf != nil {
				measured.Profiles = []result.Profile{{Component: "apiserver", Kind: result.CPUProfile, File: "cpu.pprof"}}
			}
			run := addRun(t, record, side, 1-side, measured)
			sides[side].Add(run)
			runs[side] = append(runs[side], run)
			if stacksOf != nil {
				writeFile(t, filepath.Join(record.Artifacts(record.Runs[len(record.Runs)-1]), "cpu.pprof"), profiletest.CPU(t, stacksOf(side)))
			}
		}
	}
	comparison, _ := compare.Schedule{MostPairs: 6, LeastChange: 0.1}.Judge(runs[0], runs[1])
	record.Comparison = compare.NewOutcome(sides[0], sides[1], comparison)
	return record
}

func fewStacks(side int) map[string]int64 {
	return map[string]int64{
		"main.serve k8s.io/cacher.dispatch " + dispatch:  []int64{10, 110}[side],
		"main.serve k8s.io/handlers.update " + oddHelper: 100,
		"main.list " + oddHelper:                         []int64{60, 0}[side],
	}
}

func madeUpSweep(t *testing.T) *trials.Record {
	random := rand.New(rand.NewPCG(5, 5))
	record := &trials.Record{Job: "job", Tester: contract.NodeDensity, Dir: t.TempDir(), Finished: true}
	record.Call = trials.Call{Command: trials.SweepCommand, Find: trials.FindLimit}
	for side, pods := range []int{20, 40, 80, 120, 140, 150, 160} {
		record.Sides = append(record.Sides, trials.Side{Value: fmt.Sprint(pods), Dir: fmt.Sprint("value-", side+1)})
		for range map[int]int{140: 3, 150: 3, 20: 1, 40: 1, 80: 1, 160: 1}[pods] {
			addRun(t, record, side, side, densityRun(random, 900+float64(pods*pods)/8.6))
		}
	}
	record.Runs = append(record.Runs, trials.Trial{Side: 6, Status: trials.DidNotStart, Reason: markup, Started: now.Add(time.Hour)})
	record.Sweep = &trials.Sweep{Flag: "pods", Answer: &trials.Answer{Limit: &trials.Limit{Holds: "140", Breaks: "150"}}}
	record.Summary = "--pods holds at 140, and breaks at 150 in 3 of 3 runs: " + record.Runs[6].Reason + "."
	return record
}

func pageOfTrials(t *testing.T, record *trials.Record, history ...artifacts.ProwRun) []byte {
	page, _, err := TrialsPage(TrialsInput{Source: "ab/1", Record: record, History: history, Now: now})
	must(t, err)
	return page
}

func pageOfRun(t *testing.T, run *result.Result) []byte {
	page, _, err := RunPage("_artifacts", run, now)
	must(t, err)
	return page
}

func TestPagesOfRunsAndTrials(t *testing.T) {
	b := openFile(t, savePage(t, pageOfTrials(t, madeUpAB(t, fewStacks))))
	ab := b.page
	for name, steps := range map[string]func(*testing.T, *browser){
		"an A/B": showsAnAB, "its flame graph": searchesAndZooms, "a half-written one": showsWhatThereIs,
		"a sweep": showsASweep, "one run": showsOneRun, "in Prow's html lens": worksInProwsLens,
	} {
		t.Run(name, func(t *testing.T) {
			b.tb = t
			b.page = ab
			b.visit("")
			steps(t, b)
			b.expectCount("#markup", 0)
		})
	}
	b.tb = t
}

func showsAnAB(t *testing.T, b *browser) {
	b.expectText("h1.bad", "B is worse: pod start-up (")
	b.expectText("h1", ") rose by ")
	b.expect(".differed code", "--workload="+markup, "pause → "+markup)
	b.expect(".causes a", "cacher.(*cacheWatcher).process")
	b.expect(".metrics .mark", "worse", "worse")
	b.expectCount(`.pairs .plot[aria-label$="in 12 runs"]`, 2)
	b.expect(".distribution .reading", "A, 180 samplesB, 180 samples")
	b.expectFit("ab", map[string]string{"whole": "", "run": "run=2"})

	b.visit("")
	b.click(`[data-fold="runs"] summary`)
	b.click(`[data-fold="runs"] tr:nth-child(2) a`)
	b.expect(".lead, h1", "Run 2, with side B", "The run passed")
	b.click(".back a")
	b.expectCount(".pairs canvas", 2)
	b.expectPlainWords()

	history := jobOf("job", "ppp", nil).Runs
	for i, workload := range []string{"pause", "pause", markup} {
		history[i].Parameters = map[string]string{"workload": workload}
	}
	b.load(pageOfTrials(t, madeUpAB(t, nil), history...))
	b.expectText(".differed", "made this change at run "+history[2].ID)
	b.expectText(".missing", "--profile=")
}

func searchesAndZooms(_ *testing.T, b *browser) {
	b.expect(".frame", "everything", "main.serve", "cacher.dispatch", "handlers.update", "cacher.(*cacheWatcher).process", "util.Helper["+markup+"]")
	b.expect(".frame.hot-4", "cacher.dispatch", "cacher.(*cacheWatcher).process")
	b.click(".causes a")
	b.expect(".frame.found", "cacher.(*cacheWatcher).process")
	b.expectInView(".flame")

	evaluate[bool](b, `document.getElementById('function').focus(); document.activeElement.select(); true`)
	b.press("CACHER")
	b.expect(".finds", "Found 2 functions: 0.1 s in A, and 1.1 s in B.")
	b.press(kb.Tab + kb.ArrowDown + kb.ArrowDown + kb.Enter)
	b.reload()
	b.expect(".frame", "everything", "main.serve", "cacher.dispatch", "cacher.(*cacheWatcher).process")
	b.holds("the zoomed function fills the graph", `[...document.querySelectorAll('.frame')].every(box => box.style.width === '100%%')`)

	b.visit("#widths=a")
	b.expectText(".frame.cool-4", "main.list")
}

func showsWhatThereIs(t *testing.T, b *browser) {
	record := madeUpAB(t, fewStacks)
	record.Runs = record.Runs[:3]
	record.Finished = false
	record.Comparison = nil
	writeFile(t, filepath.Join(record.Artifacts(record.Runs[2]), "node-density.json"), []byte(`{"version":`))
	must(t, os.Remove(filepath.Join(record.Artifacts(record.Runs[1]), "cpu.pprof")))
	b.load(pageOfTrials(t, record))
	b.expect("h1", "There is no verdict yet")
	b.expectText(".notice", "stopped after 3 runs. prowgrid ab --resume")
	b.expectText(".notice + .notice", "run 3 (cut short")
	b.expectText(".missing", "There is no flame graph of the API server CPU: cpu.pprof is not a file")
	b.expectCount(`.pairs .plot[aria-label$="in 2 runs"]`, 2)

	for _, empty := range []*trials.Record{record, madeUpSweep(t)} {
		empty.Runs = nil
		empty.Finished = false
		b.load(pageOfTrials(t, empty))
		b.expectText(".notice", "stopped after 0 runs")
	}
}

func showsASweep(t *testing.T, b *browser) {
	b.load(pageOfTrials(t, madeUpSweep(t)))
	b.expect("h1", "--pods holds at 140, and breaks at 150 in 3 of 3 runs")
	b.expectText(".lead", "ms, above the limit of 5000 ms.")
	b.expectCount(`.sweep .plot[aria-label$="in 10 runs; holds; breaks"]`, 2)
	b.expect(".sweep .limit", "limit 5,000 ms")
	b.expect(".steps td:first-child", "20 ", "40 ", "80 ", "140 holds", "150 breaks", "160 ")
	b.expectCount(".steps .tile.failing", 4)
	b.expectFit("sweep", map[string]string{"whole": ""})
	b.click(".steps .tile.setup")
	b.expect("h1", "The run left no result")
	b.expectText("h1 + p", markup)
	b.click(".back a")
	b.expectPlainWords()
}

func showsOneRun(t *testing.T, b *browser) {
	density := densityRun(rand.New(rand.NewPCG(6, 6)), 4000)
	density.Pods[3] = result.Pod{Name: markup, ScheduledMs: new(30.0), Problem: "ImagePullBackOff"}
	b.load(pageOfRun(t, density))
	b.expect("h1", "The run failed the check “Start-up latency”")
	b.expect(".checks .mark", "failed", "passed")
	b.expect(".slowest tbody tr:first-child td", markup, "never", "30 ms", "not seen", "not seen", "ImagePullBackOff")
	b.expectCount(".distribution canvas, .timeline canvas, .usage canvas", 4)
	b.expectFit("run", map[string]string{"density": ""})
	b.expectPlainWords()

	watch := result.New(contract.WatchLoad, nil)
	watch.SetHistogram(result.Histogram{Name: "delivery", Unit: "ms", Buckets: []result.Bucket{{To: 1, Count: 2}, {From: 10, To: 11.2, Count: 5}}})
	b.load(pageOfRun(t, watch))
	b.expect("h1", "The run did not finish")
	b.expect(".distribution figcaption span", "Event delivery, in ms", "7 samples")
	b.expectText(".notice", "CPU and memory over time are missing")
}

// The lens puts the whole file in a frame's srcdoc, with only its double quotes escaped, and makes the frame as tall as the page.
func worksInProwsLens(t *testing.T, b *browser) {
	b.allow("warning: An iframe which has both allow-scripts and allow-same-origin")
	grid, err := New(sampleGrid()).Page()
	must(t, err)
	for link, page := range map[string][]byte{".finding .more a": grid, ".causes a": pageOfTrials(t, madeUpAB(t, fewStacks))} {
		// Browsers ignore a policy outside the head, and say so on the console.
		content := strings.Replace(string(page), "Content-Security-Policy", "", 1)
		content = strings.ReplaceAll(`<div id="wrapper">`+content+`</div>`, `"`, "&quot;")
		b.load([]byte(`<meta charset="utf-8"><link rel="icon" href="data:,"><main data-view=""></main>` +
			`<iframe srcdoc="` + content + `" sandbox="allow-scripts allow-popups allow-same-origin" width="100%"></iframe>`))
		b.holds("a link draws its view in the frame, whose height then settles", `(async () => {
			const frame = document.querySelector('iframe');
			const inner = selector => frame.contentDocument.querySelector(selector);
			const until = async done => { while (!done()) await new Promise(requestAnimationFrame); };
			await until(() => inner('h1'));
			inner(%s).click();
			await until(() => inner('main').dataset.view);
			const heights = [1, 2].map(() => frame.height = inner('#wrapper').offsetHeight);
			return heights[0] === heights[1] && inner('.matches, .found') !== null;
		})()`, link)
	}
}

func TestAnABsPageWithProfilesIsUnder2MB(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	stacks := map[string]int64{}
	for range 400 {
		var stack []string
		for range 30 {
			stack = append(stack, fmt.Sprintf("k8s.io/apiserver/pkg/endpoints/filters/%s.Serve%d", strings.Repeat("long", 20), random.IntN(20_000)))
		}
		stacks[strings.Join(stack, " ")] = 1 + random.Int64N(1000)
	}
	profiled := 0
	record := madeUpAB(t, func(int) map[string]int64 {
		if profiled++; profiled > 2 {
			return fewStacks(0)
		}
		return stacks
	})
	if size := len(pageOfTrials(t, record)); size >= 2_000_000 || size < 500_000 {
		t.Errorf("got %d bytes, want a full flame graph in under 2 MB", size)
	}
}
