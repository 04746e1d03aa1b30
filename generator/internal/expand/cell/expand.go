package cell

import (
	"fmt"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/expand/pairwise"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// Limits on a spec.
const (
	MaxJobs = 100_000
	// MaxPairs bounds the pairs of values that one pairwise grid must cover.
	MaxPairs = 200_000
	// MaxOmitted bounds the cells that Survey lists for one grid.
	MaxOmitted = 10_000
)

// Expansion is what a grid gives.
type Expansion struct {
	Grid  *spec.Grid
	Cells []Cell
	Slots []Slot
	// Pairs counts the pairs of values that a pairwise grid covers: all that any allowed cell holds.
	Pairs int

	space *space
	rows  []row
}

// Expand chooses a grid's cells. A pairwise grid keeps those of locked that are still allowed.
// room is how many jobs the limit still allows.
func Expand(grid *spec.Grid, locked []map[string]string, room int, problems *diag.List) *Expansion {
	before := problems.Errors()
	s := newSpace(grid)
	e := &Expansion{Grid: grid, space: s}
	s.checkSelectors(problems)
	required := s.requirements(problems)
	finished := true
	if grid.Cover.Value == spec.CoverPairwise {
		e.coverPairs(locked, required, problems)
	} else {
		finished = s.walk(nil, s.anyKind(s.gives), func(r row) bool {
			e.rows = append(e.rows, slices.Clone(r))
			return len(e.rows) <= room
		})
	}
	for _, r := range e.rows {
		cell := s.cell(r)
		e.Cells = append(e.Cells, cell)
		if len(e.Slots) > room {
			break
		}
		for k, kind := range grid.Kinds {
			if s.gives(r, k) {
				e.addSlots(Slot{Cell: cell, Layer: kind})
			}
		}
	}
	if !finished || len(e.Slots) > room {
		problems.Add(diag.Error(grid.Pos, diag.CheckLimit, "the grid %s has too many cells: the limit is %d jobs in a spec",
			grid.Name, MaxJobs).
			Hintf("use cover: pairwise, or fewer axes in over"))
		return &Expansion{Grid: grid, space: s}
	}
	if len(e.Slots) == 0 && len(grid.Exclude) > 0 && problems.Errors() == before {
		problems.Add(diag.Warning(grid.Pos, diag.CheckSelector, "the grid %s gives no jobs: every cell is left out", grid.Name).
			Hintf("narrow its exclude, or remove the grid"))
	}
	e.checkPauses(problems)
	e.checkCanaries(problems)
	return e
}

// addSlots adds a job, and then its canaries.
func (e *Expansion) addSlots(own Slot) {
	e.Slots = append(e.Slots, own)
	for _, canary := range e.Grid.Canaries {
		if canary.Where.Matches(own.Value) {
			e.Slots = append(e.Slots, Slot{Cell: own.Cell, Layer: own.Layer, Canary: canary})
		}
	}
}

func (e *Expansion) coverPairs(locked []map[string]string, required []func(row) bool, problems *diag.List) {
	s := e.space
	problem := pairwise.Problem{Allowed: s.anyKind(s.gives), Require: required}
	pairs := 0
	values := 0
	for _, axis := range s.grid.Axes {
		problem.Sizes = append(problem.Sizes, len(axis.Values))
		pairs += values * len(axis.Values)
		values += len(axis.Values)
	}
	for _, axes := range locked {
		if r, ok := s.lockedRow(axes); ok {
			problem.Keep = append(problem.Keep, r)
		}
	}
	var plan pairwise.Plan
	err := fmt.Errorf("it has %d pairs of values, and the limit is %d", pairs, MaxPairs)
	if pairs <= MaxPairs {
		plan, err = pairwise.Cover(problem)
	}
	if err != nil {
		problems.Add(diag.Error(s.grid.Cover.Pos, diag.CheckLimit, "cannot cover the grid %s: %v", s.grid.Name, err).
			Hintf("split the grid"))
		return
	}
	e.rows = plan.Rows
	e.Pairs = plan.Pairs
	slices.SortFunc(e.rows, slices.Compare)
}

// lockedRow fits a cell of the lock to the grid as it is now. On an axis added since, it takes the first value allowed.
func (s *space) lockedRow(axes map[string]string) (kept row, ok bool) {
	var t test
	for a, axis := range s.grid.Axes {
		if name, locked := axes[axis.Name.Value]; locked {
			accepts := make([]bool, len(axis.Values))
			for v, value := range axis.Values {
				accepts[v] = value.Name.Value == name
			}
			t.axes = append(t.axes, axisTest{a, accepts})
		}
	}
	s.walk(t.axes, s.giving(t), func(r row) bool {
		kept = slices.Clone(r)
		ok = true
		return false
	})
	return kept, ok
}

// Survey lists the cells that the grid spans but that give no job, and counts the allowed cells, chosen or not.
// On a grid too large for that it stops early, and complete is false.
func (e *Expansion) Survey() (omitted []Omitted, allowed int, complete bool) {
	s := e.space
	finished := s.walk(nil, s.anyKind(s.spans), func(r row) bool {
		reason := ""
		if s.anyKind(s.gives)(r) {
			allowed++
			if _, chosen := slices.BinarySearchFunc(e.rows, r, slices.Compare); chosen {
				return true
			}
			reason = "cover: pairwise; other jobs hold each pair of its values"
		}
		for k := 0; reason == "" && k < len(s.kinds); k++ {
			if s.spans(r, k) {
				reason = s.whyNot(r, k)
			}
		}
		omitted = append(omitted, Omitted{s.cell(r), reason})
		return len(omitted) < MaxOmitted
	})
	return omitted, allowed, finished && len(omitted) < MaxOmitted
}
