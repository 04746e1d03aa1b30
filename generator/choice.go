package generator

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// A choice is the jobs that a command was asked about.
type choice struct {
	where spec.Where
	text  string
}

// Choose keeps List, Cost and Tests to the jobs that match each of where, as AXIS=VALUE, and that hold the text.
func (p *Project) Choose(where []string, text string) error {
	if len(where) == 0 && text == "" {
		return nil
	}
	parsed, err := p.plan.Spec.ParseWhere(where)
	p.choice = &choice{parsed, text}
	return err
}

func (p *Project) chosen(jobs []*job.Job) []*job.Job {
	if p.choice == nil {
		return jobs
	}
	return slices.DeleteFunc(slices.Clone(jobs), func(j *job.Job) bool {
		return !p.choice.where.Matches(j.Value) || !holdsText(j.Body, p.choice.text)
	})
}

// holdsText looks in each key and value. Backslashes may be left out, so that [Serial] finds \[Serial\].
func holdsText(node *tree.Node, text string) bool {
	if strings.Contains(node.Text, text) || strings.Contains(strings.ReplaceAll(node.Text, `\`, ""), text) {
		return true
	}
	return slices.ContainsFunc(node.Items, func(item *tree.Node) bool { return holdsText(item, text) }) ||
		slices.ContainsFunc(node.Entries, func(entry tree.Entry) bool {
			return strings.Contains(entry.Key, text) || entry.Key+": "+entry.Value.Text == text || holdsText(entry.Value, text)
		})
}

// choosesCell is true of a cell that gives no job, if a job there would match. It has no text to look in.
func (p *Project) choosesCell(grid *spec.Grid, axes map[string]string) bool {
	if p.choice == nil {
		return true
	}
	return p.choice.text == "" && slices.ContainsFunc(grid.Kinds, func(kind *spec.KindLayer) bool {
		return p.choice.where.Matches(func(key string) string {
			switch key {
			case spec.GridKey:
				return grid.Name
			case spec.KindKey:
				return string(kind.Kind)
			}
			return axes[key]
		})
	})
}
