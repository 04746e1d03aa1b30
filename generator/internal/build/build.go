// Package build runs the stages in order: spec, cells, layers, jobs, checks, files. It writes nothing.
package build

import (
	"slices"
	"sync"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/check"
	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/generator/internal/check/repo"
	"github.com/prowgrid/prowgrid/generator/internal/check/testgrid"
	"github.com/prowgrid/prowgrid/generator/internal/expand/cell"
	"github.com/prowgrid/prowgrid/generator/internal/expand/cost"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// Options change how a plan is made.
type Options struct {
	// Replan forgets the lock, so that cells and start times are chosen afresh.
	Replan bool
	// Thaw names the frozen releases whose jobs may change.
	Thaw []string
	// FollowMaster names the frozen releases whose masterPin takes what master has now.
	FollowMaster []string
}

// Plan is what a spec gives. With errors in Problems it holds only what could be made, and Spec may be nil.
type Plan struct {
	Files source.Files
	Spec  *spec.Spec
	Pins  pin.Set
	Grids []*cell.Expansion
	// Jobs are those to be written. Paused are made and checked too, and keep their places in the lock.
	Jobs, Paused []*job.Job
	Lock         *lock.Lock
	Prow         *prow.Instance
	Problems     *diag.List
	// Repos, if set before Check, holds by ORG/NAME the repositories in which to look for the files that jobs name.
	Repos map[string]*repo.Checkout
	// Lists is nil until TestLists reads them, or a caller sets others.
	Lists *selection.Lists

	options Options
	// locked is the lock as it was read.
	locked *lock.Lock
	// files are what the plan generates.
	files []*file
	// byOwner looks at the disk once, when it is first asked.
	byOwner func() (ours, foreign []string)
}

// Make reads a project and makes its jobs, without checking them.
func Make(files source.Files, options Options) *Plan {
	p := &Plan{Files: files, Lock: lock.New(), Problems: &diag.List{}, options: options}
	p.Spec = spec.Load(files, prow.SpecShapes(), p.Problems)
	p.Pins = pin.Load(files, p.Problems)
	p.loadLock()
	if p.Spec == nil {
		return p
	}
	p.Prow = prow.Open(files, p.Spec, p.Problems)
	builder := job.Builder{Pins: p.Pins, Held: p.heldMasterPins(), Shapes: prow.Shapes().Jobs, AnnotatePins: p.Spec.PinAnnotations.On()}
	jobs := builder.Build(p.expand(p.locked), p.Problems)
	for _, j := range jobs {
		j.Timeout = p.Prow.Timeout(j)
		if j.Kind() == spec.KindPeriodic {
			p.Lock.GridOf[j.Name] = j.Grid.Name
		}
		if j.Pause() == nil {
			p.Jobs = append(p.Jobs, j)
		} else {
			p.Paused = append(p.Paused, j)
		}
	}
	p.Lock.Starts = cost.Place(jobs, p.locked.Starts)
	p.lockMasterPins(jobs)
	p.files = p.listFiles()
	p.byOwner = sync.OnceValues(p.findOwners)
	return p
}

func (p *Plan) loadLock() {
	if !p.options.Replan {
		p.locked = lock.Load(p.Files, p.Problems)
		return
	}
	// A replan is also the cure for a damaged lock. It forgets the choices, and keeps what can be read of the rest.
	p.locked = lock.Load(p.Files, &diag.List{})
	clear(p.locked.Cells)
	clear(p.locked.Starts)
}

// AllJobs lists the jobs to be written, then the paused ones.
func (p *Plan) AllJobs() []*job.Job { return slices.Concat(p.Jobs, p.Paused) }

func (p *Plan) expand(locked *lock.Lock) []cell.Slot {
	var slots []cell.Slot
	for _, grid := range p.Spec.Grids {
		if grid.Broken {
			continue
		}
		expansion := cell.Expand(grid, locked.Cells[grid.Name], cell.MaxJobs-len(slots), p.Problems)
		p.Grids = append(p.Grids, expansion)
		slots = append(slots, expansion.Slots...)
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
	// With an error so far, a job may be missing only because it could not be made.
	if p.Problems.Errors() == 0 {
		p.checkEmptied()
	}
	complete := p.Problems.Errors() == 0
	var group sync.WaitGroup
	group.Go(func() {
		p.Pins.Check(p.Releases(), p.Problems)
		p.checkOutput()
		if complete {
			cell.WarnOfUnusedValues(p.Spec.Axes, p.Grids, p.Problems)
			p.checkAccepted()
			p.CheckFrozen()
		}
		testgrid.Validate(p.Spec.DashboardGroup, p.Jobs, p.Problems)
		check.Run(check.Input{Files: p.Files, Spec: p.Spec, Prow: p.Prow, Jobs: p.AllJobs(), Repos: p.Repos, Lists: p.TestLists()}, p.Problems)
		for _, budget := range p.Spec.Budgets {
			cost.CheckBudget(budget, p.Jobs, p.Problems)
		}
	})
	err := p.Prow.Check(p.AllJobs(), p.Problems)
	group.Wait()
	check.UnusedWaivers(p.AllJobs(), p.Problems)
	return err
}

func (p *Plan) checkAccepted() {
	if len(p.Spec.Accept) == 0 {
		return
	}
	var names []string
	for _, j := range p.AllJobs() {
		names = append(names, j.Name)
	}
	for _, accepted := range p.Spec.Accept {
		name := accepted.Job
		if slices.Contains(names, name.Value) {
			continue
		}
		problem := diag.Warning(name.Pos, diag.CheckSpec, "the spec has no job named %q", name.Value).
			Hintf("remove this if the job is gone")
		if nearest, ok := diag.Nearest(name.Value, names); ok {
			problem = problem.Hintf("did you mean %q?", nearest)
		}
		p.Problems.Add(problem)
	}
}

// WarnOfOverduePauses is the one check that reads the date, which no output depends on.
func (p *Plan) WarnOfOverduePauses(now time.Time) {
	for _, j := range p.Paused {
		if pause := j.Pause(); pause.Overdue(now) {
			p.Problems.Add(diag.Warning(pause.Until.Pos, diag.CheckSpec, "this pause was to last until %s", pause.Until.Value).
				Hintf("remove it to bring the jobs back, or give a later date").For(j.Name))
		}
	}
}
