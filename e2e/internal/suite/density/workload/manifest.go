package workload

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/objects"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/podspec"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/manifest"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

// manifests is the user's own objects, and the pods that they own.
type manifests struct {
	plain
	files      manifest.Files
	variables  manifest.Variables
	iterations int
	survey     *objects.Survey
}

func (m *manifests) AddFlags(flags *pflag.FlagSet) {
	flags.Var(&m.files, "manifest", "make the objects in this `FILE`, a Go template of YAML or JSON, once for each iteration; repeatable")
	flags.IntVar(&m.iterations, "iterations", 1, "how many times to make them, with {{.Iteration}} counting from 0")
	flags.Var(&m.variables, "set", "give the templates a variable, as `NAME=VALUE`; repeatable")
}

func (m *manifests) Traits() Traits {
	traits := Traits{Name: "manifest", ChosenBy: "manifest", Image: pauseImage, Free: true, Objects: m.survey}
	if m.survey == nil {
		return traits
	}
	traits.Files = map[string][]string{"manifest": m.files}
	traits.Gate = m.survey.Gate()
	if len(m.survey.Specs) > 0 {
		traits.Gate = slices.Concat(traits.Gate, ownPodFigures)
	}
	for _, each := range m.survey.Resources {
		traits.Rules = append(traits.Rules, tester.AllowWriting(each))
		if each.Resource == "statefulsets" {
			traits.Rules = append(traits.Rules, tester.AllowWriting(schema.GroupResource{Resource: "persistentvolumeclaims"}))
		}
	}
	return traits
}

func (m *manifests) Validate(s *Settings, flags *Flags) {
	flags.Require(!flags.Changed("pods-per-node"), "pods-per-node", "does nothing with --manifest: --iterations sets the number")
	flags.Require(m.iterations >= 1 && m.iterations <= 100_000, "iterations", "must be from 1 to 100000")
	flags.Require(len(m.files) > 0, "workload", "needs --manifest=FILE")
	if flags.Err() != nil {
		return
	}
	templates, err := manifest.Load(m.files, m.variables)
	if err == nil {
		m.survey, err = objects.NewSurvey(templates, m.iterations)
	}
	if err != nil {
		flags.problems = append(flags.problems, err)
		return
	}
	s.Pods = m.survey.Pods
	adoptSpecs(s, flags, "manifest", m.survey.Specs...)
	if len(m.survey.Specs) > 0 && !flags.Changed("hold") {
		s.Hold = time.Minute
	}
}

// Hold keeps the objects even where there is no kubelet to wait for.
func (m *manifests) Hold(ctx context.Context, run *Run) error {
	return measure.Sleep(ctx, run.Settings.Hold)
}

// ShapeFirst only pulls the images: without the objects that they need, the pods themselves might not start.
func (m *manifests) ShapeFirst(pod *corev1.Pod) {
	ours := pod.Spec.Containers[0]
	pod.Spec.Containers = nil
	for _, spec := range m.survey.Specs {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, spec.Tolerations...)
		// Their secrets do not exist yet.
		if len(spec.ImagePullSecrets) > 0 || spec.ServiceAccountName != "" {
			continue
		}
		for _, theirs := range slices.Concat(spec.InitContainers, spec.Containers) {
			puller := ours
			puller.Name = fmt.Sprint("pull-", len(pod.Spec.Containers))
			puller.Image = cmp.Or(theirs.Image, ours.Image)
			puller.Command = []string{"/prowgrid-only-pulls-this-image"}
			// A quota may insist on their requests and limits. Ours has none on a node with no room.
			if ours.Resources.Requests != nil {
				puller.Resources = corev1.ResourceRequirements{Requests: theirs.Resources.Requests, Limits: theirs.Resources.Limits}
			}
			if !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Image == puller.Image }) {
				pod.Spec.Containers = append(pod.Spec.Containers, puller)
			}
		}
	}
}

// ownPodFigures are gated wherever the pods are the user's.
var ownPodFigures = slices.Concat(startupFigures, nodeFigures, []string{"ready_p99_ms", PodCPUFigure})

// adoptSpecs lets the user's pods decide which nodes are used, and how many pods fit.
// Of several, it takes the mean request, the node labels that all ask for, and every toleration.
func adoptSpecs(s *Settings, flags *Flags, flag string, specs ...objects.PodSpec) {
	for _, name := range []string{"cpu-request", "memory-request", "probe-period"} {
		flags.Require(!flags.Changed(name), name, "does nothing with --"+flag+": set it in the file")
	}
	if len(specs) == 0 {
		return
	}
	pods := 0
	common := maps.Clone(specs[0].NodeSelector)
	for _, spec := range specs {
		pods += spec.Lasting
		flags.Require(!labels.Conflicts(s.NodeLabels, spec.NodeSelector), "node-selector",
			"no node can match both this and the nodeSelector of --"+flag)
		maps.DeleteFunc(common, func(key, value string) bool {
			asked, asks := spec.NodeSelector[key]
			return !asks || asked != value
		})
		s.Tolerations = append(s.Tolerations, spec.Tolerations...)
	}
	s.NodeLabels = labels.Merge(s.NodeLabels, common)
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		var sum int64
		for _, spec := range specs {
			each := podspec.Request(&spec.PodSpec, name)
			sum += int64(spec.Lasting) * each.MilliValue()
		}
		s.Requests[name] = *resource.NewMilliQuantity(sum/int64(max(pods, 1)), resource.DecimalSI)
	}
	if !flags.Changed("scheduler-name") {
		s.SchedulerName = cmp.Or(specs[0].SchedulerName, s.SchedulerName)
	}
}
