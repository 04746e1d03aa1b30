package prow

import (
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// PresetPos is the line of the spec that holds the i-th of Presets, or that names its file.
func (in *Instance) PresetPos(i int, s *spec.Spec) diag.Pos {
	if in.config != nil {
		i -= len(in.config.Presets)
	}
	switch {
	case i < 0:
		return s.ProwConfig.Pos
	case i < len(in.ownPresets):
		return in.ownPresets[i].Pos
	}
	return in.presetsPos
}
