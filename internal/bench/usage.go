package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// usage is what a process took.
type usage struct{ wall, cpu, memory figure }

func measure(cmd *exec.Cmd) (usage, error) {
	fmt.Fprintln(os.Stderr, "bench:", cmd)
	start := time.Now()
	if said, err := cmd.CombinedOutput(); err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%s", cmd, err, said[max(0, len(said)-2000):])
	}
	state := cmd.ProcessState
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // which counts bytes
		peak /= 1024
	}
	return usage{figure{time.Since(start).Seconds(), "s"}, figure{(state.UserTime() + state.SystemTime()).Seconds(), "CPU s"}, figure{peak, "MiB"}}, nil
}

// medians runs the works in turn, several times over, so that a slow spell of the machine falls on all alike.
func medians(rounds int, works ...func() (usage, error)) ([]usage, error) {
	taken := make([][]usage, len(works))
	for range rounds {
		for i, work := range works {
			u, err := work()
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(os.Stderr, "bench: took %s, %s and %s\n", u.wall, u.cpu, u.memory)
			taken[i] = append(taken[i], u)
		}
	}
	result := make([]usage, len(works))
	for i, all := range taken {
		median := func(of func(usage) figure) figure {
			values := make([]float64, len(all))
			for k, u := range all {
				values[k] = of(u).value
			}
			slices.Sort(values)
			return figure{values[len(values)/2], of(all[0]).unit}
		}
		result[i] = usage{median(func(u usage) figure { return u.wall }), median(func(u usage) figure { return u.cpu }), median(func(u usage) figure { return u.memory })}
	}
	return result, nil
}
