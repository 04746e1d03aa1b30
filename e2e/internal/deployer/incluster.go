//go:build linux

package deployer

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const healthPeriod = 250 * time.Millisecond

func (s *steps) runTester(ctx context.Context) error {
	runner, ok := s.Deployer.(TesterRunner)
	if !ok || s.run.Needs == nil {
		return s.runInCluster(ctx, s.testerArgv)
	}
	return s.whileHealthy(ctx, func(ctx context.Context) error { return runner.RunTester(ctx, s.Stdout, s.Stderr) })
}

// attach asks the deployer, once, for the variables that lead to its cluster.
func (s *steps) attach(ctx context.Context) error {
	if s.env != nil {
		return nil
	}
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
	return nil
}

// runInCluster runs a tester, or a command around it, on this machine.
func (s *steps) runInCluster(ctx context.Context, argv []string) error {
	if err := s.attach(ctx); err != nil {
		return err
	}
	argv = append([]string{s.findProgram(argv[0])}, argv[1:]...)
	return s.whileHealthy(ctx, func(ctx context.Context) error { return RunCommand(ctx, argv, s.env, s.Stdout, s.Stderr) })
}

// findProgram prefers the run folder, as a tester's own children do: --pre-test-cmd=kubectl,... needs no other kubectl.
func (s *steps) findProgram(name string) string {
	if name == "" || strings.Contains(name, "/") {
		return name
	}
	own := filepath.Join(s.run.Dir, name)
	if info, err := os.Stat(own); err == nil && info.Mode().IsRegular() {
		return own
	}
	return name
}

// whileHealthy runs do, and stops it if the cluster is lost meanwhile.
func (s *steps) whileHealthy(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	watching := make(chan struct{})
	go func() {
		defer close(watching)
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-time.After(healthPeriod):
				if err := s.Deployer.Health(); err != nil {
					cancel(err)
				}
			}
		}
	}()
	err := do(ctx)
	cancel(nil)
	<-watching
	// The loss of the cluster says more than the exit status that it caused.
	if lost := s.Deployer.Health(); lost != nil {
		return lost
	}
	return err
}
