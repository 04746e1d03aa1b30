package build

import (
	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// TestLists gives the spec's test lists. They may be large, so they are read when first asked for, and their faults then join Problems.
func (p *Plan) TestLists() *selection.Lists {
	if p.Lists == nil {
		p.Lists = selection.Load(p.Files, p.Spec, p.Problems)
	}
	return p.Lists
}

// TestReader reads how the plan's jobs, or others for the same Prow, choose their tests.
func (p *Plan) TestReader() selection.Reader {
	tables := cmdline.LoadTables(p.Spec.FlagTables, &diag.List{}) // Check reports their faults
	return selection.Reader{Commands: cmdline.NewReader(p.Files, tables), PresetSets: prow.Presets(p.Prow.Presets()).Set}
}
