package check

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const k8sName = "k8s-name"

var podName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`)

func startK8sNames(*project) func(*subject) {
	type key struct {
		kind       spec.Kind
		repo, name string
	}
	namesakes := map[key][]*job.Job{}
	contexts := map[key]*job.Job{}
	branchesOf := newBranchCache()
	return func(s *subject) {
		if !podName.MatchString(s.Name) {
			s.report(s.WrittenName(), diag.Error(s.NamePos(), k8sName,
				"test-infra wants names of lower-case letters and digits, with dashes inside").
				Hintf("write {{slug .release}} for a release, and likewise for other values"))
		}
		if s.Kind() == spec.KindPeriodic {
			return
		}
		name := key{s.Kind(), s.Repo.Text, s.Name}
		if s.Kind() == spec.KindPostsubmit {
			name.repo = ""
		}
		// A job that clashes is not kept, so that there are never more namesakes than branches.
		if !slices.ContainsFunc(namesakes[name], func(other *job.Job) bool { return clashesWithNamesake(s, other, branchesOf) }) {
			namesakes[name] = append(namesakes[name], s.Job)
		}

		context := key{s.Kind(), s.Repo.Text, cmp.Or(s.Context().String(), s.Name)}
		if other := contexts[context]; other == nil {
			contexts[context] = s.Job
		} else if other.Name != s.Name && !prowRefuses(s.Job, other, branchesOf) {
			written := cmp.Or(s.Context(), other.Context())
			s.report(nil, diag.Error(written.Pos, k8sName,
				"%s and %s share a context, which test-infra forbids even on different branches", other.Name, s.Name).
				Hintf("leave context unset").As("context"))
		}
	}
}

// prowRefuses is true of two jobs of one name or context that Prow's own rules report.
func prowRefuses(a, b *job.Job, branchesOf branchCache) bool {
	first, second := branchesOf(a), branchesOf(b)
	return first == nil || second == nil || a.Repo.Text == b.Repo.Text && first.Intersects(*second)
}

func clashesWithNamesake(s *subject, other *job.Job, branchesOf branchCache) bool {
	limit := func(j *job.Job) string { return cmp.Or(j.MaxConcurrency().String(), "0") }
	switch {
	case prowRefuses(s.Job, other, branchesOf):
	case s.Kind() == spec.KindPostsubmit:
		s.report(nil, diag.Error(s.NamePos(), k8sName,
			"two postsubmits are named %s, which test-infra forbids even on different branches", s.Name).
			Notef(other.Pos(), "the first comes from here").Hintf("put the release or the repository in the name").As("postsubmit"))
	case limit(s.Job) != limit(other):
		written := cmp.Or(s.MaxConcurrency(), other.MaxConcurrency())
		s.report(nil, diag.Error(written.Pos, k8sName, "two presubmits named %s differ in max_concurrency", s.Name).
			Hintf("give them the same: Prow counts runs by name").As("concurrency"))
	case runsOnPatternOf(branchesOf(s.Job), branchesOf(other)) || runsOnPatternOf(branchesOf(other), branchesOf(s.Job)):
		s.report(nil, diag.Error(s.NamePos(), k8sName,
			"test-infra's tests take the branches of the two presubmits named %s to overlap", s.Name).
			Notef(other.Pos(), "the first comes from here").Hintf("put the release in the name").As("overlap"))
	default:
		return false
	}
	return true
}

// runsOnPatternOf is how test-infra looks for overlap: it takes one job's patterns as names of branches.
func runsOnPatternOf(a, b *prow.Branches) bool { return slices.ContainsFunc(b.Branches, a.ShouldRun) }
