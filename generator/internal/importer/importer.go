// Package importer turns hand-written Prow jobs into a spec that gives the same jobs.
//
// It reads the jobs as Prow does, folds those that differ in a few values into grids, lets vars stand for the differences
// between command lines, draws out templates, and moves long repeated text into vars. Then it builds that spec in memory,
// waives what the checks find, and compares the result with the originals.
package importer

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/source"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/testgrid"
)

// Check marks the problems that only import has.
const Check = "import"

// Result is a spec that has not been written yet. With errors in Problems, it must not be.
type Result struct {
	// Spec holds the new files, by their names in the project.
	Spec map[string][]byte
	// Problems point into Inputs: the project, with the originals and Spec laid over it.
	Problems *diag.List
	Inputs   source.Files
	Counts   Counts
	// Waived counts, for each check, the jobs that fail it.
	Waived map[string]int
	// Declared lists the imported jobs' dashboards that generate will declare.
	Declared []string
}

// Counts says how much was read and made. Characters leave out white space.
type Counts struct {
	Files, Jobs, Presets         int
	Grids, SingleJobs, Templates int
	CharactersRead, Characters   int
}

// Import makes the spec for some job files and folders, to be added to the project in dir. An error is a failure to try.
func Import(ctx context.Context, dir string, paths []string) (*Result, error) {
	r := &Result{Problems: &diag.List{}, Inputs: source.Files{Dir: dir, Overlay: map[string][]byte{}}, Waived: map[string]int{}}
	sources := readAll(paths, r.Problems)
	for _, f := range sources {
		r.Inputs.Overlay[f.path] = f.content
	}
	sources = slices.DeleteFunc(sources, func(f *jobFile) bool { return len(f.jobs)+len(f.presets) == 0 })
	if len(sources) == 0 && r.Problems.Errors() == 0 {
		r.Problems.Add(diag.Error(diag.Pos{File: paths[0]}, Check, "there are no jobs to import").Hintf("name Prow job files, or a folder of them"))
	}
	existing := r.existingSpec(sources)
	if r.Problems.Errors() > 0 {
		return r, nil
	}
	d := newDesign(sources, source.Files{Dir: dir}, existing)
	plan, err := r.settle(ctx, d)
	if err != nil || r.Problems.Errors() > 0 {
		return r, err
	}
	r.compare(d, plan)
	r.listLostComments(sources)
	r.count(d)
	r.Declared = testgrid.Declared(plan.Spec.DashboardGroup.Value, d.ownJobs(plan))
	return r, nil
}

// existingSpec returns nil for an empty project.
func (r *Result) existingSpec(sources []*jobFile) *spec.Spec {
	project := source.Files{Dir: r.Inputs.Dir}
	if names, _ := project.YAML(spec.MatrixDir); len(names) == 0 {
		return nil
	}
	plan := build.Make(project, build.Options{})
	r.addErrors(plan.Problems.Sorted())
	known := map[identity]diag.Pos{}
	for _, j := range plan.Jobs {
		known[identityOf(j.Kind(), j.Repo.String(), j.Body)] = j.Grid.Pos
	}
	for _, f := range sources {
		for _, j := range f.jobs {
			if pos, ok := known[j.identity()]; ok {
				r.Problems.Add(diag.Error(j.pos, Check, "the spec gives a %s named %s already", j.Kind, j.Name).
					Notef(pos, "it comes from this grid").Hintf("import each job once: remove it from the spec, or leave this file out"))
			}
		}
	}
	return plan.Spec
}

func (r *Result) addErrors(problems []diag.Problem) {
	for _, p := range problems {
		if !p.Warning {
			r.Problems.Add(p)
		}
	}
}

// settle builds the spec, waiving what the checks find until they find no more: one waiver can let another check speak.
func (r *Result) settle(ctx context.Context, d *design) (*build.Plan, error) {
	for {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		d.placeWaivers(slices.Sorted(maps.Keys(r.Waived)))
		r.Spec = d.files()
		plan := build.Make(source.Files{Dir: r.Inputs.Dir, Overlay: r.Spec}, build.Options{})
		if err := plan.Check(); err != nil {
			return nil, err
		}
		if rest, again := r.waive(d, plan); !again {
			maps.Copy(r.Inputs.Overlay, r.Spec)
			r.addErrors(rest)
			return plan, nil
		}
	}
}

func (r *Result) listLostComments(sources []*jobFile) {
	for _, f := range sources {
		for _, c := range f.header {
			if !c.written {
				r.Problems.Add(diag.Warning(diag.Pos{File: f.path}, Check, "a comment was not carried over, since it says that the file is generated").
					Hintf("retire what generates the file, or it will bring these jobs back"))
			}
		}
		if len(f.strays) > 0 {
			lines := slices.Compact(column(f.strays, func(c *comment) string { return strconv.Itoa(int(c.pos.Line)) }))
			r.Problems.Add(diag.Warning(f.strays[0].pos, Check, "comments outside any job were not carried over: those at line %s", strings.Join(lines, ", ")))
		}
	}
}

func (r *Result) count(d *design) {
	characters := func(content []byte) (n int) {
		for word := range strings.FieldsSeq(string(content)) {
			n += len([]rune(word))
		}
		return n
	}
	c := Counts{Files: len(d.sources), Presets: len(d.presets), Templates: len(d.ownFiles)}
	for _, f := range d.sources {
		c.Jobs, c.CharactersRead = c.Jobs+len(f.jobs), c.CharactersRead+characters(f.content)
	}
	for _, m := range d.matrix {
		c.Templates += len(m.templates)
	}
	for _, g := range d.grids {
		if len(g.axes) == 0 {
			c.SingleJobs++
		} else {
			c.Grids++
		}
	}
	for _, content := range r.Spec {
		c.Characters += characters(content)
	}
	r.Counts = c
}
