package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/generator"
	"github.com/prowgrid/prowgrid/internal/lists"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

func newListCommand(a *app) *cobra.Command {
	var withCost, eachOmitted bool
	var by string
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the jobs and the cells left out, or what the jobs cost",
		Example: "  prowgrid list --omitted\n  prowgrid list --where os=cos --grep EventedPLEG\n  prowgrid list --cost --by cloud",
		Args:    cobra.NoArgs,
	}
	format := formatFlag(cmd, "text", "json")
	cmd.Flags().BoolVar(&eachOmitted, "omitted", false, "show each cell left out, not only a count for each reason")
	cmd.Flags().BoolVar(&withCost, "cost", false, "show what the jobs cost a week")
	cmd.Flags().StringVar(&by, "by", "grid", "break the cost down by this `axis`, or by grid or kind")
	where := whereFlag(cmd)
	grep := cmd.Flags().String("grep", "", "only the jobs that hold this `text` anywhere, such as a feature gate")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		project, err := generator.Open(a.dir)
		if err != nil {
			return err
		}
		if err := project.Choose(*where, *grep); err != nil {
			return usageError{err}
		}
		if withCost || cmd.Flags().Changed("by") {
			report, err := project.Cost(by)
			switch {
			case err != nil:
				return usageError{err}
			case *format == "json":
				return writeJSON(a.stdout, report)
			}
			return printCost(a.stdout, report)
		}
		if *format == "json" {
			return writeJSON(a.stdout, project.List())
		}
		return printListing(a.stdout, project.List(), eachOmitted)
	}
	return cmd
}

func newTable(w io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(plaintext.Writer(w), 0, 0, 2, ' ', 0)
}

func printListing(w io.Writer, listing generator.Listing, eachOmitted bool) error {
	cell := func(axes map[string]string) string {
		var values []string
		for _, axis := range listing.Axes {
			if value, ok := axes[axis]; ok {
				values = append(values, axis+"="+value)
			}
		}
		return strings.Join(values, " ")
	}
	table := newTable(w)
	fmt.Fprintln(table, "JOB\tKIND\tEVERY\tGRID\tCELL")
	for _, job := range listing.Jobs {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", job.Name, job.Kind, cmp.Or(job.Schedule, "-"), job.Grid, cmp.Or(cell(job.Axes), "-"))
	}
	if len(listing.Paused) > 0 {
		fmt.Fprintln(table, "\nPAUSED\tUNTIL\tREASON")
	}
	for _, job := range listing.Paused {
		fmt.Fprintf(table, "%s\t%s\t%s\n", job.Name, cmp.Or(job.Until, "-"), oneLine(job.Reason))
	}
	switch {
	case len(listing.Omitted) == 0:
	case eachOmitted:
		fmt.Fprintln(table, "\nLEFT OUT OF\tCELL\tREASON")
		for _, omitted := range listing.Omitted {
			fmt.Fprintf(table, "%s\t%s\t%s\n", omitted.Grid, cell(omitted.Axes), oneLine(omitted.Reason))
		}
	default:
		printReasons(table, listing.Omitted)
	}
	fmt.Fprintln(table)
	for _, c := range listing.Coverage {
		if c.Cover == "pairwise" {
			atLeast := ""
			if c.Truncated {
				atLeast = "at least "
			}
			fmt.Fprintf(table, "%s: %d of %s%d allowed cells hold all %d pairs of values, saving %s%d%%.\n",
				c.Grid, c.Cells, atLeast, c.Allowed, c.Pairs, atLeast, 100*(c.Allowed-c.Cells)/max(c.Allowed, 1))
		}
	}
	fmt.Fprintf(table, "%s.\n", listing.Summary)
	return table.Flush()
}

func printReasons(table io.Writer, omitted []generator.OmittedCell) {
	fmt.Fprintln(table, "\nLEFT OUT\tREASON (--omitted shows each cell)")
	for _, cells := range lists.GroupBy(omitted, func(cell generator.OmittedCell) string { return cell.Reason }) {
		fmt.Fprintf(table, "%d\t%s\n", len(cells), oneLine(cells[0].Reason))
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func printCost(w io.Writer, report generator.CostReport) error {
	table := newTable(w)
	fmt.Fprintf(table, "%s\tJOBS\tRUNS/WEEK\tJOB-HOURS/WEEK\tAT ONCE\tVCPU-HOURS/WEEK\tOF PODS\tOF MACHINES\n", strings.ToUpper(report.By))
	report.Total.Value = "total"
	for _, s := range append(report.Shares, report.Total) {
		vcpuHours := fmt.Sprintf("%.1f", s.VCPUHours)
		if len(s.Unknown) > 0 {
			vcpuHours += "+?"
		}
		fmt.Fprintf(table, "%s\t%d\t%.1f\t%.1f\t%d\t%s\t%.1f\t%.1f\n",
			cmp.Or(s.Value, "(none)"), s.Jobs, s.RunsPerWeek, s.JobHoursPerWeek, s.JobsAtOnce, vcpuHours, s.PodVCPUHours, s.MachineVCPUHours)
	}
	if unknown := report.UnknownSizes; len(unknown) > 0 {
		fmt.Fprintf(table, "\n+? leaves out what is of unknown size: %s.\n", strings.Join(unknown, "; "))
	}
	return table.Flush()
}
