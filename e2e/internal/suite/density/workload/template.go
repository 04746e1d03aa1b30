package workload

import (
	"cmp"
	"slices"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/podspec"
)

// template is copies of the user's own pod.
type template struct {
	plain
	file string
	pod  *corev1.Pod
}

func (t *template) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&t.file, "pod-template", "", "run copies of the Pod in this YAML or JSON `FILE`")
}

func (t *template) Traits() Traits {
	return Traits{
		Name:     "template",
		ChosenBy: "pod-template",
		Image:    pauseImage,
		Hold:     time.Minute,
		Gate:     slices.Concat(startupFigures, nodeFigures, []string{"ready_p99_ms", PodCPUFigure}),
		Files:    map[string]string{"pod-template": t.file},
	}
}

func (t *template) Validate(s *Settings, flags *Flags) {
	for _, name := range []string{"cpu-request", "memory-request", "probe-period"} {
		flags.Require(!flags.Changed(name), name, "does nothing with --pod-template: set it in the template")
	}
	if t.file == "" {
		flags.Require(false, "workload", "needs --pod-template=FILE")
		return
	}
	var err error
	t.pod, err = podspec.Read(t.file)
	if err != nil {
		flags.problems = append(flags.problems, err)
		return
	}
	spec := &t.pod.Spec
	s.Requests = corev1.ResourceList{
		corev1.ResourceCPU:    podspec.Request(spec, corev1.ResourceCPU),
		corev1.ResourceMemory: podspec.Request(spec, corev1.ResourceMemory),
	}
	flags.Require(!labels.Conflicts(s.NodeLabels, spec.NodeSelector), "node-selector",
		"no node can match both this and the template's nodeSelector")
	s.NodeLabels = labels.Merge(s.NodeLabels, spec.NodeSelector)
	s.Tolerations = spec.Tolerations
	if !flags.Changed("scheduler-name") {
		s.SchedulerName = cmp.Or(spec.SchedulerName, s.SchedulerName)
	}
	if flags.Changed("service-links") {
		spec.EnableServiceLinks = nil
	}
}

func (t *template) Shape(_ *Run, pod *corev1.Pod, _ int) { t.ShapeFirst(pod) }

// ShapeFirst runs the whole template, which pulls all its images, and shows before any load whether the server takes it.
func (t *template) ShapeFirst(pod *corev1.Pod) {
	ours := pod.Spec
	theirs := t.pod.DeepCopy()

	pod.Labels = labels.Merge(theirs.Labels, pod.Labels)
	pod.Annotations = theirs.Annotations
	pod.Spec = theirs.Spec
	pod.Spec.SchedulerName = ours.SchedulerName
	pod.Spec.EnableServiceLinks = cmp.Or(pod.Spec.EnableServiceLinks, ours.EnableServiceLinks)
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			containers[i].Image = cmp.Or(containers[i].Image, ours.Containers[0].Image)
		}
	}
}
