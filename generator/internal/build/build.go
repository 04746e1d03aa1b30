// Package build runs the stages in order: spec, cells, layers, jobs, checks, files. It writes nothing.
package build

import (
	"sync"

	"github.com/prowgrid/prowgrid/generator/internal/cell"
	"github.com/prowgrid/prowgrid/generator/internal/check"
	"github.com/prowgrid/prowgrid/generator/internal/cost"
	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/job"
	"github.com/prowgrid/prowgrid/generator/internal/lock"
	"github.com/prowgrid/prowgrid/generator/internal/pin"
	"github.com/prowgrid/prowgrid/generator/internal/prow"
	"github.com/prowgrid/prowgrid/generator/internal/source"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/testgrid"
)

// Options change how a plan is made.
type Options struct {
	// Replan forgets the lock, so that cells and start times are chosen afresh.
	Replan bool
}

// Plan is what a spec gives. With errors in Problems it holds only what could be made, and Spec may be nil.
type Plan struct {
	Files    source.Files
	Spec     *spec.Spec
	Pins     pin.Set
	Grids    []*cell.Expansion
	Jobs     []*job.Job
	Lock     *lock.Lock
	Prow     *prow.Instance
	Problems *diag.List
}

// Make reads a project and makes its jobs, without checking them.
func Make(files source.Files, options Options) *Plan {
	p := &Plan{Files: files, Lock: lock.New(), Problems: &diag.List{}}
	p.Spec = spec.Load(files, prow.SpecShapes(), p.Problems)
	p.Pins = pin.Load(files, p.Problems)
	locked := lock.New()
	if !options.Replan {
		locked = lock.Load(files, p.Problems)
	}
	if p.Spec == nil {
		return p
	}
	p.Prow = prow.Open(files, p.Spec, p.Problems)
	p.Jobs = job.Build(p.expand(locked), p.Pins, prow.Shapes().Jobs, p.Problems)
	for _, j := range p.Jobs {
		j.Timeout = p.Prow.Timeout(j)
	}
	p.Lock.Starts = cost.Place(p.Jobs, locked.Starts)
	return p
}

func (p *Plan) expand(locked *lock.Lock) []cell.Slot {
	var slots []cell.Slot
	for _, grid := range p.Spec.Grids {
		if grid.Broken {
			continue
		}
		expansion := cell.Expand(grid, locked.Cells[grid.Name], cell.MaxJobs-len(slots), p.Problems)
		p.Grids, slots = append(p.Grids, expansion), append(slots, expansion.Slots...)
		if grid.Cover.Value == spec.CoverPairwise {
			for _, chosen := range expansion.Cells {
				p.Lock.Cells[grid.Name] = append(p.Lock.Cells[grid.Name], chosen.Axes())
			}
		}
	}
	return slots
}

// Releases lists the values of every release axis that a grid spans or shares.
func (p *Plan) Releases() []string {
	releases := p.Spec.Axis(spec.ReleaseAxis).Names()
	for _, grid := range p.Spec.Grids {
		for _, own := range grid.OwnAxes {
			if own.Name.Value == spec.ReleaseAxis {
				releases = append(releases, (&spec.Axis{Values: own.Value}).Names()...)
			}
		}
	}
	return releases
}

// Check adds to Problems all that is wrong with the jobs that could be made. An error is a failure to check.
func (p *Plan) Check() error {
	if p.Spec == nil || p.Prow == nil {
		return nil
	}
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(func() {
		p.Pins.Check(p.Releases(), p.Problems)
		p.checkOutput()
		testgrid.Validate(p.Spec.DashboardGroup, p.Jobs, p.Problems)
		check.Run(check.Input{Files: p.Files, Spec: p.Spec, Prow: p.Prow, Jobs: p.Jobs}, p.Problems)
		for _, budget := range p.Spec.Budgets {
			cost.CheckBudget(budget, p.Jobs, p.Problems)
		}
	})
	return p.Prow.Check(p.Jobs, p.Problems)
}
