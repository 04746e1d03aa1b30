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
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
)

// ErrFlags marks flags that the deployer or the tester refused, before anything started.
var ErrFlags = errors.New("nothing was run")

// Run runs a job options.Repeat times, each on a new cluster, and reports whether every run passed.
// Each run's outcome and folder go to stdout, and the programs' own output to stderr.
func Run(ctx context.Context, job Job, options Options, stdout, stderr io.Writer) (passed bool, err error) {
	if !filepath.IsLocal(job.Name) || strings.Contains(job.Name, "/") {
		return false, fmt.Errorf("the job's name, %q, cannot name a folder", job.Name)
	}
	p, err := newPlan(job, options)
	if err != nil {
		return false, err
	}
	if p.needsRoot() && !parts.Privileged() {
		return false, fmt.Errorf("%s runs real pods, and a local node needs root", job.Name)
	}
	programs, err := findPrograms(job.Tester)
	if err != nil {
		return false, err
	}
	if err := programs.probe(ctx, p); err != nil {
		return false, err
	}
	table := tabwriter.NewWriter(stderr, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\n\tTHE JOB\tHERE\n", job.Name)
	for _, row := range p.differences() {
		fmt.Fprintln(table, "  "+strings.Join(row[:], "\t"))
	}
	if err := table.Flush(); err != nil {
		return false, err
	}
	passed = true
	for i := range options.Repeat {
		fmt.Fprintf(stderr, "\nRun %d of %d\n", i+1, options.Repeat)
		outcome, dir, err := programs.once(ctx, p, options.Out, stderr)
		if err != nil {
			return false, err
		}
		fmt.Fprintln(stdout, outcome, dir)
		if passed = passed && outcome == artifacts.Passed; ctx.Err() != nil {
			return false, errors.New("interrupted")
		}
	}
	return passed, nil
}

// programs are the deployer, and the PATH on which it will find the tester.
type programs struct{ deployer, path string }

// findPrograms looks beside prowgrid first, so that bin/prowgrid uses the programs that were built with it.
func findPrograms(tester string) (programs, error) {
	if runtime.GOOS != "linux" {
		return programs{}, errors.New("the local cluster needs Linux; --print gives the job's command")
	}
	find := func(name string) (string, error) {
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
	deployerPath, deployerErr := find(deployer)
	testerPath, testerErr := find("kubetest2-tester-" + tester)
	return programs{deployer: deployerPath, path: filepath.Dir(testerPath) + string(os.PathListSeparator) + os.Getenv("PATH")},
		errors.Join(deployerErr, testerErr)
}

func (p programs) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.deployer, args...)
	cmd.Env = append(os.Environ(), "PATH="+p.path)
	// The deployer stops the tester and takes the cluster down. In a group of its own it gets Ctrl-C once, from us.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// probe has both programs check their flags, so that a typo is not recorded as a failed run.
func (p programs) probe(ctx context.Context, plan plan) error {
	_, err := p.command(ctx, plan.args("--help")...).Output()
	if refusal, ok := errors.AsType[*exec.ExitError](err); ok && refusal.Exited() {
		// The deployer's usage text may come before its complaint.
		said := string(refusal.Stderr)
		if _, complaint, found := strings.Cut("\n"+said, "\nError: "); found {
			said = complaint
		}
		return fmt.Errorf("%w: %s", ErrFlags, strings.TrimSpace(said))
	}
	return err
}

func (p programs) once(ctx context.Context, plan plan, out string, stderr io.Writer) (artifacts.Outcome, string, error) {
	// The run folder holds the cluster's kubeconfig, so it stays out of results that may be shared.
	runDir, err := os.MkdirTemp("", "prowgrid-run-")
	if err != nil {
		return "", "", err
	}
	defer os.RemoveAll(runDir)
	record, err := artifacts.Begin(out, plan.job.Name, plan.job.Grid, plan.job.Kind, plan.job.Axes, plan.testerArgs)
	if err != nil {
		return "", "", err
	}
	log, err := os.Create(filepath.Join(record.Dir, artifacts.LogFile))
	if err != nil {
		return "", "", errors.Join(err, record.End(artifacts.Aborted))
	}
	cmd := p.command(ctx, plan.args("--up", "--down", "--artifacts="+record.Artifacts(), "--rundir="+runDir)...)
	output := &tee{log: log, terminal: stderr}
	cmd.Stdout, cmd.Stderr = output, output
	err = cmd.Run()
	outcome := artifacts.Passed
	if _, exited := errors.AsType[*exec.ExitError](err); ctx.Err() != nil {
		outcome, err = artifacts.Aborted, nil
	} else if exited {
		outcome, err = artifacts.Failed, nil
	} else if err != nil {
		outcome = artifacts.Aborted
	}
	return outcome, record.Dir, errors.Join(err, output.err, log.Close(), record.End(outcome))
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
