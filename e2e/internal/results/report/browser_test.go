package report

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A browser is headless Chromium on one page. Its test fails on a console error, or on a request that it did not allow.
type browser struct {
	tb   testing.TB
	ctx  context.Context
	page string

	mu      sync.Mutex
	faults  []string
	allowed []string
}

func findChromium(tb testing.TB) string {
	tb.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("PROWGRID_REQUIRE_BROWSER") == "1" {
		tb.Fatal("PROWGRID_REQUIRE_BROWSER=1, but chromium is not on PATH")
	}
	tb.Skip("chromium is not on PATH")
	return ""
}

func writePage(tb testing.TB, in Input) string {
	tb.Helper()
	page, err := New(in).Page()
	if err != nil {
		tb.Fatal(err)
	}
	file := filepath.Join(tb.TempDir(), "report.html")
	if err := os.WriteFile(file, page, 0o644); err != nil {
		tb.Fatal(err)
	}
	return file
}

func openBrowser(tb testing.TB, in Input) *browser {
	tb.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(findChromium(tb)), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.WSURLReadTimeout(2 * time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})
	offline := []string{"disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync"}
	for _, flag := range offline {
		options = append(options, chromedp.Flag(flag, true))
	}
	b := &browser{tb: tb, page: "file://" + writePage(tb, in)}
	b.allow(b.page)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	b.ctx, _ = chromedp.NewContext(ctx)

	var listeners sync.WaitGroup
	messages, requests := chromedp.Console(b.ctx), chromedp.Events(b.ctx, network.RequestWillBeSent)
	listeners.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			b.fault("console " + message.String())
		}
	})
	listeners.Go(func() {
		for event, err := range requests {
			if err != nil {
				return
			}
			if url := event.Request.URL; !b.allows(url) {
				b.fault("request for " + url)
			}
		}
	})
	tb.Cleanup(func() {
		stopBrowser()
		cancel()
		listeners.Wait()
		for _, fault := range b.faults {
			tb.Error(fault)
		}
	})
	b.visit("")
	return b
}

func (b *browser) fault(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.faults = append(b.faults, text)
}

func (b *browser) allow(prefix string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.allowed = append(b.allowed, prefix)
}

func (b *browser) allows(url string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return url == "data:," || slices.ContainsFunc(b.allowed, func(prefix string) bool { return strings.HasPrefix(url, prefix) })
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.tb.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.tb.Fatal(err)
	}
}

func evaluate[T any](b *browser, format string, texts ...string) T {
	b.tb.Helper()
	quoted := make([]any, len(texts))
	for i, text := range texts {
		quoted[i], _ = json.Marshal(text)
	}
	script := fmt.Sprintf(format, quoted...)
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		b.tb.Fatalf("%s: %v", script, err)
	}
	return value
}

// drawn waits until the page shows what its URL names, charts included.
func (b *browser) drawn() {
	b.tb.Helper()
	const done = `new Promise(resolve => requestAnimationFrame(() => resolve(
		document.querySelector('main')?.dataset.view === location.hash &&
		[...document.querySelectorAll('.plot')].every(box => box.closest('details:not([open])') || box.querySelector('canvas')))))`
	for !evaluate[bool](b, done) {
		b.mu.Lock()
		faults := len(b.faults)
		b.mu.Unlock()
		if faults > 0 {
			b.tb.FailNow()
		}
	}
}

// visit loads the page afresh, as a link from elsewhere would.
func (b *browser) visit(fragment string) {
	b.tb.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.page+fragment))
	b.drawn()
}

func (b *browser) click(selector string) {
	b.tb.Helper()
	if !evaluate[bool](b, `document.querySelector(%s) !== null`, selector) {
		b.tb.Fatalf("nothing matches %s", selector)
	}
	b.do(chromedp.Click(chromedp.CSS(selector)))
	b.drawn()
}

// choose picks an option of the <select> with this label.
func (b *browser) choose(label, value string) {
	b.tb.Helper()
	evaluate[bool](b, `{
		const menu = [...document.querySelectorAll('label')].find(label => label.firstChild.textContent === %s).lastChild;
		menu.value = %s;
		menu.dispatchEvent(new Event('change'));
	}`, label, value)
	b.drawn()
}

func (b *browser) texts(selector string) []string {
	b.tb.Helper()
	return evaluate[[]string](b, `[...document.querySelectorAll(%s)].map(node => node.textContent)`, selector)
}

func (b *browser) expect(selector string, want ...string) {
	b.tb.Helper()
	if got := b.texts(selector); !slices.Equal(got, want) {
		b.tb.Errorf("%s: got %q, want %q", selector, got, want)
	}
}

func (b *browser) expectCount(selector string, want int) {
	b.tb.Helper()
	if got := len(b.texts(selector)); got != want {
		b.tb.Errorf("%s: got %d, want %d", selector, got, want)
	}
}

// holds fails the test unless a script gives true.
func (b *browser) holds(what, script string, texts ...string) {
	b.tb.Helper()
	if !evaluate[bool](b, script, texts...) {
		b.tb.Errorf("not so: %s", what)
	}
}

// expectInView asks that the top of an element be on the screen, with some of it below.
func (b *browser) expectInView(selector string) {
	b.tb.Helper()
	b.holds(selector+" is in view", `{
		const {top} = document.querySelector(%s).getBoundingClientRect();
		top >= 0 && top < innerHeight - 40;
	}`, selector)
}

func (b *browser) press(keys string) {
	b.tb.Helper()
	b.do(chromedp.KeyEvent(keys))
	b.drawn()
}

// find replaces the search as a person would: by selecting what is there, and typing.
func (b *browser) find(text string) {
	b.tb.Helper()
	evaluate[bool](b, `document.getElementById('find').focus(); document.activeElement.select(); true`)
	b.press(kb.Backspace + text)
}
