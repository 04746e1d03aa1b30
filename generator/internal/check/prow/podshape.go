package prow

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"
)

// A podShape stands for all of a job that can make an API server refuse its pod.
// Most jobs of a grid differ only in their names, arguments and descriptions, so few pods have to be made.
type podShape [sha256.Size]byte

func shapeOf(run prowapi.ProwJob) (podShape, error) {
	shape := struct {
		Spec           prowapi.ProwJobSpec
		Labels         map[string]string
		AnnotationKeys []string
		// LongText is the size of the annotations' values, where that may pass the limit.
		LongText int
	}{Spec: run.Spec, Labels: run.Labels, AnnotationKeys: slices.Sorted(maps.Keys(run.Annotations))}

	// Prow puts the name and the context in annotations, and in labels only where they are valid.
	size := len(run.Spec.Job) + len(run.Spec.Context)
	for key, value := range run.Annotations {
		size += len(key) + len(value)
	}
	if size > apivalidation.TotalAnnotationSizeLimitB/2 {
		shape.LongText = size
	}
	shape.Spec.Job, shape.Spec.Context, shape.Spec.RerunCommand = "", "", ""

	pod := *run.Spec.PodSpec
	pod.Containers = slices.Clone(pod.Containers)
	for i := range pod.Containers {
		pod.Containers[i].Args = nil
	}
	shape.Spec.PodSpec = &pod

	text, err := json.Marshal(shape)
	return sha256.Sum256(text), err
}
