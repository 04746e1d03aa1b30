package observe

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/procfs"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite"
)

// The kernel gives a process's CPU in these.
const tick = 10 * time.Millisecond

var errUnknownProcesses = errors.New("only kubetest2-local and kubetest2-vm say which of the machine's processes are the cluster's")

// ownCPU is what the tester and its cluster have used so far.
type ownCPU struct {
	// processes includes those that have ended: a parent counts the children that it has reaped.
	processes time.Duration
	// kernel is its threads, which work for them too. Each is kept apart, since no parent counts one that has ended.
	kernel map[int]time.Duration
}

func (c ownCPU) since(before ownCPU) time.Duration {
	sum := c.processes - before.processes
	for pid, used := range c.kernel {
		sum += max(used-before.kernel[pid], 0)
	}
	return sum
}

// readOwnCPU takes the cluster's from its cgroup if it can: the processes that die with a container are reaped by no parent.
func readOwnCPU(proc procfs.FS, tester int, cluster *suite.Cluster) (ownCPU, error) {
	inCgroup, counted := cgroupCPU(cluster.Cgroup)
	if !counted {
		return treeCPU(proc, tester, cluster.Process)
	}
	own, err := treeCPU(proc, tester)
	own.processes += inCgroup
	return own, err
}

func cgroupCPU(dir string) (used time.Duration, counted bool) {
	if dir == "" {
		return 0, false
	}
	var amount time.Duration
	v2, _ := os.ReadFile(filepath.Join(dir, "cpu.stat"))
	if _, err := fmt.Sscanf(string(v2), "usage_usec %d", &amount); err == nil {
		return amount * time.Microsecond, true
	}
	v1, _ := os.ReadFile(filepath.Join(dir, "cpuacct.usage"))
	_, err := fmt.Sscanf(string(v1), "%d", &amount)
	return amount, err == nil
}

// treeCPU takes the roots with their descendants.
func treeCPU(proc procfs.FS, roots ...int) (ownCPU, error) {
	own := ownCPU{kernel: map[int]time.Duration{}}
	processes, err := proc.AllProcs()
	if err != nil {
		return own, err
	}
	used := map[int]time.Duration{}
	children := map[int][]int{}
	kthreadd := -1
	for _, process := range processes {
		stat, err := process.Stat()
		if err != nil {
			// It has ended since it was listed.
			continue
		}
		used[stat.PID] = time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
		children[stat.PPID] = append(children[stat.PPID], stat.PID)
		if stat.PPID == 0 && stat.Comm == "kthreadd" {
			kthreadd = stat.PID
		}
	}
	for _, thread := range children[kthreadd] {
		own.kernel[thread] = used[thread]
	}
	var waiting []int
	for _, root := range roots {
		if _, found := used[root]; !found {
			return own, errUnknownProcesses
		}
		waiting = append(waiting, root)
	}
	for ; len(waiting) > 0; waiting = waiting[1:] {
		pid := waiting[0]
		own.processes += used[pid]
		waiting = append(waiting, children[pid]...)
		// One root may descend from another.
		delete(used, pid)
		delete(children, pid)
	}
	return own, nil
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
	foreign := inProcesses(r.cpu) - inProcesses(before.cpu) - r.own.since(before.own).Seconds()
	return result.Measured(result.ForeignCPUFigure, "cores", result.Neither, max(foreign, 0)/r.at.Sub(before.at).Seconds())
}
