package cost

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Compute is a week's use of vCPUs, if each run holds its pod and its machines until its timeout.
type Compute struct {
	VCPUHours        float64 `json:"vcpuHoursPerWeek,omitzero"`
	PodVCPUHours     float64 `json:"podVcpuHoursPerWeek,omitzero"`
	MachineVCPUHours float64 `json:"machineVcpuHoursPerWeek,omitzero"`
	// Unknown names what the figures leave out, since its size is not known.
	Unknown []string `json:"-"`
}

// Add counts a job as it is written, which runs for that many hours a week.
func (c *Compute) Add(body *tree.Node, jobHours float64) {
	if jobHours == 0 {
		return
	}
	var pod, machines size
	for _, node := range body.Get("spec", "containers").List() {
		container := job.Container{Node: node}
		pod.addContainer(container)
		machines.addMachines(slices.Concat(container.Entrypoint().Strings(), container.Args().Strings()))
	}
	c.PodVCPUHours += pod.vcpus * jobHours
	c.MachineVCPUHours += machines.vcpus * jobHours
	c.VCPUHours = c.PodVCPUHours + c.MachineVCPUHours
	c.Unknown = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Unknown, pod.unknown, machines.unknown))))
}

// Rounded keeps one decimal.
func (c Compute) Rounded() Compute {
	return Compute{round(c.VCPUHours), round(c.PodVCPUHours), round(c.MachineVCPUHours), c.Unknown}
}

// ComputeOf is what jobs use together. It reads their commands, so it takes longer than Of.
func ComputeOf(jobs ...*job.Job) Compute {
	var total Compute
	for _, j := range jobs {
		total.Add(j.Body, Of(j).JobHoursPerWeek)
	}
	return total
}

// size is a number of vCPUs, and what could not be counted in it.
type size struct {
	vcpus   float64
	unknown []string
}

// addContainer takes the request, for which Kubernetes takes the limit if there is none.
func (s *size) addContainer(container job.Container) {
	cpus, err := resource.ParseQuantity(cmp.Or(container.Requests().Get("cpu"), container.Limits().Get("cpu")).String())
	if err != nil {
		s.unknown = append(s.unknown, "pods that request no CPU")
		return
	}
	s.vcpus += cpus.AsApproximateFloat64()
}
