//go:build linux

package process

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

// ID names a process for a later run of this program. Unlike a bare pid, it never comes to mean another one.
type ID struct {
	PID   int    `json:"pid"`
	Birth string `json:"birth"`
}

// Identify gives the ID of a running process.
func Identify(pid int) ID {
	birth, _ := inspect(pid)
	return ID{PID: pid, Birth: birth}
}

// Alive says whether the process still runs.
func (id ID) Alive() bool {
	birth, running := inspect(id.PID)
	return running && birth == id.Birth
}

// Stop terminates the process, then kills it, and waits until it has gone.
func (id ID) Stop() error {
	if id.end(syscall.SIGTERM, 10*time.Second) || id.end(syscall.SIGKILL, time.Minute) {
		return nil
	}
	return fmt.Errorf("process %d still runs a minute after it was killed", id.PID)
}

func (id ID) end(signal syscall.Signal, patience time.Duration) bool {
	if id.Alive() {
		_ = syscall.Kill(id.PID, signal) // What counts is whether it ends.
	}
	for deadline := time.Now().Add(patience); id.Alive(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func inspect(pid int) (birth string, running bool) {
	// Fields of proc_pid_stat(5), counted from the one after the program's name.
	const state, threads, startTime = 0, 17, 19
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startTime {
		return "", false
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	// The first thread is a zombie while the others are still ending.
	ended := fields[state] == "Z" && fields[threads] == "1"
	return strings.TrimSpace(string(boot)) + "/" + fields[startTime], !ended
}
