package generator

import (
	"context"
	"maps"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/output"
	"github.com/prowgrid/prowgrid/generator/internal/spec/schema"
)

// WriteSchemas writes this release's JSON Schemas into the project, and returns their names.
func WriteSchemas(ctx context.Context, dir string) ([]string, error) {
	unlock, err := output.Lock(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	files := schema.Files()
	changes, err := output.Changes(dir, files)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(files)), output.Apply(dir, changes)
}
