package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/generator"
)

func newImportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import PATH...",
		Short: "Add spec that generates the same jobs as these hand-written files or folders",
		Long: "Add spec that generates the same jobs as these hand-written files or folders.\n\n" +
			"It finds the axes release, arch, os and version by itself, and gives each release its own pins.\n" +
			"It only adds files and pins, and none unless Prow reads the same jobs from both. Paths are relative to the current folder, not to -C.",
		Example: "  prowgrid -C sig-node import test-infra/config/jobs/kubernetes/sig-node\n" +
			"  prowgrid -C network import --axis cni=calico,cilium --every jobs/",
		Args: cobra.MinimumNArgs(1),
	}
	var options generator.ImportOptions
	flags := cmd.Flags()
	axes := flags.StringArray("axis", nil, "look for the axis `NAME=V1,V2` in jobs' names; for release, in branches (repeatable)")
	flags.BoolVar(&options.Every, "every", false, "write steady schedules as every, which changes their start times")
	flags.BoolVar(&options.Kubetest2, "kubetest2", false, "write kubetest2 command lines as blocks, which sorts their flags")
	flags.BoolVar(&options.SkipCovered, "skip-covered", false, "leave out the jobs that the overlap command calls covered")
	options.Repos = repoFlag(cmd, "with --skip-covered, a checkout from which to read the image-config files that jobs name (repeatable)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		options.Axes, err = generator.ParseImportAxes(*axes)
		if err != nil {
			return usagef("--axis: %w", err)
		}
		if len(options.Repos) > 0 && !options.SkipCovered {
			return usagef("--repo is read only by --skip-covered; add that flag")
		}
		imported, err := generator.Import(cmd.Context(), a.dir, paths, options)
		if err != nil {
			return err
		}
		imported.Warnings.Print(a.stderr)
		printEach := func(verb string, lines []string) {
			for _, line := range lines {
				fmt.Fprintln(a.stdout, verb, line)
			}
		}
		printEach("skipped", imported.Skipped)
		printEach("changed", imported.Changes)
		printEach("wrote", imported.Written)
		fmt.Fprintln(a.stdout, imported.Summary)
		return nil
	}
	return cmd
}
