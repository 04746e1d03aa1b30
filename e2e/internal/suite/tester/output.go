package tester

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/english"
)

// In a log, as against a terminal, progress is a new line this often.
const logEvery = 10 * time.Second

// progress is a line that a terminal redraws in place.
type progress struct {
	out io.Writer
	// width is 0 unless out is a terminal.
	width int
	began time.Time

	mu     sync.Mutex
	drawn  bool
	logged time.Time
}

func newProgress(out io.Writer) *progress {
	p := &progress{out: out, began: time.Now(), logged: time.Now()}
	file, ok := out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return p
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err == nil {
		p.width = width
	}
	return p
}

func (p *progress) onTerminal() bool { return p.width > 0 }

func (p *progress) show(line string) {
	if line == "" {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.onTerminal():
		p.erase()
		// A line that wraps cannot be erased.
		fmt.Fprintf(p.out, "%.*s", p.width-1, p.stamp(line))
		p.drawn = true
	case time.Since(p.logged) >= logEvery:
		fmt.Fprintln(p.out, p.stamp(line))
		p.logged = time.Now()
	}
}

func (p *progress) log(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	fmt.Fprintln(p.out, p.stamp(line))
}

func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

func (p *progress) erase() {
	if p.drawn {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.drawn = false
	}
}

func (p *progress) stamp(line string) string {
	return fmt.Sprintf("[%4.0fs] %s", time.Since(p.began).Seconds(), line)
}

// printTable gives the figures, then the cases, then the verdict.
func printTable(out io.Writer, run *result.Result, figures []result.Figure, artifacts string) {
	if len(figures) > 0 {
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "\nFIGURE\tVALUE\tNOTE")
		for _, f := range figures {
			fmt.Fprintf(table, "%s\t%s\n", f.Name, valueAndNote(f))
		}
		_ = table.Flush()
	}
	if more := len(run.Figures) - len(figures); more > 0 {
		fmt.Fprintf(out, "%s in %s; --all-figures prints them\n", english.Count(more, "more figure"), contract.ResultFile(run.Tester))
	} else {
		printCalls(out, run.APICalls)
	}
	fmt.Fprintln(out)
	for _, c := range run.Cases {
		switch {
		case c.Failure != "":
			fmt.Fprintf(out, "FAIL  %s\n      %s\n", c.Name, strings.ReplaceAll(c.Failure, "\n", "\n      "))
		case c.Skipped != "":
			fmt.Fprintf(out, "skip  %s: %s\n", c.Name, c.Skipped)
		default:
			fmt.Fprintf(out, "ok    %s\n", c.Name)
		}
	}
	verdict := "FAILED"
	if run.Passed {
		verdict = "passed"
	}
	if run.Unjudged() {
		verdict = "NOT JUDGED"
	}
	fmt.Fprintf(out, "\n%s %s in %.1fs; results are in %s\n", run.Tester, verdict, run.Seconds, artifacts)
}

func printCalls(out io.Writer, calls []result.APICall) {
	if len(calls) == 0 {
		return
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nAPI CALL\tSCOPE\tCOUNT\tP99, MS\tSLO, MS")
	for _, call := range calls {
		p99 := result.Figure{AtLeast: &call.AtLeastMs, AtMost: call.AtMostMs}.Coarseness()
		fmt.Fprintf(table, "%s %s\t%s\t%d\t%s\t%s\n", call.Verb, call.Resource, call.Scope, call.Count, p99, result.FormatValue(call.LimitMs))
	}
	_ = table.Flush()
}

func valueAndNote(f result.Figure) string {
	if f.Value == nil {
		reason, _, _ := strings.Cut(f.Absent, "\n")
		return "-\t" + reason
	}
	var notes []string
	if coarseness := f.Coarseness(); coarseness != "" {
		notes = append(notes, coarseness)
	}
	switch {
	case f.Limit == nil:
	case f.Worse == result.Lower:
		notes = append(notes, "at least "+result.FormatValue(*f.Limit))
	default:
		notes = append(notes, "at most "+result.FormatValue(*f.Limit))
	}
	return result.FormatValue(*f.Value) + "\t" + strings.Join(notes, "; ")
}

// FirstLines keeps a message short enough to read.
func FirstLines(lines []string) string {
	const most = 10
	if len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return strings.Join(lines, "\n")
}
