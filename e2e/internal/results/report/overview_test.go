package report

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles"
	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles/profiletest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

func TestPlantedGrid(t *testing.T) {
	in := plantedGrid(t)
	for _, s := range states {
		if len(New(in).jobsIn(s)) == 0 {
			t.Errorf("no job is %s", s.label())
		}
	}
	openBrowser(t, in).each(t, map[string]func(*browser){
		"the first screen is the answer":          answersFirst,
		"each number is what its link opens":      countsWhatLinksOpen,
		"a search finds every kind":               findsEveryKind,
		"an axis is blamed when its pairs agree":  blamesAnAxisOnlyWhenPairsAgree,
		"a case's counts are of the same jobs":    countsACaseOverTheSameJobs,
		"a row with no value opens its own jobs":  opensARowWithNoValue,
		"the matrix opens on the trouble":         opensOnTheTrouble,
		"a red density run says why":              saysWhyADensityRunIsRed,
		"every view has an address":               opensEveryAddressInView,
		"a card opens its own figure or states":   opensACardsOwnView,
		"cells left out are folded under reasons": foldsCellsLeftOut,
		"the keyboard has the usual habits":       keepsKeyboardHabits,
		"the words are plain":                     speaksPlainly,
		"every view fits the screen":              fitsTheScreen,
	})
}

const plantedHeadline = "14 of 89 jobs are failing (4 in setup), and 1 is getting worse"

func answersFirst(b *browser) {
	b.expect("h1", plantedHeadline)
	b.expect(".finding h2",
		"9 of the 10 failing jobs are crio and fedora-coreos",
		slowJob+" is failing",
		"All 4 jobs failing in setup are arm64, ec2 and grid density",
		regressed+" is getting worse",
		"ci-serial-al2023-amd64-1-35 runs fewer tests than it did")
	b.expectText(".finding:nth-child(1)", "These results cannot tell crio and fedora-coreos apart.")
	b.expectText(".finding:nth-child(1) .message", "the node never reported memory pressure")
	b.expectText(".finding:nth-child(2) .message", "ms, above the limit of 5000 ms")
	b.expectText(".is-setup", "All 4 fail in Up, before any test.")
	b.expectText(".is-setup .message", "InsufficientInstanceCapacity")
	b.expectText(".is-worse", "Since run 7,")
}

// shownCount counts what the view lists, from the screen alone.
const shownCount = `(() => {
	const address = new URLSearchParams(location.hash.slice(1));
	const all = selector => [...document.querySelectorAll(selector)];
	if (address.get('state') === 'omitted') return all('.reasons .mark').reduce((sum, mark) => sum + Number(mark.textContent), 0);
	if (address.get('tab') === 'cases') return all('.case').length;
	return all(address.has('figure') ? '.measure' : '.jobs li').length;
})()`

func countsWhatLinksOpen(b *browser) {
	type link struct {
		Href, Text string
		Shown      int
	}
	// One script follows every link that shows a count, since there are hundreds.
	const follow = `(async () => {
		const open = href => new Promise(resolve => {
			location.hash = href;
			const wait = () => document.querySelector('main').dataset.view === location.hash ? resolve() : setTimeout(wait);
			wait();
		});
		const links = [...document.querySelectorAll('.legend a, .matches a, .tabs a, .more a, .matrix a.mark:not([href*="job="])')]
			.map(a => ({href: a.getAttribute('href'), text: a.textContent})).filter(({text}) => /\d/.test(text));
		for (const link of links) {
			await open(link.href);
			link.shown = ` + shownCount + `;
		}
		return links;
	})()`
	followed := 0
	for _, view := range []string{"", "rows=os&columns=kind", "find=memory", "is.release=master&is.kind=periodic", "state=passing", "card=0"} {
		b.visit("#" + view)
		for _, l := range evaluate[[]link](b, follow) {
			followed++
			if !slices.Contains(strings.Fields(l.Text), fmt.Sprint(l.Shown)) {
				b.tb.Errorf("in #%s, %q opens %d, at %s", view, l.Text, l.Shown, l.Href)
			}
		}
	}
	if followed < 100 {
		b.tb.Errorf("only %d links were followed", followed)
	}
}

func findsEveryKind(b *browser) {
	for text, want := range map[string]int{
		// Ten jobs by their messages or their name, and none by the "up" of cgroupv1.
		"memory": 10, "Up quota": 0, "Up capacity": 4, "failing": 14, "stale": 1, "release 1.36": 31, "v1.36": 31, "1-36": 31,
		"ubuntu-gke arm64": 11, "(": 6, "cgroupv1 up": 0,
	} {
		b.find(text)
		if got := len(b.texts(".jobs li")); got != want {
			b.tb.Errorf("%q finds %d jobs, want %d", text, got, want)
		}
		b.expect("h1", plantedHeadline)
	}
	b.find("Up")
	b.expectCount(".jobs .setup", 4)
	b.find("memory")
	b.expect(".case b", evicts)
	b.expect(".reasons summary span + span", "over the budget", "no boot files exist for this image")
	b.find("kubelet did not come back")
	b.expect(".jobs a", "ci-serial-cos-amd64-1-36")
}

func blamesAnAxisOnlyWhenPairsAgree(b *browser) {
	b.visit("#figure=startup_p50_ms&is.cloud=gce&open=more effects")
	b.expectCount(".effects .agreed", 0)
	b.expect(".effects .apart", "Set apart, as getting worse: "+regressed+".")
	b.expectText(".effects", "The runs show no difference between os ubuntu-gke and os cos, in the one pair of jobs.")
	b.visit("#figure=startup_p50_ms&is.cloud=ec2&is.arch=amd64")
	b.expect(".effects .agreed", "With os ubuntu2404 it is 40% higher than with os al2023, in both pairs of jobs.")
	b.visit("#figure=retried_requests")
	b.expect(".effects", "It is 0 in every job.")
}

func countsACaseOverTheSameJobs(b *browser) {
	const facts = ".case:first-child summary p:not(.message)"
	b.visit("#tab=cases")
	b.expectText(facts, "Failing in 9 jobs, where it failed 27 of 108 recent runs. All 9 are crio and fedora-coreos.")
	b.expectText(facts, "No longer run in 1 job, where it failed 2 of 2 recent runs. Mended in 1 job, where it failed 2 of 12 recent runs.")
	b.choose("release", "1.36")
	b.expect(facts, "Failing in 3 jobs, where it failed 9 of 36 recent runs.")
	b.visit("#tab=cases&find=removed")
	b.expect(".case .mark", "no longer run")
	b.expect(".case .message", "[FAILED] a test that was then removed")
}

func opensARowWithNoValue(b *browser) {
	b.visit("#rows=os&columns=kind")
	b.expect(".matrix .unasked", "1 not asked for")
	b.expect(".matrix tr:last-child th, .matrix tr:last-child .never", "periodic", "presubmit", "no kind", "no os", "1 never run")
	b.click(".matrix tr:last-child .never")
	b.expect(".jobs a", "ci-report")
	b.reload()
	b.expect(".jobs a", "ci-report")
}

func opensOnTheTrouble(b *browser) {
	b.holds("the matrix is under a screen tall", `document.querySelector('.matrix').offsetHeight < 600`)
	b.expect(".matrix tbody tr:first-child th", "density")
	b.holds("the first row holds the failures", `document.querySelector('.matrix tbody tr').querySelectorAll('.failing').length > 0`)

	b.do(chromedp.EmulateViewport(390, 400))
	b.visit("#rows=os&columns=grid")
	b.holds("the names stay in view", `{
		const box = document.querySelector('.pinned');
		box.scrollTo(1e4, 1e4);
		const {top, left} = box.getBoundingClientRect();
		const row = box.querySelector('tbody tr:last-child th').getBoundingClientRect();
		const column = box.querySelector('thead th:last-child').getBoundingClientRect();
		box.scrollTop > 0 && box.scrollLeft > 0 && Math.abs(row.left - left) < 3 && Math.abs(column.top - top) < 3;
	}`)
}

func saysWhyADensityRunIsRed(b *browser) {
	b.click(".finding:nth-child(2) .more a")
	b.expect(".slowest td:first-child", "pause-29", "pause-28", "pause-27", "pause-26", "pause-25")
	b.expectText(".phases", "scheduling 20 ms")
	b.expectText(".failure pre", "Pod start-up (99th percentile) came to")
	b.expectInView(".slowest")
	b.expectCount(".distribution canvas, .timeline canvas", 2)
}

func opensEveryAddressInView(b *browser) {
	b.visit("#job=" + regressed)
	b.click(`[data-fold="figures"] summary`)
	b.reload()
	b.expectCount(`[data-fold="figures"][open] canvas`, 2)
	b.expectInView(`[data-fold="figures"] canvas`)

	b.click(`[data-fold="runs"] summary`)
	b.click(`[data-fold="runs"] tr:nth-child(9) a`)
	for range 2 {
		b.expect("#run .heading h2", "Run 4")
		b.expectInView("#run")
		b.expectCount("details[open]", 2)
		b.reload()
	}
	b.visit("#tab=cases")
	b.click(".case:last-child summary")
	b.reload()
	b.expectInView(".case[open] .cells")
}

func opensACardsOwnView(b *browser) {
	b.visit("#figure=achieved_rate&is.os=cos&find=master")
	b.click(".finding:first-child .more a")
	b.expect(".tabs [aria-current]", "States")
	b.expectCount(".jobs li", 9)
	b.expectInView(".matrix")
	b.visit("#tab=cases")
	b.click(".is-worse .more a")
	b.click(".back a")
	b.expect(".tabs [aria-current]", "Test cases 3")
}

func foldsCellsLeftOut(b *browser) {
	b.click(".legend .omitted")
	b.expect(".reasons summary", "33over the budget", "30no boot files exist for this image")
	b.expectCount(".reasons li", 0)
	b.click(".reasons summary")
	b.expectCount(".reasons li", 33)
}

func keepsKeyboardHabits(b *browser) {
	const focusInView = `{ const {top, bottom} = document.activeElement.getBoundingClientRect(); bottom > 0 && top < innerHeight; }`
	cards := map[string]bool{}
	for tabs := 0; tabs < 80 && !evaluate[bool](b, `document.activeElement.matches('.jobs a')`); tabs++ {
		b.do(chromedp.KeyEvent(kb.Tab))
		cards[evaluate[string](b, `document.activeElement.closest('.finding')?.textContent ?? ''`)] = true
	}
	if len(cards) != 6 {
		b.tb.Errorf("Tab came to %d cards of 5", len(cards)-1)
	}
	for _, key := range []string{kb.End, kb.ArrowDown, kb.Home, kb.ArrowUp} {
		b.press(key)
		b.holds("the focus is on the screen", focusInView)
	}

	const chosen = `[...document.querySelectorAll('select')].filter(menu => menu.id !== %s).map(menu => menu.value).join()`
	for _, menu := range []string{"rows", "columns", "filter-0"} {
		b.visit("")
		before := evaluate[string](b, chosen, menu)
		evaluate[bool](b, `document.getElementById(%s).focus(); true`, menu)
		for _, key := range slices.Concat(slices.Repeat([]string{kb.ArrowUp}, 5), slices.Repeat([]string{kb.ArrowDown}, 7)) {
			b.press(key)
			if after := evaluate[string](b, chosen, menu); after != before {
				b.tb.Fatalf("an arrow in %s changed the others from %s to %s", menu, before, after)
			}
		}
		b.holds("the menu keeps the focus", `document.activeElement.id === %s`, menu)
	}

	b.do(chromedp.EmulateViewport(390, 700))
	b.visit("")
	evaluate[bool](b, `document.querySelector('.legend .failing').focus(); true`)
	b.press(kb.Enter)
	b.holds("the focus follows the link", focusInView)
	b.press("/")
	b.holds("/ goes to the search", `document.activeElement.id === 'find'`)
}

var plantedViews = map[string]string{
	"states": "", "figures": "figure=startup_p50_ms", "rate": "figure=achieved_rate", "cases": "tab=cases", "search": "find=memory",
	"failing": "job=" + slowJob + "&open=run figures", "worse": "job=" + regressed, "one-run": "job=ci-cgroupv1-ubuntu-gke-amd64-master",
}

func speaksPlainly(b *browser) {
	for _, view := range plantedViews {
		b.visit("#" + view)
		b.expectPlainWords()
	}
	b.visit("#figure=achieved_rate")
	b.expectText(".measure .value", "4.877 per second")
}

func fitsTheScreen(b *browser) { b.expectFit("grid", plantedViews) }

func TestARegressionsCardNamesItsRunAndOpensItsFigure(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	in := input()
	for _, name := range []string{"watches-a", "watches-b"} {
		job := jobOf(name, passes(9), map[string]string{"load": name})
		for i := range job.Runs {
			run := &job.Runs[i]
			run.ID = fmt.Sprint(i + 1)
			run.Parameters = map[string]string{"scenario": []string{"by-name", "by-label"}[i/6]}
			run.CPUProfiles = map[string]string{"apiserver": fmt.Sprint(i / 6)}
			// A small step in the first figure comes earlier than the change.
			run.Figures = []result.Figure{
				result.Measured("apiserver_cpu_seconds", "s", result.Higher, slowerFrom(3, 1.15)(i)+random.Float64()/1000),
				result.Measured("delivery_p50_ms", "ms", result.Higher, slowerFrom(6, 2)(i)+random.Float64()/1000),
			}
		}
		in.Jobs = append(in.Jobs, job)
	}
	in.CPUProfile = func(run *artifacts.ProwRun, component string) (*profiles.Summary, error) {
		side := map[string]int{"1": 1}[run.CPUProfiles[component]]
		return profiles.Summarize(bytes.NewReader(profiletest.CPU(t, fewStacks(side))))
	}
	b := openBrowser(t, in)
	for _, want := range []string{"Since run 7,", "by-name → by-label", "cacher.(*cacheWatcher).process"} {
		b.expectText(".is-worse", want)
	}
	b.visit("#tab=cases")
	b.click(".is-worse .more a")
	b.expect("#figure option:checked", "Event delivery, median (ms)")
	b.expectCount(".measure", 2)
}

func TestAHealthyGridIsOneCalmScreen(t *testing.T) {
	in := input()
	in.Planned, in.Omitted = plantedCells()
	for _, job := range in.Planned {
		in.Jobs = append(in.Jobs, jobOf(job.Name, "ppp", job.Axes))
	}
	b := openBrowser(t, in)
	b.expect("h1", "All 87 jobs are passing")
	b.holds("it fits one screen", `document.documentElement.scrollHeight <= innerHeight`)
	b.expectFit("healthy", map[string]string{"states": ""})
}

func TestPageOfRunsThatProwWrote(t *testing.T) {
	const bucket = "../../../../../shared/prow-bucket"
	if _, err := os.Stat(bucket); err != nil {
		t.Skip("it needs the recorded runs in ../shared/prow-bucket")
	}
	in := readFolder(t, bucket)
	in.Live = false
	b := openBrowser(t, in)
	countsOf := evaluate[[]string](b, `[...document.querySelectorAll('.legend a')].map(a => a.dataset.count + ' ' + a.getAttribute('href'))`)
	for _, link := range countsOf {
		want, href, _ := strings.Cut(link, " ")
		b.visit(href)
		if got := fmt.Sprint(evaluate[int](b, shownCount)); got != want {
			t.Errorf("%s: got %s, want %s", href, got, want)
		}
	}
	b.visit("#job=ci-node-density-pause-cos-amd64-gce-master")
	b.expectCount(".slowest tbody tr", 5)
	b.expectCount("#figures", 0)
	b.expectPlainWords()
}
