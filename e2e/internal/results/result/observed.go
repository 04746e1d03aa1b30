package result

import "strings"

// Machine is how hard the tester's machine was pressed during the load. Under kubetest2-local and
// kubetest2-vm that is the cluster's machine too. Each share of the time is nil if the kernel does not tell.
type Machine struct {
	// Cores is 0 if it was not recorded.
	Cores int `json:"cores,omitempty"`
	// The pressures are the time for which some task was stalled, as /proc/pressure counts it.
	CPUPressure    *float64 `json:"cpuPressure,omitempty"`
	MemoryPressure *float64 `json:"memoryPressure,omitempty"`
	IOPressure     *float64 `json:"ioPressure,omitempty"`
	// Steal is the CPU time that the hypervisor gave to others.
	Steal *float64 `json:"steal,omitempty"`
}

// Usage is one component's CPU and memory over the load.
type Usage struct {
	Component string `json:"component"`
	// Node is set for a kubelet, and for the runtime and the pods beside it.
	Node    string        `json:"node,omitempty"`
	Samples []UsageSample `json:"samples"`
}

// UsageSample is a reading at some seconds into the load. The first has no cores, which are the mean since the one before.
type UsageSample struct {
	Seconds   float64  `json:"seconds"`
	CPUCores  *float64 `json:"cpuCores,omitempty"`
	MemoryMiB float64  `json:"memoryMiB"`
}

// SetUsage adds a component's usage, or replaces it.
func (r *Result) SetUsage(u Usage) {
	r.Usage = upsert(r.Usage, u, func(old Usage) bool { return old.Component == u.Component && old.Node == u.Node })
}

// APICall is how long one kind of call took inside the API server.
type APICall struct {
	Verb     string `json:"verb"`
	Resource string `json:"resource"`
	// Scope is "resource", "namespace" or "cluster".
	Scope string `json:"scope"`
	Count int64  `json:"count"`
	// P99Ms is placed within its bucket of the server's histogram. The last bucket has no upper end.
	P99Ms     float64  `json:"p99Ms"`
	AtLeastMs float64  `json:"atLeastMs"`
	AtMostMs  *float64 `json:"atMostMs,omitempty"`
	// LimitMs is Kubernetes' SLO for such calls.
	LimitMs float64 `json:"limitMs"`
	// OverSLO is true if the p99 was past that, without the time in webhooks and queues.
	OverSLO bool `json:"overSLO,omitempty"`
}

// The kinds of profile.
const (
	CPUProfile  = "cpu"
	HeapProfile = "heap"
)

// Profile is a pprof file beside the result. If it could not be taken, File is empty and Absent says why.
type Profile struct {
	Component string `json:"component"`
	Kind      string `json:"kind"`
	File      string `json:"file,omitempty"`
	Absent    string `json:"absent,omitempty"`
}

const (
	criPrefix = "cri_"
	criSuffix = "_seconds"
)

// CRIFigure names the figure of the kubelet's time in a CRI operation, such as cri_run_podsandbox_seconds.
func CRIFigure(operation string) string { return criPrefix + operation + criSuffix }

// CRIOperation is the reverse of CRIFigure.
func CRIOperation(figure string) (operation string, ok bool) {
	rest, hasPrefix := strings.CutPrefix(figure, criPrefix)
	operation, hasSuffix := strings.CutSuffix(rest, criSuffix)
	return operation, hasPrefix && hasSuffix
}
