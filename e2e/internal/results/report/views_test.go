package report

import (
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
	b.expect(".effects li", "With cri containerd it is 43% higher than with cri crio, in all 4 pairs of jobs.")

	b.visit("#tab=figures&rows=cri&columns=release&is.os=cos&open=more effects")
	b.expect(".measure .value", "1,000 ms", "1,000 ms", "700 ms", "700 ms")
	b.expect(".shade-0 .spread", "690–710", "690–710")
	b.expect(".shade-0 .trend", "0%", "0%")
	b.expect(".effects li",
		"With cri containerd it is 43% higher than with cri crio, in both pairs of jobs.",
		"The runs show no difference between release 1.36 and release 1.37, in both pairs of jobs.")

	for i := range in.Jobs[0].Runs {
		*in.Jobs[0].Runs[i].Figures[0].Value = 721
	}
	page, err := New(in).Page()
	must(t, err)
	b.load(page)
	b.visit("#tab=figures&is.os=cos&open=more effects")
	b.expectCount(".effects .agreed", 0)
	b.expectText(".effects", "The 2 pairs of jobs disagree about cri containerd against cri crio: from +3% to +43%.")
}

func TestPageViews(t *testing.T) {
	openBrowser(t, sampleGrid()).each(t, map[string]func(*browser){
		"the first bad run":        showsTheFirstBadRun,
		"cases":                    ranksCases,
		"tiles":                    namesItsTiles,
		"filters":                  countsWhatIsFiltered,
		"the place in the list":    keepsThePlaceInTheList,
		"keyboard":                 worksByKeyboard,
		"a phone":                  bringsResultsIntoView,
		"a search beside a filter": combinesSearchAndCounts,
	})
}

func showsTheFirstBadRun(b *browser) {
	b.expect(".is-worse .changed li:last-child", "Pin image os-v1 → os-v2")
	b.holds("the range is a link",
		`/^https:..git.example.org.repo.compare.\w{40}\.\.\.\w{40}$/.test(document.querySelector('.is-worse a.out').href)`)
	b.click(".is-worse .more a")
	b.click(".finding h2 a")
	b.holds("the first bad run is the 19th", `[...document.querySelectorAll('.runs .tile')][18].hasAttribute('aria-current')`)
	b.expectCount(`.plot[aria-label*="first bad run"]`, 2)
	b.click(".finding summary")
	b.expectText(".finding .fold pre", `{job: "`+worseJob+`", figure:`)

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
	b.expect("#run .failure b", podsStart)

	b.visit("")
	b.find("createcontainererror")
	b.expectCount(".jobs li", 10)
	b.expect(".case b", podsStart)
	b.find("no such message")
	b.expectCount(".case, .jobs li", 0)
}

func namesItsTiles(b *browser) {
	b.visit("#is.grid=conformance")
	b.holds("no two tiles of a cell read alike", `[...document.querySelectorAll('.tiles')].every(cell => {
		const labels = [...cell.querySelectorAll('a .label')].map(label => label.textContent);
		return new Set(labels).size === cell.querySelectorAll('a:not([data-count])').length && !labels.includes('');
	})`)
	b.click(".legend .paused")
	b.expect(".jobs p", "Paused: the image has no kubelet")
}

func combinesSearchAndCounts(b *browser) {
	b.find("ubuntu")
	b.click(".matches .failing")
	b.expectCount(".jobs li", 6)
	b.holds("the search stays", `document.getElementById('find').value === 'ubuntu'`)
	b.click(".legend .passing")
	b.holds("the search stays away", `document.getElementById('find').value === '' && !location.hash.includes('find')`)
}

func countsWhatIsFiltered(b *browser) {
	b.visit("#is.release=master")
	b.expect(".matches .failing, .matches .omitted", "3 failing", "5 left out")
	b.visit("#is.grid=conformance&is.release=master")
	b.click(".reasons summary")
	b.expect(".reasons li", "arm64 · conformance · cos · master", "arm64 · conformance · fedora · master")
}

func keepsThePlaceInTheList(b *browser) {
	const link = ".jobs li:nth-child(12) a"
	evaluate[bool](b, `document.querySelector(%s).scrollIntoView({block: 'center'}); true`, link)
	before := evaluate[int](b, `Math.round(scrollY)`)
	for _, back := range []string{`document.querySelector('.back a').click()`, `history.back()`} {
		b.click(link)
		b.expectCount("h1.job", 1)
		evaluate[bool](b, `new Promise(resolve => { `+back+`; const wait = () => location.hash ? setTimeout(wait) : resolve(true); wait() })`)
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
	if tabs > 36 {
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

func TestPageKeepsLeftOutCellsUnderAKind(t *testing.T) {
	in := sampleGrid()
	in.Planned = append(in.Planned, Planned{Name: "pull", Axes: map[string]string{"kind": "presubmit"}})
	b := openBrowser(t, in)
	b.choose("kind", "periodic")
	b.expect(".matches .omitted", "15 left out")
	b.expectCount(".reasons summary", 1)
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
