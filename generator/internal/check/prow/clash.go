package prow

import (
	"cmp"
	"slices"

	"sigs.k8s.io/prow/pkg/config"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// Branches is Prow's own matcher of a job's branches.
type Branches = config.Brancher

// BranchesOf compiles a job's branches and skip_branches. It fails on a pattern that the loader refuses too.
func BranchesOf(j *job.Job) (Branches, bool) {
	branches := Branches{Branches: j.Branches().Strings(), SkipBranches: j.SkipBranches().Strings()}
	jobs := []config.Postsubmit{{Brancher: branches}}
	err := config.SetPostsubmitRegexes(jobs)
	return jobs[0].Brancher, err == nil
}

// withoutClashes applies Prow's rules on pairs of jobs, which its loader cannot see across batches.
// It leaves out the second job of each clash, so that the loader does not report it again.
func withoutClashes(jobs []*job.Job, problems *diag.List) []*job.Job {
	type key struct {
		kind       spec.Kind
		repo, name string
	}
	names := map[key][]*job.Job{}
	contexts := map[key][]*job.Job{}
	kept := make([]*job.Job, 0, len(jobs))
	for _, j := range jobs {
		name := key{j.Kind(), j.Repo.String(), j.Name}
		context := key{j.Kind(), j.Repo.String(), cmp.Or(j.Context().String(), j.Name)}
		if other := sharingBranch(names[name], j); other != nil {
			j.Report(problems, diag.Error(j.NamePos(), diag.CheckProw,
				"two %ss are named %s: %s, and %s", j.Kind(), j.Name, other.Cell, j.Cell).
				Notef(other.Pos(), "the first comes from here").Hintf("put what tells them apart in the name").As("name"))
		} else if other := sharingBranch(contexts[context], j); other != nil {
			pos := cmp.Or(j.Context(), other.Context()).PosOr(j.NamePos())
			j.Report(problems, diag.Error(pos, diag.CheckProw,
				"%s and %s report to the same GitHub context %q", other.Name, j.Name, context.name).
				Notef(other.Pos(), "the first comes from here").Hintf("leave context unset, and it is the job's name").As("context"))
		} else {
			names[name] = append(names[name], j)
			contexts[context] = append(contexts[context], j)
			kept = append(kept, j)
		}
	}
	return kept
}

// sharingBranch returns one of others that can run on a branch that j runs on. Periodics have no branches, so any does.
func sharingBranch(others []*job.Job, j *job.Job) *job.Job {
	if len(others) == 0 {
		return nil
	}
	own, ok := BranchesOf(j)
	i := slices.IndexFunc(others, func(other *job.Job) bool {
		theirs, theirsOK := BranchesOf(other)
		return ok && theirsOK && theirs.Intersects(own)
	})
	if i < 0 {
		return nil
	}
	return others[i]
}
