package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/prowgrid/prowgrid/e2e"
	"github.com/prowgrid/prowgrid/generator"
)

func newRehearseCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rehearse [JOB...]",
		Short: "Run jobs as the pods that Prow would make, before they merge",
		Long: `Run jobs under Prow's own clonerefs, entrypoint and sidecar, and leave their artifacts for report.

By default they run offline on the local cluster, with stand-ins for cloud tools and deployers. A job that gets only
as far as a stand-in is reached-stand-in, never passed. With --kubeconfig they run on your cluster, in their real images.
Exits 1 if a job failed.`,
		Example: `  prowgrid rehearse JOB --repo kubernetes/kubernetes=../kubernetes
  prowgrid rehearse --changed --since=origin/main --repo org/app=. --pull=HEAD -o markdown
  prowgrid rehearse JOB --kubeconfig=$HOME/.kube/config`,
		ValidArgsFunction: a.completeJob,
	}
	options := e2e.RehearsalOptions{Progress: a.stderr}
	options.Repos = repoFlag(cmd, "clone this repository from a folder; repeatable")
	format := formatFlag(cmd, "text", "json", "markdown")
	flags := cmd.Flags()
	changed := flags.Bool("changed", false, "rehearse the jobs that diff names, one of each kind")
	since := flags.String("since", "HEAD", "the git `revision` that --changed compares with")
	flags.StringVar(&options.Pull, "pull", "",
		"merge this `revision` of its --repo folder into a presubmit; with no folder, a pull request's number")
	flags.StringVar(&options.Branch, "branch", "", "the `branch` that a presubmit or postsubmit runs on (default: the first that it would)")
	flags.StringVar(&options.Out, "out", "_artifacts", "the `folder` for results, which go in logs/JOB/N under it")
	flags.StringVar(&options.Image, "image", "", "run jobs in the image of this `tarball`, in place of this machine's programs")
	flags.StringVar(&options.StandIns, "stand-ins", "", "a `folder` of your own stand-ins, which come first on the job's PATH")
	flags.StringSliceVar(&options.Real, "real", nil, "run this machine's `program` in place of its stand-in, as in --real=go")
	flags.BoolVar(&options.FullLoad, "full-load", false, "do not shrink a load job")
	flags.StringVar(&options.Kubeconfig, "kubeconfig", "", "run on the cluster of this `file`, with real images and no stand-ins")
	flags.StringVar(&options.Namespace, "namespace", "", "the `namespace` there (default: the kubeconfig's)")
	allowPrivileged := flags.Bool("allow-privileged", false, "run privileged pods there without asking")
	for _, offlineOnly := range []string{"image", "stand-ins", "real", "full-load"} {
		cmd.MarkFlagsMutuallyExclusive("kubeconfig", offlineOnly)
	}

	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		switch {
		case len(names) == 0 && !*changed:
			return usagef("name a job, or pass --changed")
		case flags.Changed("since") && !*changed:
			return usagef("--since goes with --changed")
		case options.Kubeconfig == "" && (options.Namespace != "" || *allowPrivileged):
			return usagef("--namespace and --allow-privileged go with --kubeconfig")
		}
		if !*changed {
			*since = ""
		}
		jobs, passedOver, err := a.jobsToRehearse(cmd.Context(), names, *since)
		if err != nil {
			return err
		}
		if len(jobs) == 0 {
			fmt.Fprintf(a.stderr, "No job has changed since %s.\n", *since)
		}
		options.AllowPrivileged = func(question string) bool { return *allowPrivileged || a.confirm(cmd.Context(), question) }
		// A log comes in pieces that may split a character, which a.stderr would spell out.
		options.Log = os.Stderr
		if *format == "text" {
			options.Log = a.stdout
		}
		rehearsal, err := e2e.Rehearse(cmd.Context(), jobs, options)
		if err != nil && len(rehearsal.Jobs) == 0 {
			return err
		}
		rehearsal.PassedOver = passedOver
		err = errors.Join(err, a.printRehearsal(rehearsal, *format))
		if err == nil && rehearsal.Failed() {
			return errReported
		}
		return err
	}
	return cmd
}

// jobsToRehearse gives the named jobs and, if a revision is given, those that have changed since.
func (a *app) jobsToRehearse(ctx context.Context, names []string, since string) ([]e2e.RehearsalJob, []e2e.PassedOverJob, error) {
	project, err := generator.Open(a.dir)
	if err != nil {
		return nil, nil, err
	}
	var jobs []e2e.RehearsalJob
	for _, name := range names {
		job, err := project.Trigger(name)
		if err != nil {
			return nil, nil, err
		}
		jobs = append(jobs, e2e.RehearsalJob(job))
	}
	if since == "" {
		return jobs, nil, nil
	}
	changed, err := project.TriggerChanged(ctx, since)
	var passedOver []e2e.PassedOverJob
	for _, job := range changed {
		jobs = append(jobs, e2e.RehearsalJob(job.TriggeredJob))
		for _, name := range job.Alike {
			passedOver = append(passedOver, e2e.PassedOverJob{Name: name, Like: job.ProwJob.Spec.Job})
		}
	}
	return jobs, passedOver, err
}

func (a *app) printRehearsal(rehearsal e2e.Rehearsal, format string) error {
	switch format {
	case "json":
		return writeJSON(a.stdout, rehearsal)
	case "markdown":
		rehearsal.WriteMarkdown(a.stdout)
	default:
		rehearsal.WriteText(a.stdout)
	}
	return nil
}

// confirm asks at the terminal. With none, the answer is no.
func (a *app) confirm(ctx context.Context, question string) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return false
	}
	fmt.Fprintf(a.stderr, "%s [y/N] ", question)
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // The end of input is a no.
		answered <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answered:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}

func newStandInCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:                e2e.StandInCommand + " PROGRAM [ARG...]",
		Hidden:             true,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, argv []string) error {
			commandOf := func(args []string) string {
				found, _, _ := cmd.Root().Find(args) // The real prowgrid then refuses an unknown command.
				return strings.TrimPrefix(found.CommandPath(), cmd.Root().Name()+" ")
			}
			return e2e.StandIn(argv, commandOf, a.stdout, a.stderr)
		},
	}
}
