package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/e2e"
	"github.com/prowgrid/prowgrid/generator"
	"github.com/prowgrid/prowgrid/internal/contract"
)

func newRunCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run JOB [-- TESTER-FLAGS]",
		Short: "Run a density or watch job on this machine or another, or print any job's command",
		Long: `Run a job's tester, with the job's own flags and cluster settings, on this machine or on --host.
Flags after -- override the job's. Results land in Prow's artifact layout, ready for compare and report.`,
		Example: `  prowgrid run JOB --repeat 6 -- --duration=5s
  prowgrid run JOB --host root@lab-arm64
  prowgrid run JOB --print`,
		Args: func(cmd *cobra.Command, args []string) error {
			if wordsBeforeDash(cmd, args) != 1 {
				return errors.New("name one job, and put the tester's flags after --")
			}
			return nil
		},
		ValidArgsFunction: a.completeJob,
	}
	var call e2e.Call
	flags := cmd.Flags()
	printOnly := flags.Bool("print", false, "print the job's exact command, and run nothing")
	out := flags.String("out", "_artifacts", "the `folder` for results, which go in logs/JOB/N under it")
	flags.IntVar(&call.Runs, "repeat", 1, "run `N` times, each on a new cluster")
	addPlaceFlags(cmd, &call)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		call.TesterFlags = args[1:]
		switch {
		case call.Runs < 1:
			return usagef("--repeat must be at least 1, not %d", call.Runs)
		case *printOnly && len(call.TesterFlags)+len(call.DeployerFlags)+len(call.Host) > 0:
			return usagef("--print gives the job's own command, so it takes no flags for the tester or the deployer")
		case *printOnly:
			return a.printCommand(args[0])
		}
		job, err := a.suiteJob(args[0])
		if err != nil {
			return err
		}
		passed, err := e2e.Run(cmd.Context(), job, call, *out, a.stdout, a.stderr)
		switch {
		case errors.Is(err, e2e.ErrFlags):
			return usageError{err}
		case err == nil && !passed:
			return errReported
		}
		return err
	}
	return cmd
}

func wordsBeforeDash(cmd *cobra.Command, args []string) int {
	if cmd.ArgsLenAtDash() < 0 {
		return len(args)
	}
	return cmd.ArgsLenAtDash()
}

// addPlaceFlags adds the flags that say where a job runs.
func addPlaceFlags(cmd *cobra.Command, call *e2e.Call) {
	flags := cmd.Flags()
	flags.StringVar(&call.Host, "host", "", "run on the machine at `USER@ADDRESS[:PORT]`, by SSH, through kubetest2-vm")
	flags.StringArrayVar(&call.DeployerFlags, "deployer-flag", nil,
		"a `flag` for the deployer, as in --deployer-flag=--fake-nodes=10; repeatable")
	for name, usage := range map[string]string{
		"ssh-key":         "the private key `file` for --host",
		"ssh-known-hosts": "the `file` that holds the key of --host",
	} {
		flags.Func(name, usage, func(file string) error {
			call.DeployerFlags = append(call.DeployerFlags, "--"+name+"="+file)
			return nil
		})
	}
}

func (a *app) printCommand(name string) error {
	project, err := generator.Open(a.dir)
	if err != nil {
		return err
	}
	command, err := project.ShellCommand(name)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(a.stdout, command)
	return err
}

// suiteJob finds a job that runs one of prowgrid's suites.
func (a *app) suiteJob(name string) (contract.Job, error) {
	project, err := generator.Open(a.dir)
	if err != nil {
		return contract.Job{}, err
	}
	job, err := project.Kubetest2Job(name)
	if err == nil && !contract.IsSuite(job.Command.Tester.Name.Text) {
		return contract.Job{}, fmt.Errorf("%s is not a %s job, so it cannot run on the local cluster.\n"+
			"`prowgrid run %s --print` gives its exact command, to run with the job's image and cloud account",
			job.Name, strings.Join(contract.Suites, " or "), name)
	}
	return job, err
}
