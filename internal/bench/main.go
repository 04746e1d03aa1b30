// Command bench measures the programs beside their peers, and prints ratios from that one run. `make bench` runs it.
//
// Peers: $KOPS_JOBS is a copy of test-infra's config/jobs/kubernetes/kops, run with $PYTHON; kube-burner comes from $KUBE_BURNER or PATH.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// bench is one run.
type bench struct {
	bin, scratch string
	// table is a file, since the parts that need a cluster run in a child of the deployer.
	table *os.File
}

type part struct {
	measure func(*bench) error
	// deployerFlags is nil for a part that needs no cluster.
	deployerFlags []string
}

var parts = map[string]part{
	"generate": {measure: (*bench).generate},
	"tests":    {measure: (*bench).tests},
	"nodes":    {measure: (*bench).nodes},
	"density":  {(*bench).density, []string{"--control-plane-only=false"}},
	"watch":    {(*bench).watch, []string{"--control-plane-only=true"}},
}

const scratchVariable = "PROWGRID_BENCH_SCRATCH"

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	flag.Parse()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	b := &bench{bin: filepath.Dir(filepath.Dir(self)), scratch: os.Getenv(scratchVariable)}
	inCluster := b.scratch != ""
	if !inCluster {
		if b.scratch, err = os.MkdirTemp("", "prowgrid-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(b.scratch)
	}
	if b.table, err = os.OpenFile(filepath.Join(b.scratch, "table"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err != nil {
		return err
	}
	defer b.table.Close()
	for _, name := range flag.Args() {
		switch p, known := parts[name]; {
		case !known:
			return fmt.Errorf("there is no part %q; the parts are generate, tests, nodes, density and watch", name)
		case inCluster:
			return p.measure(b)
		case p.deployerFlags == nil:
			err = errors.Join(err, p.measure(b))
		default:
			err = errors.Join(err, b.underDeployer(self, name, p.deployerFlags))
		}
	}
	rows, readErr := os.ReadFile(b.table.Name())
	fmt.Printf("\n%s/%s, %d cores\n\n| Work | Ours | Beside | Ratio | Target |\n|---|---|---|---|---|\n%s", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), rows)
	return errors.Join(err, readErr)
}

func (b *bench) underDeployer(self, name string, flags []string) error {
	cmd := exec.Command(b.program("kubetest2-local"), append(flags, "--up", "--down", "--pre-test-cmd=$PROWGRID_BENCH,"+name,
		"--artifacts="+filepath.Join(b.scratch, name), "--rundir="+filepath.Join(b.scratch, "run"))...)
	cmd.Env = append(os.Environ(), "PROWGRID_BENCH="+self, scratchVariable+"="+b.scratch)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s was not measured: %w", name, err)
	}
	return nil
}

func (b *bench) program(name string) string { return filepath.Join(b.bin, name) }

// figure is a measured amount.
type figure struct {
	value float64
	unit  string
}

func (f figure) String() string {
	if f.value >= 100 {
		return fmt.Sprintf("%.0f %s", f.value, f.unit)
	}
	return fmt.Sprintf("%.3g %s", f.value, f.unit)
}

// atMost adds a row whose target is that ours is at most limit times theirs. A small limit reads as a speed-up.
func (b *bench) atMost(work string, ours figure, peer string, theirs figure, limit float64) {
	ratio := ours.value / theirs.value
	verdict := map[bool]string{true: "met", false: "**missed**"}[ratio <= limit]
	shown, target := fmt.Sprintf("%.2f", ratio), fmt.Sprintf("at most %g", limit)
	if limit < 0.1 {
		shown, target = fmt.Sprintf("%.1f times as fast", 1/ratio), fmt.Sprintf("%g times", 1/limit)
	}
	b.row(work, ours.String(), peer+": "+theirs.String(), shown, target+": "+verdict)
}

func (b *bench) missing(work, peer, advice string) {
	b.row(work, "", peer+": **not measured**; "+advice, "", "")
}

func (b *bench) row(cells ...string) { fmt.Fprintf(b.table, "| %s |\n", strings.Join(cells, " | ")) }

// peer finds a program by its variable, or else on PATH.
func peer(variable, name string) (string, error) {
	return exec.LookPath(cmp.Or(os.Getenv(variable), name))
}
