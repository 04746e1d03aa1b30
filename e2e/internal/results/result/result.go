// Package result holds what a run leaves in its artifacts: JUnit, metadata.json, perf-dash data and
// the versioned <tester>.json. Each format is written and read here and nowhere else.
package result

import (
	"slices"
	"time"
)

// Result is the content of <tester>.json.
type Result struct {
	Version       int       `json:"version"`
	Tester        string    `json:"tester"`
	TesterVersion string    `json:"testerVersion"`
	Started       time.Time `json:"started"`
	Seconds       float64   `json:"seconds"`
	// Finished is false while the run goes on, and stays false if it was killed, interrupted, timed out or broke off.
	Finished bool `json:"finished"`
	Passed   bool `json:"passed"`
	// Refused says why the load was never applied: the cluster has no room for it. No check failed, and none was made.
	Refused string `json:"refused,omitempty"`
	// Parameters has every flag that shapes the run, by name, defaults included.
	Parameters map[string]string `json:"parameters"`
	Cluster    Cluster           `json:"cluster"`
	Figures    []Figure          `json:"figures"`
	// Gate names the figures that can fail a comparison: those that the workload is about, and those of --gate.
	// Results written without it are judged on the figures that every release has gated.
	Gate       []string    `json:"gate,omitempty"`
	Cases      []Case      `json:"cases"`
	Warnings   []string    `json:"warnings,omitempty"`
	Histograms []Histogram `json:"histograms,omitempty"`
	Pods       []Pod       `json:"pods,omitempty"`
	// ClientWatches are those of watch-load's --client-command.
	ClientWatches []ClientWatch `json:"clientWatches,omitempty"`
	// ClientRequests are all that it made, the most frequent first.
	ClientRequests []ClientRequests `json:"clientRequests,omitempty"`
	// APICalls are those of all clients during the load, the slowest first.
	APICalls []APICall `json:"apiCalls,omitempty"`

	Machine  *Machine  `json:"machine,omitempty"`
	Usage    []Usage   `json:"usage,omitempty"`
	Profiles []Profile `json:"profiles,omitempty"`
}

// Cluster is what the run was measured on.
type Cluster struct {
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	Nodes             []Node `json:"nodes,omitempty"`
	OCIRuntime        string `json:"ociRuntime,omitempty"`
	CgroupDriver      string `json:"cgroupDriver,omitempty"`
	// Settings holds each component's flags and configuration, as in Settings["kubelet"]["maxPods"].
	Settings map[string]map[string]string `json:"settings,omitempty"`
}

// Node is one node, as it describes itself.
type Node struct {
	Name        string `json:"name"`
	OSImage     string `json:"osImage,omitempty"`
	Kernel      string `json:"kernel,omitempty"`
	Arch        string `json:"arch,omitempty"`
	Runtime     string `json:"runtime,omitempty"`
	Kubelet     string `json:"kubelet,omitempty"`
	MilliCPU    int64  `json:"milliCPU"`
	MemoryBytes int64  `json:"memoryBytes"`
	MaxPods     int64  `json:"maxPods"`
}

// Case is one check. It has passed unless Failure or Skipped says why not.
type Case struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds,omitempty"`
	Failure string  `json:"failure,omitempty"`
	Skipped string  `json:"skipped,omitempty"`
	Output  string  `json:"output,omitempty"`
}

// Pod is one pod's timeline. SentMs counts from the first create of the run, and the later steps from
// this pod's own create. A step that was not seen is nil.
type Pod struct {
	Name        string   `json:"name"`
	Namespace   string   `json:"namespace"`
	Node        string   `json:"node,omitempty"`
	SentMs      float64  `json:"sentMs"`
	ScheduledMs *float64 `json:"scheduledMs,omitempty"`
	StartedMs   *float64 `json:"startedMs,omitempty"`
	ReadyMs     *float64 `json:"readyMs,omitempty"`
	// Problem says why the pod failed or what it was last waiting for.
	Problem string `json:"problem,omitempty"`
}

// ClientWatch is one watch that a user's program asked for, however often it was opened.
type ClientWatch struct {
	Resource string `json:"resource"`
	// Scope is "cluster-wide" or "namespace".
	Scope         string `json:"scope"`
	Namespace     string `json:"namespace,omitempty"`
	LabelSelector string `json:"labelSelector,omitempty"`
	FieldSelector string `json:"fieldSelector,omitempty"`
	Opened        int64  `json:"opened"`
	Events        int64  `json:"events"`
}

// ClientRequests counts a user's program's requests of one verb, such as "list", for one resource.
type ClientRequests struct {
	Verb     string `json:"verb"`
	Resource string `json:"resource"`
	Count    int64  `json:"count"`
}

// Histogram is a distribution with too many samples to keep.
type Histogram struct {
	Name    string   `json:"name"`
	Unit    string   `json:"unit"`
	Buckets []Bucket `json:"buckets"`
}

// Bucket counts the samples from From up to To. Empty buckets are left out.
type Bucket struct {
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	Count int64   `json:"count"`
}

// SetCase adds the case, or replaces the one of the same name.
func (r *Result) SetCase(c Case) {
	r.Cases = upsert(r.Cases, c, func(old Case) bool { return old.Name == c.Name })
}

// SetFigures adds the figures, or replaces those of the same names.
func (r *Result) SetFigures(figures ...Figure) {
	for _, f := range figures {
		r.Figures = upsert(r.Figures, f, func(old Figure) bool { return old.Name == f.Name })
	}
}

// SetHistogram adds the histogram, or replaces the one of the same name.
func (r *Result) SetHistogram(h Histogram) {
	r.Histograms = upsert(r.Histograms, h, func(old Histogram) bool { return old.Name == h.Name })
}

// Check sets a case that fails with err, or passes if err is nil, and makes the figures its properties.
func (r *Result) Check(name string, err error, figures ...Figure) {
	c := Case{Name: name}
	if err != nil {
		c.Failure = err.Error()
	}
	r.setCaseWith(c, figures)
}

// Skip sets a case that could not be judged, and makes the figures its properties.
func (r *Result) Skip(name, reason string, figures ...Figure) {
	r.setCaseWith(Case{Name: name, Skipped: reason}, figures)
}

func (r *Result) setCaseWith(c Case, figures []Figure) {
	r.SetCase(c)
	for _, f := range figures {
		f.Case = c.Name
		r.SetFigures(f)
	}
}

// Figure finds a figure by name, measured or not.
func (r *Result) Figure(name string) (Figure, bool) {
	i := slices.IndexFunc(r.Figures, func(f Figure) bool { return f.Name == name })
	if i < 0 {
		return Figure{}, false
	}
	return r.Figures[i], true
}

// Value is a figure's value, if it was measured.
func (r *Result) Value(name string) (float64, bool) {
	f, _ := r.Figure(name)
	if f.Value == nil {
		return 0, false
	}
	return *f.Value, true
}

// Failures lists the failing cases.
func (r *Result) Failures() []Case {
	return slices.DeleteFunc(slices.Clone(r.Cases), func(c Case) bool { return c.Failure == "" })
}

func upsert[T any](list []T, item T, same func(T) bool) []T {
	i := slices.IndexFunc(list, same)
	if i >= 0 {
		list[i] = item
		return list
	}
	return append(list, item)
}
