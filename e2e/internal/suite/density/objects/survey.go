// Package objects makes the objects of --manifest, once for each iteration, and follows each until it is ready.
package objects

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/manifest"
)

// mostObjects keeps the bodies, which are all made before the load, within memory.
const mostObjects = 100_000

// A Survey is what can be learnt of the manifests before there is a cluster.
type Survey struct {
	Templates  *manifest.Templates
	Iterations int
	// Pods is how many the objects will keep running. Those of Jobs, DaemonSets and custom resources are not counted.
	Pods int
	// Specs are those of the first iteration's pods.
	Specs []PodSpec
	// Kinds begin the names of the figures, as in deployment_ready_p50_ms.
	Kinds []string
	// Resources are those of the first iteration, as far as a kind tells.
	Resources []schema.GroupResource
}

// PodSpec is a pod, or a template of pods, and how many are kept running.
type PodSpec struct {
	corev1.PodSpec
	Lasting int
}

// NewSurvey renders every iteration, so that no mistake is found in the middle of a load.
func NewSurvey(templates *manifest.Templates, iterations int) (*Survey, error) {
	s := &Survey{Templates: templates, Iterations: iterations}
	count := 0
	for iteration := range iterations {
		objects, err := templates.Render(manifest.Instance{Iteration: iteration, Namespace: "default", RunID: "id"})
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if err := s.add(object, objects, iteration); err != nil {
				return nil, err
			}
		}
		count += len(objects)
		if count > mostObjects {
			return nil, fmt.Errorf("--iterations=%d: that is over the limit of %d objects", iterations, mostObjects)
		}
	}
	if count == 0 {
		return nil, errors.New("--manifest: the files hold no object")
	}
	return s, nil
}

func (s *Survey) add(object *manifest.Object, siblings []*manifest.Object, iteration int) error {
	kind := figureKind(object.GetKind())
	isNewKind := !slices.Contains(s.Kinds, kind)
	if isNewKind {
		s.Kinds = append(s.Kinds, kind)
	}
	s.Pods += lastingPods(&object.Unstructured)
	if iteration == 0 || isNewKind {
		if err := s.examine(object, siblings); err != nil {
			return err
		}
	}
	if object.GetName() == "" && object.GetGenerateName() == "" {
		return object.Refuse("metadata.name", "the "+object.GetKind()+" has no name", "give it one that is text, such as web-{{.Iteration}}")
	}
	return nil
}

func (s *Survey) examine(object *manifest.Object, siblings []*manifest.Object) error {
	spec, err := object.Check()
	if spec != nil {
		s.Specs = append(s.Specs, PodSpec{*spec, lastingPods(&object.Unstructured)})
	}
	if resource := object.GuessResource(siblings); !slices.Contains(s.Resources, resource) {
		s.Resources = append(s.Resources, resource)
	}
	return err
}

// HasCustomKinds tells whether an operator may make pods that the tester cannot label.
func (s *Survey) HasCustomKinds() bool {
	return slices.ContainsFunc(s.Resources, func(r schema.GroupResource) bool { return manifest.IsCustom(r.Group) })
}

// figureKind drops a number from the end, so that a kind for each iteration is not a figure for each.
func figureKind(kind string) string {
	return strings.ToLower(strings.TrimRightFunc(kind, unicode.IsDigit))
}

// podKind has no figures of its own here: pods are followed more closely than other objects.
const podKind = "pod"

// Gate names the figures of the kinds that take time to become ready. If none does, it names those of all.
func (s *Survey) Gate() []string {
	kinds := slices.DeleteFunc(slices.Clone(s.Kinds), func(kind string) bool { return slices.Contains(readyAtOnce, kind) })
	if len(kinds) == 0 {
		kinds = s.Kinds
	}
	var names []string
	for _, kind := range kinds {
		if kind != podKind {
			names = append(names, kind+"_ready_p50_ms", kind+"_ready_p99_ms")
		}
	}
	return names
}

var readyAtOnce = []string{
	"configmap", "secret", "service", "serviceaccount", "namespace", "role", "rolebinding", "clusterrole", "clusterrolebinding",
}
