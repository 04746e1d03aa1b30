package layer

import (
	"github.com/prowgrid/prowgrid/generator/internal/expand/cell"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Merger makes the settings of one job after another. Each goroutine needs its own.
type Merger struct {
	pins      pin.Set
	held      HeldImage
	leaves    map[*spec.Layer][]leaf
	removing  map[*spec.Layer]bool
	templates map[string]*compiled
	// scope is that of the job in hand, which the templates' functions read.
	scope *scope
}

// HeldImage is the image at which a release keeps one of master's pins, and the line that says so. It is empty if the release follows master.
type HeldImage func(release, name string) spec.Text

// NewMerger returns a Merger whose templates read these pins. held may be nil.
func NewMerger(pins pin.Set, held HeldImage) *Merger {
	return &Merger{
		pins:      pins,
		held:      held,
		leaves:    map[*spec.Layer][]leaf{},
		removing:  map[*spec.Layer]bool{},
		templates: map[string]*compiled{},
	}
}

// Settings are a job's layers as one.
type Settings struct {
	// Merged is before templating, and still holds the nulls.
	Merged *tree.Node
	// Rendered is after templating, with no nulls and no vars. It also holds the kind's repo and file.
	Rendered *tree.Node
	Pins     []*pin.Pin
	Removals []Removal
	Problems []diag.Problem
	// Failed is set if Rendered has gaps, for Problems or for a reason already reported.
	Failed bool
}

// Settle merges and renders the layers of a slot.
func (m *Merger) Settle(slot cell.Slot) Settings {
	s := newStack(slot)
	if s.broken {
		return Settings{Failed: true}
	}
	merged := tree.NewMap(slot.Grid.Pos)
	var removals []Removal
	apply := func(steps []step) {
		for _, at := range steps {
			if m.removes(at.layer) {
				removals = append(removals, Root.removals(merged, at.layer.Body)...)
			}
			merged = Root.Merge(merged, at.layer.Body)
		}
	}
	apply(s.steps[:s.canaryFrom])
	if slot.Canary != nil {
		merged = apartFromOriginal(merged, slot.Canary)
		apply(s.steps[s.canaryFrom:])
	}
	body := merged.Without("vars").With("file", tree.NewText(slot.Layer.File.Value, slot.Layer.File.Pos))
	if repo := slot.Layer.Repo; repo.Value != "" {
		body = body.With("repo", tree.NewText(repo.Value, repo.Pos))
	}
	if slot.Kind() != spec.KindPeriodic {
		body = body.Without("every")
	}
	m.scope = newScope(slot, merged.Get("vars"), body)
	rendered := m.render(body, Root)
	return Settings{
		Merged:   merged,
		Rendered: rendered,
		Pins:     m.scope.pins,
		Removals: removals,
		Problems: append(m.conflicts(s), m.scope.problems...),
		Failed:   m.scope.failed,
	}
}
