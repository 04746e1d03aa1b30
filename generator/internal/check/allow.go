package check

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/podcheck"
	"github.com/prowgrid/prowgrid/generator/internal/check/testgrid"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const allow = "allow"

// Waivable lists the checks that allow can name.
func Waivable() []string {
	names := []string{testgrid.Check, podcheck.Check}
	for _, c := range slices.Concat(everywhere, underKubernetesPolicy) {
		names = append(names, c.name)
	}
	return names
}

// Unwaivable lists the other checks.
func Unwaivable() []string { return append(slices.Clone(diag.Unwaivable), allow) }

func startAllow() func(*subject) {
	waivable := Waivable()
	unwaivable := Unwaivable()
	return func(s *subject) {
		for _, entry := range s.Allow.Map() {
			var problem diag.Problem
			switch {
			case slices.Contains(unwaivable, entry.Key):
				problem = diag.Error(entry.Pos, allow, "the check %s cannot be waived", entry.Key).
					Hintf("remove this, and mend what the check reports")
			case !slices.Contains(waivable, entry.Key):
				problem = diag.Error(entry.Pos, allow, "unknown check %q", entry.Key).Suggest(entry.Key, waivable)
			case strings.TrimSpace(entry.Value.Text) == "":
				problem = diag.Error(entry.Value.Pos, allow, "the check %s is waived without a reason", entry.Key).
					Hintf("write %s: WHY", entry.Key)
			default:
				continue
			}
			s.project.problems.Add(problem.For(s.Name))
		}
	}
}

// UnusedWaivers warns of each waiver that kept no problem of any job from being shown. Call it after every check.
// It is silent after an error, which may have kept a job from being checked.
func UnusedWaivers(jobs []*job.Job, problems *diag.List) {
	if problems.Errors() > 0 {
		return
	}
	for _, j := range jobs {
		for _, entry := range j.Allow.Map() {
			// repo-file runs only with --repo.
			if entry.Key != repoFile && !problems.WasWaived(entry.Pos) {
				problems.Add(diag.Warning(entry.Pos, allow, "the check %s finds nothing to waive", entry.Key).
					Hintf("remove the waiver, or it will hide the next fault").For(j.Name))
			}
		}
	}
}
