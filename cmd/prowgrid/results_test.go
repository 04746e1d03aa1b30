package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/GoogleCloudPlatform/testgrid/metadata/junit"
)

// A workspace is an empty folder in which to call run, compare and report.
type workspace struct{ *testing.T }

func newWorkspace(t *testing.T) workspace {
	t.Chdir(t.TempDir())
	return workspace{t}
}

func (w workspace) write(name, content string) {
	w.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		w.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o755); err != nil {
		w.Fatal(err)
	}
}

func (w workspace) read(name string) string {
	w.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		w.Fatal(err)
	}
	return string(content)
}

// expect runs a command, checks its status and that it said something, and gives its standard output.
func (w workspace) expect(status int, says string, args ...string) string {
	w.Helper()
	var stdout, stderr strings.Builder
	if got := run(w.Context(), args, &stdout, &stderr); got != status || !strings.Contains(stdout.String()+stderr.String(), says) {
		w.Errorf("%q: status %d, want %d and %q:\n%s%s", args, got, status, says, &stdout, &stderr)
	}
	return stdout.String()
}

// series writes a made-up job with 5% noise, whose runs are slower by a third from one of them on.
func (w workspace) series(jobDir string, runs, slowFrom int) {
	random := rand.New(rand.NewPCG(uint64(runs), uint64(slowFrom)))
	for i := range runs {
		value := 1500 * (1 + 0.05*random.NormFloat64())
		if i >= slowFrom {
			value *= 1.33
		}
		dir, started := fmt.Sprintf("%s/%d/", jobDir, i+1), 1_700_000_000+i*3600
		w.write(dir+"started.json", fmt.Sprintf(`{"timestamp": %d}`, started))
		w.write(dir+"finished.json", fmt.Sprintf(`{"timestamp": %d, "passed": true}`, started+60))
		w.write(dir+"artifacts/node-density.json", fmt.Sprintf(
			`{"version": 1, "tester": "node-density", "finished": true, "passed": true, "figures": [{"name": "startup_p99_ms", "value": %f, "worse": "higher"}]}`, value))
	}
}

// failingInTestGrid lists the cases that TestGrid's own reader finds failing.
func (w workspace) failingInTestGrid(name string) (failing []string) {
	w.Helper()
	suites, err := junit.Parse([]byte(w.read(name)))
	if err != nil || len(suites.Suites) != 1 {
		w.Fatalf("%s: %v", name, err)
	}
	for _, c := range suites.Suites[0].Results {
		if c.Failure != nil {
			failing = append(failing, c.Name)
		}
	}
	return failing
}

func TestCompareExitsOneOnlyIfWorse(t *testing.T) {
	w := newWorkspace(t)
	w.series("fast", 6, 6)
	w.series("slow", 6, 0)
	w.expect(1, "B is worse", "compare", "fast", "slow")
	w.expect(1, `"verdict": "worse"`, "compare", "fast", "slow", "-o", "json")
	w.expect(0, "**B is better", "compare", "slow", "fast", "-o", "markdown")
	w.expect(0, "same", "compare", "fast", "fast")
	w.expect(0, "same", "compare", "fast", "slow", "--least-change=80")
	w.expect(0, "at least 4 a side", "compare", "fast/1", "slow/1")
	w.expect(2, "--least-change", "compare", "fast", "slow", "--least-change=-1")
	w.expect(2, "2 arg", "compare", "fast")
}

func TestAPlantedSlowdownTripsTheGate(t *testing.T) {
	w := newWorkspace(t)
	w.series("ci/logs/ci-steady", 30, 30)
	gate := []string{"report", "ci", "--out", "out/page.html", "--check", "--junit", "out/junit_gate.xml"}
	w.expect(0, "Checked 1 job: 0 worse", gate...)
	if failing := w.failingInTestGrid("out/junit_gate.xml"); failing != nil {
		t.Errorf("failing: %q", failing)
	}

	w.series("ci/logs/ci-slowed", 30, 24)
	w.expect(1, "ci-slowed: startup_p99_ms", gate...)
	if failing := w.failingInTestGrid("out/junit_gate.xml"); !slices.Equal(failing, []string{"ci-slowed"}) {
		t.Errorf("failing: %q", failing)
	}
	if !strings.Contains(w.read("out/page.html"), "ci-slowed is getting worse") {
		t.Error("the page must be written when the gate trips")
	}
	w.expect(0, "Checked 1 job", append(gate, "--job", "steady$")...)
	w.expect(1, "since run 25", append(gate, "--runs", "6")...)
	w.expect(0, "1 getting worse", "report", "ci")
}

func TestReportRefusesBadInput(t *testing.T) {
	w := newWorkspace(t)
	w.write("empty/docs/notes/readme", "")
	w.expect(1, "logs/JOB/BUILD/", "report", "empty", "--check", "--junit", "junit.xml")
	if failing := w.failingInTestGrid("junit.xml"); !slices.Equal(failing, []string{"Results read"}) {
		t.Errorf("a gate that could not look must alert: %q", failing)
	}
	w.series("ci/logs/ci-density", 2, 2)
	w.series("ci/logs/ci-watch", 2, 2)
	w.expect(1, `the nearest is "ci-density"`, "report", "ci", "--job", "^ci-densty$")
	for _, flag := range []string{"--job=(", "--runs=0", "--recent=0", "--junit=x", "--prow=prow.example", "--out="} {
		name, _, _ := strings.Cut(flag, "=")
		w.expect(2, name, "report", "ci", flag)
	}
	if _, err := os.Stat("report.html"); err == nil {
		t.Error("a refused command wrote a page")
	}
	w.write("ci/logs/ci-watch/1/finished.json", "{")
	w.expect(0, "ci-watch/1: finished.json: cut short", "report", "ci")
}

const specToRun = `apiVersion: prowgrid/v1
axes:
  how:
    plain: {kubetest2: {tester: watch-load}}
    script: {kubetest2: {tester: watch-load, setup: ["true"]}}
    cloud: {kubetest2: {tester: other}}
    never: {}
grids:
  g:
    exclude: [{where: {how: never}, reason: nobody wants it}]
    periodic: {every: 24h}
    job: {name: "ci-{{.how}}", spec: {containers: [{image: example, command: [env]}]}}
    kubetest2:
      deployer: own
      testerFlags: {a: '\[A\] b', b: '--x="a b"', c: "it's", d: '^a$$', e: '$(FOO)', f: '$ARTIFACTS/x', g: 'end$'}
`

func TestReportShowsTheSpecsCells(t *testing.T) {
	w := newWorkspace(t)
	w.series("ci/logs/ci-plain", 1, 1)
	w.write("matrix/grid.yaml", specToRun)
	w.expect(0, "3 jobs: 1 passing, 2 never run", "report", "ci")
	if !strings.Contains(w.read("report.html"), "nobody wants it") {
		t.Error("the page lacks the reason for the cell left out")
	}
	w.write("matrix/grid.yaml", specToRun+"typo: 1\n")
	w.expect(0, "leaves out the spec", "report", "ci")
}

func TestRunAndItsPrintedCommandGiveTheTesterTheSameArgs(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("run needs Linux")
	}
	w := newWorkspace(t)
	w.write("matrix/grid.yaml", specToRun)
	for _, program := range []string{"kubetest2", "kubetest2-local"} {
		w.write("bin/"+program, "#!/bin/sh\nfor arg; do shift; [ \"$arg\" != -- ] || printf '%s\\n' \"$@\" >argv; done\n")
	}
	w.write("bin/kubetest2-tester-watch-load", "#!/bin/sh\necho '{\"flags\": {}}' >\"$PROWGRID_NEEDS_FILE\"\n")
	bin, _ := filepath.Abs("bin")
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("FOO", "expanded")
	t.Setenv("ARTIFACTS", "expanded")
	const want = `--a=\[A\] b
--b=--x="a b"
--c=it's
--d=^a$$
--e=$(FOO)
--f=$ARTIFACTS/x
--g=end$
`
	for _, job := range []string{"ci-plain", "ci-script"} {
		printed := w.expect(0, "kubetest2", "run", job, "--print")
		if out, err := exec.Command("sh", "-c", printed).CombinedOutput(); err != nil || w.read("argv") != want {
			t.Errorf("%s gave:\n%s%s%v", printed, w.read("argv"), out, err)
		}
		w.expect(0, "passed _artifacts/logs/"+job+"/1", "run", job, "--", "--g=$(mine)")
		if got := w.read("argv"); got != want+"--g=$(mine)\n" {
			t.Errorf("%s, under run, gave:\n%s", job, got)
		}
	}

	w.write("bin/kubetest2-local", "#!/bin/sh\ncase \"$*\" in *--up*) exit 1 ;; esac\n")
	w.expect(1, "failed _artifacts/logs/ci-plain/3", "run", "ci-plain", "--repeat=2")
}

func TestRunRefusesBadInput(t *testing.T) {
	w := newWorkspace(t)
	w.write("matrix/grid.yaml", specToRun)
	w.expect(1, `did you mean "ci-plain"`, "run", "ci-plian")
	w.expect(1, "prowgrid run ci-cloud --print", "run", "ci-cloud")
	w.expect(0, "--test=other", "run", "ci-cloud", "--print")
	w.expect(2, "name one job", "run")
	w.expect(2, "name one job", "run", "--", "ci-plain")
	w.expect(2, "name one job", "run", "ci-plain", "ci-script")
	w.expect(2, "--repeat", "run", "ci-plain", "--repeat=0")
	w.expect(2, "--print", "run", "ci-plain", "--print", "--", "--rate=1")
}
