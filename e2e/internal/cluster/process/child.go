//go:build linux

// Package process starts, watches and stops the programs of a local cluster.
package process

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
)

// Child is a running program that cannot outlive this one.
type Child struct {
	Name string

	cmd    *exec.Cmd
	log    *os.File
	done   chan struct{}
	killed atomic.Bool
}

// Self runs this program again, even if its file has since been replaced or hidden by a mount.
func Self(args ...string) *exec.Cmd {
	return &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{os.Args[0]}, args...)}
}

// Start runs cmd with its output in log, which must be open for reading too.
func Start(name string, cmd *exec.Cmd, log *os.File) (*Child, error) {
	child := &Child{Name: name, cmd: cmd, log: log, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	started := make(chan error)
	go func() {
		// The kernel sends Pdeathsig when the starting thread ends, so that thread stays until the child has gone.
		runtime.LockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // Crash reads the status.
			close(child.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	return child, nil
}

// Kill ends the child at once, and waits for it.
func (c *Child) Kill() {
	c.killed.Store(true)
	_ = c.cmd.Process.Kill() // It fails only if the child has already gone.
	<-c.done
}

// Crash waits for the child to end. Unless Kill ended it, that is an error.
func (c *Child) Crash() error {
	<-c.done
	if c.killed.Load() {
		return nil
	}
	return c.Explain(fmt.Errorf("%s died (%s)", c.Name, c.cmd.ProcessState))
}

// Explain adds the end of the child's log to err.
func (c *Child) Explain(err error) error { return WithLog(err, c.log) }

// lastWords begin the line with which a program gives up: cobra's, Go's and klog's.
var lastWords = regexp.MustCompile(`^(Error: |panic: |F\d{4} )`)

// WithLog adds the last lines of log to err, if there is a log.
func WithLog(err error, log *os.File) error {
	const maxBytes, maxLines, maxWidth = 128 << 10, 15, 600
	if log == nil {
		return err
	}
	info, statErr := log.Stat()
	if statErr != nil || info.Size() == 0 {
		return fmt.Errorf("%w; its log, %s, is empty", err, log.Name())
	}
	end := make([]byte, min(info.Size(), maxBytes))
	n, _ := log.ReadAt(end, info.Size()-int64(len(end)))
	lines := strings.Split(string(bytes.TrimSpace(end[:n])), "\n")
	cut := max(0, len(lines)-maxLines)
	var text strings.Builder
	for i, line := range lines {
		// A usage text or a stack trace can push the cause far from the end.
		if i >= cut || lastWords.MatchString(line) {
			fmt.Fprintf(&text, "\n    %.*s", maxWidth, line)
		}
	}
	return fmt.Errorf("%w; %s ends:%s", err, log.Name(), text.String())
}
