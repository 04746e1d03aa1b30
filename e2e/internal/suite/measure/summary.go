package measure

import "time"

// Summary is the part of a kubelet's /stats/summary that is read.
type Summary struct {
	NodeSummary
	Pods []Cgroup
}

// NodeSummary leaves out the pods, which are most of it.
type NodeSummary struct {
	Node struct{ SystemContainers []Cgroup }
}

// Cgroup is the use of one of a node's components, or of a pod.
type Cgroup struct {
	Name      string
	PodRef    struct{ Namespace, Name string }
	StartTime time.Time
	CPU       struct {
		Time                 time.Time
		UsageCoreNanoSeconds uint64
	}
	Memory struct{ WorkingSetBytes uint64 }
}

// CPUSeconds is the cgroup's counter. Its Started stays zero: a cgroup's start time can move with no restart (google/cadvisor#2905).
func (c Cgroup) CPUSeconds() Reading {
	return Reading{Value: float64(c.CPU.UsageCoreNanoSeconds) / 1e9, At: c.CPU.Time}
}
