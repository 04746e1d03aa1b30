package report

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles"
	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles/profiletest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

func TestWhatFailuresShare(t *testing.T) {
	const oneCase = " failing jobs fail the case “Every pod starts”"
	scattered := func(os, arch, release string) bool {
		return slices.Contains([]string{"cosamd641.9", "fedoraamd641.10", "ubuntuarm64master"}, os+arch+release)
	}
	armOrCOS := func(os, arch, _ string) bool { return arch == "arm64" || os == "cos" }
	for name, test := range map[string]struct {
		fails func(os, arch, release string) bool
		// ownCases gives each job a failing case of its own.
		ownCases bool
		want     []string
	}{
		"nothing":   {func(_, _, _ string) bool { return false }, false, nil},
		"one value": {func(_, arch, _ string) bool { return arch == "arm64" }, false, []string{"All 9 failing jobs are arm64"}},
		"two values": {func(os, _, release string) bool { return os == "cos" && release == "1.10" }, false,
			[]string{"Both failing jobs are cos and release 1.10"}},
		"two causes":             {armOrCOS, true, []string{"9 of the 12 failing jobs are arm64", "3 of the 12 failing jobs are cos"}},
		"one case in two places": {armOrCOS, false, []string{"All 12" + oneCase}},
		"chance":                 {scattered, true, []string{"No axis value sets the 3 failing jobs apart"}},
		"one case, scattered":    {scattered, false, []string{"All 3" + oneCase}},
		"everything":             {func(_, _, _ string) bool { return true }, true, []string{"Every job with a current result is failing"}},
	} {
		in := gridOf(func(os, arch, release string) string {
			if test.fails(os, arch, release) {
				return "pppf"
			}
			return "pppp"
		})
		for _, job := range in.Jobs {
			if last := &job.Runs[3]; test.ownCases && last.Outcome == artifacts.Failed {
				fail(last, job.Name, "")
			}
		}
		if got := New(in).Summary()[1:]; !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestFailuresInSetupDoNotCountTowardAFailedTestsCause(t *testing.T) {
	r := New(gridOf(func(os, arch, release string) string {
		return map[string]string{"cosarm641.9": "f", "fedoraarm641.9": "u"}[os+arch+release] + strings.Repeat("p", len(release)/4)
	}))
	want := []string{"cos-arm64-1.9 is failing", "fedora-arm64-1.9 is failing in setup"}
	if got := r.Summary()[1:]; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFindingSaysSinceWhenAndWhatMoved(t *testing.T) {
	const spared, inUp = "No such job gets past setup.", "All 9 fail in Up, before any test."
	for _, test := range []struct {
		runs     string
		repinned int
		lead     string
		lines    []string
	}{
		{"ppff", 2, "Since", []string{"No such job passes.", "All 9 fail the case “Every pod starts”.", "Pin image: os-v1 → os-v2"}},
		{"ppuu", 1, "Since", []string{spared, inUp, "No pin or setting changed then."}},
		{"uuuu", 2, "Since at least", []string{spared, inUp}},
	} {
		in := gridOf(func(_, arch, _ string) string { return map[string]string{"amd64": "pppp", "arm64": test.runs}[arch] })
		for _, job := range in.Jobs {
			repin(job, test.repinned)
		}
		f := New(in).findings[0]
		f.Changed.Ranges = nil
		lines := append(f.Lines, f.Changed.lines()...)
		since := in.Jobs[0].Runs[strings.IndexAny(test.runs, "fu")].Started.Unix()
		if !slices.Equal(lines, test.lines) || f.First.Lead != test.lead || f.First.Start != since {
			t.Errorf("%s: got %q and %+v, want %q, %q and %d", test.runs, lines, f.First, test.lines, test.lead, since)
		}
	}
}

func TestJobsThatTurnedTogetherNarrowTheRange(t *testing.T) {
	in := input()
	for hour := range 3 {
		job := moved(jobOf(fmt.Sprint("job-", hour), "ppff", nil), time.Duration(hour)*time.Hour)
		for i := range job.Runs {
			job.Runs[i].Commit.SHA = fmt.Sprintf("%d%daaaaaa", i, hour)
			job.Runs[i].Kubernetes = fmt.Sprintf("v1.38.0-alpha.0.%d+%d%dbbbbbb", i, i, hour)
		}
		in.Jobs = append(in.Jobs, job)
	}
	// The last good run is the third job's, and the first bad one the first job's.
	want := []string{
		"org/repo main: 12aaaaaa → 20aaaaaa (what 3 jobs share) https://git.example/org/repo/compare/12aaaaaa...20aaaaaa",
		"Kubernetes v1.38: v1.38.0-alpha.0.1+12bbbbbb → v1.38.0-alpha.0.2+20bbbbbb (what 3 jobs share) " +
			"https://github.com/kubernetes/kubernetes/compare/12bbbbbb...20bbbbbb",
	}
	if got := New(in).findings[0].Changed.lines(); !slices.Equal(got[:2], want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachChangeIsNamedOnce(t *testing.T) {
	run := func(image, runtime, rate, maxPods, machine string) artifacts.ProwRun {
		return artifacts.ProwRun{
			Pins:       artifacts.Pins{"MASTER_IMAGE": image, "NODE_IMAGE": image, "containerd": "v" + runtime},
			Flags:      map[string]string{"--image": image, "--rate": rate, "--machine-type": machine},
			Parameters: map[string]string{"rate": rate},
			Cluster: result.Cluster{
				Nodes:    []result.Node{{Runtime: "containerd://" + runtime}},
				Settings: map[string]map[string]string{"kubelet": {"maxPods": maxPods}},
			},
		}
	}
	got := changed{Moved: movedBetween(run("cos-1", "2.1.4", "5", "110", "e2"), run("cos-2", "2.2.0", "50", "250", "n4"))}.lines()
	want := []string{
		"Pin MASTER_IMAGE: cos-1 → cos-2", "Pin containerd: v2.1.4 → v2.2.0",
		"Parameter rate: 5 → 50", "Setting kubelet maxPods: 110 → 250", "Flag --machine-type: e2 → n4",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if moves := movedBetween(run("cos-1", "2.1.4", "5", "110", "e2"), artifacts.ProwRun{}); moves != nil {
		t.Errorf("a run that recorded nothing: %v", moves)
	}
}

func TestALongValueShowsThePartThatDiffers(t *testing.T) {
	for want, pair := range map[string][2]string{
		"/aws/{20260722 → 20260801}/ami-id": {"/aws/20260722/ami-id", "/aws/20260801/ami-id"},
		"os-1 → os-1-1":                     {"os-1", "os-1-1"},
	} {
		if got := describeChange(pair[0], pair[1]); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARegressionNamesTheFunctionsThatGrew(t *testing.T) {
	job := measure(jobOf("job", passes(20), nil), rand.New(rand.NewPCG(1, 1)), 0, slowerFrom(16, 2))
	for i := range job.Runs {
		job.Runs[i].CPUProfiles = map[string]string{"kubelet": fmt.Sprint(i / 16)}
	}
	in := input(job)
	in.CPUProfile = func(run *artifacts.ProwRun, component string) (*profiles.Summary, error) {
		relist := map[string]int64{"0": 10, "1": 90}[run.CPUProfiles[component]]
		content := profiletest.CPU(t, map[string]int64{"k8s.io/kubelet/pleg.relist": relist, "k8s.io/kubelet.sync": 200})
		return profiles.Summarize(strings.NewReader(string(content)))
	}
	if got, want := New(in).findings[0].Changed.Grew, "kubelet: pleg.relist, 0.1 → 0.9 s of CPU"; !slices.Equal(got, []string{want}) {
		t.Errorf("got %q, want %q", got, want)
	}
	in.CPUProfile = func(*artifacts.ProwRun, string) (*profiles.Summary, error) { return nil, errors.New("gone") }
	if got := New(in).findings[0].Changed.Notes; !slices.Contains(got, "A profile could not be read: gone") {
		t.Errorf("got %q", got)
	}
}

func TestCasesAreRankedAndComparedOnlyWithJobsThatRunThem(t *testing.T) {
	in := gridOf(func(os, arch, _ string) string {
		if os == "cos" && arch == "arm64" {
			return "ppuff"
		}
		return "ppppp"
	})
	for _, job := range in.Jobs {
		// Only cos runs the failing case, so cos is not what its failures share.
		for i := range job.Runs {
			if job.Runs[i].Axes["os"] != "cos" {
				job.Runs[i].PassedHashes = nil
			}
		}
	}
	fail(&in.Jobs[17].Runs[1], "Flaky", "timeout")
	views, more := New(in).caseViews()
	if len(views) != 2 || more != 0 {
		t.Fatalf("got %+v", views)
	}
	if v := views[0]; v.Name != podsStart || v.Shared != "All 3 are arm64." || v.Passing != 3 || v.Cells[0].History != "ppff" {
		t.Errorf("got %+v", v)
	}
	if v := views[1]; v.Cells[0].Standing != caseGone || !slices.Equal(v.Messages, []string{"timeout"}) {
		t.Errorf("got %+v", v)
	}
}

func TestFailuresInSetupShareACauseOnlyIfTheyFailAlike(t *testing.T) {
	in := gridOf(func(os, arch, _ string) string {
		return map[bool]string{true: "u", false: "p"}[os == "cos" && arch == "arm64"]
	})
	in.Jobs[3].Runs[0].Cause = "The clone of a/b failed: not found."
	want := []string{"2 of the 3 jobs failing in setup are arm64 and cos", "cos-arm64-1.9 is failing in setup"}
	if got := New(in).Summary()[1:]; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
