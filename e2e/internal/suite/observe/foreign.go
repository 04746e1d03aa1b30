package observe

import (
	"cmp"
	"errors"
	"time"

	"github.com/prometheus/procfs"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// The kernel gives a process's CPU in these.
const tick = 10 * time.Millisecond

var errUnknownProcesses = errors.New("only kubetest2-local and kubetest2-vm say which of the machine's processes are the cluster's")

// treeCPU is all the CPU of the roots and their descendants, and of the kernel's threads, which work for them too.
// That of a process that has ended is counted in the parent that reaped it.
func treeCPU(proc procfs.FS, roots []int) (time.Duration, error) {
	processes, err := proc.AllProcs()
	if err != nil {
		return 0, err
	}
	used := map[int]time.Duration{}
	children := map[int][]int{}
	var waiting []int
	for _, process := range processes {
		stat, err := process.Stat()
		if err != nil {
			// It has ended since it was listed.
			continue
		}
		used[stat.PID] = time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
		children[stat.PPID] = append(children[stat.PPID], stat.PID)
		if stat.PPID == 0 && stat.Comm == "kthreadd" {
			waiting = append(waiting, stat.PID)
		}
	}
	for _, root := range roots {
		if _, found := used[root]; !found {
			return 0, errUnknownProcesses
		}
		waiting = append(waiting, root)
	}
	var sum time.Duration
	for ; len(waiting) > 0; waiting = waiting[1:] {
		pid := waiting[0]
		sum += used[pid]
		waiting = append(waiting, children[pid]...)
		// One root may descend from another.
		delete(used, pid)
		delete(children, pid)
	}
	return sum, nil
}

// foreignSince is what is left of the machine's CPU once the run's own is taken away.
// It is found by subtraction because, from a container, the neighbours' processes cannot be seen.
func (r machineReading) foreignSince(before machineReading) result.Figure {
	err := cmp.Or(before.ownErr, r.ownErr)
	if err == nil && (before.cpu == nil || r.cpu == nil) {
		err = errors.New("the kernel does not tell the machine's CPU time")
	}
	if err != nil {
		return result.Unmeasured(result.ForeignCPUFigure, "cores", result.Neither, err.Error())
	}
	inProcesses := func(cpu *procfs.CPUStat) float64 { return cpu.User + cpu.Nice + cpu.System }
	foreign := inProcesses(r.cpu) - inProcesses(before.cpu) - (r.own - before.own).Seconds()
	return result.Measured(result.ForeignCPUFigure, "cores", result.Neither, max(foreign, 0)/r.at.Sub(before.at).Seconds())
}
