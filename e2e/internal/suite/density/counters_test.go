package density

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const statsRoute = "GET /api/v1/nodes/{node}/proxy/stats/summary"

// The workloads' own cases.
const (
	configMapCase = "ConfigMap reads"
	packingCase   = "Packing"
)

// served is a reading: its time and its counter's start in seconds from 1970, and CPU seconds.
type served struct{ at, started, cpu int64 }

var sharedCgroup = []string{"runtime", "kubelet", "pods"}

// serveStats gives each node's readings in turn, for each of the components, and then the last for ever.
func serveStats(byNode map[string][]served, names ...string) http.HandlerFunc {
	var mu sync.Mutex
	return func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		readings := byNode[r.PathValue("node")]
		if len(readings) > 1 {
			byNode[r.PathValue("node")] = readings[1:]
		}
		stamp := func(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.RFC3339) }
		var containers []string
		for i, name := range names {
			// Cgroups of their own never agree to the nanosecond.
			apart := int64(i) * 1e9
			if slices.Equal(names, sharedCgroup) {
				apart = 0
			}
			containers = append(containers, fmt.Sprintf(`{"name": %q, "startTime": %q, "cpu": {"time": %q, "usageCoreNanoSeconds": %d}, `+
				`"memory": {"workingSetBytes": %d}}`,
				name, stamp(readings[0].started), stamp(readings[0].at), readings[0].cpu*1e9+apart, 64<<20))
		}
		fmt.Fprintf(w, `{"node": {"systemContainers": [%s]}}`, strings.Join(containers, ","))
	}
}

func TestUsageIsFromFreshReadingsAndTheirOwnTimes(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a", "b")
	// Before the pods; stale, from while they started; then two of the steady state.
	f.handlers[statsRoute] = serveStats(map[string][]served{
		"a": {{100, 1, 10}, {110, 1, 15}, {120, 1, 40}, {140, 1, 42}},
		"b": {{100, 1, 10}, {110, 1, 15}, {120, 1, 20}, {130, 1, 23}},
	}, components...)
	o := f.run(t, "--pods-per-node=1", "--hold=10s")
	o.passes()
	for _, component := range components {
		if cores := o.value(component + "_cpu_cores"); math.Abs(cores-0.2) > 1e-9 {
			t.Errorf("%s used %v cores, want the mean of 0.1 and 0.3", component, cores)
		}
		o.has(component+"_memory_mib", 64)
		o.has(component+"_startup_cpu_seconds", 20)
	}
}

func TestARestartedKubeletGivesNoFigure(t *testing.T) {
	t.Parallel()
	for name, readings := range map[string][]served{
		"the counter falls": {{100, 1, 100}, {110, 1, 3}},
		"a new start time":  {{100, 1, 100}, {110, 105, 120}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFakeAPI("a")
			f.handlers[statsRoute] = serveStats(map[string][]served{"a": readings}, components...)
			o := f.run(t, "--pods-per-node=1", "--hold=1s")
			o.fails(usageCase, "the kubelet on a restarted")
			o.lacks("kubelet_cpu_cores", "restarted")
		})
	}
}

func TestUsageThatCannotBeReadIsSkippedWithTheReason(t *testing.T) {
	t.Parallel()
	for reason, handler := range map[string]http.HandlerFunc{
		"no newer reading":               serveStats(map[string][]served{"a": {{100, 1, 100}}}, components...),
		`does not account for "runtime"`: serveStats(map[string][]served{"a": {{100, 1, 100}}}),
		"no rights": func(w http.ResponseWriter, _ *http.Request) {
			refuse(w, apierrors.NewForbidden(corev1.Resource("nodes"), "a", errors.New("no rights")))
		},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			f := newFakeAPI("a")
			f.handlers[statsRoute] = handler
			o := f.run(t, "--pods-per-node=1", "--hold=1s", "--timeout=15s")
			o.passes()
			o.lacks("runtime_cpu_cores", reason)
			if skipped := o.find(usageCase).Skipped; !strings.Contains(skipped, reason) {
				t.Errorf("skipped because %q", skipped)
			}
		})
	}
}

func TestAPodThatDiesDuringTheHoldFailsTheRun(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	stats := serveStats(map[string][]served{"a": {{100, 1, 100}}}, components...)
	f.handlers[statsRoute] = func(w http.ResponseWriter, r *http.Request) {
		for _, pod := range f.measuredPods() {
			pod.Spec.NodeName = "a"
			f.setState(pod, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled"}})
		}
		stats(w, r)
	}
	o := f.run(t, "--pods-per-node=1", "--hold=1m")
	o.fails(result.EndCase, "OOMKilled")
	o.lacks("startup_p99_ms", "only 0 of 1")
}

func TestConfigMapReads(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		// The counter is at 100, and the server started at 1, until the tester's own read.
		gets, started int
		failure       string
	}{
		"only our own":     {101, 1, ""},
		"one for each pod": {109, 1, "configmap_gets is 8, above the limit of 2"},
		"a dead counter":   {100, 1, "did not count the tester's own read"},
		"a restart":        {101, 2, "restarted"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFakeAPI("a")
			var scrapes atomic.Int32
			var ownRead atomic.Bool
			f.handlers["GET /api/v1/namespaces/{ns}/configmaps/{name}"] = func(w http.ResponseWriter, _ *http.Request) {
				ownRead.Store(true)
				reply(w, struct{}{})
			}
			f.handlers["GET /metrics"] = func(w http.ResponseWriter, _ *http.Request) {
				n := scrapes.Add(1)
				gets, started := 100, 1
				if ownRead.Load() {
					gets = c.gets
					started = c.started
				}
				fmt.Fprintf(w, "process_start_time_seconds %d\n", started)
				fmt.Fprintf(w, "apiserver_request_total{resource=\"configmaps\",verb=\"GET\"} %d\n", gets)
				fmt.Fprintf(w, "apiserver_request_total{resource=\"configmaps\",verb=\"LIST\"} %d\n", 1000*n)
			}
			o := f.run(t, "--workload=configmap", "--pods-per-node=8", "--hold=5s")
			if c.failure != "" {
				o.fails(configMapCase, c.failure)
				return
			}
			o.passes()
			o.has("configmap_gets", 0)
		})
	}
}

func TestConfigMapReadsCannotBeCountedOnSeveralServers(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	f.handlers["GET /metrics"] = func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "process_start_time_seconds 1\napiserver_request_total{resource=\"configmaps\",verb=\"GET\"} 1\n")
	}
	f.handlers["GET /apis/coordination.k8s.io/v1/namespaces/kube-system/leases"] = func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		const lease = `{"spec": {"renewTime": "2026-01-01T00:00:00.000000Z"}}`
		fmt.Fprintf(w, `{"apiVersion": "coordination.k8s.io/v1", "kind": "LeaseList", "items": [%s, %[1]s]}`, lease)
	}
	f.run(t, "--workload=configmap", "--pods-per-node=1", "--hold=5s").fails(configMapCase, "2 API servers")
}

func TestConfigMapsWithoutMetricsFailBeforeAnyPod(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	f.run(t, "--workload=configmap", "--hold=5s").fails(result.EndCase, "ConfigMap reads cannot be counted")
	if len(f.created) > 0 {
		t.Error("a pod was made")
	}
}
