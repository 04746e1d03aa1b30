//go:build linux

package deployer

import (
	"context"
	"io"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// stopGrace is how long a tester has to write its results and clean up. It leaves time for Down within a pod's usual 30 s.
const stopGrace = 20 * time.Second

// RunCommand runs argv to its end. If ctx ends first, the command and its children are terminated, then killed.
func RunCommand(ctx context.Context, argv, env []string, stdout, stderr io.Writer) error {
	// The kernel sends Pdeathsig when the starting thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = stopGrace
	err := cmd.Run()
	if ctx.Err() == nil {
		return err
	}
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // Usually none of the group is left.
	}
	return context.Cause(ctx)
}
