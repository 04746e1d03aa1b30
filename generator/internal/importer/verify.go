package importer

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/diff"
	"github.com/prowgrid/prowgrid/generator/internal/job"
	"github.com/prowgrid/prowgrid/generator/internal/prow"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

// identity tells a job from all others that Prow accepts beside it.
type identity struct {
	kind                 spec.Kind
	repo, name, branches string
}

func identityOf(kind spec.Kind, repo string, body *tree.Node) identity {
	branches := slices.Concat(body.Get("branches").Strings(), []string{"but"}, body.Get("skip_branches").Strings())
	return identity{kind, repo, body.Get("name").String(), strings.Join(branches, "\n")}
}

func (o *original) identity() identity { return identityOf(o.Kind, o.Repo, o.body) }

// ownJobs leaves out the jobs that the project had before.
func (d *design) ownJobs(plan *build.Plan) []*job.Job {
	own := map[string]bool{}
	for _, g := range d.grids {
		own[g.name] = true
	}
	return slices.DeleteFunc(slices.Clone(plan.Jobs), func(j *job.Job) bool { return !own[j.Grid.Name] })
}

// pair is a generated job and the one that it stands for.
type pair struct {
	generated *job.Job
	original  *original
}

// pairs groups by name, since that is all that a problem says of its jobs.
func (d *design) pairs(plan *build.Plan) map[string][]pair {
	originals := map[identity][]*original{}
	for _, g := range d.grids {
		for _, o := range g.jobs {
			originals[o.identity()] = append(originals[o.identity()], o)
		}
	}
	pairs := map[string][]pair{}
	for _, j := range d.ownJobs(plan) {
		id := identityOf(j.Kind(), j.Repo.String(), j.Body)
		if waiting := originals[id]; len(waiting) > 0 {
			pairs[j.Name], originals[id] = append(pairs[j.Name], pair{j, waiting[0]}), waiting[1:]
		}
	}
	return pairs
}

// locate finds in the original the value that the generated job has from a position of the spec.
func (p pair) locate(pos diag.Pos) (found diag.Pos, ok bool) {
	var search func(generated, original *tree.Node, nearest diag.Pos)
	search = func(generated, original *tree.Node, nearest diag.Pos) {
		if original != nil && original.Pos.File != "" {
			nearest = original.Pos
		}
		if generated.Pos == pos {
			found, ok = nearest, true
		}
		for _, entry := range generated.Entries {
			if value := original.Get(entry.Key); entry.Pos == pos && value != nil && value.Pos.File != "" {
				found, ok = value.Pos, true
			}
			search(entry.Value, original.Get(entry.Key), nearest)
		}
		for i, item := range generated.Items {
			if i < len(original.List()) {
				search(item, original.Items[i], nearest)
			}
		}
	}
	found, ok = p.original.pos, pos == p.generated.Pos()
	search(p.generated.Body, p.original.body, p.original.pos)
	return found, ok
}

// blamed lists the imported jobs that show a problem. Of namesakes, those that hold its position do.
func blamed(problem diag.Problem, pairs map[string][]pair) []pair {
	var all []pair
	for _, name := range problem.JobNames() {
		namesakes := pairs[name]
		if len(namesakes) > 1 {
			holding := slices.DeleteFunc(slices.Clone(namesakes), func(p pair) bool { _, ok := p.locate(problem.Pos); return !ok })
			if len(holding) > 0 {
				namesakes = holding
			}
		}
		all = append(all, namesakes...)
	}
	return all
}

// waive marks and lists the drift that the checks found in imported jobs. It returns the other problems,
// and whether there was new drift. Problems move to the originals, which the user knows and which exist.
func (r *Result) waive(d *design, plan *build.Plan) (rest []diag.Problem, again bool) {
	pairs := d.pairs(plan)
	for _, problem := range plan.Problems.Sorted() {
		jobs := blamed(problem, pairs)
		if len(jobs) == 0 {
			rest = append(rest, problem)
			continue
		}
		problem.Pos, _ = jobs[0].locate(problem.Pos)
		problem.Notes = nil
		waivable := func(p pair) bool { return p.generated.Allow.Get(problem.Check) == nil }
		if slices.Contains(diag.Unwaivable, problem.Check) || !slices.ContainsFunc(jobs, waivable) {
			if problem.Check == diag.CheckProw && !plan.Prow.Configured() {
				problem.Hint = "mend the original; if your Prow's own settings allow this, first write prowConfig: PATH in a file of matrix/"
			}
			rest = append(rest, problem)
			continue
		}
		problem.Warning, problem.Hint = true, ""
		for _, p := range jobs {
			r.Problems.Add(problem.For(p.original.Name))
			if !p.original.drift[problem.Check] {
				p.original.drift[problem.Check], again = true, true
				r.Waived[problem.Check]++
			}
		}
	}
	return rest, again
}

// compare reads the files that generate would write as Prow would, and reports each job or preset that is not as it was.
func (r *Result) compare(d *design, plan *build.Plan) {
	generated := map[string][]prow.LoadedJob{}
	var presets []prow.Loaded
	output := plan.Output()
	for _, name := range slices.Sorted(maps.Keys(output)) {
		if path.Dir(name) != path.Clean(plan.Spec.Output.Prow.Value) {
			continue
		}
		jobs, more, err := prow.ReadJobFile(output[name])
		if err != nil {
			r.Problems.Add(diag.Error(diag.Pos{File: name}, Check, "Prow could not read the generated file: %v", err))
		}
		for _, j := range jobs {
			generated[j.Grid] = append(generated[j.Grid], j)
		}
		presets = append(presets, more...)
	}
	for _, g := range d.grids {
		r.compareGrid(g, generated[g.name])
	}
	// Presets apply in order, so theirs is kept too.
	for _, o := range d.presets {
		i := slices.IndexFunc(presets, o.Equal)
		if presets = presets[i+1:]; i < 0 {
			r.Problems.Add(diag.Error(o.pos, Check, "the spec would not give this preset as it is").Hintf(keepByHand))
		}
	}
}

const keepByHand = "keep it in a hand-written file, and import the others"

func (r *Result) compareGrid(g *grid, generated []prow.LoadedJob) {
	if len(generated) > len(g.jobs) {
		r.Problems.Add(diag.Error(g.jobs[0].pos, Check, "the spec would give %d jobs in place of %d", len(generated), len(g.jobs)).Hintf(keepByHand))
	}
	for _, o := range g.jobs {
		namesake := func(j prow.LoadedJob) bool { return j.Name == o.Name && j.Kind == o.Kind && j.Repo == o.Repo }
		if i := slices.IndexFunc(generated, func(j prow.LoadedJob) bool { return namesake(j) && j.Equal(o.Loaded) }); i >= 0 {
			generated = slices.Delete(generated, i, i+1)
			continue
		}
		problem := diag.Error(o.pos, Check, "the spec would not give %s as it is", o.Name).Hintf(keepByHand)
		if i := slices.IndexFunc(generated, namesake); i >= 0 {
			if fields := diff.Fields(o.Tree(), generated[i].Tree()); len(fields) > 0 {
				problem.Message += ": " + fields[0].Path + " would differ"
			}
		}
		r.Problems.Add(problem)
	}
}
