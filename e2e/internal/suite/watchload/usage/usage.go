// Package usage reads what this process has cost, so that a run can tell its own limits from the server's.
package usage

import (
	"runtime"
	"syscall"
	"time"
)

// Usage is a process's cost over a span of time.
type Usage struct {
	CPU  time.Duration `json:"cpu"`
	Wall time.Duration `json:"wall"`
	// Cores is how many the process may use.
	Cores int `json:"cores"`
	// PeakBytes is the most resident memory that the process has had since it began.
	PeakBytes int64 `json:"peakBytes"`
}

// Busy is the share of its cores that the process used.
func (u Usage) Busy() float64 {
	return u.CPU.Seconds() / u.Wall.Seconds() / float64(u.Cores)
}

// Start begins a span, and returns the function that reads it.
func Start() func() Usage {
	began := time.Now()
	before, _ := read()
	return func() Usage {
		cpu, peak := read()
		return Usage{CPU: cpu - before, Wall: time.Since(began), Cores: runtime.GOMAXPROCS(0), PeakBytes: peak}
	}
}

func read() (cpu time.Duration, peakBytes int64) {
	var self syscall.Rusage
	// It fails only for a bad argument.
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &self)
	peakBytes = self.Maxrss
	if runtime.GOOS != "darwin" {
		peakBytes *= 1024
	}
	return time.Duration(self.Utime.Nano() + self.Stime.Nano()), peakBytes
}
