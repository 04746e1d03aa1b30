package report

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

func TestPagePivotsAndFilters(t *testing.T) {
	b := openBrowser(t, sampleGrid())
	b.expect("h1", "10 of 33 jobs are failing")
	b.expect(".finding:first-child h2", "All 9 failing jobs are arm64")
	b.expect(".matrix thead th", "amd64", "arm64")

	b.choose("Rows", "release")
	b.choose("Columns", "os")
	b.expect(".matrix tbody th", "1.36", "1.37", "master")
	b.expect(".matrix thead th", "al2023", "cos", "fedora", "ubuntu")
	b.expectCount(".matrix a.tile", 33)
	b.choose("Rows", "os")
	b.expect(".matrix thead th", "1.36", "1.37", "master")

	b.choose("arch", "arm64")
	b.choose("grid", "conformance")
	b.expectCount(".matrix a.tile", 6)
	b.visit(evaluate[string](b, `location.hash`))
	b.expect(".matrix tbody th", "al2023", "cos", "fedora", "ubuntu")
	b.expectCount(".matrix a.failing", 6)
	b.click(".matrix summary.omitted")
	b.expect(".matrix details[open] li > *", "no boot files exist for this image", "arm64 · conformance")

	b.click(".narrowed a")
	b.click(".legend .flaky")
	b.expect(".jobs a", "ci-conformance-ubuntu-amd64-1.37")
	b.click(".legend .flaky")
	b.find("density-cos")
	b.expectCount(".jobs li", 3)

	b.visit("")
	b.click(".finding:first-child .more a")
	b.expectCount(".jobs li", 9)
	b.visit("#rows=gone&columns=gone&is.os=gone&job=gone&state=gone")
	b.expect(".notice", "This report has no job named gone.")
}

func TestPageShowsEachStateByShape(t *testing.T) {
	b := openBrowser(t, sampleGrid())
	shapes := evaluate[[]string](b, `[...document.querySelectorAll('.legend path')].map(path => path.getAttribute('d'))`)
	slices.Sort(shapes)
	if distinct := len(slices.Compact(shapes)); distinct != len(states)+1 {
		t.Errorf("%d shapes, want one for each of the %d states and one for left out", distinct, len(states))
	}
	r := New(sampleGrid())
	for _, s := range states {
		b.expectCount(".matrix a."+string(s), len(r.jobsIn(s)))
	}
}

func TestPageOpensAJobAndFollowsItsLink(t *testing.T) {
	prow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) }))
	defer prow.Close()
	const name = "ci-density-ubuntu-arm64-master"
	in := sampleGrid()
	runs := in.Jobs[slices.IndexFunc(in.Jobs, func(j artifacts.Job) bool { return j.Name == name })].Runs
	runs[19].URL = prow.URL + "/view/first-failure"

	b := openBrowser(t, in)
	b.click(`.matrix a[title^="` + name + `:"]`)
	b.expect("h1", name)
	b.expectCount(".runs .tile", 24)
	b.expect(".failure summary", "Every pod starts")
	b.expect(".failure pre", "3 of 110 pods did not start\npod-17: CreateContainerError")
	b.expect(".timeline .reading", "3 pods never started")
	b.expectCount(".distribution canvas", 1)
	b.expect("#figures > .charts .name",
		"Pod start-up, median", "Pod start-up, 99th percentile", "Kubelet CPU", "Runtime CPU")
	b.expect(".limit", " limit 5,000")
	b.click("#figures .rest summary")
	b.expectCount(".rest canvas", 5)

	b.click(".runs .pin + a")
	b.expect("#run h2", "Run "+runs[19].ID)
	b.expect("#run .changed li", "Pin image os-v1 → os-v2")
	b.click("#figures .u-over")
	b.expect("#run .mark", "passed")
	b.click(".runs .pin + a")

	b.allow(prow.URL)
	if _, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS("#run a.out"))); err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.WaitVisible(chromedp.CSS("body > pre")))
	b.expect("body", "/view/first-failure")
}

func TestPageKeepsTextAsText(t *testing.T) {
	const text = `</script><!-- <b id="markup">"a" & 'b'</b> #%20+{{.}} $& é`
	axes := map[string]string{text: text, "__proto__": "constructor"}
	job := jobOf(text, "pf", axes)
	run := &job.Runs[1]
	run.ID = text
	run.URL = "javascript:void(0)"
	fail(run, text, text)
	run.Problems = []string{text}
	run.Pins = artifacts.Pins{"image": text}
	run.Figures = []result.Figure{result.Measured(text, text, result.Neither, -1)}
	for i := range job.Runs {
		job.Runs[i].Commit.Link = "javascript:void(0)//"
		job.Runs[i].Kubernetes = fmt.Sprint(text, i)
	}
	in := input(job)
	in.Source = text
	in.Omitted = []Omitted{{Axes: axes, Reason: text}}

	b := openBrowser(t, in)
	b.expect(".jobs a", text)
	b.expect(".finding h2", text+" is failing")
	b.expectCount(".changed li", 3)
	for _, tab := range []string{"2", "3", "1"} {
		b.click(".tabs a:nth-child(" + tab + ")")
		b.expectCount("#markup, a.out", 0)
	}
	b.click(".matrix a.tile")
	for _, selector := range []string{"h1", ".failure summary", ".failure pre", "#run .notice", "figcaption .name"} {
		b.expect(selector, text)
	}
	b.expectCount("#markup, a.out", 0)
}

func TestPageNeedsNoAxes(t *testing.T) {
	b := openBrowser(t, input(jobOf("a", "p", nil), jobOf("b", "r", nil), artifacts.Job{Name: "c", Problem: "not listed"}))
	b.expectCount(".matrix", 0)
	b.expect(".jobs .mark", "no result", "running", "passing")
	for _, name := range []string{"a", "b", "c"} {
		b.visit("#job=" + name)
		b.expect("h1", name)
	}
}

// Set PROWGRID_SCREENSHOTS to a folder to keep pictures of each view.
func TestPageFitsTheScreen(t *testing.T) {
	b := openBrowser(t, sampleGrid())
	for _, screen := range []struct {
		width  int64
		scheme string
	}{{1280, "light"}, {390, "dark"}, {1280, "dark"}, {390, "light"}} {
		b.do(chromedp.EmulateViewport(screen.width, 1400))
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		}); err != nil {
			t.Fatal(err)
		}
		for name, view := range map[string]string{
			"states": "", "figures": "figure=startup_p99_ms", "cases": "tab=cases",
			"failing": "job=ci-density-ubuntu-arm64-master", "worse": "job=ci-density-cos-amd64-master",
		} {
			evaluate[string](b, `location.hash = %s`, view)
			b.drawn()
			if over := evaluate[int](b, `document.documentElement.scrollWidth - innerWidth`); over > 0 {
				t.Errorf("%s is %d pixels too wide for %d", name, over, screen.width)
			}
			b.screenshot(fmt.Sprintf("%d-%s-%s.png", screen.width, screen.scheme, name))
		}
	}
}

func (b *browser) screenshot(name string) {
	b.tb.Helper()
	dir := os.Getenv("PROWGRID_SCREENSHOTS")
	if dir == "" {
		return
	}
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name), picture, 0o644)
	}
	if err != nil {
		b.tb.Fatal(err)
	}
}

func TestLargePageIsUnder5MB(t *testing.T) {
	page, err := New(largeGrid()).Page()
	if err != nil {
		t.Fatal(err)
	}
	if t.Logf("%d bytes", len(page)); len(page) >= 5_000_000 {
		t.Error("200 jobs of 100 runs must stay under 5 MB")
	}
}

// BenchmarkWrite judges 200 jobs of 100 runs that have been read already, and writes their page.
func BenchmarkWrite(b *testing.B) {
	in := largeGrid()
	var file string
	for b.Loop() {
		file = writePage(b, in)
	}
	info, err := os.Stat(file)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(info.Size())/1e6, "MB")
}

// BenchmarkDraw loads that page in a running Chromium, until its first frame.
func BenchmarkDraw(b *testing.B) {
	browser := openBrowser(b, largeGrid())
	for b.Loop() {
		browser.visit("")
	}
	browser.expectCount(".matrix a.tile", 200)
}
