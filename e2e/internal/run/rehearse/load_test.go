package rehearse

import (
	"context"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

func TestAJobsClusterGetsOnlyTheFlagsThatTuneIt(t *testing.T) {
	const load = " --test=watch-load -- --scenario=list"
	noNeeds := func(context.Context, []string) (suite.Needs, error) { return suite.Needs{}, nil }
	for script, want := range map[string][]string{
		"kubetest2 vm --up --cloud=gce --watch-cache=false" + load:                       {"--watch-cache=false"},
		"kubetest2-local --up --node-ttl 600; kubetest2-local" + load:                    {"--node-ttl=600"},
		"kubetest2 local --apiserver-flag=v=4 --kubelet-setting=staticPodPath=/x" + load: {"--apiserver-flag=v=4"},
		"kubetest2 local --pre-test-cmd=ls --runtime-bin-dir=/x --load-image=/x" + load:  {},
		"kubetest2 local --runtime-version=../x --fake-nodes=$N" + load:                  {},
		"# kubetest2 local" + load:                         nil,
		"echo kubetest2 local" + load:                      nil,
		"kubetest2 gce --test=ginkgo -- --test=watch-load": nil,
	} {
		job := &jobRun{}
		job.ProwJob.Spec.PodSpec = &corev1.PodSpec{Containers: []corev1.Container{{Command: []string{"runner.sh", "bash", "-c", script}}}}
		command, isLoad := job.loadCommand()
		if isLoad != (want != nil) {
			t.Errorf("%s: taken for a load job: %t", script, isLoad)
		}
		if !isLoad {
			continue
		}
		planned, err := fitToRehearsal(t.Context(), command, noNeeds)
		if got := (loadPlan{Plan: planned}).clusterFlags(); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q (%v), want %q", script, got, err, want)
		}
	}
}

func TestAJobCannotTurnTheProbeIntoARun(t *testing.T) {
	argv := []string{"kubetest2", "local", "--test=watch-load", "--", "--help=false", "-h=false", "-hh=false", "--watchers=1"}
	command, _ := kubetest2.Read(kubetest2.Words(argv...), nil)
	var probed []string
	_, err := fitToRehearsal(t.Context(), command, func(_ context.Context, args []string) (suite.Needs, error) {
		probed = append(probed, args...)
		return suite.Needs{}, nil
	})
	if err != nil || !slices.Equal(probed, []string{"--watchers=1"}) {
		t.Errorf("the tester was given %q (%v)", probed, err)
	}
}
