//go:build linux

package run

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/e2e/internal/run/plan"
)

func sweep(vary, find string) trials.Call {
	return trials.Call{Command: trials.SweepCommand, Vary: vary, Find: find, Runs: 2, Pairs: DefaultPairs, LeastChange: compare.DefaultLeastChange}
}

func wantSummary(t *testing.T, record *trials.Record, want string) {
	t.Helper()
	if !strings.HasPrefix(record.Summary, want) {
		t.Errorf("want %q, after %q:\n%s", want, calls(), record.Text())
	}
}

func TestASweepGivesEveryFigureAgainstTheFlag(t *testing.T) {
	useFakePrograms(t)
	call := sweep("cost=1,2,7", "")
	call.TesterFlags = []string{"--cost-limit=5"}
	record := conduct(t, call, toOut)
	if diff := cmp.Diff(`--cost  PASSED  apiserver_cpu_seconds  LEFT OUT
1       2 of 2  1004                   -
2       2 of 2  2004                   -
7       0 of 2  7004                   -

From --cost=1 to 7: apiserver_cpu_seconds 1004 → 7004. Checks fail at 7.
`, record.Text()); diff != "" {
		t.Error(diff)
	}
	stored, err := trials.Read(record.Dir)
	must(t, err)
	if stored.Text() != record.Text() || strings.Count(stored.CSV(), "\n") != 1+6*3 || len(calls()) != 1+6+1 {
		t.Errorf("after %q:\n%s%s", calls(), stored.Text(), stored.CSV())
	}
	if again := conduct(t, call, Folders{Resume: record.Dir}); again.Sweep.Steps[0].Runs != 4 || len(again.Runs) != 12 {
		t.Errorf("resumed, it gave:\n%s", again.Text())
	}
}

func TestALimitIsHeldToTheChecksOfTheLowestValueAndNotToABusyRun(t *testing.T) {
	useFakePrograms(t)
	must(t, os.WriteFile("busy-3", nil, 0o644))
	record := conduct(t, sweep("cost=5..400", trials.FindLimit), Folders{Out: "out", Result: "out"})
	wantSummary(t, record, "--cost holds at 40, and breaks at 41 in 2 of 2 runs: it costs 41.")
	if want := (trials.Limit{Holds: "40", Breaks: "41", Check: "Cost", Failure: "it costs 41"}); *record.Sweep.Answer.Limit != want {
		t.Errorf("got %+v", record.Sweep.Answer.Limit)
	}
	forGate, err := result.Read("out/watch-load.json")
	must(t, err)
	figure, _ := forGate.Figure("cost_limit")
	if *figure.Value != 40 || figure.Worse != result.Lower || !forGate.Passed || !slices.Equal(forGate.Gate, []string{"cost_limit"}) {
		t.Errorf("got %+v", forGate)
	}
	if shown, _ := filepath.Glob("out/sweep/1/*/logs/*/*/artifacts/junit*"); len(shown) > 0 {
		t.Errorf("Prow would show %q beside the answer", shown)
	}
}

func TestAValueThatIsRefusedIsALimitOfAnotherKind(t *testing.T) {
	for room, want := range map[string]string{
		"490": "--cost holds at 490, and 500 is refused outright, so this limit is a setting's and not the load's: there is no room.",
		"999": "--cost holds at 500, and 600 is refused outright",
	} {
		useFakePrograms(t)
		must(t, os.WriteFile("room", []byte(room), 0o644))
		record := conduct(t, sweep("cost=400,490,500,600", trials.FindLimit), toOut)
		wantSummary(t, record, want)
		if answer := record.Sweep.Answer; !answer.Refused || answer.Check != "refused" || slices.Contains(calls()[1:], "up") {
			t.Errorf("got %+v after %q", answer.Limit, calls())
		}
	}
}

func TestASearchWithNoAnswerSaysWhy(t *testing.T) {
	for _, test := range []struct {
		call       trials.Call
		file, want string
		conclusive bool
	}{
		{sweep("cost=1..4", trials.FindLimit), "quiet", "--cost holds at 4, the highest value", true},
		{sweep("cost=1..4", trials.FindLimit), "busy", "The runs cannot tell: in 4 running, the machine was overloaded", false},
		{sweep("node-ttl=13,14", trials.FindLimit), "quiet", "--node-ttl does not hold even at 13, the lowest value: the run did not start", false},
		{sweep("cost=7,2,1", trials.FindChange), "quiet", "1 is not worse than 7", true},
		{sweep("node-ttl=1,13", trials.FindChange), "quiet", "The runs cannot tell: no two values", false},
	} {
		useFakePrograms(t)
		must(t, os.WriteFile(test.file, nil, 0o644))
		record := conduct(t, test.call, toOut)
		wantSummary(t, record, test.want)
		if sweep := record.Sweep; sweep.Answer != nil || sweep.Reason == "" || sweep.Conclusive != test.conclusive {
			t.Errorf("got %+v", sweep)
		}
	}
}

func TestAChangeIsPlacedAroundABuildThatDoesNotStartAndExplained(t *testing.T) {
	useFakePrograms(t)
	record := conduct(t, sweep("node-ttl=10,11,13,70,71", trials.FindChange), toOut)
	wantSummary(t, record, "--node-ttl turns worse after 11, and no later than 70: apiserver_cpu_seconds 10")
	const end = "What grew most is apiserver: a.dispatch. --node-ttl=13 did not start."
	answer := record.Sweep.Answer
	if !strings.HasSuffix(record.Summary, end) || !slices.Equal(answer.Untold, []string{"13"}) || len(answer.Why) != 1 {
		t.Errorf("got %+v:\n%s", answer.Change, record.Text())
	}
}

func TestABadSweepIsRefusedBeforeAClusterStarts(t *testing.T) {
	useFakePrograms(t)
	for want, call := range map[string]trials.Call{
		"the range runs backwards": sweep("cost=9..2", trials.FindLimit),
		"the list runs backwards":  sweep("cost=9,2", trials.FindLimit),
		"unknown flag: --typo":     sweep("typo=1..9", trials.FindLimit),
		"one value":                sweep("cost=2", ""),
		"at most 500":              sweep("cost=1,2,600", trials.FindChange),
		"come to the same flags":   sweep("watch-cache=true,1", ""),
		"cannot be one side's":     sweep("artifacts=a,b", ""),
	} {
		if _, err := Trials(t.Context(), watchJob(), call, toOut, io.Discard); !errors.Is(err, plan.ErrFlags) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := os.Stat("out"); err == nil || calls()[0] != "" {
		t.Errorf("something ran: %q", calls())
	}
}

func TestAnInterruptedSearchSaysWhatIsKnown(t *testing.T) {
	useFakePrograms(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	progress := &onOutput{text: "breaks at 80", then: interrupt}
	record, err := Trials(ctx, watchJob(), sweep("cost=5..400", trials.FindLimit), toOut, progress)
	wantSummary(t, record, "The search broke off. So far, unconfirmed, it holds at 40, and breaks at 80.")
	if !errors.Is(err, ErrInterrupted) || record.Resume != "prowgrid sweep --resume=out/sweep/1" || calls()[len(calls())-1] != "down" {
		t.Errorf("got %v after %q:\n%s", err, calls(), record.Text())
	}
}

func TestAfterSIGKILLResumeLosesOnlyTheRunThatWasGoing(t *testing.T) {
	call := sweep("cost=5..400", trials.FindLimit)
	if os.Getenv(victimVariable) != "" {
		t.Fatalf("not killed: %s", conduct(t, call, toOut).Summary)
	}
	useFakePrograms(t)
	whole := conduct(t, call, Folders{Out: "whole"})
	must(t, os.Remove("calls"))
	must(t, os.WriteFile("hang-7", nil, 0o644))
	killOnceHanging(t, "sweep")
	await(t, "the cluster to go", func() bool { return slices.Contains(calls(), "down") })

	resumed := conduct(t, call, Folders{Resume: "out/sweep/1"})
	taken := strings.Count(strings.Join(calls(), " "), "test")
	if resumed.Summary != whole.Summary || len(resumed.Runs) != len(whole.Runs) || taken != len(whole.Runs)+1 {
		t.Errorf("it took %d runs, where one call takes %d:\n%s", taken, len(whole.Runs), resumed.Text())
	}
}

func TestResumeAddsPairsAndRefusesAnythingElse(t *testing.T) {
	useFakePrograms(t)
	call := sides("", "--cost=7")
	call.Pairs = 2
	first := conduct(t, call, toOut)
	if first.Resume != "prowgrid ab --resume=out/ab/1 --pairs=4" {
		t.Errorf("it says to run %q", first.Resume)
	}
	again := Folders{Resume: first.Dir}
	refused := func(call trials.Call, want string, testerArgs ...string) {
		t.Helper()
		if _, err := Trials(t.Context(), watchJob(testerArgs...), call, again, io.Discard); !errors.Is(err, plan.ErrFlags) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused(sides("", "--cost=2"), "--b: was --cost=7, and is --cost=2")
	refused(call, `the job's flags: were "", and are "--rate=9"`, "--rate=9")

	for _, pairs := range []int{4, 6} {
		if outcome := conduct(t, call, again).Comparison; outcome.A.Runs != pairs || outcome.Verdict != compare.Worse {
			t.Errorf("want %d pairs:\n%s", pairs, outcome.Text())
		}
	}
	first.Machine = "another"
	must(t, first.Write())
	refused(call, "the machine: was another, and is ")
}
