package podspec

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Request is what the scheduler sets aside for a pod: the most that it needs at any stage of its life.
func Request(spec *corev1.PodSpec, name corev1.ResourceName) resource.Quantity {
	if name == corev1.ResourcePods {
		return *resource.NewQuantity(1, resource.DecimalSI)
	}
	asked := func(resources corev1.ResourceRequirements) int64 {
		amount, ok := resources.Requests[name]
		if !ok {
			// The API server fills a missing request in from the limit.
			amount = resources.Limits[name]
		}
		return amount.MilliValue()
	}
	var running, peak int64
	for _, c := range spec.InitContainers {
		peak = max(peak, running+asked(c.Resources))
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			running += asked(c.Resources)
		}
	}
	for _, c := range spec.Containers {
		running += asked(c.Resources)
	}
	peak = max(peak, running)
	if spec.Resources != nil {
		peak = max(peak, spec.Resources.Requests.Name(name, resource.DecimalSI).MilliValue())
	}
	overhead := spec.Overhead.Name(name, resource.DecimalSI).MilliValue()
	return *resource.NewMilliQuantity(peak+overhead, resource.DecimalSI)
}
