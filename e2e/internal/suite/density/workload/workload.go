// Package workload holds what node-density can run. Each workload is one file, and one line of All.
package workload

import (
	"context"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/objects"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

// All returns a new value of each workload. The first is the default.
func All() []Workload {
	return []Workload{
		&pause{},
		&heavy{},
		&configMap{},
		&burst{},
		&manifests{},
		&template{},
	}
}

// A Workload decides what a run's pods are. The methods are called in this order; embed plain for those that have nothing to do.
type Workload interface {
	// AddFlags adds the flags that mean something to this workload alone.
	AddFlags(flags *pflag.FlagSet)
	// Traits is called again once Validate has passed, so it may depend on the flags.
	Traits() Traits
	// Validate checks the flags, and may fill in settings. It runs before there is a cluster.
	Validate(settings *Settings, flags *Flags)
	// Prepare makes what the pods need. It is not timed.
	Prepare(ctx context.Context, run *Run) error
	// Shape turns a pod with one plain container into the i'th of the workload.
	Shape(run *Run, pod *corev1.Pod, i int)
	// ShapeFirst turns such a pod into the one that runs on each node before timing, so that the images are there.
	ShapeFirst(pod *corev1.Pod)
	// Hold runs once every pod is ready, and records the workload's own checks.
	Hold(ctx context.Context, run *Run) error
}

// Traits is what a workload says of itself.
type Traits struct {
	Name string
	// ChosenBy is a flag that, when given, puts this workload in place of the default one.
	ChosenBy string
	Image    Image
	// Hold is the default of --hold, and ShortestHold the least with which its checks work.
	Hold, ShortestHold time.Duration
	// Paired pods come in twos, which share a node and a namespace.
	Paired bool
	// Free pods go wherever the scheduler puts them.
	Free bool
	// NeedsNoKubelet is true if fake nodes will do.
	NeedsNoKubelet bool
	// Gate names the figures that the workload is about. Only those can fail a comparison.
	Gate []string
	// Makes names the resources, other than pods, that it creates. Rules are any other rights that it needs.
	Makes []string
	Rules []rbacv1.PolicyRule
	// Files are its input files, by flag.
	Files map[string][]string
	// Objects is set if the run makes the user's objects, and measures the pods that those own. Prepare and Shape are then not called.
	Objects *objects.Survey
}

// Image is what a workload's pods run, unless --image says otherwise.
type Image struct {
	// Supplied is the deployer's image, and Public the one to use without it.
	Supplied suite.Image
	Public   string
	// User is the one that the image is built for.
	User int64
	// Probe is a command that exits 0 at once, for --probe-period.
	Probe []string
}

// Settings are the flags that all workloads share.
type Settings struct {
	Image, SchedulerName string
	PodsPerNode          int
	// Pods is the number in all. At 0 it follows from PodsPerNode.
	Pods, Services                  int
	Rate                            float64
	Hold, StartupLimit, ProbePeriod time.Duration
	Timeout                         time.Duration
	// Requests, NodeLabels and Tolerations are each pod's, and decide which nodes can take how many.
	Requests    corev1.ResourceList
	NodeLabels  map[string]string
	Tolerations []corev1.Toleration
}

// Node is a node that the run may use.
type Node struct {
	Name string
	// TTL is how many seconds its kubelet may cache a ConfigMap.
	TTL string
	// Room is how many of the run's pods fit beside those already there, and LimitedBy says why no more.
	Room      int
	LimitedBy string
}

// Run is what a workload may know of the run.
type Run struct {
	Settings Settings
	Session  *tester.Session
	Nodes    []Node
	// Total is the number of pods to measure.
	Total int
	// NamespaceOf gives the namespace of the i'th pod.
	NamespaceOf func(i int) string
	// Placed lists the pods that have been sent, each with its node.
	Placed func() []result.Pod
}

// The gates that several workloads share.
var (
	startupFigures = []string{"startup_p50_ms", "startup_p99_ms"}
	nodeFigures    = []string{"kubelet_cpu_cores", "runtime_cpu_cores"}
)

// PodCPUFigure is the mean CPU use of the run's own pods.
const PodCPUFigure = "pod_cpu_millicores"

// plain is a workload that does nothing of its own.
type plain struct{}

func (plain) AddFlags(*pflag.FlagSet)             {}
func (plain) Validate(*Settings, *Flags)          {}
func (plain) Prepare(context.Context, *Run) error { return nil }
func (plain) Shape(*Run, *corev1.Pod, int)        {}
func (plain) ShapeFirst(*corev1.Pod)              {}
func (plain) Hold(context.Context, *Run) error    { return nil }
