//go:build linux

package agent

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// stopGrace is above the time that kubetest2-local gives a tester to write its results.
const stopGrace = 30 * time.Second

// A job is a folder. Its supervisor holds the lock in it for as long as the command runs.
type job string

func (j job) path(name string) string { return filepath.Join(string(j), name) }

// start does nothing if the job was started before.
func (j job) start(request Request) error {
	if err := os.MkdirAll(string(j), 0o700); err != nil {
		return err
	}
	// The agent of a dropped connection may be starting the same job.
	starting := flock.New(j.path("starting"))
	if err := starting.Lock(); err != nil {
		return err
	}
	defer starting.Close()
	lock, err := os.OpenFile(j.path("lock"), os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	text, err := json.Marshal(request)
	if err != nil {
		return err
	}
	if err := os.WriteFile(j.path("request.json"), text, 0o600); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	supervisor := exec.Command(self, Command, "supervise", string(j))
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	supervisor.ExtraFiles = []*os.File{lock}
	return supervisor.Start()
}

// supervise runs the command, and records how it ended.
func (j job) supervise(ctx context.Context) error {
	// A cluster that the command leaves running must not inherit the lock.
	const lockFD = 3
	syscall.CloseOnExec(lockFD)
	var failure string
	if err := j.run(ctx); err != nil {
		failure = err.Error()
	}
	return os.WriteFile(j.path("ended"), []byte(failure), 0o600)
}

func (j job) run(ctx context.Context) error {
	text, err := os.ReadFile(j.path("request.json"))
	if err != nil {
		return err
	}
	var request Request
	if err := json.Unmarshal(text, &request); err != nil {
		return err
	}
	stdout, err := os.Create(j.path(Stdout))
	if err != nil {
		return err
	}
	defer stdout.Close()
	stderr, err := os.Create(j.path(Stderr))
	if err != nil {
		return err
	}
	defer stderr.Close()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for ctx.Err() == nil {
			time.Sleep(outputPeriod)
			if _, err := os.Stat(j.path("stop")); err == nil {
				stop()
			}
		}
	}()
	command := exec.CommandContext(ctx, request.Argv[0], request.Argv[1:]...)
	command.Dir = string(j)
	command.Env = slices.Concat(os.Environ(), request.Env, []string{inJobVariable + "=1"})
	command.Stdout = stdout
	command.Stderr = stderr
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = stopGrace
	return command.Run()
}

func (j job) askToStop() error { return os.WriteFile(j.path("stop"), nil, 0o600) }

func (j job) running() (bool, error) {
	lock, err := os.Open(j.path("lock"))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer lock.Close()
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return true, nil
	}
	return false, err
}

// failure is how a job that no longer runs has ended, or "" if well.
func (j job) failure() string {
	failure, err := os.ReadFile(j.path("ended"))
	if err != nil {
		return "it left no exit status: the machine restarted, or ran out of memory or disk"
	}
	return string(failure)
}

// stopAll ends the jobs in a folder, such as those that a killed deployer left running.
func stopAll(ctx context.Context, folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		j := job(filepath.Join(folder, entry.Name()))
		if err := j.askToStop(); err != nil {
			return err
		}
		for ctx.Err() == nil {
			running, err := j.running()
			if err != nil {
				return err
			}
			if !running {
				break
			}
			time.Sleep(outputPeriod)
		}
	}
	return context.Cause(ctx)
}
