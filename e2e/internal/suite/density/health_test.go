package density

import (
	"net/http"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

func TestANodeThatDiesIsNamedAndTheSamplesAreKept(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a", "b")
	var died atomic.Bool
	f.kubelet = func(pod *corev1.Pod) {
		if pod.Spec.NodeName == "b" && !isPrePull(pod) {
			died.Store(true)
			return
		}
		f.start(pod)
	}
	f.handlers["GET /api/v1/nodes"] = func(w http.ResponseWriter, _ *http.Request) {
		b := f.nodes[1]
		if died.Load() {
			b.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Message: "no heartbeat"}}
		}
		reply(w, corev1.NodeList{Items: []corev1.Node{f.nodes[0], b}})
	}
	o := f.run(t, "--pods-per-node=2")
	o.fails(result.EndCase, "node b stopped being ready during the run: no heartbeat")
	o.has("pods_measured", 2)
}

func TestAKubeletThatFallsSilentInTheHoldIsNamed(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	answer := serveStats(map[string][]served{"a": {{100, 1, 10}}}, components...)
	var reads atomic.Int32
	f.handlers[statsRoute] = func(w http.ResponseWriter, r *http.Request) {
		if reads.Add(1) > 1 {
			http.Error(w, "connection refused", http.StatusServiceUnavailable)
			return
		}
		answer(w, r)
	}
	f.run(t, "--pods-per-node=1", "--hold=10s").fails(usageCase, "node a stopped answering")
}

func TestTooManyPodsAreARefusalAndNoFailedCheck(t *testing.T) {
	t.Parallel()
	if o := newFakeAPI("a").run(t, "--pods-per-node=111"); o.Refused == "" || o.Finished || len(o.Failures()) != 1 {
		t.Errorf("refused is %q:\n%s", o.Refused, o.output)
	}
}
