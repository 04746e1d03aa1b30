// Package cell expands a grid's axes into cells, and knows why each other cell is left out.
package cell

import (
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

// Release is the release whose pins the cell takes: master, if the grid does not span releases.
func (c Cell) Release() string {
	if release := c.On(spec.ReleaseAxis); release != nil {
		return release.Name.Value
	}
	return spec.Master
}

// Branch is the git branch of Release.
func (c Cell) Branch() string {
	if release := c.On(spec.ReleaseAxis); release != nil {
		return release.BranchName()
	}
	return spec.Master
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
	return ""
}

// Omitted is a cell that gives no job.
type Omitted struct {
	Cell
	Reason string
}
