package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/generator"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

func newTestsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tests [PATTERN]",
		Short: "Say which jobs run each test, and which tests run nowhere",
		Long: "Say which jobs run each test, and which tests run nowhere.\n\n" +
			"It applies each job's focus, skip and label filter to a list of the suite's tests: the spec's testLists, or --from.\n" +
			"PATTERN is a part of a test's name, or a regular expression.",
		Example: "  prowgrid tests --from report.json\n  prowgrid tests '[Feature:Eviction]'\n  prowgrid tests --check --where release=master",
		Args:    cobra.MaximumNArgs(1),
	}
	format := formatFlag(cmd, "text", "json")
	from := fromFlag(cmd)
	where := whereFlag(cmd)
	check := cmd.Flags().Bool("check", false, "exit 1 for a test that no periodic runs, unless the spec's unrun excuses it")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		project, err := openWithLists(a.dir, *from)
		if err != nil {
			return err
		}
		if err := project.Choose(*where, ""); err != nil {
			return usageError{err}
		}
		report, err := project.Tests(append(args, "")[0])
		if err != nil {
			return err
		}
		for _, warning := range report.Warnings {
			fmt.Fprintln(a.stderr, "warning:", plaintext.Line(warning))
		}
		switch {
		case *format == "json":
			report.NameJobs()
			err = writeJSON(a.stdout, report)
		case *check:
			err = report.PrintGaps(a.stdout)
		default:
			err = report.Print(a.stdout)
		}
		if err == nil && *check {
			return report.Check()
		}
		return err
	}
	return cmd
}

func fromFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("from", "", "the test list for every job with a Ginkgo filter: a `file` of Ginkgo's JSON, JUnit or --list-tests")
}

func whereFlag(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArray("where", nil, "only the jobs with this `AXIS=VALUE`, which may also be grid or kind; repeatable")
}

func openWithLists(dir, from string) (*generator.Project, error) {
	project, err := generator.Open(dir)
	if err != nil {
		return nil, err
	}
	return project, project.ReadTestLists(from)
}
