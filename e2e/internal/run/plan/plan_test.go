package plan

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

// probeStub is a tester that needs a node with --pods=1, and whose --image is bound to its cluster.
func probeStub(_ context.Context, testerArgs []string) (suite.Needs, error) {
	needsNode := slices.Contains(testerArgs, "--pods=1")
	return suite.Needs{Node: needsNode, PlaceBound: []string{"image"}, Flags: map[string]string{"limit": "[]"}}, nil
}

// A request is a job's deployer and flags, the flags of its tester, a host, and the user's flags for each.
type request struct{ deployer, tester, host, givenDeployer, givenTester string }

func (r request) plan(t *testing.T, axes map[string]string) (Plan, error) {
	t.Helper()
	// No runtime is on this PATH.
	t.Setenv("PATH", t.TempDir())
	script := "kubetest2 " + r.deployer + " --test=t -- " + r.tester
	job := contract.Job{Name: "ci", Axes: axes, Command: kubetest2.Find([]string{"bash", "-c", script}, nil)[0]}
	deployerFlags, deployerErr := ParseFlags(kubetest2.Deployer, strings.Fields(r.givenDeployer)...)
	testerFlags, testerErr := ParseFlags(kubetest2.Tester, strings.Fields(r.givenTester)...)
	planner, err := New(t.Context(), job, Place{Host: r.host}, probeStub)
	if err := errors.Join(deployerErr, testerErr, err); err != nil {
		return Plan{}, err
	}
	return planner.Plan(t.Context(), Overrides{Deployer: deployerFlags, Tester: testerFlags})
}

const vmJob = "vm --cloud=gce --image=cos --up --kubernetes-version=https://marker --kubelet-setting=maxPods=5 " +
	"--watch-cache=false --runtime=crio --runtime-version=v1.0.0"

func TestPlan(t *testing.T) {
	const oldContainerd = "vm --runtime=containerd --runtime-version=v2.0.99"
	for name, test := range map[string]struct {
		request
		want, wantNote string
	}{
		"another deployer's flags and places": {request{"gce --gcp-zone=z --runtime=x", "--image=i --rate=5", "", "", "--rate 9"},
			"--control-plane-only=true --test=t -- --rate=5 --rate=9", ""},
		"a local job keeps all": {request{deployer: "local --fake-nodes=3 --apiserver-port=1", tester: "--image=i"},
			"--control-plane-only=true --fake-nodes=3 --apiserver-port=1 --test=t -- --image=i", ""},
		"no node, so none of its flags": {request{deployer: vmJob}, "--control-plane-only=true --watch-cache=false --test=t", ""},
		"the user asks for a node":      {request{deployer: "gce", givenDeployer: "--kubelet-flag=v=4"}, "--kubelet-flag=v=4 --test=t", ""},
		"a runtime that is not here": {request{deployer: vmJob, tester: "--pods=1"},
			"--kubelet-setting=maxPods=5 --watch-cache=false --test=t -- --pods=1", "crio, is not here"},
		"a version that is not here": {request{deployer: oldContainerd, tester: "--pods=1"},
			"--runtime=containerd --test=t -- --pods=1", "is not installed"},
		"the user's runtime": {request{deployer: oldContainerd, tester: "--pods=1", givenDeployer: "--runtime=crio"},
			"--runtime=containerd --runtime=crio --test=t -- --pods=1", ""},
		"a host gets the job's versions": {request{deployer: vmJob, tester: "--pods=1", host: "me@lab"},
			"--kubernetes-version=https://marker --kubelet-setting=maxPods=5 --watch-cache=false --runtime=crio --runtime-version=v1.0.0 " +
				"--host=me@lab --test=t -- --pods=1", ""},
		"unless the user gives programs": {
			request{"vm --kubernetes-version=1.2.3 --runtime-version=v2.0.0", "--pods=1", "me@lab", "--kubernetes-bin-dir=k --runtime-bin-dir=r", ""},
			"--host=me@lab --kubernetes-bin-dir=k --runtime-bin-dir=r --test=t -- --pods=1", ""},
	} {
		p, err := test.plan(t, nil)
		if got := strings.Join(p.Args(), " "); err != nil || got != test.want {
			t.Errorf("%s: got %q, %v\nwant %q", name, got, err, test.want)
		}
		if !strings.Contains(p.RuntimeNote, test.wantNote) || (p.RuntimeNote == "") != (test.wantNote == "") {
			t.Errorf("%s: the note is %q, want %q", name, p.RuntimeNote, test.wantNote)
		}
	}
}

func TestAValueThatOnlyTheJobsShellKnowsIsGivenOrRefusedByName(t *testing.T) {
	const inflight = "local --apiserver-flag=max-requests-inflight=$LIMIT"
	for r, want := range map[request]string{
		{deployer: "gce", tester: "--rate=$RATE"}:                             "with -- --rate=VALUE",
		{deployer: "gce", tester: "--limit=a=$A", givenTester: "--limit=b=1"}: "with -- --limit=a=VALUE",
		{deployer: "gce", tester: "$MORE"}:                                    "work out $MORE",
		{deployer: inflight}:                                                  "with --deployer-flag=--apiserver-flag=max-requests-inflight=VALUE",
		{deployer: inflight, givenDeployer: "--apiserver-flag=v=4"}:           "max-requests-inflight=VALUE",
		{deployer: "vm --fake-nodes=$N"}:                                      "--fake-nodes=VALUE",
		{deployer: "vm --runtime-version=$V", tester: "--pods=1"}:             "--runtime-version=VALUE",
		{deployer: "vm --kubernetes-version=$V", host: "me@lab"}:              "--kubernetes-version=VALUE",
		{deployer: "vm $MORE"}:                                                "work out $MORE",
	} {
		if _, err := r.plan(t, nil); !errors.Is(err, ErrFlags) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", r, err, want)
		}
	}
	for r, want := range map[request]string{
		{deployer: "gce $MORE", tester: "--rate=$RATE --image=$IMAGE", givenTester: "--rate=1"}: "--image $IMAGE the local cluster's own",
		{deployer: inflight, givenDeployer: "--apiserver-flag=max-requests-inflight=5"}:         "kubetest2-local",
		{deployer: "vm --image=$IMAGE --artifacts=$DIR"}:                                        "Not used here: --image",
	} {
		p, err := r.plan(t, nil)
		said := strings.Join(strings.Fields(p.Differences()), " ")
		if err != nil || strings.Contains(strings.Join(p.Args(), " "), "$") || !strings.Contains(said, want) {
			t.Errorf("%+v: got %q and %v, after %s", r, p.Args(), err, said)
		}
	}
}

func TestARecordsAxesSayWhatRan(t *testing.T) {
	axes := map[string]string{
		"cloud": "gce", "os": "cos-stable", "arch": "riscv", "release": "master", "cri": "crio",
		"engine": "crio", "pods": "5", "workload": "pause", "suite": "density",
	}
	for name, test := range map[string]struct {
		request
		want string
	}{
		"here": {request{deployer: vmJob, tester: "--pods=1 --workload=pause"},
			"local " + runtime.GOARCH + " 1.34 containerd containerd 5 pause density"},
		"with no node": {request{deployer: vmJob, givenDeployer: "--kubernetes-bin-dir=mine"},
			"local " + runtime.GOARCH + " custom none none none pause density"},
		"on a host, with overrides": {request{vmJob, "--pods=1 --workload=pause", "me@lab", "--kubelet-setting=maxPods=9", "--workload=heavy"},
			"host host master crio crio 9 heavy density"},
	} {
		p, err := test.plan(t, axes)
		ran := p.Axes()
		var got []string
		for axis := range strings.FieldsSeq("cloud arch release cri engine pods workload suite") {
			got = append(got, ran[axis])
		}
		if diff := cmp.Diff(strings.Fields(test.want), got); err != nil || diff != "" || ran["os"] == axes["os"] || len(ran) != len(axes) {
			t.Errorf("%s: %v, %v\n%s", name, ran, err, diff)
		}
	}
}

func TestJobOfCommand(t *testing.T) {
	job, err := JobOfCommand(strings.Fields("kubetest2 vm --up --cloud gce --test watch-load -- --rate=5"))
	if err != nil || job.Name != "watch-load" || Flags(job.Command.Deployer.Flags).Value("cloud") != "gce" {
		t.Errorf("got %+v, %v", job, err)
	}
	for command, want := range map[string]string{
		"--duration=4s":                          "name a job",
		"kubetest2 gce --test=watch-load":        "local or vm",
		"kubetest2-local --test=node":            "node-density or",
		"kubetest2-local --test=watch-load oops": "oops",
	} {
		if _, err := JobOfCommand(strings.Fields(command)); !errors.Is(err, ErrFlags) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", command, err, want)
		}
	}
}
