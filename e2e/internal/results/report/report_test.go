package report

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
)

func shift(job artifacts.Job, by time.Duration) artifacts.Job {
	for i := range job.Runs {
		job.Runs[i].Started = job.Runs[i].Started.Add(by)
	}
	return job
}

func TestStates(t *testing.T) {
	for _, test := range []struct {
		runs string
		age  time.Duration
		want state
	}{
		{"ppp", 0, passing},
		{"fffp", 0, passing},
		{"pfp", 0, flaky},
		{"pfpppppppppp", 0, passing},
		{"ppf", 0, failing},
		{"pfar", 0, failing},
		{"pf?", 0, failing},
		{"pfu", 0, setup},
		{"ppa", 0, passing},
		{"p?p", 0, passing},
		{"pp?", 0, unknown},
		{"r", 0, running},
		{"r", 2 * day, unknown},
		{"aa", 0, unknown},
		{"ppp", day, passing},
		{"ppp", 3 * day, stale},
		{"ppf", 3 * day, stale},
		{"p", 3 * day, passing},
	} {
		if got := New(input(shift(series("job", test.runs, nil), -test.age))).jobs[0].state; got != test.want {
			t.Errorf("%q, %v old: got %s, want %s", test.runs, test.age, got, test.want)
		}
	}
}

func TestOnlyAScheduledJobGoesStale(t *testing.T) {
	presubmit := shift(series("pull", "ppp", nil), -30*day)
	for i := range presubmit.Runs {
		presubmit.Runs[i].Kind = "presubmit"
	}
	in := input(presubmit, shift(series("copied", "ppp", nil), -20*day), shift(series("stopped", "ppp", nil), -30*day), shift(series("wrong-clock", "p", nil), 900*day))
	in.Live = false
	if got := New(in).jobsIn(stale); len(got) != 1 || got[0].name != "stopped" {
		t.Errorf("stale in a folder copied 20 days ago: %v", got)
	}
}

// gridOf makes the jobs os × arch × release, each with the runs that letters gives it.
func gridOf(letters func(os, arch, release string) string) Input {
	in := input()
	for _, os := range []string{"cos", "fedora", "ubuntu"} {
		for _, arch := range []string{"amd64", "arm64"} {
			for _, release := range []string{"1.9", "1.10", "master"} {
				in.Jobs = append(in.Jobs, series(os+"-"+arch+"-"+release, letters(os, arch, release), map[string]string{"os": os, "arch": arch, "release": release}))
			}
		}
	}
	return in
}

func TestWhatFailuresShare(t *testing.T) {
	for name, test := range map[string]struct {
		fails func(os, arch, release string) bool
		want  []string
	}{
		"nothing":   {func(_, _, _ string) bool { return false }, nil},
		"one value": {func(_, arch, _ string) bool { return arch == "arm64" }, []string{"All 9 failing jobs are arm64"}},
		"two values": {func(os, _, release string) bool { return os == "cos" && release == "1.10" },
			[]string{"Both failing jobs are cos and release 1.10"}},
		"two causes": {func(os, arch, _ string) bool { return arch == "arm64" || os == "cos" },
			[]string{"9 of the 12 failing jobs are arm64", "3 of the 12 failing jobs are cos"}},
		"chance": {func(os, arch, release string) bool {
			return slices.Contains([]string{"cosamd641.9", "fedoraamd641.10", "ubuntuarm64master"}, os+arch+release)
		}, []string{"No axis value sets the 3 failing jobs apart"}},
		"everything": {func(_, _, _ string) bool { return true }, []string{"Every job with a current result is failing"}},
	} {
		r := New(gridOf(func(os, arch, release string) string {
			if test.fails(os, arch, release) {
				return "ppff"
			}
			return "pppp"
		}))
		if got := r.Summary()[1:]; !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAFindingSaysSinceWhenAndWhetherAPinChanged(t *testing.T) {
	for _, test := range []struct {
		runs     string
		repinned int
		lead     string
		lines    []string
	}{
		{"ppff", 2, "Since", []string{"All 9 fail the case “Every pod starts”. No job with arm64 passes.", "A pin changed then: os-{v1 → v2}."}},
		{"ppuu", 1, "Since", []string{"All 9 fail in Up, before any test. No job with arm64 passes.", "No pin changed then."}},
		{"uuuu", 2, "Since at least", []string{"All 9 fail in Up, before any test. No job with arm64 passes."}},
	} {
		in := gridOf(func(_, arch, _ string) string { return map[string]string{"amd64": "pppp", "arm64": test.runs}[arch] })
		for _, job := range in.Jobs {
			repin(job, test.repinned)
		}
		f := New(in).findings[0]
		since := in.Jobs[0].Runs[strings.IndexAny(test.runs, "fu")].Started.Unix()
		if !slices.Equal(f.Lines, test.lines) || f.First.Lead != test.lead || f.First.Start != since {
			t.Errorf("%s: got %q and %+v, want %q, %q and %d", test.runs, f.Lines, f.First, test.lines, test.lead, since)
		}
	}
}

func TestAPinChangeShowsThePartThatDiffers(t *testing.T) {
	for want, pin := range map[string]artifacts.PinChange{
		"/aws/{20260722 → 20260801}/ami-id": {From: "/aws/20260722/ami-id", To: "/aws/20260801/ami-id"},
		"{cos → ubuntu}":                    {From: "cos", To: "ubuntu"},
		"os-{1 → 1-1}":                      {From: "os-1", To: "os-1-1"},
	} {
		if got := describePin(pin); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAxisValuesAreInNaturalOrder(t *testing.T) {
	got := New(gridOf(func(_, _, _ string) string { return "p" })).axes
	want := []axis{{"arch", []string{"amd64", "arm64"}}, {"os", []string{"cos", "fedora", "ubuntu"}}, {"release", []string{"1.9", "1.10", "master"}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestGate(t *testing.T) {
	for name, test := range map[string]struct {
		runs   int
		factor func(int) float64
		worse  int
	}{
		"steady":               {30, steady, 0},
		"a planted slowdown":   {30, slowerFrom(24, 1.25), 1},
		"six runs a side":      {12, slowerFrom(6, 1.3), 1},
		"a creep over a month": {90, func(run int) float64 { return 1 + 0.005*float64(run) }, 1},
		"faster":               {30, slowerFrom(24, 0.7), 0},
		"one slow run":         {30, slowerFrom(29, 3), 0},
	} {
		// The other jobs share the chance of a false alarm, and must not hide the slowdown.
		random := rand.New(rand.NewPCG(3, 3))
		in := input(measure(series("job", strings.Repeat("p", test.runs), nil), random, 0, test.factor), series("no-figures", "ppf", nil))
		for n := range 40 {
			in.Jobs = append(in.Jobs, measure(series(fmt.Sprint("other-", n), strings.Repeat("p", test.runs), nil), random, 0, steady))
		}
		check := New(in).Check()
		if failure := check.Suite.Cases[1].Failure; check.Worse != test.worse || strings.Contains(failure, "startup_p99_ms") != (test.worse > 0) {
			t.Errorf("%s: %d worse, want %d: %q", name, check.Worse, test.worse, check.Lines)
		}
		if len(check.Suite.Cases) != 42 {
			t.Errorf("%s: %d cases, want one for reading and one for each job with figures", name, len(check.Suite.Cases))
		}
	}
}

func TestNewJobsDoNotBluntTheGate(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	in := input(measure(series("job", strings.Repeat("p", 12), nil), random, 0, steady))
	alone := New(in).jobs[0].gate.Threshold
	in.Jobs = append(in.Jobs, measure(series("new", "pp", nil), random, 0, steady))
	if got := New(in).jobs[0].gate.Threshold; got != alone {
		t.Errorf("the threshold went from %v to %v", alone, got)
	}
}

func TestGateSkipsWhatItCannotJudge(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	brokenOff := measure(series("broken-off", "ppppppffffff", nil), random, 0, slowerFrom(6, 2))
	for i := 6; i < 12; i++ {
		brokenOff.Runs[i].Partial = true
	}
	check := New(input(brokenOff, measure(series("new", "p", nil), random, 0, steady), artifacts.Job{Name: "unlisted", Problem: "denied"})).Check()
	if check.Worse != 0 || check.Err == nil || check.Suite.Cases[0].Failure != "unlisted: denied" {
		t.Errorf("got %+v", check)
	}
	for _, c := range check.Suite.Cases[1:] {
		if !strings.Contains(c.Skipped, "needs 5 a side") {
			t.Errorf("%s: skipped %q", c.Name, c.Skipped)
		}
	}
}

func TestGateFailsIfNoRunCouldBeRead(t *testing.T) {
	denied := series("denied", "pp", nil)
	for i := range denied.Runs {
		denied.Runs[i].Problems = []string{"finished.json: denied"}
	}
	if check := New(input(denied)).Check(); check.Err == nil || !strings.Contains(check.Suite.Cases[0].Failure, "could be read") {
		t.Errorf("got %+v", check)
	}
}

func TestOverBudgetOlderRunsLoseTheirMessagesFirst(t *testing.T) {
	r := New(input(measure(series("job", "ffffffr", nil), rand.New(rand.NewPCG(5, 5)), 0, steady)))
	for budget, want := range map[int]string{1 << 20: "0 1 2 3 4 5 ", 1: "5 "} {
		packed, err := r.detail(r.jobs[0]).pack(budget)
		if err != nil {
			t.Fatal(err)
		}
		var d detail
		unpacked, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil || json.NewDecoder(unpacked).Decode(&d) != nil {
			t.Fatal("the detail does not unpack", err)
		}
		got := ""
		for i, run := range d.Runs {
			if run.Failures != nil && run.Pods != nil {
				got += fmt.Sprint(i, " ")
			}
		}
		if got != want || d.Figures[0].Values[0] == nil {
			t.Errorf("budget %d: runs %q are whole, want %q, and every figure kept", budget, got, want)
		}
	}
}

func TestLinks(t *testing.T) {
	r := New(Input{Prow: "https://prow.example/", PageDir: "/results/page"})
	if got, want := r.prowLink(artifacts.Run{Address: "gs://bucket/logs/a b#/1"}), "https://prow.example/view/gs/bucket/logs/a%20b%23/1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := r.logLink(artifacts.Run{Address: "/results/logs/a b#/1", HasLog: true}), "./../logs/a%20b%23/1/build-log.txt"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
