// Package importer turns hand-written Prow jobs into a spec that gives the same jobs.
//
// It reads the jobs as Prow does (read.go), finds each one's release and other axes (branch.go, axes.go, family.go), and writes its
// texts in terms of those (spelling.go). What differs by release becomes a pin or a var (pins.go), and the jobs of the next release are
// added (series.go). Each setting then goes to the widest layer that it suits (place.go). Last, it builds that spec in memory,
// waives what the checks find (waive.go), and compares the result with the originals (verify.go).
package importer

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/check/testgrid"
	"github.com/prowgrid/prowgrid/generator/internal/command/overlap"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// Check marks the problems that only import has.
const Check = "import"

// Options change what is imported, and how.
type Options struct {
	// Axes are looked for in jobs' names, besides release, arch, os and version.
	Axes []Axis
	// Every and Kubetest2 let those keys stand for schedules and args, which changes start times and the order of flags.
	Every, Kubetest2 bool
	// SkipCovered leaves out the jobs that the project's own replace. Repos maps ORG/NAME to a checkout that helps to tell.
	SkipCovered bool
	Repos       map[string]string
}

// Result is a spec that has not been written yet. With errors in Problems, it must not be.
type Result struct {
	// Spec holds the new files, and the files of pins that gain any, by their names in the project.
	Spec map[string][]byte
	// Problems point into Inputs: the project, with the originals and Spec laid over it.
	Problems *diag.List
	Inputs   source.Files
	Counts   Counts
	// Axes lists the shared axes that the spec gains.
	Axes []Axis
	// Waived counts, for each check, the jobs that fail it.
	Waived map[string]int
	// Declared lists the imported jobs' dashboards that generate will declare.
	Declared []string
	// Changes has a line for each field that Every or Kubetest2 changes, and Skipped one for each covered job.
	Changes, Skipped []string
}

// Counts says how much was read and made.
type Counts struct {
	Files, Jobs, Presets int
	Grids, Lines         int
	// Pinned and Moving count images, and Forked the jobs that test-infra's config-forker copies.
	Pinned, Moving, Forked int
}

const forkAnnotation = "fork-per-release"

// Import makes the spec for some job files and folders, to be added to the project in dir. An error is a failure to try.
func Import(ctx context.Context, dir string, paths []string, options Options) (*Result, error) {
	r := &Result{Problems: &diag.List{}, Inputs: source.Files{Dir: dir, Overlay: map[string][]byte{}}, Waived: map[string]int{}}
	sources := readAll(paths, r.Problems)
	for _, f := range sources {
		r.Inputs.Overlay[f.path] = f.content
	}
	holdsAny := func(f *jobFile) bool { return len(f.jobs)+len(f.presets) > 0 }
	if r.Problems.Errors() == 0 && !slices.ContainsFunc(sources, holdsAny) {
		r.Problems.Add(diag.Error(diag.Pos{File: paths[0]}, Check, "there are no jobs to import").
			Hintf("name Prow job files, or a folder of them"))
	}
	project := r.openProject()
	if r.Problems.Errors() > 0 {
		return r, nil
	}
	if options.SkipCovered {
		r.skipCovered(sources, project, options.Repos)
	}
	sources = lists.Filter(sources, holdsAny)
	r.refuseKnownJobs(sources, project)
	prepare(sources, options)
	d, plan, err := r.settle(ctx, sources, project, options.Axes)
	if err != nil || r.Problems.Errors() > 0 {
		return r, err
	}
	r.compare(d, plan)
	r.count(d)
	r.Declared = testgrid.Declared(plan.Spec.DashboardGroup.Value, d.ownJobs(plan))
	return r, nil
}

// openProject returns a plan with no spec for an empty project.
func (r *Result) openProject() *build.Plan {
	files := source.Files{Dir: r.Inputs.Dir}
	plan := build.Make(files, build.Options{})
	if names, _ := files.YAML(spec.MatrixDir); len(names) == 0 {
		return &build.Plan{Files: files, Pins: plan.Pins}
	}
	r.addFolded(lists.Filter(plan.Problems.Sorted(), func(p diag.Problem) bool { return !p.Warning }))
	return plan
}

// skipCovered drops the jobs that the project's own replace, and warns of what else changes without them. Presets stay.
func (r *Result) skipCovered(sources []*jobFile, project *build.Plan, repos map[string]string) {
	jobs := jobsOf(sources)
	written := lists.Map(jobs, func(o *original) overlap.Written {
		return overlap.Written{Kind: o.Kind, Repo: o.Repo, Name: o.Name, Pos: o.pos, Body: o.Tree()}
	})
	covered := map[*original]bool{}
	in := overlap.Input{Plan: project, Written: written, Repos: repos}
	for _, preset := range flatMap(sources, func(f *jobFile) []*original { return f.presets }) {
		in.Presets = append(in.Presets, preset.AsPreset())
	}
	for i, verdict := range overlap.Find(in) {
		if verdict.Status != overlap.Covered {
			continue
		}
		covered[jobs[i]] = true
		r.Skipped = append(r.Skipped, verdict.Name+", covered by "+strings.Join(verdict.By, ", "))
		for _, warning := range verdict.Warnings {
			r.Problems.Add(diag.Warning(jobs[i].pos, Check, "left out as covered, but %s", warning).For(verdict.Name))
		}
	}
	for _, f := range sources {
		f.jobs = lists.Filter(f.jobs, func(o *original) bool { return !covered[o] })
	}
}

func (r *Result) refuseKnownJobs(sources []*jobFile, project *build.Plan) {
	known := map[identity]diag.Pos{}
	for _, j := range project.Jobs {
		known[identityOf(j.Kind(), j.Repo.String(), j.Body)] = j.Grid.Pos
	}
	for _, j := range jobsOf(sources) {
		if pos, ok := known[j.identity()]; ok {
			r.Problems.Add(diag.Error(j.pos, Check, "the spec gives a %s named %s already", j.Kind, j.Name).
				Notef(pos, "it comes from this grid").Hintf("import each job once: remove it from the spec, or leave this file out"))
		}
	}
}

func prepare(sources []*jobFile, options Options) {
	var releases []string
	for _, a := range options.Axes {
		if a.Name == spec.ReleaseAxis {
			releases = a.Values
		}
	}
	findReleases(jobsOf(sources), releases)
	for _, j := range jobsOf(sources) {
		if options.Every {
			j.every = everyOf(j.body)
		}
		if options.Kubetest2 {
			j.kubetest2 = kubetest2Of(j.body)
		}
	}
}

func jobsOf(sources []*jobFile) []*original {
	return flatMap(sources, func(f *jobFile) []*original { return f.jobs })
}

// settle builds the spec, waiving what the checks find until they find no more: one waiver can let another check speak.
func (r *Result) settle(ctx context.Context, sources []*jobFile, project *build.Plan, named []Axis) (*design, *build.Plan, error) {
	for ctx.Err() == nil && r.Problems.Errors() == 0 {
		d := newDesign(sources, project, named)
		if err := d.checkNamedAxes(); err != nil {
			return nil, nil, err
		}
		var err error
		if r.Spec, err = d.files(); err != nil {
			return nil, nil, err
		}
		plan := build.Make(source.Files{Dir: r.Inputs.Dir, Overlay: r.Spec}, build.Options{})
		if err := plan.Check(); err != nil {
			return nil, nil, err
		}
		if errors, again := r.waive(d, plan); !again {
			maps.Copy(r.Inputs.Overlay, r.Spec)
			r.addFolded(errors)
			return d, plan, nil
		}
	}
	return nil, nil, context.Cause(ctx)
}

func (r *Result) count(d *design) {
	jobs := jobsOf(d.sources)
	r.Counts = Counts{Files: len(d.sources), Jobs: len(jobs), Presets: len(d.presets), Grids: len(d.grids())}
	r.Counts.Forked = len(lists.Filter(jobs, func(o *original) bool { return o.body.Get("annotations", forkAnnotation).True() }))
	containers := flatMap(jobs, func(o *original) []*tree.Node { return o.body.Get("spec", "containers").List() })
	images := distinct(containers, func(c *tree.Node) string { return c.Get("image").String() })
	r.Counts.Pinned = len(lists.Filter(images, isExact))
	r.Counts.Moving = len(images) - r.Counts.Pinned
	for _, content := range r.Spec {
		r.Counts.Lines += strings.Count(string(content), "\n")
	}
	for _, a := range lists.Filter(d.axes, func(a *axis) bool { return a.declared }) {
		r.Axes = append(r.Axes, Axis{a.name, a.values})
	}
}
