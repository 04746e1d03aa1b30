package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// identity tells a job from all others that Prow accepts beside it.
type identity string

func identityOf(kind spec.Kind, repo string, body *tree.Node) identity {
	if kind == spec.KindPeriodic {
		repo = ""
	}
	branches, skipped := body.Get("branches").Strings(), body.Get("skip_branches").Strings()
	return identity(fmt.Sprintf("%s %s %s %q %q", kind, repo, body.Get("name"), branches, skipped))
}

func (o *original) identity() identity { return identityOf(o.Kind, o.Repo, o.body) }

// ownJobs leaves out the jobs that the project had before.
func (d *design) ownJobs(plan *build.Plan) []*job.Job {
	own := lists.Map(d.grids(), func(g *grid) string { return g.name })
	return lists.Filter(plan.Jobs, func(j *job.Job) bool { return slices.Contains(own, j.Grid.Name) })
}

// pair is a generated job and the one that it stands for.
type pair struct {
	generated *job.Job
	original  *original
}

// pairs groups by name, since that is all that a problem says of its jobs.
func (d *design) pairs(plan *build.Plan) map[string][]pair {
	originals := map[identity][]*original{}
	for _, o := range jobsOf(d.sources) {
		originals[o.identity()] = append(originals[o.identity()], o)
	}
	pairs := map[string][]pair{}
	for _, j := range d.ownJobs(plan) {
		id := identityOf(j.Kind(), j.Repo.String(), j.Body)
		if waiting := originals[id]; len(waiting) > 0 {
			pairs[j.Name] = append(pairs[j.Name], pair{j, waiting[0]})
			originals[id] = waiting[1:]
		}
	}
	return pairs
}

// locate finds in the original the value that the generated job has from a position of the spec.
func (p pair) locate(pos diag.Pos) (diag.Pos, bool) {
	if found, ok := locateIn(p.generated.Body, p.original.body, pos, p.original.pos); ok {
		return found, true
	}
	return p.original.pos, pos == p.generated.Pos()
}

// locateIn goes through both jobs side by side. nearest is the place of the original's innermost value so far.
func locateIn(generated, original *tree.Node, pos, nearest diag.Pos) (diag.Pos, bool) {
	placeOf := func(n *tree.Node) diag.Pos {
		if n == nil || n.Pos.File == "" {
			return nearest
		}
		return n.Pos
	}
	nearest = placeOf(original)
	for _, entry := range generated.Entries {
		if found, ok := locateIn(entry.Value, original.Get(entry.Key), pos, nearest); ok {
			return found, true
		}
		if entry.Pos == pos {
			return placeOf(original.Get(entry.Key)), true
		}
	}
	for i, item := range generated.Items[:min(len(generated.Items), len(original.List()))] {
		if found, ok := locateIn(item, original.Items[i], pos, nearest); ok {
			return found, true
		}
	}
	return nearest, generated.Pos == pos
}

// blamed lists the imported jobs that show a problem. Of namesakes, those that hold its position do.
func blamed(problem diag.Problem, pairs map[string][]pair) []pair {
	holdsPosition := func(p pair) bool {
		_, ok := p.locate(problem.Pos)
		return ok
	}
	var jobs []pair
	for _, name := range problem.JobNames() {
		namesakes := pairs[name]
		if len(namesakes) > 1 && slices.ContainsFunc(namesakes, holdsPosition) {
			namesakes = lists.Filter(namesakes, holdsPosition)
		}
		jobs = append(jobs, namesakes...)
	}
	return jobs
}

// waive marks and lists the drift that the checks found in imported jobs. It returns the errors that no waiver lifts,
// and whether there was new drift. Problems move to the originals, which the user knows and which exist.
func (r *Result) waive(d *design, plan *build.Plan) (errors []diag.Problem, again bool) {
	pairs := d.pairs(plan)
	for _, problem := range plan.Problems.Sorted() {
		jobs := blamed(problem, pairs)
		if len(jobs) > 0 {
			problem.Pos, _ = jobs[0].locate(problem.Pos)
			problem.Notes = nil
		}
		isWaived := func(p pair) bool { return p.generated.Allow.Get(problem.Check) != nil }
		switch {
		case !slices.Contains(diag.Unwaivable, problem.Check) && !lists.All(jobs, isWaived):
			again = r.markDrift(problem, jobs) || again
		case problem.Warning:
		case len(jobs) > 0 && problem.Check == diag.CheckProw && !plan.Prow.Configured():
			errors = append(errors, problem.Hintf("mend the original; if your Prow's own settings allow this, as decorate_all_jobs and "+
				"pod_namespace can, first write prowConfig: PATH in a file of matrix/"))
		default:
			errors = append(errors, problem)
		}
	}
	return errors, again
}

func (r *Result) markDrift(problem diag.Problem, jobs []pair) (isNew bool) {
	problem.Warning = true
	problem.Hint = ""
	for _, p := range jobs {
		r.Problems.Add(problem.For(p.original.Name))
		if !p.original.drift[problem.Check] {
			p.original.drift[problem.Check] = true
			r.Waived[problem.Check]++
			isNew = true
		}
	}
	return isNew
}

// addFolded shows Prow's refusals that differ only in their job as one, since one missing setting of Prow's can cause hundreds.
func (r *Result) addFolded(errors []diag.Problem) {
	causeOf := func(p diag.Problem) string {
		if p.Check != diag.CheckProw || p.Job == "" {
			return p.Pos.String() + p.Message
		}
		return strings.ReplaceAll(p.Message, p.Job, "")
	}
	for _, alike := range lists.GroupBy(errors, causeOf) {
		r.Problems.Add(alike[0])
		for _, p := range alike {
			for _, name := range p.JobNames() {
				r.Problems.Add(alike[0].For(name))
			}
		}
	}
}
