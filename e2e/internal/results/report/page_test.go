package report

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

func TestPagePivotsAndFilters(t *testing.T) {
	b := openBrowser(t, sampleGrid())
	b.expect("h1", "10 of 33 jobs are failing (1 in setup), and 1 is getting worse")
	b.expect(".finding:first-child h2", "All 9 failing jobs are arm64")
	b.expect(".matrix thead th", "arm64", "amd64")

	b.choose("Rows", "release")
	b.choose("Columns", "os")
	b.expect(".matrix tbody th", "1.36", "master", "1.37")
	b.expect(".matrix thead th", "ubuntu", "al2023", "cos", "fedora")
	b.click("#swap")
	b.expect(".matrix thead th", "1.36", "master", "1.37")

	b.choose("arch", "arm64")
	b.choose("grid", "conformance")
	b.reload()
	b.expect(".matrix tbody th", "al2023", "ubuntu", "cos", "fedora")
	b.expectCount(".matrix a.failing", 6)
	b.expectCount(".matrix a.omitted", 6)

	b.click(".matches .all")
	b.click(".legend .flaky")
	b.expect(".jobs a", "ci-conformance-ubuntu-amd64-1.37")
	b.click(".matches .all")
	b.find("density-cos")
	b.expectCount(".jobs li", 3)

	b.visit("")
	b.click(".finding:first-child .more a")
	b.expectCount(".jobs li", 9)
	b.visit("#rows=gone&columns=gone&is.os=gone&job=gone&state=gone")
	b.expect(".notice", "This report has no job named gone.")
}

func TestPageShowsEachStateByShape(t *testing.T) {
	in := sampleGrid()
	in.Planned = append(in.Planned, Planned{Name: "pull", Axes: map[string]string{"kind": "presubmit"}})
	b := openBrowser(t, in)
	shapes := evaluate[[]string](b, `[...document.querySelectorAll('.legend path')].map(path => path.getAttribute('d'))`)
	slices.Sort(shapes)
	if distinct := len(slices.Compact(shapes)); distinct != len(states)+1 {
		t.Errorf("%d shapes, want one for each of the %d states and one for left out", distinct, len(states))
	}
	r := New(in)
	for _, s := range states {
		b.expectText(".legend ."+string(s), fmt.Sprint(len(r.jobsIn(s)), " "))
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
	b.click(`.jobs a[href$="` + name + `"]`)
	b.expect("h1", name)
	b.expectCount(".runs .tile", 24)
	b.expect(".failure b", "Every pod starts")
	b.expect(".failure pre", "3 of 110 pods did not start\npod-17: CreateContainerError")
	b.expect(".timeline .reading", "3 pods never started")
	b.expectCount(".distribution canvas", 1)
	b.expect("#figures > .charts .name",
		"Pod start-up, median", "Pod start-up, 99th percentile", "Kubelet CPU", "Runtime CPU")
	b.expect("#figures .limit", " limit 5,000")
	b.click("#figures summary")
	b.expectCount("#figures .fold canvas", 5)

	b.click(".runs .pin + a")
	b.expect("#run .heading h2", "Run "+runs[19].ID)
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
	b.expect(".finding .message", text)
	b.expect(".finding h2", text+" is failing")
	b.expectCount(".changed li", 3)
	for _, tab := range []string{"2", "3", "1"} {
		b.click(".tabs a:nth-child(" + tab + ")")
		b.expectCount("#markup, a.out", 0)
	}
	b.click(".matrix a.tile")
	for _, selector := range []string{"h1", ".failure b", ".failure pre", "#run .notice", "figcaption .name"} {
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
	browser.expectText("h1", " of 200 jobs ")
}
