package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// linesOfLog is how much of a log's end a failure quotes.
const linesOfLog = 15

// A stage supplies the clusters on which two sides take turns. It keeps between runs whatever the sides share.
type stage struct {
	driver *driver
	dir    string
	// shared is the flags of the cluster or the machine that is kept.
	shared                     args
	keepsCluster, keepsMachine bool
	// hidesJUnit keeps Prow from showing the cases of every run beside the verdict.
	hidesJUnit bool
}

func newStage(d *driver, dir string, plans [2]plan, hidesJUnit bool) *stage {
	s := &stage{driver: d, dir: dir, hidesJUnit: hidesJUnit}
	s.shared = plans[0].deployerArgs.without("pre-test-cmd", "post-test-cmd")
	s.keepsCluster = sameCluster(plans[0], plans[1])
	s.keepsMachine = !s.keepsCluster && d.deployerName == vmDeployer && sameMachine(plans[0], plans[1])
	return s
}

func (s *stage) describe() string {
	switch {
	case s.keepsCluster:
		return "on one cluster"
	case s.keepsMachine:
		return "each run on a new cluster, on one machine"
	}
	return "each run on a new cluster"
}

func (s *stage) clusterDir() string { return filepath.Join(s.dir, "cluster") }

func (s *stage) downArgs() []string {
	return append(s.shared.only(isOfMachine), "--down", "--artifacts="+s.clusterDir())
}

// open starts the cluster, if one is shared.
func (s *stage) open(ctx context.Context) error {
	if !s.keepsCluster && !s.keepsMachine {
		return nil
	}
	s.driver.guard.down = slices.Concat([]string{s.driver.deployer}, s.driver.identity(), s.downArgs())
	if !s.keepsCluster {
		return nil
	}
	return s.call(ctx, "the cluster did not start", slices.Concat(s.shared, args{"--up", "--artifacts=" + s.clusterDir()}))
}

func (s *stage) close(ctx context.Context) error {
	if !s.keepsCluster && !s.keepsMachine {
		return nil
	}
	return errors.Join(s.call(ctx, "the cluster may be left", s.downArgs()), s.hideJUnit(s.clusterDir()))
}

func (s *stage) call(ctx context.Context, failure string, deployerArgs []string) error {
	log := filepath.Join(s.dir, "cluster-log.txt")
	passed, err := s.driver.call(ctx, deployerArgs, log, io.Discard)
	if err == nil && !passed {
		return fmt.Errorf("%s; %s", failure, endOfLog(log))
	}
	return err
}

// A sideFailure is a run that gave nothing to judge.
type sideFailure struct {
	side             int
	reason, dir, log string
}

func (f *sideFailure) Error() string {
	return fmt.Sprintf("side %s %s, so it is not judged; %s", sideNames[f.side], f.reason, endOfLog(f.log))
}

// runSide records one run under root. A run that finished counts, even if it failed a check.
func (s *stage) runSide(ctx context.Context, side int, p plan, root string) (compare.Run, error) {
	var steps []string
	switch {
	case s.keepsCluster:
		p.deployerArgs = p.deployerArgs.only(isOfMachine)
	case s.keepsMachine:
		steps = []string{"--up", "--down", "--keep-machine"}
	default:
		steps = []string{"--up", "--down"}
	}
	run, err := s.driver.record(ctx, root, p, steps, io.Discard)
	if err == nil {
		err = s.hideJUnit(run.artifacts)
	}
	if err != nil {
		return compare.Run{}, err
	}
	if ctx.Err() != nil {
		return compare.Run{}, errInterrupted
	}
	measured, err := artifacts.ReadResult(filepath.Join(run.artifacts, contract.ResultFile(p.job.Tester)))
	switch {
	case err != nil:
		return compare.Run{}, &sideFailure{side, "did not start", run.dir, run.log}
	case !measured.Finished:
		return compare.Run{}, &sideFailure{side, "broke off", run.dir, run.log}
	}
	return compare.NewRun(run.artifacts, measured), nil
}

// hideJUnit renames junit_NAME.xml to cases_NAME.xml: Prow and TestGrid read every junit*.xml under a job's artifacts.
func (s *stage) hideJUnit(dir string) error {
	if !s.hidesJUnit {
		return nil
	}
	// A call that failed at once has left no folder.
	entries, _ := os.ReadDir(dir)
	var errs []error
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), "junit"); ok {
			errs = append(errs, os.Rename(filepath.Join(dir, entry.Name()), filepath.Join(dir, "cases"+rest)))
		}
	}
	return errors.Join(errs...)
}

func endOfLog(file string) string {
	content, err := os.ReadFile(file)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	text := file + " ends:"
	for _, line := range lines[max(0, len(lines)-linesOfLog):] {
		text += "\n  " + plaintext.Blanked(line)
	}
	return text
}
