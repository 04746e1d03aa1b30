//go:build linux

package deployer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// steps is one run through Build, Up, PreTestCmd, Test, PostTestCmd and Down.
type steps struct {
	Program
	options
	run        Run
	testerArgv []string

	started time.Time
	cases   []result.Case
	env     []string // the tester's, once the cluster is attached
}

func (s *steps) runAll(ctx context.Context) error {
	s.started = time.Now()
	if err := errors.Join(os.MkdirAll(s.run.Dir, 0o755), os.MkdirAll(s.run.Artifacts, 0o755)); err != nil {
		return err
	}
	metadata := map[string]string{"kubetest-version": os.Getenv("KUBETEST2_VERSION"), "deployer-version": s.Version}
	if err := errors.Join(result.WriteMetadata(s.run.Artifacts, metadata), s.report()); err != nil {
		return err
	}
	if s.build {
		if err := s.step("Build", func() error { return s.Deployer.Build(ctx) }); err != nil {
			return err
		}
	}
	err := s.upAndTest(ctx)
	if s.down {
		err = errors.Join(err, s.step("Down", s.Deployer.Down))
	}
	if err == nil {
		return context.Cause(ctx)
	}
	return err
}

func (s *steps) upAndTest(ctx context.Context) error {
	if s.up {
		if err := s.step("Up", func() error { return s.Deployer.Up(ctx) }); err != nil {
			return err
		}
	}
	command := func(argv []string) func() error { return func() error { return s.runInCluster(ctx, argv) } }
	if len(s.preTest) > 0 {
		if err := s.step("PreTestCmd", command(expand(s.preTest))); err != nil {
			return err
		}
	}
	var err error
	if s.testerArgv != nil {
		err = s.step("Test", command(s.testerArgv))
	}
	// After a signal there is time for Down alone.
	if len(s.postTest) > 0 && ctx.Err() == nil {
		err = errors.Join(err, s.step("PostTestCmd", command(expand(s.postTest))))
	}
	return err
}

// step runs do as a case of junit_runner.xml. The case fails until it has ended, so that a killed run cannot look green.
func (s *steps) step(name string, do func() error) error {
	var err error
	if name == "Test" && s.skipTestJUnit {
		err = do()
	} else {
		s.cases = append(s.cases, result.Case{Name: name, Failure: "the step has not ended: it is still going, or the deployer was killed"})
		// The report after the step gives any error. A full disk must not keep Down from running.
		_ = s.report()
		started := time.Now()
		err = do()
		done := result.Case{Name: name, Seconds: time.Since(started).Seconds()}
		if err != nil {
			done.Failure = err.Error()
		}
		s.cases[len(s.cases)-1] = done
		err = errors.Join(err, s.report())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (s *steps) report() error {
	suite := result.Suite{Name: "kubetest2", Seconds: time.Since(s.started).Seconds(), Cases: s.cases}
	return result.WriteJUnit(filepath.Join(s.run.Artifacts, "junit_runner.xml"), suite)
}

// runInCluster runs a tester or a command around it, and stops it if the cluster is lost meanwhile.
func (s *steps) runInCluster(ctx context.Context, argv []string) error {
	if s.env == nil {
		cluster, err := s.Deployer.Attach(ctx)
		if err != nil {
			return err
		}
		s.env = slices.Concat(os.Environ(), cluster, []string{
			"PATH=" + s.run.Dir + string(filepath.ListSeparator) + os.Getenv("PATH"),
			"ARTIFACTS=" + s.run.Artifacts,
			"KUBETEST2_RUN_DIR=" + s.run.Dir,
			"KUBETEST2_RUN_ID=" + s.run.ID,
		})
	}
	// As for a tester's own children, a program in the run folder comes first: --pre-test-cmd=kubectl,... needs no other.
	if own := filepath.Join(s.run.Dir, argv[0]); argv[0] != "" && !strings.Contains(argv[0], "/") {
		if info, err := os.Stat(own); err == nil && info.Mode().IsRegular() {
			argv = append([]string{own}, argv[1:]...)
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	watching := make(chan struct{})
	go func() {
		defer close(watching)
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-time.After(250 * time.Millisecond):
				if err := s.Deployer.Health(); err != nil {
					cancel(err)
				}
			}
		}
	}()
	err := RunCommand(ctx, argv, s.env, s.Stdout, s.Stderr)
	cancel(nil)
	<-watching
	// The loss of the cluster says more than the exit status that it caused.
	if lost := s.Deployer.Health(); lost != nil {
		return lost
	}
	return err
}
