package main

import (
	"errors"
	"fmt"
	"maps"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/e2e"
	"github.com/prowgrid/prowgrid/generator"
)

func newRunCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run JOB [-- TESTER-FLAGS]",
		Short: "Run a density or watch job on a local cluster, or print any job's command",
		Long: `Run a job's tester, with the job's own flags, through kubetest2-local. Flags after -- override the job's.
Results land in Prow's artifact layout, ready for compare and report.`,
		Example: `  prowgrid run JOB --repeat 6 -- --duration=5s
  prowgrid run JOB --print`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash >= 0 || len(args) != 1) {
				return errors.New("name one job, and put the tester's flags after --")
			}
			return nil
		},
		ValidArgsFunction: a.completeJob,
	}
	var options e2e.RunOptions
	flags := cmd.Flags()
	printOnly := flags.Bool("print", false, "print the job's exact command, and run nothing")
	flags.StringVar(&options.Out, "out", "_artifacts", "the `folder` for results, which go in logs/JOB/N under it")
	flags.IntVar(&options.Repeat, "repeat", 1, "run `N` times, each on a new cluster")
	flags.StringArrayVar(&options.DeployerArgs, "deployer-flag", nil, "a `flag` for kubetest2-local, as in --deployer-flag=--fake-nodes=10; repeatable")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.TesterArgs = args[1:]
		switch {
		case options.Repeat < 1:
			return usagef("--repeat must be at least 1, not %d", options.Repeat)
		case *printOnly && len(options.TesterArgs)+len(options.DeployerArgs) > 0:
			return usagef("--print gives the job's own command, so it takes no flags for the tester or the deployer")
		}
		project, err := generator.Open(a.dir)
		if err != nil {
			return err
		}
		command, err := project.Command(args[0])
		switch {
		case err != nil:
			return err
		case *printOnly:
			_, err = fmt.Fprintln(a.stdout, command.Shell)
			return err
		case !e2e.RunsLocally(command.Tester):
			return fmt.Errorf("%s is not a node-density or watch-load job, so it cannot run on the local cluster.\n"+
				"`prowgrid run %s --print` gives its exact command, to run with the job's image and cloud account", command.Name, args[0])
		}
		passed, err := e2e.Run(cmd.Context(), localJob(project, command), options, a.stdout, a.stderr)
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

func localJob(project *generator.Project, command generator.JobCommand) e2e.Job {
	job := e2e.Job{Name: command.Name, Axes: command.Axes, Deployer: command.Deployer, Tester: command.Tester,
		DeployerArgs: command.DeployerArgs, TesterArgs: command.TesterArgs, Unresolved: command.Unresolved}
	for _, listed := range project.List().Jobs {
		if listed.Name == job.Name && maps.Equal(listed.Axes, job.Axes) {
			job.Grid, job.Kind = listed.Grid, listed.Kind
		}
	}
	return job
}
