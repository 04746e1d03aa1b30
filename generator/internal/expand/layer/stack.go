// Package layer puts a job's layers in order, merges them, and fills in their templates.
package layer

import (
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/expand/cell"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
)

const noAxis = -1

// step is a layer in a job's stack.
type step struct {
	layer *spec.Layer
	// axis is the index of the axis whose value brought the layer.
	axis int
	// under holds the selectors of the rules that the layer is inside.
	under []spec.Selector
}

type stack struct {
	slot   cell.Slot
	steps  []step
	used   map[*spec.Layer]bool
	broken bool
	// canaryFrom is the first of the steps that a canary adds to its original's.
	canaryFrom int
}

// newStack orders the layers: the grid's templates, axis values, the grid, the kind, the grid's rules, the canary.
func newStack(slot cell.Slot) *stack {
	s := &stack{slot: slot, steps: make([]step, 0, 24), used: make(map[*spec.Layer]bool, 8)}
	grid := step{layer: &slot.Grid.Layer, axis: noAxis}
	s.addTemplates(grid)
	for i, value := range slot.Values {
		s.add(step{layer: &value.Layer, axis: i})
	}
	s.addOwn(grid)
	s.add(step{layer: &slot.Layer.Layer, axis: noAxis})
	s.addRules(grid)
	s.canaryFrom = len(s.steps)
	if slot.Canary != nil {
		s.add(step{layer: &slot.Canary.Layer, axis: noAxis})
	}
	return s
}

func (s *stack) add(at step) {
	s.addTemplates(at)
	s.addOwn(at)
	s.addRules(at)
}

func (s *stack) addOwn(at step) {
	s.broken = s.broken || at.layer.Broken
	if len(at.layer.Body.Map()) > 0 {
		s.steps = append(s.steps, at)
	}
}

func (s *stack) addTemplates(at step) {
	for _, template := range at.layer.Templates {
		if !s.used[template] {
			s.used[template] = true
			s.add(step{template, at.axis, at.under})
		}
	}
}

func (s *stack) addRules(at step) {
	for _, rule := range at.layer.Rules {
		if selector, matches := rule.Where.Match(s.slot.Value); matches {
			s.add(step{&rule.Layer, at.axis, append(slices.Clip(at.under), selector)})
		}
	}
}
