// Package held drives a deployer by its command line, and holds on to what it makes: that goes even if this program is killed.
package held

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A Deployer is called many times about one cluster, or one machine.
type Deployer struct {
	program string
	// testersDir is searched for a tester before PATH is.
	testersDir string
	// dir is the deployer's --rundir. It holds the cluster's kubeconfig, so it stays out of results that may be shared.
	dir     string
	cleanup *cleanupOnKill
}

// Open starts nothing of the deployer yet.
func Open(program, testersDir string) (*Deployer, error) {
	dir, err := os.MkdirTemp("", "prowgrid-run-")
	if err != nil {
		return nil, err
	}
	cleanup, err := startCleanupOnKill(dir)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return &Deployer{program: program, testersDir: testersDir, dir: dir, cleanup: cleanup}, nil
}

// Close comes after the last call, which must have taken the cluster down.
func (d *Deployer) Close() error { return errors.Join(d.cleanup.cancel(), os.RemoveAll(d.dir)) }

// DownOnKill gives the arguments of the call that removes what outlives the calls that follow.
func (d *Deployer) DownOnKill(args []string) {
	d.cleanup.down = slices.Concat([]string{d.program}, d.identity(), args)
}

// AbortOnKill names the run, in Prow's layout, that the next call belongs to.
func (d *Deployer) AbortOnKill(runDir string) { d.cleanup.record = runDir }

// identity are the flags by which the deployer finds its cluster again.
func (d *Deployer) identity() []string {
	return []string{"--rundir=" + d.dir, "--run-id=" + filepath.Base(d.dir)}
}

func (d *Deployer) command(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, d.program, slices.Concat(d.identity(), args)...)
	cmd.Env = append(os.Environ(), "PATH="+d.testersDir+string(os.PathListSeparator)+os.Getenv("PATH"))
	// The deployer stops the tester and takes the cluster down. In a group of its own it gets Ctrl-C once, from us.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// Check makes a call that starts nothing, and keeps none of its files. refusal is the deployer's complaint, if it has one.
func (d *Deployer) Check(ctx context.Context, args []string) (refusal string, err error) {
	_, err = d.command(ctx, append([]string{"--artifacts=" + filepath.Join(d.dir, "check")}, args...)).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() && ctx.Err() == nil {
		// The deployer's usage text may come before its complaint.
		paragraphs := strings.Split(strings.TrimSpace(string(exit.Stderr)), "\n\n")
		return cmp.Or(strings.TrimPrefix(paragraphs[len(paragraphs)-1], "Error: "), exit.Error()), nil
	}
	return "", err
}

// Call runs the deployer to its end. Its output goes to the end of the log, and to the terminal.
// passed is false if the deployer says that it failed; err is for what went wrong around it.
func (d *Deployer) Call(ctx context.Context, args []string, logFile string, terminal io.Writer) (passed bool, err error) {
	log, err := os.OpenFile(logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return false, err
	}
	output := &tee{log: log, terminal: terminal}
	cmd := d.command(ctx, args)
	cmd.Stdout = output
	cmd.Stderr = output
	if err := cmd.Start(); err != nil {
		return false, errors.Join(err, log.Close())
	}
	d.cleanup.call = cmd.Process.Pid
	cleanupErr := d.cleanup.update()
	failure := cmd.Wait()
	d.cleanup.call = 0
	return failure == nil, errors.Join(cleanupErr, d.cleanup.update(), output.err, log.Close())
}

// tee never fails a write: on a full disk, a broken pipe would end the deployer before it took the cluster down.
type tee struct {
	log, terminal io.Writer
	err           error
}

func (t *tee) Write(p []byte) (int, error) {
	if t.err == nil {
		_, t.err = t.log.Write(p)
	}
	_, _ = t.terminal.Write(p)
	return len(p), nil
}
