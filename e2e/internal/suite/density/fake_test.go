package density

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

// fakeAPI is an API server, scheduler and kubelet in one, for the faults that real ones will not show on demand.
// It serves no Events, and its clock is five seconds behind.
type fakeAPI struct {
	nodes    []corev1.Node
	existing []corev1.Pod
	// admit may delay a create, or refuse it.
	admit func(*corev1.Pod) *apierrors.StatusError
	// kubelet takes a scheduled pod on from there. The default starts it.
	kubelet func(*corev1.Pod)
	// watch may serve the n'th watch itself, and then returns true.
	watch func(n int, w http.ResponseWriter, from int) bool
	// handlers replace or add routes.
	handlers map[string]http.HandlerFunc

	mu         sync.Mutex
	changed    chan struct{}
	events     []podEvent
	created    []*corev1.Pod
	namespaces map[string]bool
	watches    int
}

type podEvent struct {
	Type   watch.EventType `json:"type"`
	Object *corev1.Pod     `json:"object"`
}

func newFakeAPI(nodeNames ...string) *fakeAPI {
	f := &fakeAPI{changed: make(chan struct{}), namespaces: map[string]bool{}, handlers: map[string]http.HandlerFunc{}}
	f.kubelet = f.start
	for _, name := range nodeNames {
		f.nodes = append(f.nodes, corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Status: corev1.NodeStatus{
				Allocatable: corev1.ResourceList{"cpu": resource.MustParse("4"), "memory": resource.MustParse("8Gi"),
					"pods": resource.MustParse("110")},
				Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			},
		})
	}
	return f
}

func (f *fakeAPI) publish(kind watch.EventType, pod *corev1.Pod) {
	f.mu.Lock()
	defer f.mu.Unlock()
	pod = pod.DeepCopy()
	pod.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
	pod.ResourceVersion = strconv.Itoa(len(f.events) + 1)
	f.events = append(f.events, podEvent{kind, pod})
	close(f.changed)
	f.changed = make(chan struct{})
}

func (f *fakeAPI) setState(pod *corev1.Pod, state corev1.ContainerState) {
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: state}}
	f.publish(watch.Modified, pod)
}

func (f *fakeAPI) start(pod *corev1.Pod) {
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	behind := metav1.NewTime(time.Now().Add(-5 * time.Second))
	f.setState(pod, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: behind}})
}

func isPrePull(pod *corev1.Pod) bool { return strings.HasPrefix(pod.Name, "pre-pull") }

// measuredPods are those created so far, but for the pre-pull.
func (f *fakeAPI) measuredPods() []*corev1.Pod {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.created), isPrePull)
}

func (f *fakeAPI) namespacesLeft() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.namespaces)
}

func reply[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body)
}

func statusOfError(err *apierrors.StatusError) metav1.Status {
	status := err.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return status
}

func refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(err.Status().Code))
	reply(w, statusOfError(err))
}

var decoder = sync.OnceValue(func() runtime.Decoder {
	scheme := runtime.NewScheme()
	_ = corev1.AddToScheme(scheme)
	return serializer.NewCodecFactory(scheme).UniversalDeserializer()
})

func decode(r *http.Request, into runtime.Object) {
	body, _ := io.ReadAll(r.Body)
	_, _, _ = decoder().Decode(body, nil, into)
}

func (f *fakeAPI) createPod(w http.ResponseWriter, r *http.Request) {
	pod := &corev1.Pod{}
	decode(r, pod)
	if f.admit != nil {
		if err := f.admit(pod); err != nil {
			refuse(w, err)
			return
		}
	}
	f.mu.Lock()
	f.created = append(f.created, pod.DeepCopy())
	f.mu.Unlock()
	f.publish(watch.Added, pod)
	reply(w, pod)
	pod.Spec.NodeName = f.nodes[0].Name
	if pod.Spec.Affinity != nil {
		required := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		pod.Spec.NodeName = required.NodeSelectorTerms[0].MatchFields[0].Values[0]
	}
	f.publish(watch.Modified, pod)
	go f.kubelet(pod)
}

func (f *fakeAPI) getPods(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if query.Has("watch") {
		f.watchPods(w, r)
		return
	}
	if !query.Has("labelSelector") {
		reply(w, corev1.PodList{Items: f.existing})
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	list := corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: strconv.Itoa(len(f.events))}}
	for _, event := range f.events {
		list.Items = slices.DeleteFunc(list.Items, func(p corev1.Pod) bool { return p.Name == event.Object.Name })
		if event.Type != watch.Deleted {
			list.Items = append(list.Items, *event.Object)
		}
	}
	reply(w, list)
}

func (f *fakeAPI) watchPods(w http.ResponseWriter, r *http.Request) {
	from, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion"))
	f.mu.Lock()
	f.watches++
	n := f.watches
	f.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	w.(http.Flusher).Flush()
	if f.watch != nil && f.watch(n, w, from) {
		return
	}
	for {
		event, ok := f.eventAfter(from, r.Context().Done())
		if !ok {
			return
		}
		reply(w, event)
		w.(http.Flusher).Flush()
		from++
	}
}

func (f *fakeAPI) eventAfter(version int, giveUp <-chan struct{}) (podEvent, bool) {
	for {
		f.mu.Lock()
		events, changed := f.events, f.changed
		f.mu.Unlock()
		if version < len(events) {
			return events[version], true
		}
		select {
		case <-changed:
		case <-giveUp:
			return podEvent{}, false
		}
	}
}

// serve starts the server, and gives the flags that aim a tester at it and at a new folder.
func (f *fakeAPI) serve(t *testing.T) (flags []string, artifacts string) {
	accept := func(w http.ResponseWriter, _ *http.Request) { reply(w, struct{}{}) }
	routes := map[string]http.HandlerFunc{
		"GET /version": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"gitVersion": "v1.34.3"}`)
		},
		"GET /api/v1/nodes": func(w http.ResponseWriter, _ *http.Request) {
			reply(w, corev1.NodeList{Items: f.nodes})
		},
		"GET /api/v1/pods":                              f.getPods,
		"POST /api/v1/namespaces/{ns}/pods":             f.createPod,
		"POST /api/v1/namespaces/{ns}/{kind}":           accept,
		"PATCH /api/v1/namespaces/{ns}/pods/{name}":     accept,
		"GET /api/v1/namespaces/{ns}/configmaps/{name}": accept,
		"DELETE /api/v1/namespaces/{ns}/pods/{name}": func(w http.ResponseWriter, r *http.Request) {
			f.publish(watch.Deleted, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: r.PathValue("ns"), Name: r.PathValue("name")}})
			accept(w, r)
		},
		"POST /api/v1/namespaces": func(w http.ResponseWriter, r *http.Request) {
			var namespace corev1.Namespace
			decode(r, &namespace)
			f.mu.Lock()
			defer f.mu.Unlock()
			f.namespaces[namespace.Name] = true
			accept(w, r)
		},
		"GET /api/v1/namespaces/{ns}": http.NotFound,
		"DELETE /api/v1/namespaces/{ns}": func(w http.ResponseWriter, r *http.Request) {
			f.mu.Lock()
			defer f.mu.Unlock()
			delete(f.namespaces, r.PathValue("ns"))
			accept(w, r)
		},
	}
	maps.Copy(routes, f.handlers)
	mux := http.NewServeMux()
	for pattern, handler := range routes {
		mux.Handle(pattern, handler)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	dir := t.TempDir()
	kubeconfig := filepath.Join(dir, "kubeconfig")
	text := fmt.Sprintf("current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\n"+
		"clusters: [{name: c, cluster: {server: %q}}]", server.URL)
	if err := os.WriteFile(kubeconfig, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	artifacts = filepath.Join(dir, "artifacts")
	return []string{"--kubeconfig=" + kubeconfig, "--artifacts=" + artifacts, "--timeout=2m"}, artifacts
}

// outcome is what a run of the tester left.
type outcome struct {
	*result.Result
	t         *testing.T
	code      int
	output    string
	artifacts string
}

// run holds no pods and goes fast, unless args say otherwise.
func (f *fakeAPI) run(t *testing.T, args ...string) outcome {
	t.Helper()
	flags, artifacts := f.serve(t)
	return runTester(t, artifacts, slices.Concat(flags, []string{"--hold=0", "--rate=100"}, args))
}

func runTester(t *testing.T, artifacts string, args []string) outcome {
	t.Helper()
	var output bytes.Buffer
	code := tester.Main(Suite(), args, &output, &output)
	run, err := result.Read(filepath.Join(artifacts, "node-density.json"))
	if err != nil {
		t.Fatalf("%v\n%s", err, &output)
	}
	// What else this machine is doing is no part of any test.
	run.Warnings = slices.DeleteFunc(run.Warnings, func(warning string) bool { return warning == run.Busy() })
	return outcome{run, t, code, output.String(), artifacts}
}

func (o outcome) find(name string) result.Case {
	o.t.Helper()
	i := slices.IndexFunc(o.Cases, func(c result.Case) bool { return c.Name == name })
	if i < 0 {
		o.t.Fatalf("no case %q:\n%s", name, o.output)
	}
	return o.Cases[i]
}

// passes lets the rate fall short, which on a busy machine it may.
func (o outcome) passes() {
	o.t.Helper()
	failures := o.Failures()
	slow := len(failures) == 1 && strings.Contains(failures[0].Failure, "achieved_rate is ")
	if !o.Finished || !slow && (o.code != 0 || !o.Passed || len(failures) > 0) {
		o.t.Fatalf("the run failed, with status %d:\n%s", o.code, o.output)
	}
}

func (o outcome) fails(name string, saying ...string) {
	o.t.Helper()
	failure := o.find(name).Failure
	if o.code != 1 || o.Passed || failure == "" {
		o.t.Fatalf("%q did not fail the run; status %d:\n%s", name, o.code, o.output)
	}
	for _, words := range saying {
		if !strings.Contains(failure, words) {
			o.t.Errorf("%q does not say %q:\n%s", name, words, failure)
		}
	}
}

func (o outcome) value(name string) float64 {
	o.t.Helper()
	value, ok := o.Value(name)
	if !ok {
		o.t.Fatalf("%s is absent:\n%s", name, o.output)
	}
	return value
}

func (o outcome) has(name string, want float64) {
	o.t.Helper()
	if got := o.value(name); got != want {
		o.t.Errorf("%s is %v, want %v", name, got, want)
	}
}

// lacks wants the figure absent with a reason, and out of the JUnit.
func (o outcome) lacks(name, reason string) {
	o.t.Helper()
	if f, _ := o.Figure(name); f.Value != nil || !strings.Contains(f.Absent, reason) {
		o.t.Errorf("%s should be absent, saying %q:\n%s", name, reason, o.output)
	}
	junit, err := os.ReadFile(filepath.Join(o.artifacts, "junit_node-density.xml"))
	if err != nil || bytes.Contains(junit, []byte(`<property name="`+name)) {
		o.t.Errorf("%s should not be a property: %v\n%s", name, err, junit)
	}
}
