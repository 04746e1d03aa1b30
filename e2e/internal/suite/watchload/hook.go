package watchload

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// hookOutputKept is how much of a failed command's output goes into the error.
const hookOutputKept = 2000

// runHook runs a user's command to its end or its timeout, even if ctx has ended: etcd must not be left half stopped.
func runHook(ctx context.Context, command string, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	// A file and not a pipe, which an etcd started in the background would hold open.
	output, err := os.CreateTemp("", "watch-load-hook-")
	if err != nil {
		return err
	}
	defer os.Remove(output.Name())
	defer output.Close()

	shell := exec.CommandContext(ctx, "sh", "-c", command)
	shell.Stdout, shell.Stderr = output, output
	// Its own group keeps it from a terminal's Ctrl-C, and lets a timeout end its children.
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	if err = shell.Run(); err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("not done after %s (--recovery-timeout)", timeout)
	}
	if said, _ := os.ReadFile(output.Name()); len(said) > 0 {
		err = errors.Join(err, errors.New(string(bytes.TrimSpace(said[max(0, len(said)-hookOutputKept):]))))
	}
	return err
}
