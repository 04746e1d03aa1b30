package job

import (
	"cmp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/prowgrid/prowgrid/generator/internal/expand/cell"
	"github.com/prowgrid/prowgrid/generator/internal/expand/layer"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Limits on the text of jobs. Kubernetes stores no object much above 1 MiB.
const (
	MaxJobSize   = 1 << 20
	MaxTotalSize = 256 << 20
	// valueSize is counted for each value, since many short ones cost memory too.
	valueSize = 24
)

// Shapes holds Prow's fields for each kind of job.
type Shapes map[spec.Kind]*shape.Shape

// Builder holds what the jobs of a spec have in common.
type Builder struct {
	Pins   pin.Set
	Held   layer.HeldImage
	Shapes Shapes
	// AnnotatePins writes each job's pins as annotations.
	AnnotatePins bool
}

// Build makes the job of each slot, in order. It leaves out, having said why, those that cannot be made.
func (b Builder) Build(slots []cell.Slot, problems *diag.List) []*Job {
	jobs := make([]*Job, len(slots))
	removals := make([][]layer.Removal, len(slots))
	workers := runtime.GOMAXPROCS(0)
	// A runaway spec stops before memory does.
	var total atomic.Int64
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			merger := layer.NewMerger(b.Pins, b.Held)
			for i := worker; i < len(slots) && total.Load() <= MaxTotalSize; i += workers {
				d := draft{Job: &Job{Slot: slots[i]}, Settings: merger.Settle(slots[i]), annotatePins: b.AnnotatePins}
				removals[i] = d.Removals
				if d.complete(b.Shapes) {
					jobs[i] = d.Job
					d.text = sync.OnceValue(d.render)
					total.Add(int64(d.Body.Size(valueSize)))
				}
				for _, problem := range d.Problems {
					problems.Add(problem.For(cmp.Or(d.Name, string(d.Kind())+" "+d.String())))
				}
			}
		})
	}
	group.Wait()
	if total.Load() > MaxTotalSize {
		problems.Add(diag.Error(slots[0].Grid.Pos, diag.CheckLimit,
			"the jobs together are larger than the limit of %d MiB", MaxTotalSize>>20))
		return nil
	}
	warnOfIdleRemovals(slices.Concat(removals...), problems)
	return slices.DeleteFunc(jobs, func(j *Job) bool { return j == nil })
}

// warnOfIdleRemovals points out a removal that finds its item in no job. One that finds it in some is as meant.
func warnOfIdleRemovals(removals []layer.Removal, problems *diag.List) {
	settled := map[diag.Pos]bool{}
	for _, removal := range removals {
		if removal.Found {
			settled[removal.Item.Pos] = true
		}
	}
	for _, removal := range removals {
		if settled[removal.Item.Pos] {
			continue
		}
		settled[removal.Item.Pos] = true
		problem := diag.Warning(removal.Item.Pos, diag.CheckMerge, "this deletes nothing: no job has %q here", removal.Name)
		if len(removal.Others) == 0 {
			problems.Add(problem.Hintf("no earlier layer puts an item in this list"))
		} else {
			problems.Add(problem.Suggest(removal.Name, removal.Others))
		}
	}
}

// draft is a job while it is filled in.
type draft struct {
	*Job
	layer.Settings
	annotatePins bool
}

func (d *draft) fail(p diag.Problem) {
	d.Problems = append(d.Problems, p)
	d.Failed = true
}

func (d *draft) complete(shapes Shapes) bool {
	if name := d.Rendered.Get("job", "name").String(); !strings.Contains(name, "{{") {
		d.Name = name
	}
	if d.Failed {
		return false
	}
	d.Job.Pins = d.Settings.Pins
	d.Allow = d.Rendered.Get("allow")
	d.Floating = d.Rendered.Get("floating")
	d.fillFile()
	d.typeFields(shapes)
	if d.Name == "" {
		d.fail(diag.Error(d.NamePos(), diag.CheckSpec, "the job needs a name, with no braces left in it").
			Hintf(`set job.name, such as "{{.prefix}}-{{.grid}}-{{slug .release}}"`))
	}
	d.fillArgs()
	if d.Kind() == spec.KindPeriodic {
		d.fillSchedule()
		d.cloneRepo(d.Rendered.Get("repo"))
	} else {
		d.Repo = d.Rendered.Get("repo")
		d.fillBranches()
		d.dropOwnRef()
	}
	d.fillAnnotations()
	d.quietCanary()
	if d.Body.Size(valueSize) > MaxJobSize {
		d.fail(diag.Error(d.Pos(), diag.CheckLimit, "the job is larger than the limit of %d MiB", MaxJobSize>>20))
	}
	d.Body = inKeyOrder(d.Body)
	return !d.Failed
}

func (d *draft) fillFile() {
	d.File = d.Rendered.Get("file")
	if !spec.IsFileName(d.File.Text) {
		d.fail(d.File.Cite(diag.Error(d.File.Pos, diag.CheckSpec, "%q cannot be a file's name", d.File.Text).As("file").
			Hintf("use letters, digits, dots, dashes and underscores, with / after a folder; start no part with a dot")))
	}
}

// typeFields holds the job to the fields of its own kind, now that templates have given their values.
func (d *draft) typeFields(shapes Shapes) {
	d.Body = cmp.Or(d.Rendered.Get("job"), tree.NewMap(d.Pos()))
	own := shapes[d.Kind()]
	for _, entry := range d.Body.Entries {
		if _, known := own.Fields[entry.Key]; !known {
			d.Body = d.Body.Without(entry.Key)
			d.Problems = append(d.Problems, diag.Error(entry.Pos, diag.CheckSpec, "a %s has no field %s", d.Kind(), entry.Key).
				Hintf("move it under its kind in the grid, or into a rule with where: {kind: ...}"))
		}
	}
	d.Body = shape.Conformer{Report: d.fail}.Conform(d.Body, own, "job")
}

// written is true of a field that the job sets, even to null. The generator leaves such a field alone.
func (d *draft) written(keys ...string) bool { return d.Merged.Get("job").Get(keys...) != nil }
