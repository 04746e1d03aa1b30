package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/job"
	"github.com/prowgrid/prowgrid/generator/internal/prow"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
)

const k8sName = "k8s-name"

func startK8sNames(*project) func(*subject) {
	type key struct {
		kind       spec.Kind
		repo, name string
	}
	namesakes, contexts, branchesOf := map[key][]*job.Job{}, map[key]*job.Job{}, newBranchCache()
	return func(s *subject) {
		if strings.Trim(s.Name, "-") != s.Name || strings.ContainsFunc(s.Name, func(r rune) bool { return r != '-' && (r < 'a' || r > 'z') && (r < '0' || r > '9') }) {
			s.report(s.Body.Get("name"), diag.Error(s.NamePos(), k8sName, "test-infra wants names of lower-case letters and digits, with dashes inside").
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

		context := key{s.Kind(), s.Repo.Text, cmp.Or(s.Body.Get("context").String(), s.Name)}
		if other := contexts[context]; other == nil {
			contexts[context] = s.Job
		} else if other.Name != s.Name && !prowRefuses(s.Job, other, branchesOf) {
			s.report(nil, diag.Error(cmp.Or(s.Body.Get("context"), other.Body.Get("context")).Pos, k8sName, "%s and %s share a context, which test-infra forbids even on different branches", other.Name, s.Name).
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
	limit := func(j *job.Job) string { return cmp.Or(j.Body.Get("max_concurrency").String(), "0") }
	switch {
	case prowRefuses(s.Job, other, branchesOf):
	case s.Kind() == spec.KindPostsubmit:
		s.report(nil, diag.Error(s.NamePos(), k8sName, "two postsubmits are named %s, which test-infra forbids even on different branches", s.Name).
			Notef(other.Pos(), "the first comes from here").Hintf("put the release or the repository in the name").As("postsubmit"))
	case limit(s.Job) != limit(other):
		s.report(nil, diag.Error(cmp.Or(s.Body.Get("max_concurrency"), other.Body.Get("max_concurrency")).Pos, k8sName, "two presubmits named %s differ in max_concurrency", s.Name).
			Hintf("give them the same: Prow counts runs by name").As("concurrency"))
	case runsOnPatternOf(branchesOf(s.Job), branchesOf(other)) || runsOnPatternOf(branchesOf(other), branchesOf(s.Job)):
		s.report(nil, diag.Error(s.NamePos(), k8sName, "test-infra's tests take the branches of the two presubmits named %s to overlap", s.Name).
			Notef(other.Pos(), "the first comes from here").Hintf("put the release in the name").As("overlap"))
	default:
		return false
	}
	return true
}

// runsOnPatternOf is how test-infra looks for overlap: it takes one job's patterns as names of branches.
func runsOnPatternOf(a, b *prow.Branches) bool { return slices.ContainsFunc(b.Branches, a.ShouldRun) }
