//go:build linux

package deployer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

// steps is one run through Build, Up, PreTestCmd, Test, PostTestCmd, CollectLogs and Down.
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
	if err := s.beginArtifacts(); err != nil {
		// An earlier call's machine must go, even if nothing can be written here.
		if s.down && !s.up {
			return errors.Join(err, s.Deployer.Down(context.WithoutCancel(ctx)))
		}
		return err
	}
	if s.build {
		if err := s.step("Build", func() error { return s.Deployer.Build(ctx) }); err != nil {
			return err
		}
	}
	err := s.upAndTest(ctx)
	err = errors.Join(err, s.collectLogs(ctx))
	if s.down {
		err = errors.Join(err, s.step("Down", func() error { return s.Deployer.Down(context.WithoutCancel(ctx)) }))
	}
	if err == nil {
		return context.Cause(ctx)
	}
	return err
}

func (s *steps) beginArtifacts() error {
	if err := errors.Join(os.MkdirAll(s.run.Dir, 0o755), os.MkdirAll(s.run.Artifacts, 0o755)); err != nil {
		return err
	}
	metadata := map[string]string{"kubetest-version": os.Getenv("KUBETEST2_VERSION"), "deployer-version": s.Version}
	return errors.Join(result.WriteMetadata(s.run.Artifacts, metadata), s.report())
}

// Collecting logs must leave time for Down: Prow's grace after a signal can be as short as 15 minutes, and a person's is shorter.
const (
	logsPatience            = 5 * time.Minute
	logsPatienceAfterSignal = 30 * time.Second
)

func (s *steps) collectLogs(ctx context.Context) error {
	collector, ok := s.Deployer.(LogCollector)
	if !ok || !s.usesCluster() {
		return nil
	}
	patience := logsPatience
	if ctx.Err() != nil {
		patience = logsPatienceAfterSignal
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	return s.step("CollectLogs", func() error { return collector.CollectLogs(ctx) })
}

func (s *steps) usesCluster() bool {
	return s.up || s.down || s.testerArgv != nil || len(s.preTest) > 0 || len(s.postTest) > 0
}

func (s *steps) upAndTest(ctx context.Context) error {
	if equipper, ok := s.Deployer.(Equipper); ok && equipper.HasEquipment() && !s.usesCluster() {
		return s.step("Equip", func() error { return s.attach(ctx) })
	}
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
		err = s.step("Test", func() error { return s.runTester(ctx) })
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
	suite := result.Suite{Name: kubetest2.Program, Seconds: time.Since(s.started).Seconds(), Cases: s.cases}
	return result.WriteJUnit(filepath.Join(s.run.Artifacts, "junit_runner.xml"), suite)
}
