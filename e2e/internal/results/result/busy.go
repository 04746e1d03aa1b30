package result

import (
	"fmt"
	"slices"
	"strings"
)

// ForeignCPUFigure is the machine's CPU, over the load, that was neither the cluster's nor the tester's.
const ForeignCPUFigure = "foreign_cpu_cores"

// MachineCase fails in place of the cases whose limits could not be judged, because the machine was busy.
const MachineCase = "Machine was quiet enough to judge"

const (
	// Others' load matters from this share of the machine's cores, and never below this many.
	foreignShare = 0.25
	foreignFloor = 0.5
	// Below this CPU pressure there were cores to spare, whoever else was running.
	contended = 0.2

	mostSteal          = 0.1
	mostCPUPressure    = 0.5
	mostMemoryPressure = 0.1
	mostIOPressure     = 0.5
)

// Busy says how the run's machine was busy with load that was not the run's own, or is "" if it was not.
// On a busy machine, a figure that is Timed says nothing against the cluster.
func (r *Result) Busy() string {
	var machine Machine
	if r.Machine != nil {
		machine = *r.Machine
	}
	if above(machine.Steal, mostSteal) {
		return fmt.Sprintf("the machine was overloaded: its hypervisor kept %.0f%% of the CPU (steal)", 100**machine.Steal)
	}
	foreign, measured := r.Value(ForeignCPUFigure)
	if !measured {
		return r.unexplainedPressure(machine)
	}
	hadRoom := machine.CPUPressure != nil && *machine.CPUPressure < contended
	if hadRoom || foreign < max(foreignFloor, foreignShare*float64(machine.Cores)) {
		return ""
	}
	return fmt.Sprintf("the machine was overloaded: other programs used %.1f cores (%s)", foreign, ForeignCPUFigure)
}

// unexplainedPressure stands in where nobody measured whose load it was.
func (r *Result) unexplainedPressure(machine Machine) string {
	const text = "the machine was overloaded: %s pressure was %.0f%%, from load that may not have been the run's"
	switch {
	case above(machine.CPUPressure, mostCPUPressure) && !r.fillsMachine(machine):
		return fmt.Sprintf(text, "CPU", 100**machine.CPUPressure)
	case above(machine.MemoryPressure, mostMemoryPressure):
		return fmt.Sprintf(text, "memory", 100**machine.MemoryPressure)
	case above(machine.IOPressure, mostIOPressure):
		return fmt.Sprintf(text, "I/O", 100**machine.IOPressure)
	}
	return ""
}

// fillsMachine tells whether the run's own figures account for half the cores, and so for the pressure.
func (r *Result) fillsMachine(machine Machine) bool {
	const fewestCores = 2
	cores := float64(max(machine.Cores, fewestCores))
	if machine.Cores == 0 && len(r.Cluster.Nodes) == 1 {
		cores = max(cores, float64(r.Cluster.Nodes[0].MilliCPU)/1000)
	}
	var own float64
	for _, name := range []string{"apiserver_cpu_cores", "kubelet_cpu_cores", "runtime_cpu_cores", "pods_cpu_cores"} {
		used, _ := r.Value(name)
		own += used
	}
	return own >= cores/2
}

func above(share *float64, most float64) bool { return share != nil && *share > most }

// Unjudged tells whether the run failed for one reason only: its machine was too busy to judge a limit that it missed.
func (r *Result) Unjudged() bool {
	failures := r.Failures()
	return len(failures) == 1 && failures[0].Name == MachineCase
}

// Timed tells whether the named figure is a time, a rate or CPU use, which a busy machine moves. Counts and sizes are not.
func Timed(figure string) bool {
	return slices.ContainsFunc([]string{"_ms", "_seconds", "_rate", "cores", "_over_slo"}, func(unit string) bool {
		return strings.HasSuffix(figure, unit)
	})
}
