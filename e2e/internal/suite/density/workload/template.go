package workload

import (
	"cmp"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/objects"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/podspec"
)

// template is the manifest of one Pod, which the tester names and deals out over the nodes as it does its own.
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
		Gate:     ownPodFigures,
		Files:    map[string][]string{"pod-template": {t.file}},
	}
}

func (t *template) Validate(s *Settings, flags *Flags) {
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
	adoptSpecs(s, flags, "pod-template", objects.PodSpec{PodSpec: t.pod.Spec, Lasting: 1})
	if flags.Changed("service-links") {
		t.pod.Spec.EnableServiceLinks = nil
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
