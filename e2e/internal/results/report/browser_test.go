package report

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A browser is headless Chromium on one page. Its test fails on a console message or a request that it did not allow.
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
	must(tb, err)
	return savePage(tb, page)
}

func savePage(tb testing.TB, page []byte) string {
	tb.Helper()
	file := filepath.Join(tb.TempDir(), "report.html")
	writeFile(tb, file, page)
	return file
}

func openBrowser(tb testing.TB, in Input) *browser {
	tb.Helper()
	return openFile(tb, writePage(tb, in))
}

func openFile(tb testing.TB, file string) *browser {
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
	b := &browser{tb: tb, page: "file://" + file}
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
			if !b.allows(message.String()) {
				b.fault("console " + message.String())
			}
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
		[...document.querySelectorAll('details[open]')].every(fold => fold.lastChild.hasChildNodes()) &&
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

func (b *browser) reload() {
	b.tb.Helper()
	b.visit(evaluate[string](b, `location.hash`))
}

// load opens another page in the same browser, which takes longer to start than most tests take to run.
func (b *browser) load(page []byte) {
	b.tb.Helper()
	b.page = "file://" + savePage(b.tb, page)
	b.allow(b.page)
	b.visit("")
}

// each runs subtests in this browser, each from the first screen.
func (b *browser) each(t *testing.T, tests map[string]func(*browser)) {
	for name, steps := range tests {
		t.Run(name, func(t *testing.T) {
			b.tb = t
			b.do(chromedp.EmulateViewport(1280, 800))
			b.visit("")
			steps(b)
		})
	}
	b.tb = t
}

func (b *browser) click(selector string) {
	b.tb.Helper()
	if !evaluate[bool](b, `document.querySelector(%s) !== null`, selector) {
		b.tb.Fatalf("nothing matches %s", selector)
	}
	b.do(chromedp.Click(chromedp.CSS(selector)))
	b.drawn()
}

// choose picks an option of the <select> with this label, by its text.
func (b *browser) choose(label, value string) {
	b.tb.Helper()
	evaluate[bool](b, `{
		const menu = [...document.querySelectorAll('label')].find(label => label.firstChild.textContent === %s).lastChild;
		menu.value = [...menu.options].find(option => option.text === %s).value;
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

// expectText asks that the first match hold some text.
func (b *browser) expectText(selector, want string) {
	b.tb.Helper()
	if got := b.texts(selector); len(got) == 0 || !strings.Contains(got[0], want) {
		b.tb.Errorf("%s: got %q, want %q in the first", selector, got, want)
	}
}

var unplain = regexp.MustCompile(`\b[a-z]+_\w*(ms|cores|seconds|rate|mib)\b|1/s|times (lower|faster)|\b(All|The) 1 |\b1 \w*[^s\W]s\b|undefined|NaN|null|\[object`)

// expectPlainWords looks at all that is on the screen, but for what is meant to be copied.
func (b *browser) expectPlainWords() {
	b.tb.Helper()
	text := evaluate[string](b, `{
		document.querySelectorAll('code, .command, .flame').forEach(node => node.remove());
		document.querySelector('main').innerText;
	}`)
	for _, found := range unplain.FindAllString(text, -1) {
		if found != "1 is" && found != "1 ms" {
			b.tb.Errorf("%s says %q", evaluate[string](b, `location.hash`), found)
		}
	}
}

// expectFit looks at each view wide and narrow. Set PROWGRID_SCREENSHOTS to a folder to keep pictures of them, light and dark.
func (b *browser) expectFit(page string, views map[string]string) {
	b.tb.Helper()
	dir := os.Getenv("PROWGRID_SCREENSHOTS")
	for _, screen := range []struct {
		width  int64
		scheme string
	}{{390, "dark"}, {1280, "dark"}, {390, "light"}, {1280, "light"}} {
		if dir == "" && screen.scheme == "dark" {
			continue
		}
		b.do(chromedp.EmulateViewport(screen.width, 900))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		must(b.tb, err)
		for name, view := range views {
			b.visit("#" + view)
			if over := evaluate[int](b, `document.documentElement.scrollWidth - innerWidth`); over > 0 {
				b.tb.Errorf("%s is %d pixels too wide for %d", name, over, screen.width)
			}
			if dir != "" {
				picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
				must(b.tb, err)
				writeFile(b.tb, filepath.Join(dir, fmt.Sprintf("%s-%s-%d-%s.png", page, name, screen.width, screen.scheme)), picture)
			}
		}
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
