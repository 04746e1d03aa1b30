package report

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const (
	failingJob = "ci-density-ubuntu-arm64-master"
	worseJob   = "ci-density-cos-amd64-master"
)

func TestPageShowsAFigureAcrossTheMatrix(t *testing.T) {
	in := input()
	for _, cri := range []string{"containerd", "crio"} {
		for _, os := range []string{"cos", "ubuntu"} {
			for _, release := range []string{"1.36", "1.37"} {
				job := jobOf(cri+"-"+os+"-"+release, passes(12), map[string]string{"cri": cri, "os": os, "release": release})
				for i := range job.Runs {
					value := map[string]float64{"containerd": 1000, "crio": 700}[cri] + float64(10*(i%3-1))
					job.Runs[i].Figures = []result.Figure{result.Measured("startup_p50_ms", "ms", result.Higher, value)}
				}
				in.Jobs = append(in.Jobs, job)
			}
		}
	}
	in.Jobs = append(in.Jobs, jobOf("no-figures", "p", nil), measure(jobOf("no-axes", "p", nil), rand.New(rand.NewPCG(1, 1)), 0, steady))
	b := openBrowser(t, in)
	b.click(".tabs a:nth-child(2)")
	b.expect("#figure option:checked", "Pod start-up, median (ms)")
	b.expectCount(".matrix .measure", 9)
	b.expect(".effects li:first-child", "cri crio is 30% faster than containerd, in 4 of 4 pairs of cells.")

	b.choose("Rows", "cri")
	b.choose("Columns", "release")
	b.choose("os", "cos")
	b.expect(".measure .value", "1,000 ms", "1,000 ms", "700 ms", "700 ms")
	b.expect(".shade-0 .spread", "690–710", "690–710")
	b.expect(".shade-0 .trend", "0%", "0%")
	b.expect(".effects li",
		"cri crio is 30% faster than containerd, in 2 of 2 pairs of cells.",
		"release 1.37 and 1.36 are within 5% of each other, over 2 pairs of cells.")
}

// The steps share a browser, which takes longer to start than they take to run.
func TestPageViews(t *testing.T) {
	in := sampleGrid()
	b := openBrowser(t, in)
	for name, steps := range map[string]func(*browser){
		"the first bad run":        showsTheFirstBadRun,
		"cases":                    ranksCases,
		"tiles":                    namesItsTiles,
		"search":                   findsJobs,
		"filters":                  countsWhatIsFiltered,
		"the place in a job":       keepsThePlaceInAJob,
		"the place in the list":    keepsThePlaceInTheList,
		"keyboard":                 worksByKeyboard,
		"a phone":                  bringsResultsIntoView,
		"a search beside a filter": combinesSearchAndCounts,
	} {
		t.Run(name, func(t *testing.T) {
			b.tb = t
			b.do(chromedp.EmulateViewport(1280, 800))
			b.visit("")
			steps(b)
		})
	}
	b.tb = t
}

func showsTheFirstBadRun(b *browser) {
	b.expect(".is-worse .changed li:last-child", "Pin image os-v1 → os-v2")
	b.holds("the range is a link",
		`/^https:..git.example.org.repo.compare.\w{40}\.\.\.\w{40}$/.test(document.querySelector('.is-worse a.out').href)`)
	b.click(".is-worse .more a")
	b.click(".finding h2 a")
	b.holds("the first bad run is the 19th", `[...document.querySelectorAll('.runs .tile')][18].hasAttribute('aria-current')`)
	b.expectCount(`.plot[aria-label*="first bad run"]`, 2)
	b.holds("it says how to accept", `document.querySelector('.accept pre').textContent.includes(%s)`, `{job: "`+worseJob+`", figure:`)

	b.visit("#figure=startup_p50_ms")
	b.expectCount(".trend-worse", 1)
}

func ranksCases(b *browser) {
	b.click(".tabs a:last-child")
	b.expect(".case b", podsStart)
	b.holds("it says what the cells share", `document.querySelector('.case p').textContent.includes('All 9 are arm64.')`)
	b.choose("arch", "amd64")
	b.expect(".case .mark", "flaky")
	b.click(".case summary")
	b.click(".cells a")
	b.expect("#run .failure summary", podsStart)

	b.visit("")
	b.find("createcontainererror")
	b.expectCount(".jobs li", 10)
	b.expect(".case b", podsStart)
	b.find("no such message")
	b.expectCount(".case, .jobs li", 0)
}

func namesItsTiles(b *browser) {
	b.holds("no two tiles of a cell read alike", `[...document.querySelectorAll('.tiles')].every(cell => {
		const labels = [...cell.querySelectorAll('a .label')].map(label => label.textContent);
		return new Set(labels).size === cell.querySelectorAll('a').length && !labels.includes('');
	})`)
	b.click(".legend .paused")
	b.expect(".jobs p", "Paused: the image has no kubelet")
}

func findsJobs(b *browser) {
	for text, want := range map[string]int{"1.36": 11, "1-36": 11, "ubuntu arm64": 6, "fedora ": 6, " COS": 6} {
		b.find(text)
		b.expectCount(".jobs li", want)
	}
}

func combinesSearchAndCounts(b *browser) {
	b.find("ubuntu")
	b.click(".legend .failing")
	b.expectCount(".jobs li", 6)
	b.holds("the search stays", `document.getElementById('find').value === 'ubuntu'`)
	b.find("")
	b.click(".legend .passing")
	b.holds("the search stays away", `document.getElementById('find').value === '' && !location.hash.includes('find')`)
}

func countsWhatIsFiltered(b *browser) {
	b.visit("#is.release=master")
	b.expect(".legend .failing, .legend .omitted", "3 failing", "5 left out")
	b.visit("#is.grid=conformance&is.release=master")
	b.expect(".reasons p", "arm64 · conformance · cos · master", "arm64 · conformance · fedora · master")
}

func keepsThePlaceInAJob(b *browser) {
	b.visit("#job=" + failingJob)
	b.click("#figures .rest summary")
	b.click("#table summary")
	const link = "#table tr:nth-child(12) a"
	evaluate[bool](b, `document.querySelector(%s).scrollIntoView({block: 'center'}); true`, link)
	const top = `Math.round(document.querySelector(%s).getBoundingClientRect().top)`
	before := evaluate[int](b, top, link)
	b.click(link)
	b.expect("#run h2", "Run "+b.texts(link)[0])
	b.expectCount("details.rest[open]", 2)
	b.expectInView("#run")
	if after := evaluate[int](b, top, link); after != before {
		b.tb.Errorf("the row went from %d to %d", before, after)
	}
}

func keepsThePlaceInTheList(b *browser) {
	const link = ".jobs li:nth-child(20) a"
	evaluate[bool](b, `document.querySelector(%s).scrollIntoView({block: 'center'}); true`, link)
	before := evaluate[int](b, `Math.round(scrollY)`)
	for _, back := range []string{`document.querySelector('.back a').click()`, `history.back()`} {
		b.click(link)
		b.expectCount("h1.job", 1)
		evaluate[bool](b, `new Promise(resolve => { addEventListener('hashchange', () => resolve(true), {once: true}); `+back+` })`)
		b.drawn()
		if after := evaluate[int](b, `Math.round(scrollY)`); after != before || before == 0 {
			b.tb.Errorf("%s: the list went from %d to %d", back, before, after)
		}
		b.holds("the job's link has the focus", `document.activeElement.matches(%s)`, link)
	}
}

func worksByKeyboard(b *browser) {
	tabs := 0
	for ; tabs < 50 && !evaluate[bool](b, `document.activeElement.matches('.jobs a')`); tabs++ {
		b.do(chromedp.KeyEvent(kb.Tab))
	}
	if tabs > 16 {
		b.tb.Errorf("the list of jobs is %d Tabs down", tabs)
	}
	b.press(kb.ArrowDown + kb.Enter)
	b.expect("h1", "ci-conformance-al2023-arm64-1.37")
	evaluate[bool](b, `document.querySelector('.runs [aria-current]').focus(); true`)
	b.press(kb.Home + kb.ArrowRight + kb.Enter)
	b.holds("the chosen run keeps the focus", `document.activeElement.matches('.runs a:nth-child(2)[aria-current]')`)
}

func bringsResultsIntoView(b *browser) {
	b.do(chromedp.EmulateViewport(390, 700))
	for _, link := range []string{".legend .failing", ".finding .more a"} {
		b.visit("")
		b.click(link)
		b.expectInView(".matrix")
	}
	b.visit("#job=" + failingJob)
	b.click("#figures figure:nth-child(3) .u-over")
	b.expectInView("#run")
	b.click(".runs .pin")
	b.expectInView("#run .changed")
}

func TestACrowdedMatrixGroupsItsTiles(t *testing.T) {
	in := input()
	for n := range 80 {
		axes := map[string]string{
			"os": fmt.Sprint("os", n%2), "arch": fmt.Sprint("arch", n/2%2), "cri": fmt.Sprint("cri", n/4%2),
			"release": fmt.Sprint("1.", n/8),
		}
		in.Planned = append(in.Planned, Planned{Name: fmt.Sprint("job-", n), Axes: axes})
		if n < 24 {
			in.Jobs = append(in.Jobs, jobOf(fmt.Sprint("job-", n), "p", axes))
		}
	}
	b := openBrowser(t, in)
	b.visit("#rows=os&columns=arch")
	const cell = ".matrix tbody tr:first-child td:last-child "
	b.expect(cell+"span:not(:empty)", "cri0", "1.0", "1.1", "1.2", "cri1", "1.0", "1.1", "1.2", "14 never run")
	b.click(cell + ".never")
	b.expectCount(".jobs li", 14)
}

func TestPageKeepsLeftOutCellsUnderAKind(t *testing.T) {
	in := sampleGrid()
	in.Planned = append(in.Planned, Planned{Name: "pull", Axes: map[string]string{"kind": "presubmit"}})
	b := openBrowser(t, in)
	b.choose("kind", "periodic")
	b.expect(".legend .omitted", "15 left out")
	b.expectCount(".reasons li", 1)
}

func TestPageSaysItsTrueAge(t *testing.T) {
	in := input(moved(jobOf("job", "p", nil), period-3*day))
	in.Now = now.Add(-3 * day)
	b := openBrowser(t, in)
	b.expect(".jobs .dim", "3 days ago")
	if !slices.ContainsFunc(b.texts(".age.old"), func(text string) bool { return strings.HasPrefix(text, "written 3 days ago") }) {
		t.Errorf("got %q", b.texts(".age"))
	}
}
