package report

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

var watchCacheFunction = regexp.MustCompile(`cacher\.\(\*(cacheWatcher|Cacher)\)\.`)

// TestDemoPages reads what `make demo` left. `make test-demo` runs both.
func TestDemoPages(t *testing.T) {
	demo := os.Getenv("PROWGRID_DEMO")
	if demo == "" {
		t.Skip("it needs the pages of make demo, which takes minutes; make test-demo runs it")
	}
	namesTheChange := func(b *browser, selector string) {
		t.Helper()
		b.expectText(selector, "by-name → by-label")
		b.expectText(selector, "run 7")
		if texts := b.texts(selector); len(texts) == 0 || !watchCacheFunction.MatchString(texts[0]) {
			t.Errorf("%s names no function of the watch cache: %q", b.page, texts)
		}
	}
	b := openFile(t, filepath.Join(demo, "report.html"))
	namesTheChange(b, ".finding.is-worse")
	b.expectFit("demo", map[string]string{"grid": "", "watches": "job=demo-watches-50", "pods": "job=demo-pods-50"})

	ab := filepath.Join(demo, "results", "ab", "1", "report.html")
	page, err := os.ReadFile(ab)
	must(t, err)
	if t.Logf("the A/B's page has %d bytes", len(page)); len(page) >= 2_000_000 {
		t.Error("it must stay under 2 MB")
	}
	b.load(page)
	b.expectText("h1", "B is worse")
	namesTheChange(b, ".findings")
	b.click(".causes a")
	b.expectInView(".frame.found")
	b.expectFit("demo", map[string]string{"ab": "", "ab-run": "run=1"})
}
