package overlap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/selection"
)

// match is the spec's answer to one piece of work on one branch.
type match struct {
	status  Status
	by      []*work
	differs []string
}

// judge gives the verdict for one reading of a job: covered if every piece is, and uncovered if every piece is.
func (g *grid) judge(old *Written, reading []*work) Verdict {
	verdict := Verdict{Name: old.Name, Status: Covered}
	var warnings []string
	var by []*Written
	for _, wanted := range reading {
		for _, branch := range wanted.branches.needed(old.Repo, g.releases) {
			m := g.match(wanted, branch)
			if m.status != Covered {
				verdict.Status = Near
			}
			for _, w := range m.by {
				verdict.By = appendNew(verdict.By, w.job.Name)
				by = appendNew(by, w.job)
			}
			verdict.Differs = appendNew(verdict.Differs, m.differs...)
			if m.status == Covered {
				warnings = appendNew(warnings, warnOfWork(wanted, m.by)...)
			}
		}
	}
	if len(verdict.By) == 0 {
		return Verdict{Name: old.Name}
	}
	if verdict.Status == Covered {
		verdict.Warnings = append(warnOfJob(old, by), warnings...)
	}
	return verdict
}

// group is work that differs from the wanted work in the same ways, its tests aside.
type group struct {
	differs []string
	members []*work
}

func (g *grid) groups(wanted *work, branch string) []*group {
	var groups []*group
	byDifference := map[string]*group{}
	for _, candidate := range g.bySuite[wanted.suite] {
		differs := differences(wanted, candidate)
		if candidate.job.Kind == wanted.job.Kind && !candidate.branches.takesOver(wanted.branches, branch) {
			differs = append(differs, "branch: the spec's job does not run on "+cmp.Or(branch, "all of its branches"))
		}
		key := strings.Join(differs, "\n")
		if byDifference[key] == nil {
			byDifference[key] = &group{differs: differs}
			groups = append(groups, byDifference[key])
		}
		byDifference[key].members = append(byDifference[key].members, candidate)
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return distance(a.differs) - distance(b.differs) })
	return groups
}

// match finds the work that covers the wanted work. Failing that, near is the same set-up with other tests, or like tests elsewhere.
func (g *grid) match(wanted *work, branch string) match {
	doubts := wanted.unknown
	if wanted.tests.Empty() {
		doubts = append(slices.Clip(doubts), "tests: its focus, skip and label filter leave none")
	}
	best := match{differs: []string{"the spec has nothing like its run on " + cmp.Or(wanted.settings[keyOS].shown, "that branch")}}
	for _, group := range g.groups(wanted, branch) {
		if best.status == Near && distance(doubts)+distance(group.differs) > distance(best.differs) {
			break
		}
		by, missed := cover(wanted.tests, group.members)
		differs := slices.Concat(doubts, group.differs)
		if missed != "" && !wanted.testsUnknown {
			if len(by) == 0 {
				continue
			}
			isAlike := len(group.differs) == 0 || sameFocus(wanted, by[0])
			if !isAlike && !wanted.machineUnknown {
				continue
			}
			differs = append(differs, fmt.Sprintf("tests: %s would stop running", missed))
		}
		if len(differs) == 0 {
			return match{status: Covered, by: by}
		}
		if best.status != Near || distance(differs) < distance(best.differs) {
			best = match{Near, by, differs}
		}
	}
	return best
}

// distance orders near misses. Another OS or runtime is further off than all that can differ in how one boots.
func distance(differs []string) int {
	total := len(differs)
	for _, difference := range differs {
		key, _, _ := strings.Cut(difference, ":")
		if slices.Contains([]string{keyOS, "runtime", "architecture", "cloud"}, key) {
			total += 10
		}
	}
	return total
}

func sameFocus(a, b *work) bool {
	return a.tests.Focus == b.tests.Focus && a.tests.LabelFilter == b.tests.LabelFilter
}

// cover gives the fewest candidates that run the wanted tests. If some tests are missed, it gives the likeliest one, or none.
func cover(wanted selection.Tests, candidates []*work) (by []*work, missed string) {
	candidates = slices.Clone(candidates)
	slices.SortStableFunc(candidates, func(a, b *work) int { return likeness(wanted, b.tests) - likeness(wanted, a.tests) })
	if wanted.Empty() {
		return candidates[:1], ""
	}
	candidates = slices.DeleteFunc(candidates, func(w *work) bool { return !wanted.Meets(w.tests) })
	missedBy := func(some []*work) string {
		tests := make([]selection.Tests, len(some))
		for i, w := range some {
			tests[i] = w.tests
		}
		return wanted.Missed(tests...)
	}
	missed = missedBy(candidates)
	if missed != "" {
		return candidates[:min(1, len(candidates))], missed
	}
	for i := len(candidates) - 1; i >= 0; i-- {
		fewer := slices.Delete(slices.Clone(candidates), i, i+1)
		if missedBy(fewer) == "" {
			candidates = fewer
		}
	}
	return candidates, ""
}

// likeness is high for flags that are written alike. It only orders candidates.
func likeness(a, b selection.Tests) int {
	score := 0
	wordsOfB := words(b.Focus + " " + b.LabelFilter)
	for _, word := range words(a.Focus + " " + a.LabelFilter) {
		if slices.Contains(wordsOfB, word) {
			score += 2
		}
	}
	if a.Focus == b.Focus && a.LabelFilter == b.LabelFilter {
		score++
	}
	return score
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(`\[]|&(){}:,.+* `, r) })
}
