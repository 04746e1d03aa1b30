package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// runner runs jobs through the prowgrid program.
type runner struct {
	prowgrid, out string
	runs          int
	sides         []*side
}

// side is a job with some flags added. Drills that ask for the same side share its runs.
type side struct {
	name, role string
	args       []string
	folder     string
}

// drillSides has a baseline only if the drill compares: more healthy runs, against which both others are set.
type drillSides struct{ baseline, healthy, faulty *side }

func (d drillSides) all() []*side {
	return slices.DeleteFunc([]*side{d.baseline, d.healthy, d.faulty}, func(s *side) bool { return s == nil })
}

func newRunner(bin, out string, runs int) (*runner, error) {
	prowgrid, err := exec.LookPath(filepath.Join(bin, "prowgrid"))
	if err != nil {
		return nil, fmt.Errorf("%w; `make drills` builds it", err)
	}
	out = filepath.Join(out, time.Now().Format("20060102-150405"))
	return &runner{prowgrid: prowgrid, out: out, runs: runs}, os.MkdirAll(out, 0o755)
}

func (r *runner) sidesOf(d drill) drillSides {
	sides := drillSides{healthy: r.side(d, "healthy", d.healthy), faulty: r.side(d, "faulty", d.faulty)}
	if d.compared {
		sides.baseline = r.side(d, "baseline", d.healthy)
	}
	return sides
}

func (r *runner) side(d drill, role string, added flags) *side {
	args := []string{d.job}
	cluster := slices.Concat(d.smaller.cluster, added.cluster)
	if dir := os.Getenv(crioVariable); d.crio && dir != "" {
		cluster = append(cluster, "--runtime-bin-dir="+dir)
	}
	for _, flag := range cluster {
		args = append(args, "--deployer-flag="+flag)
	}
	args = slices.Concat(args, []string{"--"}, d.smaller.tester, added.tester)
	for _, s := range r.sides {
		if s.role == role && slices.Equal(s.args, args) {
			return s
		}
	}
	name := d.name + "-" + role
	s := &side{name: name, role: role, args: args, folder: filepath.Join(r.out, name)}
	r.sides = append(r.sides, s)
	return s
}

// run makes one more run of a side, on a new cluster. How it went is read from its results.
func (r *runner) run(ctx context.Context, s *side) {
	if ctx.Err() != nil {
		return
	}
	began := time.Now()
	cmd := exec.CommandContext(ctx, r.prowgrid, slices.Concat([]string{"run", "--out=" + s.folder}, s.args)...)
	// On an interrupt prowgrid takes its cluster down.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	said, err := cmd.CombinedOutput()
	outcome := "passed"
	if err != nil {
		outcome = "failed"
	}
	fmt.Fprintf(os.Stderr, "%s %s in %s\n", s.name, outcome, time.Since(began).Round(time.Second))
	if _, readErr := s.results(); readErr != nil {
		fmt.Fprintln(os.Stderr, strings.TrimSpace(string(said)))
	}
}
