package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/generator"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// newCommandGroup makes a command that only holds others. Left to itself, cobra answers a misspelt one with help and status 0.
func newCommandGroup(use, short string, members ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usagef("%s needs a command", use) },
	}
	group.AddCommand(members...)
	return group
}

func newReleaseCommand(a *app) *cobra.Command {
	cut := &cobra.Command{
		Use:               "cut RELEASE",
		Short:             "Add a release whose jobs are master's, on its own branch and pins",
		Example:           "  prowgrid release cut 1.38 && prowgrid generate",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			change, err := generator.CutRelease(cmd.Context(), a.dir, args[0])
			if err != nil {
				return err
			}
			printReleaseChange(a, change)
			printSection(a, "The new jobs differ from master's in:", change.Differences)
			printSection(a, "These lines keep jobs of master's from the release:", change.MasterOnly)
			printSection(a, "These grids give the release jobs that master lacks, so check that they suit it:", change.WithoutMaster)
			printSection(a, "Remove fork-per-release here, or test-infra's config-forker will copy these jobs again:", change.Forked)
			printSection(a, "Declare these dashboards in TestGrid's configuration:", change.Dashboards)
			fmt.Fprintf(a.stdout, "Cut %s. Run `prowgrid generate` to add %s, for a total of %s.\n",
				args[0], english.Count(change.Added, "job"), change.Summary)
			return nil
		},
	}
	retire := &cobra.Command{
		Use:               "retire RELEASE",
		Short:             "Remove a release: its pins, jobs, lock lines and the selectors that name only it",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeReleases,
		RunE: func(cmd *cobra.Command, args []string) error {
			change, err := generator.RetireRelease(cmd.Context(), a.dir, args[0])
			if err != nil {
				return err
			}
			printReleaseChange(a, change)
			written, removed := change.Files()
			for _, name := range written {
				fmt.Fprintf(a.stdout, "%s: written again\n", plaintext.Line(name))
			}
			for _, name := range removed {
				fmt.Fprintf(a.stdout, "%s: removed\n", plaintext.Line(name))
			}
			if change.Added > 0 {
				fmt.Fprintf(a.stdout, "Added %s, for pairs of values that only %s covered.\n", english.Count(change.Added, "job"), args[0])
			}
			fmt.Fprintf(a.stdout, "Retired %s, with %s. That leaves %s.\n", args[0], english.Count(change.Removed, "job"), change.Summary)
			return nil
		},
	}
	return newCommandGroup("release", "Cut or retire a release", cut, retire)
}

func printReleaseChange(a *app, change *generator.ReleaseChange) {
	change.Warnings.Print(a.stderr)
	for _, line := range change.Left {
		fmt.Fprintln(a.stderr, plaintext.Line(line))
	}
	for _, line := range change.Done {
		fmt.Fprintln(a.stdout, plaintext.Line(line))
	}
}

func printSection(a *app, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintln(a.stdout, title)
	}
	for _, line := range lines {
		fmt.Fprintln(a.stdout, " ", plaintext.Line(line))
	}
}
