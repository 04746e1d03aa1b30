package generator

import (
	"context"

	"github.com/prowgrid/prowgrid/generator/internal/command/diff"
)

// Diff compares the jobs that the spec gives now with those committed at a git revision.
func (p *Project) Diff(ctx context.Context, revision string) (*diff.Report, error) {
	return diff.Against(ctx, p.plan, revision)
}
