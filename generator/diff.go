package generator

import (
	"context"
	"encoding/json"
	"io"

	"github.com/prowgrid/prowgrid/generator/internal/command/diff"
)

// Difference is what a change to the spec does to the jobs and their cost.
type Difference struct{ report *diff.Report }

// Diff compares the jobs that the spec gives now with those committed at a git revision.
func (p *Project) Diff(ctx context.Context, revision string) (*Difference, error) {
	report, err := diff.Against(ctx, p.plan, revision)
	if err != nil {
		return nil, err
	}
	return &Difference{report}, nil
}

// WriteText writes the difference for a terminal.
func (d *Difference) WriteText(w io.Writer) { d.report.WriteText(w) }

// WriteMarkdown writes the difference for a comment on a pull request.
func (d *Difference) WriteMarkdown(w io.Writer) { d.report.WriteMarkdown(w) }

// MarshalJSON gives every job and field, none of them grouped.
func (d *Difference) MarshalJSON() ([]byte, error) { return json.Marshal(d.report) }
