//go:build linux

package run

import (
	"context"
	"errors"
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
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const fakeTester = `#!/bin/sh
cost=1
for arg; do case $arg in --cost=*) cost=${arg#*=} ;; esac; done
echo '{"flags": {"cost": "'$cost'"}}' >"$PROWGRID_NEEDS_FILE"
`

// fakeDeployer lists its steps in ./calls. Its runs cost what --cost says, and a little more each time.
const fakeDeployer = `#!/bin/sh
cost=1
for arg; do
  case $arg in
    --help) exit 0 ;;
    --up | --down | --keep-machine) steps="$steps ${arg#--}" ;;
    --test=*) steps="$steps test" tested=yes ;;
    --artifacts=*) dir=${arg#*=} ;;
    --cost=*) cost=${arg#*=} ;;
    --profile=*) profiles='{"component": "apiserver", "kind": "cpu", "file": "p"}' ;;
    --node-ttl=13) broken=yes ;;
  esac
done
[ -n "$steps" ] || exit 0
echo $steps ${tested:+$cost} ${profiles:+profiled} >>calls
[ -n "$tested" ] || exit 0
[ -z "$broken" ] || { echo the kubelet exited; exit 1; }
if [ "$cost" = hang ]; then
  trap 'echo stopped >>calls; exit 1' TERM
  touch hanging
  for _ in $(seq 600); do sleep 0.1; done
fi
calls=$(wc -l <calls)
[ -e "break-$calls" ] && finished=false
cp "$cost.pprof" "$dir/p"
touch "$dir/junit_watch-load.xml"
echo '{"version": 1, "tester": "watch-load", "finished": '${finished:-true}', "passed": true, "profiles": ['$profiles'],
  "figures": [{"name": "apiserver_cpu_seconds", "value": '$((cost * 1000 + calls))'}]}' >"$dir/watch-load.json"
`

func useFakePrograms(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	for name, content := range map[string][]byte{
		"kubetest2-local":             []byte(fakeDeployer),
		"kubetest2-vm":                []byte(fakeDeployer),
		"kubetest2-tester-watch-load": []byte(fakeTester),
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

func sides(a, b string) ABOptions {
	return ABOptions{
		Options: Options{Out: "out"}, Sides: [2][]string{strings.Fields(a), strings.Fields(b)},
		MostPairs: DefaultPairs, LeastChange: compare.DefaultLeastChange,
	}
}

func TestAWorseSideIsFoundEarlyOnOneClusterAndThenExplained(t *testing.T) {
	useFakePrograms(t)
	options := sides("", "--cost=7")
	options.JUnit = "out/junit_ab.xml"
	var progress strings.Builder
	outcome, err := AB(t.Context(), watchJob(), options, &progress)
	must(t, err)
	want := "up,test 1,test 7,test 7,test 1,test 7,test 1,test 1,test 7,test 1 profiled,test 7 profiled,down"
	if diff := cmp.Diff(strings.Split(want, ","), calls()); diff != "" {
		t.Error(diff)
	}
	if outcome.Verdict != compare.Worse || outcome.B.Runs != 4 || len(outcome.Why) != 1 || !strings.Contains(progress.String(), "left") {
		t.Errorf("got:\n%s%s", &progress, outcome.Text())
	}
	junit, err := os.ReadFile(options.JUnit)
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
			options := sides("", test.b)
			options.Host = test.host
			options.MostPairs = 1
			outcome, err := AB(t.Context(), watchJob(), options, io.Discard)
			must(t, err)
			if got := strings.Join(calls(), ","); got != test.want || outcome.Verdict != compare.TooFew {
				t.Errorf("got %s, and %s", got, outcome.Verdict)
			}
		})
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
		_, err := AB(t.Context(), watchJob(), sides("", b), io.Discard)
		if !errors.Is(err, ErrFlags) || !strings.Contains(err.Error(), want) || calls()[0] != "" {
			t.Errorf("%s: got %v after %q", b, err, calls())
		}
	}
}

func TestAFlagThatBothProgramsHaveCanGoToEither(t *testing.T) {
	flags := args{"--image=pod", "--deployer-flag=--image=os", "--kubelet-flag=a=1", "--kubelet-flag=b=2"}
	tester, deployer, err := splitSide(flags, func(name string) bool { return name == "image" })
	must(t, err)
	if !slices.Equal(tester, flags[:1]) || !slices.Equal(deployer, args{"--image=os", flags[2], flags[3]}) {
		t.Errorf("the tester got %q, and the deployer %q", tester, deployer)
	}
}

func TestASideThatDoesNotStartIsReportedAndNotJudged(t *testing.T) {
	useFakePrograms(t)
	outcome, err := AB(t.Context(), watchJob(), sides("", "--node-ttl=13"), io.Discard)
	if err == nil || !strings.Contains(err.Error(), "side B did not start") || !strings.Contains(err.Error(), "the kubelet exited") {
		t.Errorf("got %v", err)
	}
	if outcome.Verdict != compare.TooFew || len(outcome.B.LeftOut) != 1 || len(calls()) != 2 {
		t.Errorf("after %q:\n%s", calls(), outcome.Text())
	}
}

func TestAPairThatBreaksOffIsTakenAgain(t *testing.T) {
	useFakePrograms(t)
	must(t, os.WriteFile("break-5", nil, 0o644))
	outcome, err := AB(t.Context(), watchJob(), sides("", ""), io.Discard)
	must(t, err)
	if outcome.Verdict != compare.Same || !outcome.Conclusive || outcome.A.Runs != 4 || len(outcome.A.LeftOut) != 1 {
		t.Error(outcome.Text())
	}
}

func TestAnInterruptKeepsThePairsSoFar(t *testing.T) {
	useFakePrograms(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	outcome, err := AB(ctx, watchJob(), sides("", "--cost=7"), &onOutput{text: "Pair 2", then: interrupt})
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
		_, err := Run(t.Context(), watchJob("--cost=hang"), Options{Out: "out", Repeat: 1}, io.Discard, io.Discard)
		t.Fatalf("not killed: %v", err)
	case "ab":
		_, err := AB(t.Context(), watchJob("--cost=hang"), sides("", ""), io.Discard)
		t.Fatalf("not killed: %v", err)
	}
	self, err := os.Executable()
	must(t, err)
	for command, want := range map[string]struct{ root, calls string }{
		"run": {"out", "up down test hang,stopped"},
		"ab":  {"out/ab/1/a", "up,test hang,stopped,down"},
	} {
		useFakePrograms(t)
		victim := exec.Command(self, "-test.run=^"+t.Name()+"$")
		victim.Env = append(os.Environ(), victimVariable+"="+command)
		must(t, victim.Start())
		await(t, "the run to start", func() bool {
			_, err := os.Stat("hanging")
			return err == nil
		})
		must(t, victim.Process.Kill())
		_ = victim.Wait() // It reports the kill.
		await(t, want.calls, func() bool { return slices.Equal(calls(), strings.Split(want.calls, ",")) })
		if runs := recordedRuns(t, want.root); len(runs) != 1 || runs[0].Outcome != artifacts.Aborted {
			t.Errorf("%s: got %+v", command, runs)
		}
	}
}

func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s; the calls were %q", what, calls())
		}
	}
}
