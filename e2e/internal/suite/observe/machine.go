package observe

import (
	"time"

	"github.com/prometheus/procfs"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite"
)

const procDir = procfs.DefaultMountPoint

// machineReading holds the kernel's counters. One that it lacks is missing or nil.
type machineReading struct {
	at time.Time
	// stalled is by resource: cpu, memory or io.
	stalled map[string]time.Duration
	cpu     *procfs.CPUStat
	cores   int
	// own is not known if ownErr says why.
	own    ownCPU
	ownErr error
}

// readMachine takes the tester's process id.
func readMachine(dir string, tester int, cluster *suite.Cluster) machineReading {
	reading := machineReading{at: time.Now(), stalled: map[string]time.Duration{}}
	proc, err := procfs.NewFS(dir)
	if err != nil {
		return reading
	}
	for _, resource := range []string{"cpu", "memory", "io"} {
		if pressure, err := proc.PSIStatsForResource(resource); err == nil && pressure.Some != nil {
			reading.stalled[resource] = time.Duration(pressure.Some.Total) * time.Microsecond
		}
	}
	if stat, err := proc.Stat(); err == nil {
		reading.cpu = &stat.CPUTotal
		reading.cores = len(stat.CPU)
	}
	reading.own, reading.ownErr = readOwnCPU(proc, tester, cluster)
	return reading
}

func (r machineReading) since(before machineReading) *result.Machine {
	pressure := func(resource string) *float64 {
		first, hasFirst := before.stalled[resource]
		last, hasLast := r.stalled[resource]
		if !hasFirst || !hasLast {
			return nil
		}
		return share((last - first).Seconds(), r.at.Sub(before.at).Seconds())
	}
	machine := &result.Machine{
		Cores:          r.cores,
		CPUPressure:    pressure("cpu"),
		MemoryPressure: pressure("memory"),
		IOPressure:     pressure("io"),
	}
	if before.cpu != nil && r.cpu != nil {
		machine.Steal = share(r.cpu.Steal-before.cpu.Steal, allTime(r.cpu)-allTime(before.cpu))
	}
	return machine
}

// allTime leaves out guests, whose time the kernel also counts as the user's.
func allTime(cpu *procfs.CPUStat) float64 {
	return cpu.User + cpu.Nice + cpu.System + cpu.Idle + cpu.Iowait + cpu.IRQ + cpu.SoftIRQ + cpu.Steal
}

func share(part, whole float64) *float64 {
	if whole <= 0 {
		return nil
	}
	return new(min(max(part/whole, 0), 1))
}
