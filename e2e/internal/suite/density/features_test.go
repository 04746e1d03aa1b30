package density

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

func TestACheckThatWasNotMadeIsSkipped(t *testing.T) {
	t.Parallel()
	o := newFakeAPI("a").run(t, "--pods-per-node=2")
	o.passes()
	o.value("startup_p99_ms")
	if skipped := o.find(startupCase).Skipped; !strings.Contains(skipped, "--startup-limit") {
		t.Errorf("skipped because %q", skipped)
	}
	if !slices.Equal(o.Gate, []string{"startup_p50_ms"}) {
		t.Errorf("with no hold and two pods, the gate is %q", o.Gate)
	}
}

func TestChurnReplacesEveryPod(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	o := f.run(t, "--pods-per-node=3", "--churn-cycles=2")
	o.passes()
	o.has("pods_measured", 3)
	o.has("pods_churned", 6)
	if o.value("deletion_p99_ms") <= 0 || len(f.measuredPods()) != 9 || !slices.Contains(o.Gate, "deletion_p50_ms") {
		t.Errorf("%d pods were made:\n%s", len(f.measuredPods()), o.output)
	}
}

func TestFewServicesStandForMany(t *testing.T) {
	t.Parallel()
	for _, n := range []int{1, 2, 750, 3000, 100_000} {
		sizes, variables := portsFor(n)
		if extra := variables - 7*n; extra < 0 || extra > 7 || slices.Max(sizes) > mostPorts {
			t.Errorf("%d Services became %v, with %d variables", n, sizes, variables)
		}
	}
}

func TestAStartUpTaintIsWaitedOut(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	var lists atomic.Int32
	f.handlers["GET /api/v1/nodes"] = func(w http.ResponseWriter, _ *http.Request) {
		node := f.nodes[0]
		if lists.Add(1) <= 3 {
			node.Spec.Taints = []corev1.Taint{{Key: "node.cilium.io/agent-not-ready", Effect: corev1.TaintEffectNoSchedule}}
		}
		reply(w, corev1.NodeList{Items: []corev1.Node{node}})
	}
	f.run(t, "--pods-per-node=1").passes()
}

func TestASandboxThatCannotBeMadeEndsTheRun(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	f.kubelet = func(pod *corev1.Pod) { f.setState(pod, waiting("ContainerCreating", "")) }
	var tries atomic.Int32
	f.handlers["GET /api/v1/namespaces/{ns}/events"] = func(w http.ResponseWriter, _ *http.Request) {
		reply(w, corev1.EventList{Items: []corev1.Event{{Reason: "FailedCreatePodSandBox", Message: "no bridge", Count: tries.Add(1)}}})
	}
	o := f.run(t, "--pods-per-node=1")
	o.fails(result.EndCase, "FailedCreatePodSandBox: no bridge")
	if strings.Contains(o.output, "timed out") {
		t.Errorf("it waited for the timeout:\n%s", o.output)
	}
}

func TestASharedCgroupGivesOneJointFigure(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	f.handlers[statsRoute] = serveStats(map[string][]served{"a": {{100, 1, 10}, {110, 1, 15}, {120, 1, 40}, {180, 1, 70}}}, sharedCgroup...)
	o := f.run(t, "--pods-per-node=1", "--hold=1m")
	o.passes()
	o.has("kubelet_and_runtime_cpu_cores", 0.5)
	o.lacks("kubelet_cpu_cores", "share a cgroup")
	o.lacks("runtime_memory_mib", "share a cgroup")
	if !slices.Contains(o.Gate, "kubelet_and_runtime_cpu_cores") || slices.Contains(o.Gate, "kubelet_cpu_cores") ||
		!slices.Contains(o.Warnings, errSharedCgroup.Error()) {
		t.Errorf("the gate is %q, and the warnings are %q", o.Gate, o.Warnings)
	}
}

func TestAStartTimeThatMovesIsNoRestart(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	f.handlers[statsRoute] = serveStats(map[string][]served{"a": {{100, 1, 10}, {110, 105, 15}, {120, 115, 40}, {140, 135, 50}}},
		components...)
	f.handlers["GET /api/v1/nodes/a/proxy/metrics"] = func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "process_start_time_seconds 1")
	}
	o := f.run(t, "--pods-per-node=1", "--hold=10s")
	o.passes()
	for _, component := range components {
		if cores := o.value(component + "_cpu_cores"); math.Abs(cores-0.5) > 1e-9 {
			t.Errorf("%s used %v cores", component, cores)
		}
	}
}

func TestPodCPUIsOfTheRunsOwnPods(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	var polls atomic.Int64
	f.handlers[statsRoute] = func(w http.ResponseWriter, _ *http.Request) {
		seconds := 10 * polls.Add(1)
		stats := func(namespace, name string, millicores int64) string {
			const format = `{"podRef": {"namespace": %q, "name": %q}, ` +
				`"cpu": {"time": "2026-01-01T00:%02d:%02dZ", "usageCoreNanoSeconds": %d}}`
			return fmt.Sprintf(format, namespace, name, seconds/60, seconds%60, seconds*millicores*1e6)
		}
		pods := []string{stats("kube-system", "busy", 900)}
		for i, pod := range f.measuredPods() {
			pods = append(pods, stats(pod.Namespace, pod.Name, int64(10+20*i)))
		}
		fmt.Fprintf(w, `{"pods": [%s]}`, strings.Join(pods, ","))
	}
	o := f.run(t, "--pods-per-node=2", "--hold=10s", "--probe-period=10s", "--limit=pod_cpu_millicores=15")
	o.fails("Within --limit", "pod_cpu_millicores is 20")
}

func TestCPUIsGatedOnlyOverAWindowThatCanCarryIt(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]bool{"": false, "--hold=59s --services=1": false, "--hold=1m": true, "--workload=heavy": true} {
		c := newConfig()
		if err := errors.Join(c.flags.Parse(strings.Fields(args)), c.validate(time.Hour)); err != nil {
			t.Fatal(err)
		}
		if slices.ContainsFunc(c.gate(), isUsageFigure) != want {
			t.Errorf("%q gates %q", args, c.gate())
		}
	}
}
