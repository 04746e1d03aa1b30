package run

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// probeStub is a tester that needs a node with --pods, and whose --image is bound to its cluster.
func probeStub(_ context.Context, testerArgs []string) (*suite.Needs, error) {
	return &suite.Needs{Node: args(testerArgs).has("pods"), PlaceBound: []string{"image"}}, nil
}

func planFor(t *testing.T, job contract.Job, options Options) (plan, error) {
	job.Name = "ci"
	job.Tester = "t"
	pl := (&driver{deployerName: options.deployer()}).planner(job)
	pl.probe = probeStub
	p, err := pl.plan(t.Context(), options)
	pl.fitCluster(&p, p.needsNode())
	return p, err
}

func TestPlan(t *testing.T) {
	// No runtime is on this PATH, and no release of one is installed.
	t.Setenv("PATH", t.TempDir())
	const vmFlags = "--cloud=gce --image=cos --up=true --kubernetes-version=https://marker --kubelet-setting=maxPods=5 " +
		"--watch-cache=false --runtime=crio --runtime-version=v1.0.0"
	for name, test := range map[string]struct {
		deployer, deployerArgs, testerArgs string
		options                            Options
		want, wantNote                     string
	}{
		"another deployer's flags and places": {"gce", "--gcp-zone=z --runtime=x", "--image=i --rate=5",
			Options{TesterArgs: []string{"--rate=9"}},
			"--control-plane-only --test=t -- --rate=5 --rate=9", ""},
		"a local job keeps all": {"local", "--fake-nodes=3 --apiserver-port=1", "--image=i", Options{},
			"--control-plane-only --fake-nodes=3 --apiserver-port=1 --test=t -- --image=i", ""},
		"no node, so none of its flags": {"vm", vmFlags, "", Options{},
			"--control-plane-only --watch-cache=false --test=t --", ""},
		"the user asks for a node": {"gce", "", "", Options{DeployerArgs: []string{"--kubelet-flag=v=4"}},
			"--kubelet-flag=v=4 --test=t --", ""},
		"a runtime that is not here": {"vm", vmFlags, "--pods=1", Options{},
			"--kubelet-setting=maxPods=5 --watch-cache=false --test=t -- --pods=1", "crio, is not here"},
		"a version that is not here": {"vm", "--runtime=containerd --runtime-version=v2.0.99", "--pods=1", Options{},
			"--runtime=containerd --test=t -- --pods=1", "is not installed"},
		"the user's runtime": {"vm", "--runtime=containerd --runtime-version=v2.0.99", "--pods=1",
			Options{DeployerArgs: []string{"--runtime=crio"}},
			"--runtime=containerd --runtime=crio --test=t -- --pods=1", ""},
		"a host gets the job's versions": {"vm", vmFlags, "--pods=1", Options{Host: "me@lab"},
			"--kubernetes-version=https://marker --kubelet-setting=maxPods=5 --watch-cache=false --runtime=crio --runtime-version=v1.0.0 " +
				"--host=me@lab --test=t -- --pods=1", ""},
		"unless the user gives programs": {"vm", "--kubernetes-version=1.2.3 --runtime-version=v2.0.0", "--pods=1",
			Options{Host: "me@lab", DeployerArgs: []string{"--kubernetes-bin-dir=k", "--runtime-bin-dir=r"}},
			"--host=me@lab --kubernetes-bin-dir=k --runtime-bin-dir=r --test=t -- --pods=1", ""},
	} {
		job := contract.Job{
			Deployer: test.deployer, DeployerArgs: strings.Fields(test.deployerArgs), TesterArgs: strings.Fields(test.testerArgs),
		}
		p, err := planFor(t, job, test.options)
		got := strings.Join(p.command(), " ")
		if err != nil || got != test.want {
			t.Errorf("%s: got %q, %v\nwant %q", name, got, err, test.want)
		}
		if !strings.Contains(p.runtimeNote, test.wantNote) || (p.runtimeNote == "") != (test.wantNote == "") {
			t.Errorf("%s: the note is %q, want %q", name, p.runtimeNote, test.wantNote)
		}
	}
}

func TestAValueThatOnlyTheJobsShellKnowsMustBeGiven(t *testing.T) {
	job := contract.Job{Unresolved: []string{"--rate=$RATE", "--image=$IMAGE"}}
	if _, err := planFor(t, job, Options{}); !errors.Is(err, ErrFlags) || !strings.Contains(err.Error(), "--rate=VALUE") {
		t.Errorf("got %v", err)
	}
	if _, err := planFor(t, job, Options{TesterArgs: []string{"--rate=1"}}); err != nil {
		t.Error(err)
	}
}

func TestParseCommand(t *testing.T) {
	job, err := ParseCommand(strings.Fields("kubetest2 vm --up --cloud=gce --test=watch-load -- --rate=5"))
	if err != nil || job.Deployer != "vm" || job.Tester != "watch-load" || strings.Join(job.TesterArgs, " ") != "--rate=5" {
		t.Errorf("got %+v, %v", job, err)
	}
	for command, want := range map[string]string{
		"--duration=4s":                     "name a job",
		"kubetest2 gce --test=watch-load":   "local or vm",
		"kubetest2-local --test=node":       "--test=node-density",
		"kubetest2-local --test watch-load": "one word",
	} {
		if _, err := ParseCommand(strings.Fields(command)); !errors.Is(err, ErrFlags) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", command, err, want)
		}
	}
}
