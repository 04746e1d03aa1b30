//go:build linux

// Package deployer is the deployer's side of kubetest2's exec protocol.
// Upstream's kubetest2 only finds the deployer and passes on its arguments; the flags, steps and reports are all here.
package deployer

import (
	"context"
	"fmt"
	"io"
	"os/exec"

	"github.com/spf13/pflag"

	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/pasted"
)

// Run is what one call asks for. Its paths are absolute.
type Run struct {
	ID              string
	IDGiven         bool   // by --run-id
	Home            string // --rundir, whether or not the run folder is moved into the artifacts
	Dir             string // the run folder, which is first on the tester's PATH
	Artifacts       string
	Build, Up, Down bool
	// Tester is the NAME of --test, or empty.
	Tester     string
	TesterArgs []string
	// Needs is what the tester asks of the cluster. It is nil with no tester, or one that is not prowgrid's.
	Needs *suite.Needs
}

// Deployer makes clusters of one kind.
type Deployer interface {
	// Configure checks the deployer's flags, before anything is made.
	Configure(Run) error
	Build(context.Context) error
	Up(context.Context) error
	// Attach readies the cluster, which an earlier call may have started, for a tester, and gives the variables that lead to it.
	Attach(context.Context) (env []string, err error)
	// Health is why the attached cluster is lost, or nil. It is polled while a tester runs.
	Health() error
	// Down gets a context that no signal ends, so that an interrupted run still cleans up.
	Down(context.Context) error
}

// A LogCollector has logs to bring into the artifacts. It is asked before Down, whether or not the steps before passed.
type LogCollector interface {
	CollectLogs(context.Context) error
}

// A TesterRunner runs prowgrid's own testers itself, beside a cluster that is on another machine. Attach is not called for them.
type TesterRunner interface {
	RunTester(ctx context.Context, stdout, stderr io.Writer) error
}

// An Equipper has flags that add to a cluster that is already up, such as an image to load.
// If the call has no other step, it is attached for their sake.
type Equipper interface {
	HasEquipment() bool
}

// Program is a deployer as a command.
type Program struct {
	Name     string // as in "kubetest2 NAME"
	Version  string
	About    string // opens the usage text
	Flags    *pflag.FlagSet
	Deployer Deployer

	Stdout, Stderr io.Writer
}

// Main runs the steps that args ask for, and gives the exit status: 0 or 1.
// When ctx ends it stops the step in hand, still runs Down if asked, writes its report and fails.
func (p Program) Main(ctx context.Context, args []string) int {
	if err := p.run(ctx, args); err != nil {
		fmt.Fprintf(p.Stderr, "Error: %v\n", err)
		return 1
	}
	return 0
}

func (p Program) run(ctx context.Context, args []string) error {
	var opts options
	common := opts.flags()
	all := pflag.NewFlagSet(p.Name, pflag.ContinueOnError)
	all.SetOutput(io.Discard)
	all.AddFlagSet(common)
	all.AddFlagSet(p.Flags)
	usage := fmt.Sprintf("%s\nFlags:\n%s\nDeployer flags:\n%s", p.About, common.FlagUsages(), p.Flags.FlagUsages())

	if err := pasted.InArgs(args); err != nil {
		return err
	}
	deployerArgs, testerArgs := splitArgs(args)
	if err := all.Parse(deployerArgs); err != nil && !opts.help {
		fmt.Fprintln(p.Stderr, usage)
		return err
	}
	var tester []string
	var needs *suite.Needs
	if opts.tester != "" {
		program := contract.TesterProgram(opts.tester)
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("unable to find tester %s: %w", opts.tester, err)
		}
		probed, err := suite.Probe(ctx, program, testerArgs)
		if err != nil {
			return err
		}
		tester = append([]string{probed.Path}, testerArgs...)
		needs = probed.Needs
		usage += fmt.Sprintf("\nTester flags (%s):\n%s", opts.tester, probed.Usage)
	}
	if len(args) == 0 || opts.help {
		fmt.Fprint(p.Stdout, usage)
		return nil
	}
	if all.NArg() > 0 {
		fmt.Fprintf(p.Stderr, "Warning: ignoring %q, as kubetest2 does; write a flag's value as --flag=value\n", all.Args())
	}
	if tester == nil && len(testerArgs) > 0 {
		fmt.Fprintf(p.Stderr, "Warning: ignoring %q, because no --test names a tester\n", testerArgs)
	}
	run, err := opts.resolve(testerArgs)
	if err != nil {
		return err
	}
	run.Needs = needs
	if err := p.Deployer.Configure(run); err != nil {
		return err
	}
	return (&steps{Program: p, options: opts, run: run, testerArgv: tester}).runAll(ctx)
}
