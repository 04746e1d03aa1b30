package spec

import (
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// CanaryKey stands beside the axes in a canary's annotations and listings.
const CanaryKey = contract.CanaryAxis

// Canary gives some of a grid's jobs once more, with one more layer.
type Canary struct {
	Name  Text  `json:"name" doc:"Ends the name of each of the canary's jobs."`
	Where Where `json:"where" doc:"The jobs to give once more. Default: all of the grid's."`
	Layer
}

func (l *loader) resolveCanaries(grid *Grid, words vocabulary) {
	before := l.problems.Errors()
	names := definitions{}
	for _, canary := range grid.Canaries {
		switch {
		case canary.Name.Value == "":
			l.problems.Add(diag.Error(canary.Pos, diag.CheckSpec, "a canary needs a name").
				Hintf("write {name: NAME, where: {AXIS: VALUE}}, and what the canary changes"))
		case grid.Axis(CanaryKey) != nil:
			l.problems.Add(diag.Error(canary.Pos, diag.CheckSpec, "a grid with an axis named %s can have no canaries", CanaryKey).
				Hintf("rename the axis"))
		case names.add("canary", canary.Name, l.problems):
			l.checkName("canary's name", canary.Name)
		}
		l.bind(&canary.Where, &grid.Layer, words)
		l.resolveLayer(&canary.Layer, words)
	}
	if l.problems.Errors() > before {
		grid.Broken = true
	}
}
