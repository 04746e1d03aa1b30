package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/generator"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

func newGenerateCommand(a *app) *cobra.Command {
	var options generator.GenerateOptions
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Check the spec's jobs, then write them and the lock, all or nothing",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			update, err := generator.Generate(cmd.Context(), a.dir, options)
			if err != nil {
				return err
			}
			update.Warnings.Print(a.stderr)
			written, removed := update.Files()
			for _, name := range written {
				fmt.Fprintln(a.stdout, "wrote", plaintext.Line(name))
			}
			for _, name := range removed {
				fmt.Fprintln(a.stdout, "removed", plaintext.Line(name))
			}
			if len(written)+len(removed) == 0 {
				fmt.Fprint(a.stdout, "Up to date. ")
			}
			fmt.Fprintf(a.stdout, "%s.\n", update.Summary)
			return nil
		},
	}
	cmd.Flags().BoolVar(&options.Replan, "replan", false, "forget the lock, and choose pairwise cells and start times afresh")
	cmd.Flags().StringSliceVar(&options.Thaw, "thaw", nil, "let the jobs of this frozen `release` change; repeat it, or list several")
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("thaw", a.completeReleases)
	return cmd
}

func newVerifyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Change nothing; fail with a diff if generate would change anything",
		Args:  cobra.NoArgs,
	}
	repos := repoFlag(cmd, "also check that the files which jobs name exist in this clone, on each job's branch; repeatable")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		update, err := generator.Verify(cmd.Context(), a.dir, repos)
		if err != nil {
			return err
		}
		update.Warnings.Print(a.stderr)
		for _, note := range update.RepoNotes {
			fmt.Fprintln(a.stderr, plaintext.Line(note))
		}
		if written, removed := update.Files(); len(written)+len(removed) > 0 {
			update.WriteDiff(a.stdout)
			return errors.New("the generated files are not what the spec gives; " +
				"run `prowgrid generate`, which undoes any edit made to them by hand")
		}
		fmt.Fprintf(a.stdout, "Up to date. %s.\n", update.Summary)
		return nil
	}
	return cmd
}
