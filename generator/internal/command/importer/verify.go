package importer

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/generator/internal/command/diff"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const keepByHand = "keep it in a hand-written file, and import the others"

// compare reads the files that generate would write as Prow would, and reports each job or preset that is not as it was.
func (r *Result) compare(d *design, plan *build.Plan) {
	byGrid := map[string][]prow.LoadedJob{}
	var presets []prow.Loaded
	output := plan.Output()
	for _, name := range slices.Sorted(maps.Keys(output)) {
		if !strings.HasPrefix(name, path.Clean(plan.Spec.Output.Prow.Value)+"/") {
			continue
		}
		jobs, more, err := prow.ReadJobFile(output[name])
		if err != nil {
			r.Problems.Add(diag.Error(diag.Pos{File: name}, Check, "Prow could not read the generated file: %v", err))
		}
		for _, j := range jobs {
			byGrid[j.Grid] = append(byGrid[j.Grid], j)
		}
		presets = append(presets, more...)
	}
	for _, g := range d.grids() {
		r.compareGrid(g, byGrid[g.name])
	}
	// Presets apply in order, so theirs is kept too.
	for _, o := range d.presets {
		i := slices.IndexFunc(presets, o.Equal)
		if i < 0 {
			r.Problems.Add(diag.Error(o.pos, Check, "the spec would not give this preset as it is").Hintf(keepByHand))
		}
		presets = presets[i+1:]
	}
}

func (r *Result) compareGrid(g *grid, generated []prow.LoadedJob) {
	jobs := originalsOf(g.jobs)
	if len(generated) > len(jobs) {
		r.Problems.Add(diag.Error(g.jobs[0].pos, Check, "the spec would give %d jobs in place of %d", len(generated), len(jobs)).
			Hintf(keepByHand))
	}
	for _, o := range jobs {
		i := slices.IndexFunc(generated, o.comesBackAs)
		if i < 0 {
			r.Problems.Add(o.difference(generated))
			continue
		}
		if o.isConverted() {
			r.listChanges(o, generated[i])
		}
		generated = slices.Delete(generated, i, i+1)
	}
}

func (o *original) isConverted() bool { return o.every != "" || o.kubetest2 != nil }

func (o *original) isNamesake(j prow.LoadedJob) bool {
	return j.Name == o.Name && j.Kind == o.Kind && j.Repo == o.Repo
}

func (o *original) comesBackAs(j prow.LoadedJob) bool {
	if !o.isNamesake(j) {
		return false
	}
	for key, value := range o.OwnAnnotations {
		if o.Grid == "" && j.OwnAnnotations[key] != value {
			return false
		}
	}
	if o.isConverted() {
		return o.isConvertedTo(j.Tree())
	}
	return j.Equal(o.Loaded)
}

// difference names the first field in which the nearest of the job's namesakes differs.
func (o *original) difference(generated []prow.LoadedJob) diag.Problem {
	problem := diag.Error(o.pos, Check, "the spec would not give %s as it is", o.Name).Hintf(keepByHand)
	differences := lists.Map(lists.Filter(generated, o.isNamesake), func(j prow.LoadedJob) []diff.Field {
		return diff.Fields(o.withoutConverted(o.Tree()), o.withoutConverted(j.Tree()))
	})
	slices.SortStableFunc(differences, func(a, b []diff.Field) int { return len(a) - len(b) })
	if len(differences) > 0 && len(differences[0]) > 0 {
		problem.Message += ": " + differences[0][0].Path + " would differ"
	}
	return problem
}

// listChanges shows what every and the kubetest2 block make of a job.
func (r *Result) listChanges(o *original, generated prow.LoadedJob) {
	show := func(value *string) string {
		if value == nil {
			return "none"
		}
		return fmt.Sprintf("%q", *value)
	}
	for _, field := range diff.Fields(o.Tree(), generated.Tree()) {
		r.Changes = append(r.Changes, fmt.Sprintf("%s: %s: %s -> %s", o.Name, field.Path, show(field.From), show(field.To)))
	}
}
