//go:build linux && quiet

// These searches take minutes, on a machine that does nothing else: `make test-sweep`.

package run

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/e2e/internal/run/plan"
	"github.com/prowgrid/prowgrid/e2e/internal/run/search"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

func searchForReal(t *testing.T, call trials.Call, command string) *trials.Record {
	t.Helper()
	call.Kubetest2 = strings.Fields(command)
	job, err := plan.JobOfCommand(call.Kubetest2)
	must(t, err)
	began := time.Now()
	record, err := Trials(t.Context(), job, call, Folders{Out: t.ArtifactDir()}, t.Output())
	must(t, err)
	t.Logf("%d runs in %s:\n%s", len(record.Runs), time.Since(began).Round(time.Second), record.Text())
	return record
}

// plantBuilds makes eight builds in this folder. The fourth does not start, and the last three have the watch cache off.
func plantBuilds(t *testing.T) (names []string) {
	here, err := parts.Find(parts.Need{Version: parts.DefaultVersion})
	must(t, err)
	apiserver := "exec " + shellword.Quote(here.Programs["kube-apiserver"]) + ` "$@"`
	for n := 1; n <= 8; n++ {
		name := fmt.Sprintf("build-%d", n)
		names = append(names, name)
		must(t, os.Mkdir(name, 0o755))
		script := apiserver
		if n == 4 {
			script = "echo this build is broken >&2; exit 1"
		} else if n >= 6 {
			script += " --watch-cache=false"
		}
		must(t, os.WriteFile(filepath.Join(name, "kube-apiserver"), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
		for program, file := range here.Programs {
			if program != "kube-apiserver" {
				must(t, os.Symlink(file, filepath.Join(name, program)))
			}
		}
	}
	return names
}

func TestTheFirstBadBuildIsFoundForReal(t *testing.T) {
	useRealPrograms(t)
	t.Chdir(t.TempDir())
	call := sweep("kubernetes-bin-dir="+strings.Join(plantBuilds(t), ","), trials.FindChange)
	record := searchForReal(t, call, "kubetest2 local --test=watch-load -- --scenario=by-label --watchers=100 --objects=10 --rate=50 --duration=2s")
	answer := record.Sweep.Answer
	if answer == nil || answer.LastGood != "build-5" || answer.FirstBad != "build-6" || len(answer.Why) == 0 {
		t.Error("want build-6 after build-5, and a function that grew")
	}
}

// capacity is how many pods start within eight seconds, when all are made at once. It is 0 if the runs cannot tell.
// With a tighter limit, one pod is too large a share of the answer.
func capacity(t *testing.T) float64 {
	record := searchForReal(t, sweep("pods-per-node=12..110", trials.FindLimit),
		"kubetest2 local --test=node-density -- --rate=50 --startup-limit=8s --hold=0s --namespace=default")
	if record.Sweep.Answer == nil {
		return 0
	}
	pods, err := search.NumberIn(record.Sweep.Answer.Holds)
	must(t, err)
	return pods
}

// hog keeps every core busy for 20 seconds in each minute, until ctx ends.
func hog(ctx context.Context) {
	for ctx.Err() == nil {
		busy, rest := context.WithTimeout(ctx, 20*time.Second)
		var hogs sync.WaitGroup
		for range runtime.NumCPU() {
			hogs.Go(func() { _ = exec.CommandContext(busy, "sh", "-c", "while kill -0 $PPID; do :; done").Run() })
		}
		hogs.Wait()
		rest()
		select {
		case <-ctx.Done():
		case <-time.After(40 * time.Second):
		}
	}
}

func TestThePodLimitIsFoundAgainAndAgainForReal(t *testing.T) {
	clustertest.RequireNode(t)
	useRealPrograms(t)
	agree := func(answers []float64) bool {
		return slices.Min(answers) > 0 && slices.Max(answers) <= 1.15*slices.Min(answers)
	}
	answers := []float64{capacity(t), capacity(t), capacity(t)}
	if !agree(answers) {
		t.Errorf("%v are not within 15%% of each other", answers)
	}
	go hog(t.Context())
	if beside := capacity(t); beside > 0 && !agree(append(answers, beside)) {
		t.Errorf("beside a CPU hog it answered %v, and without one %v", beside, answers)
	}
}
