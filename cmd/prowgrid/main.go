// Command prowgrid turns a matrix spec into Prow jobs and TestGrid dashboards, and reads their results.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/generator"
	"github.com/prowgrid/prowgrid/internal/interrupt"
	"github.com/prowgrid/prowgrid/internal/pasted"
	"github.com/prowgrid/prowgrid/internal/plaintext"
	"github.com/prowgrid/prowgrid/internal/version"
)

// app is what every command is handed.
type app struct {
	dir            string
	stdout, stderr io.Writer
}

// errReported ends a command with status 1 once it has said why.
var errReported = errors.New("problems found")

// usageError ends a command with status 2.
type usageError struct{ error }

// A statusError ends a command with a status that another program asks for. Its cause may be nil.
type statusError struct {
	status int
	cause  error
}

func (e statusError) Error() string { return fmt.Sprintf("exit status %d", e.status) }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	collectLessOften()
	ctx, stop := interrupt.Context(context.Background())
	// A second signal kills a command that is slow to notice the first.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if err := pasted.InArgs(args, "--reason"); err != nil {
		fmt.Fprintf(stderr, "prowgrid: %v\n", err)
		return 2
	}
	root := newRootCommand(&app{stdout: stdout, stderr: stderr})
	root.SetArgs(args)
	// Whatever cobra refuses before a command starts is wrong usage.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	// An error may quote any file or argument.
	stderr = plaintext.Writer(stderr)
	if exit, ok := errors.AsType[statusError](err); ok {
		if exit.cause != nil {
			fmt.Fprintf(stderr, "prowgrid: %v\n", exit.cause)
		}
		return exit.status
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return 1
	case !started || errors.As(err, &usageError{}):
		fmt.Fprintf(stderr, "prowgrid: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		return usageStatus(args)
	}
	if problems, ok := errors.AsType[*generator.Problems](err); ok {
		problems.Print(stderr)
	}
	fmt.Fprintf(stderr, "prowgrid: %v\n", err)
	return 1
}

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:           "prowgrid",
		Short:         "Turn a matrix spec into Prow jobs and TestGrid dashboards, and read their results",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", ".", "the `folder` that holds matrix/, templates/ and jobs/")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Jobs", newInitCommand(a), newImportCommand(a), newOverlapCommand(a), newGenerateCommand(a), newVerifyCommand(a),
		newListCommand(a), newTestsCommand(a), newExplainCommand(a), newDiffCommand(a), newSchemaCommand(a))
	group("Images and releases", newPinCommand(a), newReleaseCommand(a))
	group("Results", newRunCommand(a), newRehearseCommand(a), newABCommand(a), newSweepCommand(a), newCompareCommand(a), newReportCommand(a))
	root.AddCommand(newStandInCommand(a))
	return root
}
