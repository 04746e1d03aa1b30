package main

import (
	"github.com/spf13/cobra"
)

func newOverlapCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "overlap PATH...",
		Short: "Say which hand-written jobs the spec's jobs replace",
		Long: "Say which hand-written jobs the spec's jobs replace.\n\n" +
			"A job is covered if none of its tests would stop running without it, and near if something differs or is unknown.\n" +
			"Paths are files or folders, relative to the current folder, not to -C.",
		Example: "  prowgrid overlap --repo kubernetes/test-infra=../test-infra ../test-infra/config/jobs/kubernetes/sig-node",
		Args:    cobra.MinimumNArgs(1),
	}
	repos := repoFlag(cmd, "a checkout from which to read the image-config files that jobs name (repeatable)")
	format := formatFlag(cmd, "text", "json")
	from := fromFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		project, err := openWithLists(a.dir, *from)
		if err != nil {
			return err
		}
		found, err := project.Overlap(paths, repos)
		if err != nil {
			return err
		}
		if *format == "json" {
			return writeJSON(a.stdout, found)
		}
		found.Print(a.stdout)
		return nil
	}
	return cmd
}
