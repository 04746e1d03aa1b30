package report

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

const firstBad = 12

// doubledJob doubles at firstBad. change is told of each run, and whether it is a bad one.
func doubledJob(change func(run *artifacts.ProwRun, bad bool)) artifacts.Job {
	job := measure(jobOf("job", passes(20), nil), rand.New(rand.NewPCG(7, 7)), 0, slowerFrom(firstBad, 2))
	for i := range job.Runs {
		job.Runs[i].ID = fmt.Sprint(i)
		job.Runs[i].Commit.SHA = "aaaaaaa"
		change(&job.Runs[i], i >= firstBad)
	}
	return job
}

func either[T any](bad bool, before, after T) T {
	if bad {
		return after
	}
	return before
}

func failureOf(in Input) string { return New(in).Check().Suite.Cases[1].Failure }

func TestNothingChangedIsSaidOnlyIfNothingDid(t *testing.T) {
	const nothing = "No pin or setting changed then."
	for want, change := range map[string]func(*artifacts.ProwRun, bool){
		nothing: func(*artifacts.ProwRun, bool) {},
		"a/boot main: b007001 → c0ffee2 https://git.example/boot/compare/b007001...c0ffee2": func(run *artifacts.ProwRun, bad bool) {
			sha := either(bad, "b007001", "c0ffee2")
			run.Clones = []artifacts.Commit{{Repo: "a/boot", Branch: "main", Link: "https://git.example/boot", SHA: sha}}
		},
		"Pod variable GOGC: 100 → 10": func(run *artifacts.ProwRun, bad bool) {
			run.Pod = map[string]string{"variable GOGC": either(bad, "100", "10")}
		},
		"The job's pod changed then": func(run *artifacts.ProwRun, bad bool) { run.PodHash = either[uint32](bad, 1, 2) },
	} {
		if got := failureOf(input(doubledJob(change))); !strings.Contains(got, want) || strings.Contains(got, nothing) != (want == nothing) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheFirstBadRunIsARangeWhereItIsNotKnown(t *testing.T) {
	for want, change := range map[string]func(runs []artifacts.ProwRun){
		"since run 12.":                func([]artifacts.ProwRun) {},
		"after run 10, and by run 12.": func(runs []artifacts.ProwRun) { runs[11].Outcome = artifacts.Aborted },
		"after run 11, and by run 13.": func(runs []artifacts.ProwRun) { runs[12].Busy = "the machine was overloaded" },
		"after run 11, and by run 12.": func(runs []artifacts.ProwRun) { runs[12].AfterGap = true },
	} {
		job := doubledJob(func(*artifacts.ProwRun, bool) {})
		change(job.Runs)
		r := New(input(job))
		if got := r.Check().Suite.Cases[1].Failure; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		if notes := strings.Join(r.findings[0].Changed.Notes, " "); strings.Contains(notes, "begun earlier") == (want == "since run 12.") {
			t.Errorf("%s: the card says %q", want, notes)
		}
	}
}

func calls(run *artifacts.ProwRun, deployerFlag, testerFlag string) {
	run.Deployer = "vm"
	run.Tester = "node-density"
	run.Command = []artifacts.Flag{{Role: kubetest2.Deployer, Name: "cloud", Value: "gce"}}
	for role, flag := range map[kubetest2.Role]string{kubetest2.Deployer: deployerFlag, kubetest2.Tester: testerFlag} {
		if name, value, given := strings.Cut(flag, "="); given {
			run.Command = append(run.Command, artifacts.Flag{Role: role, Name: name, Value: value, Inexact: value == "$X"})
		}
	}
}

func TestARegressionComesWithItsCommands(t *testing.T) {
	const (
		goodBuild = "v1.38.0-alpha.0.9+aaaaaaa"
		between   = "v1.38.0-alpha.0.10+bbbbbbb"
		badBuild  = "v1.38.0-alpha.0.11+ccccccc"
	)
	for name, test := range map[string]struct {
		change func(run *artifacts.ProwRun, bad bool)
		want   []string
	}{
		"a build": {func(run *artifacts.ProwRun, bad bool) {
			calls(run, "kubernetes-version=https://dl.k8s.io/ci/latest.txt", "")
			run.Kubernetes = either(bad, goodBuild, badBuild)
		}, []string{
			"prowgrid ab job --a=--kubernetes-version=" + goodBuild + " --b=--kubernetes-version=" + badBuild,
			"prowgrid sweep job --vary=kubernetes-version=" + goodBuild + "," + between + "," + badBuild + " --find=change",
		}},
		"a flag that had its default": {func(run *artifacts.ProwRun, bad bool) {
			calls(run, "", either(bad, "", "rate=50"))
			run.Parameters = map[string]string{"rate": either(bad, "5", "50")}
		}, []string{"prowgrid ab job --a=--rate=5 --b=--rate=50"}},
		"two flags": {func(run *artifacts.ProwRun, bad bool) {
			calls(run, either(bad, "runtime=containerd", "runtime=crio"), either(bad, "gate=a", "gate=a,b"))
		}, []string{
			"prowgrid ab job --a=--runtime=containerd --b=--runtime=crio --a=--gate=a --b=--gate=a,b",
			"prowgrid sweep job --vary=runtime=containerd,crio --find=change",
			`prowgrid sweep job '--vary=gate=a,"a,b"' --find=change`,
		}},
		"the machine's image": {func(run *artifacts.ProwRun, bad bool) { calls(run, either(bad, "image=os-1", "image=os-2"), "rate=5") },
			[]string{"prowgrid ab --a=--deployer-flag=--image=os-1 --b=--deployer-flag=--image=os-2 " +
				"-- kubetest2 vm --cloud=gce --test=node-density -- --rate=5"}},
		"a value that a shell filled in": {func(run *artifacts.ProwRun, bad bool) { calls(run, "", either(bad, "rate=5", "rate=$X")) }, nil},
		"nothing that a flag can set":    {func(run *artifacts.ProwRun, _ bool) { calls(run, "", "rate=5") }, nil},
	} {
		other := jobOf("other", "p", nil)
		other.Runs[0].Kubernetes = between
		in := input(doubledJob(test.change), other)
		in.Planned = []Planned{{Name: "job"}}
		var got []string
		for _, command := range New(in).findings[0].Changed.Commands {
			got = append(got, command.Text)
			if !strings.Contains(failureOf(in), command.Text) {
				t.Errorf("%s: the gate does not print %s", name, command.Text)
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestACommandKeepsItsValuesAsText(t *testing.T) {
	const odd = `it's $(echo no) "x"; *`
	job := doubledJob(func(run *artifacts.ProwRun, bad bool) { calls(run, "", "set="+either(bad, "plain", odd)) })
	text := New(input(job)).findings[0].Changed.Commands[0].Text
	words, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\n' `+text).Output()
	if err != nil || !slices.Contains(strings.Split(string(words), "\n"), "--b=--set="+odd) {
		t.Errorf("%s gave %q, %v", text, words, err)
	}
}
