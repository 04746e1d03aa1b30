package e2e

import (
	"context"
	"io"

	"github.com/prowgrid/prowgrid/e2e/internal/run/rehearse"
	"github.com/prowgrid/prowgrid/e2e/internal/run/rehearse/standin"
)

type (
	// A RehearsalJob is a job as Prow would start it.
	RehearsalJob = rehearse.Job
	// RehearsalOptions say where and on what jobs are rehearsed.
	RehearsalOptions = rehearse.Options
	// A Rehearsal is the outcome of each job. It marshals as `prowgrid rehearse -o json` prints it.
	Rehearsal = rehearse.Report
	// A PassedOverJob was not rehearsed, because a similar job was.
	PassedOverJob = rehearse.Skipped
)

// Rehearse runs jobs as the pods that Prow would make. With an error, it gives the outcomes so far.
func Rehearse(ctx context.Context, jobs []RehearsalJob, options RehearsalOptions) (Rehearsal, error) {
	results, err := rehearse.Run(ctx, jobs, options)
	// Jobs is never nil, so that JSON shows an empty list as [].
	return Rehearsal{Jobs: append([]rehearse.Result{}, results...)}, err
}

// StandInCommand is the subcommand by which a rehearsed pod runs StandIn.
const StandInCommand = standin.Command

// StandIn takes the place of the program argv[0] inside a rehearsed pod.
// commandOf names the command that prowgrid would run with some arguments.
func StandIn(argv []string, commandOf func(args []string) string, stdout, stderr io.Writer) error {
	return standin.Serve(argv, commandOf, stdout, stderr)
}
