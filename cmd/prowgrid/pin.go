package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/generator"
)

func newPinCommand(a *app) *cobra.Command {
	return newCommandGroup("pin", "List, check and move the images that each release is pinned to",
		newPinListCommand(a), newPinCheckCommand(a), newPinUpdateCommand(a), newPinSetCommand(a))
}

func newPinListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "list [PATTERN...]",
		Short:             "Show pins against releases, with the jobs that use each",
		ValidArgsFunction: a.completePins,
	}
	format := formatFlag(cmd, "text", "json")
	eachJob := cmd.Flags().Bool("jobs", false, "show each image in full, and name its jobs")
	floating := cmd.Flags().Bool("floating", false, "show what no pin holds: all that each release's jobs still take from a moving place")
	cmd.RunE = func(_ *cobra.Command, patterns []string) error {
		if *floating && len(patterns) > 0 {
			return usagef("--floating shows what has no pin, so it takes no pattern")
		} else if *floating {
			return a.listFloating(*format, *eachJob)
		}
		listing, err := a.listPins(patterns)
		switch {
		case err != nil:
			return err
		case *format == "json":
			return writeJSON(a.stdout, listing)
		case *eachJob:
			printPinJobs(a.stdout, listing)
			return nil
		}
		return printPinTable(a.stdout, listing)
	}
	return cmd
}

func (a *app) listFloating(format string, eachJob bool) error {
	project, err := generator.Open(a.dir)
	if err != nil {
		return err
	}
	if format == "json" {
		return writeJSON(a.stdout, project.Floating())
	}
	printFloating(a.stdout, project.Floating(), eachJob)
	return nil
}

func (a *app) listPins(patterns []string) (generator.PinListing, error) {
	project, err := generator.Open(a.dir)
	if err != nil {
		return generator.PinListing{}, err
	}
	return project.Pins(patterns)
}

func newPinCheckCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "check [PATTERN...]",
		Short:             "Ask the providers which pinned images are gone or deprecated",
		ValidArgsFunction: a.completePins,
	}
	var query generator.PinQuery
	a.releaseFlag(cmd, &query.Release, "", "check this `release` alone")
	lookupTimeoutFlag(cmd, &query.Timeout)
	format := formatFlag(cmd, "text", "json")
	allowDeprecated := cmd.Flags().Bool("allow-deprecated", false, "only warn of a deprecated image, since it still boots")
	cmd.RunE = func(cmd *cobra.Command, patterns []string) error {
		query.Patterns = patterns
		report, err := generator.CheckPins(cmd.Context(), a.dir, query, *allowDeprecated)
		if report == nil {
			return err
		}
		report.Warnings.Print(a.stderr)
		if *format == "json" {
			return errors.Join(writeJSON(a.stdout, report), err)
		}
		return errors.Join(printPinReport(a.stdout, report), err)
	}
	return cmd
}

func newPinUpdateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "update [PATTERN...]",
		Short:             "Move master's pins to the newest images of their sources",
		Example:           "  prowgrid pin update --dry-run\n  prowgrid pin update gce/cos --family cos-133-lts",
		ValidArgsFunction: a.completePins,
	}
	var update generator.PinUpdate
	a.releaseFlag(cmd, &update.Release, generator.Master, "the `release` whose pins move")
	lookupTimeoutFlag(cmd, &update.Timeout)
	format := formatFlag(cmd, "markdown", "json")
	cmd.Flags().BoolVar(&update.DryRun, "dry-run", false, "show old and new, and change nothing")
	cmd.Flags().StringArrayVar(&update.Skip, "skip", nil, "leave the pins that match this `pattern` where they are; repeatable")
	cmd.Flags().StringVar(&update.Family, "family", "", "follow this `family` from now on, each pin for its own architecture")
	cmd.RunE = func(cmd *cobra.Command, patterns []string) error {
		if cmd.Flags().Changed("family") && (update.Family == "" || len(patterns) == 0) {
			return usagef("--family needs a family and a pattern, as in: pin update gce/cos --family cos-133-lts")
		}
		update.Patterns = patterns
		changes, err := generator.UpdatePins(cmd.Context(), a.dir, update)
		if err != nil {
			return err
		}
		a.notePinChanges(changes, !update.DryRun)
		if *format == "json" {
			return writeJSON(a.stdout, changes)
		}
		return printPinMoves(a.stdout, changes)
	}
	return cmd
}

func newPinSetCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "set NAME IMAGE",
		Short:             "Give a pin an image, a version or a commit by hand",
		Example:           `  prowgrid pin set gce/cos/amd64 IMAGE --release 1.37 --reason "renamed from beta to stable"`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completePins,
	}
	var set generator.Pin
	a.releaseFlag(cmd, &set.Release, generator.Master, "the `release` whose pin changes")
	cmd.Flags().StringVar(&set.Reason, "reason", "",
		"why; it is stored, and pin update then leaves the pin alone (needed for any release but master)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		set.Name = args[0]
		set.Image = args[1]
		changes, err := generator.SetPin(cmd.Context(), a.dir, set)
		if errors.Is(err, generator.ErrNeedsReason) {
			return usagef("%w: add --reason", err)
		} else if err != nil {
			return err
		}
		fmt.Fprintf(a.stdout, "%s is %s on %s.\n", set.Name, set.Image, changes.Release)
		a.notePinChanges(changes, true)
		return nil
	}
	return cmd
}

func (a *app) notePinChanges(changes *generator.PinChanges, written bool) {
	changes.Warnings.Print(a.stderr)
	if len(changes.Held) > 0 {
		fmt.Fprintf(a.stderr, "Frozen releases keep what masterPin gave them. To move them too, run `prowgrid generate --thaw %s`.\n",
			strings.Join(changes.Held, ","))
	}
	if written && len(changes.Moved) > 0 {
		fmt.Fprintf(a.stderr, "Wrote %s. Run `prowgrid generate` to bring the jobs up to date.\n", changes.File)
	}
}

func (a *app) releaseFlag(cmd *cobra.Command, release *string, fallback, usage string) {
	cmd.Flags().StringVar(release, "release", fallback, usage)
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("release", a.completeReleases)
}

func lookupTimeoutFlag(cmd *cobra.Command, timeout *time.Duration) {
	cmd.Flags().DurationVar(timeout, "timeout", time.Minute, "the deadline for all look-ups together")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *timeout <= 0 {
			return usagef("--timeout must be above zero")
		}
		return nil
	}
}

// A spec with errors completes nothing.
func (a *app) completeReleases(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	listing, _ := a.listPins(nil)
	return listing.Releases, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completePins(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	listing, _ := a.listPins(nil)
	return pinNames(listing), cobra.ShellCompDirectiveNoFileComp
}

func pinNames(listing generator.PinListing) (names []string) {
	for _, pin := range listing.Pins {
		names = append(names, pin.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
