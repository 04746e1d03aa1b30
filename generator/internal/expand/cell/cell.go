// Package cell expands a grid's axes into cells, and knows why each other cell is left out.
package cell

import (
	"cmp"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
)

// Cell is one value on each of a grid's axes.
type Cell struct {
	Grid *spec.Grid
	// Values follows Grid.Axes.
	Values []*spec.Value
}

// On returns the cell's value on an axis, or nil if the grid does not span it.
func (c Cell) On(axis string) *spec.Value {
	for i, spanned := range c.Grid.Axes {
		if spanned.Name.Value == axis {
			return c.Values[i]
		}
	}
	return nil
}

// Axes maps each axis to its value.
func (c Cell) Axes() map[string]string {
	axes := make(map[string]string, len(c.Values))
	for i, value := range c.Values {
		axes[c.Grid.Axes[i].Name.Value] = value.Name.Value
	}
	return axes
}

// ReleaseValue is the cell's release. In a grid that does not span releases it is the trunk.
func (c Cell) ReleaseValue() *spec.Value { return cmp.Or(c.On(spec.ReleaseAxis), c.Grid.Trunk) }

// Release names the release whose pins the cell takes.
func (c Cell) Release() string { return c.ReleaseValue().Name.Value }

// Branch is what {{.branch}} gives. Off the release axis, master stays master whatever its branch.
func (c Cell) Branch() string {
	if c.On(spec.ReleaseAxis) == nil && c.Release() == spec.Master {
		return spec.Master
	}
	return c.ReleaseValue().BranchName()
}

func (c Cell) String() string {
	words := []string{c.Grid.Name}
	for i, value := range c.Values {
		words = append(words, c.Grid.Axes[i].Name.Value+"="+value.Name.Value)
	}
	return strings.Join(words, " ")
}

// Slot is the place of one job: a cell and a kind.
type Slot struct {
	Cell
	Layer *spec.KindLayer
	// Canary is nil for the cell's own job.
	Canary *spec.Canary
}

// Axes maps each axis to its value. A canary's name counts as one, which tells it from its original.
func (s Slot) Axes() map[string]string {
	axes := s.Cell.Axes()
	if s.Canary != nil {
		axes[spec.CanaryKey] = s.Canary.Name.Value
	}
	return axes
}

func (s Slot) String() string {
	if s.Canary == nil {
		return s.Cell.String()
	}
	return s.Cell.String() + " " + spec.CanaryKey + "=" + s.Canary.Name.Value
}

// Kind is the kind of the slot's job.
func (s Slot) Kind() spec.Kind { return s.Layer.Kind }

// Value is what a selector sees for an axis, kind or grid. It is "" for an axis that the grid does not span.
func (s Slot) Value(key string) string {
	switch key {
	case spec.KindKey:
		return string(s.Kind())
	case spec.GridKey:
		return s.Grid.Name
	}
	if value := s.On(key); value != nil {
		return value.Name.Value
	}
	if key == spec.CanaryKey && s.Canary != nil {
		return s.Canary.Name.Value
	}
	return ""
}

// Pause returns the first of the grid's pauses that holds the slot's job, or nil.
func (s Slot) Pause() *spec.Pause {
	for _, pause := range s.Grid.Pause {
		if pause.Where.Matches(s.Value) {
			return pause
		}
	}
	return nil
}

// Omitted is a cell that gives no job.
type Omitted struct {
	Cell
	Reason string
}
