package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/internal/contract"
)

func deployerProgram(name string) string { return "kubetest2-" + name }

// A driver calls one deployer with one tester. All its calls are about the same run of that deployer.
type driver struct {
	deployerName     string
	deployer, tester string
	// dir is the deployer's --rundir. It holds the cluster's kubeconfig, so it stays out of results that may be shared.
	dir   string
	guard *guard
}

func newDriver(deployer, tester string) (*driver, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("the deployers need Linux; `prowgrid run JOB --print` gives the job's command")
	}
	d := &driver{deployerName: deployer}
	var deployerErr, testerErr error
	d.deployer, deployerErr = findProgram(deployerProgram(deployer))
	d.tester, testerErr = findProgram(contract.TesterProgram(tester))
	err := errors.Join(deployerErr, testerErr)
	if err != nil {
		return nil, err
	}
	d.dir, err = os.MkdirTemp("", "prowgrid-run-")
	if err != nil {
		return nil, err
	}
	d.guard, err = startGuard(d.dir)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(d.dir))
	}
	return d, nil
}

func (d *driver) close() error { return errors.Join(d.guard.release(), os.RemoveAll(d.dir)) }

// findProgram looks beside prowgrid first, so that bin/prowgrid uses the programs that were built with it.
func findProgram(name string) (string, error) {
	if self, err := os.Executable(); err == nil {
		if found, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
			return found, nil
		}
	}
	found, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is neither beside prowgrid nor on PATH; `make build` or `go install ./cmd/...` makes it", name)
	}
	return found, nil
}

func (d *driver) probeTester(ctx context.Context, testerArgs []string) (*suite.Needs, error) {
	probed, err := suite.Probe(ctx, d.tester, testerArgs)
	return probed.Needs, err
}

// identity are the flags by which the deployer finds its cluster again.
func (d *driver) identity() []string {
	return []string{"--rundir=" + d.dir, "--run-id=" + filepath.Base(d.dir)}
}

func (d *driver) command(ctx context.Context, deployerArgs []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, d.deployer, slices.Concat(d.identity(), deployerArgs)...)
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(d.tester)+string(os.PathListSeparator)+os.Getenv("PATH"))
	// The deployer stops the tester and takes the cluster down. In a group of its own it gets Ctrl-C once, from us.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// check makes a call that starts nothing, so that a typo is not recorded as a failed run.
func (d *driver) check(ctx context.Context, deployerArgs []string) error {
	_, err := d.command(ctx, deployerArgs).Output()
	if refusal, ok := errors.AsType[*exec.ExitError](err); ok && refusal.Exited() {
		// The deployer's usage text may come before its complaint.
		paragraphs := strings.Split(strings.TrimSpace(string(refusal.Stderr)), "\n\n")
		return fmt.Errorf("%w: %s", ErrFlags, strings.TrimPrefix(paragraphs[len(paragraphs)-1], "Error: "))
	}
	return err
}

// checkPlan has both programs check the names of their flags.
func (d *driver) checkPlan(ctx context.Context, p plan) error {
	if d.deployerName == localDeployer && p.needsRoot() && !parts.Privileged() {
		return fmt.Errorf("%s runs real pods, and a local node needs root", p.job.Name)
	}
	return d.check(ctx, p.command("--help"))
}

// call runs the deployer to its end. Its output goes to the end of the log, and to the terminal.
// passed is false if the deployer says that it failed; err is for what went wrong around it.
func (d *driver) call(ctx context.Context, deployerArgs []string, logFile string, terminal io.Writer) (passed bool, err error) {
	log, err := os.OpenFile(logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return false, err
	}
	output := &tee{log: log, terminal: terminal}
	cmd := d.command(ctx, deployerArgs)
	cmd.Stdout = output
	cmd.Stderr = output
	if err := cmd.Start(); err != nil {
		return false, errors.Join(err, log.Close())
	}
	d.guard.deployer = cmd.Process.Pid
	guardErr := d.guard.update()
	failure := cmd.Wait()
	d.guard.deployer = 0
	return failure == nil, errors.Join(guardErr, d.guard.update(), output.err, log.Close())
}

// record makes a call with the plan's tester, as the job's next run under root. It gives the run's outcome and folders.
func (d *driver) record(ctx context.Context, root string, p plan, steps []string, terminal io.Writer) (recorded, error) {
	run, err := artifacts.Begin(root, p.job.Name, p.job.Grid, p.job.Kind, p.job.Axes, p.testerArgs)
	if err != nil {
		return recorded{}, err
	}
	done := recorded{dir: run.Dir, artifacts: run.Artifacts(), log: filepath.Join(run.Dir, artifacts.LogFile)}
	d.guard.record = run.Dir
	passed, err := d.call(ctx, p.command(append(steps, "--artifacts="+done.artifacts)...), done.log, terminal)
	switch {
	case ctx.Err() != nil:
		done.outcome = artifacts.Aborted
		err = nil
	case passed:
		done.outcome = artifacts.Passed
	case err != nil:
		done.outcome = artifacts.Aborted
	default:
		done.outcome = artifacts.Failed
	}
	return done, errors.Join(err, run.End(done.outcome))
}

// recorded is a run that has ended.
type recorded struct {
	outcome             artifacts.Outcome
	dir, artifacts, log string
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
