package watchload

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// outputKept is how much of a failed command's output goes into the error.
const outputKept = 2000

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

	err = shellCommand(ctx, command, output).Run()
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("not done after %s (--recovery-timeout)", timeout)
	}
	if said := endOfFile(output.Name()); said != "" {
		err = errors.Join(err, errors.New(said))
	}
	return err
}

// shellCommand runs a user's command in a process group of its own.
// That keeps it from a terminal's Ctrl-C, and lets the end of ctx kill its children too.
func shellCommand(ctx context.Context, command string, output *os.File) *exec.Cmd {
	shell := exec.CommandContext(ctx, "sh", "-c", command)
	shell.Stdout = output
	shell.Stderr = output
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	return shell
}

// endOfFile is the last of what a command printed, or "" if that cannot be read.
func endOfFile(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	// In a shorter file this fails, and the whole is read.
	_, _ = file.Seek(-outputKept, io.SeekEnd)
	said, _ := io.ReadAll(io.LimitReader(file, outputKept))
	return string(bytes.TrimSpace(said))
}
