package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/generator"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

func newExplainCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "explain JOB [FIELD]",
		Short:             "Show the line behind each field of a job, which rule matched, and what it overrode",
		Example:           "  prowgrid explain ci-e2e-cos\n  prowgrid explain ci-e2e-cos timeout",
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: a.completeJob,
	}
	format := formatFlag(cmd, "text", "json")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		project, err := generator.Open(a.dir)
		if err != nil {
			return err
		}
		field := ""
		if len(args) > 1 {
			field = args[1]
		}
		explanation, err := project.Explain(args[0], field)
		if err != nil {
			return err
		}
		if *format == "text" {
			return printExplanation(a.stdout, explanation)
		}
		for i := range explanation.Fields {
			// JSON then has [], not null.
			explanation.Fields[i].Overrode = append([]generator.Overridden{}, explanation.Fields[i].Overrode...)
		}
		return writeJSON(a.stdout, explanation)
	}
	return cmd
}

func printExplanation(w io.Writer, explanation generator.Explanation) error {
	table := newTable(w)
	// A value's further lines stay in its column.
	row := func(file string, line int, text string) {
		text = strings.ReplaceAll(plaintext.Lines(strings.TrimSuffix(text, "\n")), "\n", "\n\t    ")
		fmt.Fprintf(table, "%s:%d\t%s\n", file, line, text)
	}
	why := func(indent string, rules []generator.Rule, overrode []generator.Overridden) {
		for _, rule := range rules {
			row(rule.File, rule.Line, indent+"where "+rule.Where)
		}
		for _, old := range overrode {
			row(old.File, old.Line, indent+"overrode "+cmp.Or(old.Value, `""`))
		}
	}
	for _, field := range explanation.Fields {
		row(field.File, field.Line, field.Path+": "+field.Value)
		why("    ", field.Rules, field.Overrode)
		for _, origin := range field.Via {
			row(origin.File, origin.Line, "    from "+origin.Name)
			why("        ", origin.Rules, origin.Overrode)
		}
	}
	if explanation.Paused != "" {
		fmt.Fprintf(table, "\nThe job is paused: %s\n", oneLine(explanation.Paused))
	}
	return table.Flush()
}

// completeJob completes a command's first argument with the project's job names.
func (a *app) completeJob(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if project, err := generator.Open(a.dir); err == nil && len(args) == 0 {
		for _, name := range project.JobNames() {
			if strings.HasPrefix(name, typed) {
				names = append(names, name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
