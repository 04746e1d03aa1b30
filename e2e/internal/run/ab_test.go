//go:build linux

package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles/profiletest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/e2e/internal/run/plan"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fakeTester refuses a cost above 500. Like node-density's, its default limit is lifted for a load past the published one.
const fakeTester = `#!/bin/sh
cost=1 limit=
for arg; do
  case $arg in
    --cost=*) cost=${arg#*=} ;;
    --cost-limit=*) limit=${arg#*=} ;;
    --gate=*) gate=${arg#*=} ;;
  esac
done
case $cost in [5-9][0-9][1-9] | [6-9][0-9]0) echo "--cost must be at most 500" >&2; exit 2 ;; esac
case $cost in ?) : "${limit:=$(cat published-limit)}" ;; esac
echo '{"judged": ["'$gate'"], "flags": {"gate": "[]", "cost": "'$cost'", "cost-limit": "'${limit:-0}'", "token": ""}}' >"$PROWGRID_NEEDS_FILE"
`

// fakeDeployer lists its steps in ./calls. Its runs cost what --cost or --node-ttl says, and a little more each time.
// A file such as ./busy-5 disturbs the fifth call, and ./room has the highest cost that fits.
const fakeDeployer = `#!/bin/sh
cost=1
for arg; do
  case $arg in
    --help) exit 0 ;;
    --up | --down | --keep-machine) steps="$steps ${arg#--}" ;;
    --test=*) steps="$steps test" tested=yes ;;
    --artifacts=*) dir=${arg#*=} ;;
    --cost-limit=*) limit=${arg#*=} ;;
    --profile=*) profiles='{"component": "apiserver", "kind": "cpu", "file": "p"}' ;;
    --node-ttl=13) broken=yes ;;
    --cost=* | --node-ttl=?) cost=${arg#*=} ;;
    --node-ttl=7?) cost=7 ;;
    --typo=*) echo "Error: unknown flag: --typo" >&2; exit 2 ;;
  esac
done
[ -n "$steps" ] || exit 0
echo $steps ${tested:+$cost} ${profiles:+profiled} >>calls
[ -n "$tested" ] || exit 0
[ -z "$broken" ] || { echo Error: the kubelet exited; exit 1; }
calls=$(wc -l <calls)
if [ "$cost" = hang ] || [ -e "hang-$calls" ]; then
  trap 'echo stopped >>calls; exit 1' TERM
  touch hanging
  for _ in $(seq 600); do sleep 0.1; done
fi
[ -e "break-$calls" ] && finished=false
[ -e "busy-$calls" ] || [ -e busy ] && foreign=2 cost=99
[ "$cost" -gt "${limit:-999}" ] && passed=false failure="it costs $cost"
[ -e room ] && [ "$cost" -gt "$(cat room)" ] && finished=false refused="there is no room"
[ -z "$profiles" ] || cp "$cost.pprof" "$dir/p"
: >"$dir/junit_watch-load.xml"
echo '{"version": 1, "tester": "watch-load", "finished": '${finished:-true}', "passed": '${passed:-true}', "refused": "'$refused'",
  "cases": [{"name": "Cost", "failure": "'$failure'"}], "profiles": ['$profiles'], "figures": [
  {"name": "apiserver_cpu_seconds", "value": '$((cost * 1000 + calls))'}, {"name": "foreign_cpu_cores", "value": '${foreign:-0}'},
  {"name": "apiserver_memory_mib", "value": 300, "worse": "higher"}
]}' >"$dir/watch-load.json"
`

func useFakePrograms(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	for name, content := range map[string][]byte{
		"kubetest2-local":             []byte(fakeDeployer),
		"kubetest2-vm":                []byte(fakeDeployer),
		"kubetest2-tester-watch-load": []byte(fakeTester),
		"published-limit":             []byte("40"),
		"1.pprof":                     profiletest.CPU(t, map[string]int64{"k8s.io/a.dispatch": 10}),
		"7.pprof":                     profiletest.CPU(t, map[string]int64{"k8s.io/a.dispatch": 70}),
	} {
		must(t, os.WriteFile(name, content, 0o755))
	}
}

func calls() []string {
	content, _ := os.ReadFile("calls") // There is none before the first call.
	return strings.Split(strings.TrimSpace(string(content)), "\n")
}

func sides(a, b string) trials.Call {
	return trials.Call{
		Command: trials.ABCommand, A: strings.Fields(a), B: strings.Fields(b), Pairs: DefaultPairs, LeastChange: compare.DefaultLeastChange,
	}
}

var toOut = Folders{Out: "out"}

func conduct(t *testing.T, call trials.Call, to Folders) *trials.Record {
	t.Helper()
	record, err := Trials(t.Context(), watchJob(), call, to, io.Discard)
	must(t, err)
	return record
}

func TestAWorseSideIsFoundEarlyOnOneClusterAndThenExplained(t *testing.T) {
	useFakePrograms(t)
	to := Folders{Out: "out", JUnit: "out/junit_ab.xml"}
	var progress strings.Builder
	record, err := Trials(t.Context(), watchJob(), sides("", "--cost=7"), to, &progress)
	must(t, err)
	outcome := record.Comparison
	want := "up,test 1,test 7,test 7,test 1,test 7,test 1,test 1,test 7,test 1 profiled,test 7 profiled,down"
	if diff := cmp.Diff(strings.Split(want, ","), calls()); diff != "" {
		t.Error(diff)
	}
	if outcome.Verdict != compare.Worse || outcome.B.Runs != 4 || len(outcome.Why) != 1 || !strings.Contains(progress.String(), "left") {
		t.Errorf("got:\n%s%s", &progress, outcome.Text())
	}
	junit, err := os.ReadFile(to.JUnit)
	must(t, err)
	if !strings.Contains(string(junit), `<failure message="B is worse`) || !strings.Contains(string(junit), "a.dispatch") {
		t.Errorf("got %s", junit)
	}
	if shown, _ := filepath.Glob("out/ab/1/?/logs/*/*/artifacts/junit*"); len(shown) > 0 {
		t.Errorf("Prow would show %q beside the verdict", shown)
	}
}

func TestWhatTheSidesShareIsKept(t *testing.T) {
	for name, test := range map[string]struct{ host, b, want string }{
		"nothing":         {"", "--watch-cache=false", "up down test 1,up down test 1"},
		"a machine":       {"me@lab", "--watch-cache=false", "up down keep-machine test 1,up down keep-machine test 1,down"},
		"other machines":  {"me@lab", "--host=me@other", "up down test 1,up down test 1"},
		"alike by design": {"", "", "up,test 1,test 1,down"},
	} {
		t.Run(name, func(t *testing.T) {
			useFakePrograms(t)
			call := sides("", test.b)
			call.Host = test.host
			call.Pairs = 1
			outcome := conduct(t, call, toOut).Comparison
			if got := strings.Join(calls(), ","); got != test.want || outcome.Verdict != compare.TooFew {
				t.Errorf("got %s, and %s", got, outcome.Verdict)
			}
		})
	}
}

func TestMemoryIsJudgedOnlyOnNewClusters(t *testing.T) {
	for gate, want := range map[string]string{
		"apiserver_memory_mib": "up down test 1,up down test 7", "delivery_p90_ms": "up,test 1,test 7,down",
	} {
		useFakePrograms(t)
		call := sides("", "--cost=7")
		call.TesterFlags = []string{"--gate=" + gate}
		call.Pairs = 1
		table := conduct(t, call, toOut).Comparison.Markdown()
		if got := strings.Join(calls(), ","); got != want || strings.Contains(table, "memory") != strings.Contains(gate, "memory") {
			t.Errorf("with %s gated, the calls were %s:\n%s", gate, got, table)
		}
	}
}

func TestSidesThatDifferByASlipAreRefused(t *testing.T) {
	for b, want := range map[string]string{
		"--cost=1":           "come to the same flags",
		"--watch-cache=true": "come to the same flags",
		"--cost=2 --cost=7":  "has --cost twice",
		"--kubernetes-bin-dir=base --kubernetes-bin-dir=mine": "has --kubernetes-bin-dir twice",
		"--deployer-flag=--down":                              "cannot be one side's",
	} {
		useFakePrograms(t)
		_, err := Trials(t.Context(), watchJob(), sides("", b), toOut, io.Discard)
		if !errors.Is(err, plan.ErrFlags) || !strings.Contains(err.Error(), want) || calls()[0] != "" {
			t.Errorf("%s: got %v after %q", b, err, calls())
		}
	}
}

func TestAFlagThatBothProgramsHaveCanGoToEither(t *testing.T) {
	useFakePrograms(t)
	r, err := newRunner(t.Context(), watchJob(), trials.Call{})
	must(t, err)
	own, err := r.split([]string{"--cost=1", "--deployer-flag=--cost=2", "--kubelet-flag=a=1", "--kubelet-flag=b=2"})
	must(t, errors.Join(err, r.close(t.Context())))
	if got := fmt.Sprint(own.Tester, own.Deployer); got != "[--cost=1] [--cost=2 --kubelet-flag=a=1 --kubelet-flag=b=2]" {
		t.Errorf("the tester and the deployer got %s", got)
	}
}

func TestASideThatDoesNotStartIsReportedAndNotJudged(t *testing.T) {
	useFakePrograms(t)
	record, err := Trials(t.Context(), watchJob(), sides("", "--node-ttl=13"), toOut, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "side B did not start") || !strings.Contains(err.Error(), "the kubelet exited") {
		t.Errorf("got %v", err)
	}
	if outcome := record.Comparison; outcome.Verdict != compare.TooFew || len(outcome.B.LeftOut) != 2 || len(calls()) != 3 {
		t.Errorf("after %q:\n%s", calls(), outcome.Text())
	}
}

func TestARunThatBreaksOffOrIsDisturbedIsTakenAgain(t *testing.T) {
	for mishap, clusters := range map[string]int{"break-5": 2, "busy-5": 1} {
		useFakePrograms(t)
		must(t, os.WriteFile(mishap, nil, 0o644))
		outcome := conduct(t, sides("", ""), toOut).Comparison
		ups := strings.Count(strings.Join(calls(), " "), "up")
		if outcome.Verdict != compare.Same || outcome.A.Runs != 4 || len(outcome.A.LeftOut) != 1 || ups != clusters {
			t.Errorf("%s, after %q:\n%s", mishap, calls(), outcome.Text())
		}
	}
}

func TestAMachineThatStaysBusyGivesNoVerdict(t *testing.T) {
	useFakePrograms(t)
	must(t, os.WriteFile("busy", nil, 0o644))
	record := conduct(t, sides("", "--cost=7"), toOut)
	if record.Comparison.Conclusive || len(record.Runs) != mostBusyTries+1 || !strings.Contains(record.Summary, "other programs used 2.0 cores") {
		t.Errorf("after %q:\n%s", calls(), record.Text())
	}
	must(t, os.Remove("busy"))
	if record := conduct(t, sides("", "--cost=7"), Folders{Resume: record.Dir}); record.Comparison.Verdict != compare.Worse {
		t.Error(record.Text())
	}
}

func TestASecretInAFlagIsInNoFile(t *testing.T) {
	useFakePrograms(t)
	call := sides("", "--kubelet-setting=staticPodURLHeader={Authorization:hunter2}")
	call.TesterFlags = []string{"--token=hunter2"}
	call.Pairs = 1
	if record := conduct(t, call, toOut); !strings.HasPrefix(record.Resume, "the same command") {
		t.Errorf("the record cannot be resumed by %q", record.Resume)
	}
	if found, _ := exec.Command("grep", "-rl", "hunter2", "out").Output(); len(found) > 0 {
		t.Errorf("it is in %s", found)
	}
}

func TestAnInterruptKeepsThePairsSoFar(t *testing.T) {
	useFakePrograms(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	record, err := Trials(ctx, watchJob(), sides("", "--cost=7"), toOut, &onOutput{text: "Pair 2", then: interrupt})
	outcome := record.Comparison
	if err == nil || outcome.A.Runs != 2 || outcome.B.Runs != 2 || calls()[len(calls())-1] != "down" {
		t.Errorf("got %v after %q:\n%s", err, calls(), outcome.Text())
	}
	if _, err := os.Stat("out/ab/1/comparison.json"); err != nil {
		t.Error(err)
	}
}

const victimVariable = "PROWGRID_TEST_VICTIM"

func TestSIGKILLStopsTheRunAndRecordsItsEnd(t *testing.T) {
	switch os.Getenv(victimVariable) {
	case "run":
		_, err := Repeat(t.Context(), watchJob("--cost=hang"), trials.Call{Runs: 1}, "out", io.Discard, io.Discard)
		t.Fatalf("not killed: %v", err)
	case "ab":
		_, err := Trials(t.Context(), watchJob("--cost=hang"), sides("", ""), toOut, io.Discard)
		t.Fatalf("not killed: %v", err)
	}
	for command, want := range map[string]struct{ root, calls string }{
		"run": {"out", "up down test hang,stopped"},
		"ab":  {"out/ab/1/a", "up,test hang,stopped,down"},
	} {
		useFakePrograms(t)
		killOnceHanging(t, command)
		await(t, want.calls, func() bool { return slices.Equal(calls(), strings.Split(want.calls, ",")) })
		if runs := recordedRuns(t, want.root); len(runs) != 1 || runs[0].Outcome != artifacts.Aborted {
			t.Errorf("%s: got %+v", command, runs)
		}
	}
}

// killOnceHanging runs this test in another process, and kills that when its deployer hangs.
func killOnceHanging(t *testing.T, role string) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	victim := exec.Command(self, "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), victimVariable+"="+role)
	must(t, victim.Start())
	await(t, "the run to start", func() bool {
		_, err := os.Stat("hanging")
		return err == nil
	})
	must(t, victim.Process.Kill())
	_ = victim.Wait() // It reports the kill.
}

func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s; the calls were %q", what, calls())
		}
	}
}
