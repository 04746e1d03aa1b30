// Package testgrid declares the jobs' dashboards, and holds what TestGrid would make of the jobs to its own validation.
package testgrid

import (
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Declared lists the dashboards that the generated file declares: those of the group, or all if there is no group.
func Declared(group string, jobs []*job.Job) []string {
	names := map[string]bool{}
	for _, j := range jobs {
		for _, dashboard := range j.Dashboards {
			if group == "" || strings.HasPrefix(dashboard.Text, group+"-") {
				names[dashboard.Text] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// AppendFile appends the declarations in TestGrid's YAML. Tabs come from the jobs' annotations.
func AppendFile(out []byte, group string, dashboards []string) []byte {
	var none diag.Pos
	names := tree.NewList(none)
	declared := tree.NewList(none)
	file := tree.NewMap(none)
	for _, dashboard := range dashboards {
		name := tree.NewText(dashboard, none)
		names.Items = append(names.Items, name)
		declared.Items = append(declared.Items, tree.NewMap(none).With("name", name))
	}
	if group != "" {
		item := tree.NewMap(none).With("name", tree.NewText(group, none)).With("dashboard_names", names)
		file = file.With("dashboard_groups", tree.NewList(none, item))
	}
	return tree.AppendMap(append(out, '\n'), file.With("dashboards", declared), 0)
}

// ImportedGroup is the group that import gives a new project, so that its jobs' dashboards, which exist already, are not declared.
const ImportedGroup = "imported"
