package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

const branches = "branches"

// compile gives nil for a pattern that Prow's loader refuses.
func compile(pattern string) *regexp.Regexp {
	compiled, _ := regexp.Compile(pattern)
	return compiled
}

func startBranches(p *project) func(*subject) {
	type pair struct{ pattern, branch string }
	compiled := memo(compile)
	matches := memo(func(p pair) bool { return compiled(p.pattern) != nil && compiled(p.pattern).MatchString(p.branch) })
	branchesOf := memo(func(grid *spec.Grid) (names []string) {
		for _, axis := range append(slices.Clone(grid.Axes), p.Spec.Axis(spec.ReleaseAxis)) {
			if axis != nil && axis.Name.Value == spec.ReleaseAxis {
				for _, release := range axis.Values {
					names = append(names, release.BranchName())
				}
				break
			}
		}
		return names
	})
	return func(s *subject) {
		if s.Kind() == spec.KindPeriodic {
			return
		}
		wanted := s.Branches()
		skipped := s.SkipBranches()
		matching := func(patterns *tree.Node, branch string) *tree.Node {
			if i := slices.IndexFunc(patterns.List(), func(n *tree.Node) bool { return matches(pair{n.Text, branch}) }); i >= 0 {
				return patterns.Items[i]
			}
			return nil
		}
		release := s.On(spec.ReleaseAxis)
		all := branchesOf(s.Grid)
		for _, branch := range all {
			if release != nil && branch == release.BranchName() || matching(skipped, branch) != nil {
				continue
			}
			pattern := matching(wanted, branch)
			switch {
			case pattern != nil && release != nil:
				reportOtherBranch(s, pattern, branch, release.BranchName(), matches(pair{pattern.Text, release.BranchName()}))
			case pattern != nil && slices.Contains(all, pattern.Text) && !slices.Contains(wanted.Strings(), branch):
				reportOtherBranch(s, pattern, branch, pattern.Text, true)
			case wanted == nil && skipped != nil && release != nil:
				s.report(nil, diag.Warning(skipped.Pos, branches, "the job for %s also runs on %s", release.Name.Value, branch).
					Hintf("remove skip_branches, and the job runs on its own branch alone").As(branches))
			}
		}
	}
}

// reportOtherBranch only warns of a pattern that names the other branch on purpose.
func reportOtherBranch(s *subject, pattern *tree.Node, other, own string, matchesOwn bool) {
	problem := diag.Warning(pattern.Pos, branches, "the job for %s runs on %s", own, other)
	if matchesOwn {
		problem = diag.Error(pattern.Pos, branches, "the pattern %s matches %s as well as %s", pattern.Text, other, own)
	}
	hint := "write '^" + regexp.QuoteMeta(own) + "$'"
	if s.On(spec.ReleaseAxis) != nil {
		hint = "leave branches unset, and the generator anchors each release's own"
	}
	s.report(pattern, problem.Hintf("%s", hint).As(branches))
}

// branchCache gives Prow's matcher of a job's branches, or nil if Prow refuses a pattern. Jobs with the same patterns share one.
type branchCache func(*job.Job) *prow.Branches

func newBranchCache() branchCache {
	known := map[[2]string]*prow.Branches{}
	return func(j *job.Job) *prow.Branches {
		key := [2]string{strings.Join(j.Branches().Strings(), "\n"), strings.Join(j.SkipBranches().Strings(), "\n")}
		if _, seen := known[key]; !seen {
			known[key] = nil
			if matcher, ok := prow.BranchesOf(j); ok {
				known[key] = &matcher
			}
		}
		return known[key]
	}
}

// share is true if two jobs can run on one branch.
func (branchesOf branchCache) share(a, b *job.Job) bool {
	first, second := branchesOf(a), branchesOf(b)
	return first != nil && second != nil && (first.Intersects(*second) || namesBranchOf(first, second) || namesBranchOf(second, first))
}

// namesBranchOf reads a's patterns as plain branches, which Prow, comparing them as text, does not.
func namesBranchOf(a, b *prow.Branches) bool {
	return slices.ContainsFunc(a.Branches, func(pattern string) bool {
		return a.ShouldRun(plainBranch(pattern)) && b.ShouldRun(plainBranch(pattern))
	})
}

// plainBranch is the branch that a pattern such as ^release-1\.37$ stands for.
func plainBranch(pattern string) string {
	return strings.ReplaceAll(strings.Trim(pattern, "^$"), `\.`, ".")
}
