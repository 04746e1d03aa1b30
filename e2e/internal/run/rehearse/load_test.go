package rehearse

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

func TestAnImportedLoadJobGetsItsClusterOrIsToldThatItDoesNot(t *testing.T) {
	plan := func(args ...string) (loadPlan, *jobRun) {
		job := &jobRun{}
		job.ProwJob.Spec.PodSpec = &corev1.PodSpec{Containers: []corev1.Container{{Command: []string{"runner.sh"}, Args: args}}}
		job.Kubetest2.Command = kubetest2.Find(args, nil)[0]
		return (&offlineRunner{}).planLoad(t.Context(), job), job
	}
	words, _ := plan("kubetest2", "vm", "--up", "--watch-cache=false", "--test=watch-load", "--", "--scenario=list")
	if !words.wanted || !slices.Equal(words.clusterFlags, []string{"--watch-cache=false"}) {
		t.Errorf("a command gave %+v", words)
	}
	script, job := plan("bash", "-c", "kubetest2 vm --up --watch-cache=$CACHE --test=watch-load")
	if !script.wanted || len(job.Differences) != 1 {
		t.Errorf("a script gave %+v, and said %q", script, job.Differences)
	}
}
