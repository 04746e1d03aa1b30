package overlap

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/lists"
)

// match is the spec's answer to one piece of work on one branch.
type match struct {
	status  Status
	by      []*work
	differs []string
	scale   scale
	lost    gap
}

// judge gives the verdict for one reading of a job: covered if every piece is, and uncovered if every piece is.
func (g *grid) judge(old *Written, reading []*work) Verdict {
	verdict := Verdict{Name: old.Name, File: old.Pos.File, Status: Covered}
	var warnings []string
	var by []*Written
	for _, wanted := range reading {
		for _, branch := range wanted.branches.needed(old.Repo, g.releases) {
			m := g.match(wanted, branch)
			if m.status != Covered {
				verdict.Status = Near
			}
			for _, w := range m.by {
				verdict.By = lists.AppendNew(verdict.By, w.job.Name)
				by = lists.AppendNew(by, w.job)
			}
			verdict.Differs = lists.AppendNew(verdict.Differs, m.differs...)
			if m.status == Covered {
				ofTests, gained := m.scale.gained(wanted, m.by)
				warnings = lists.AppendNew(warnings, append(ofTests, warnOfWork(wanted, m.by)...)...)
				verdict.Gained = append(verdict.Gained, gained...)
			}
			verdict.Lost = append(verdict.Lost, m.lost.names...)
		}
	}
	if len(verdict.By) == 0 {
		return Verdict{Name: old.Name}
	}
	verdict.Lost = slices.Compact(slices.Sorted(slices.Values(verdict.Lost)))
	verdict.Gained = slices.Compact(slices.Sorted(slices.Values(verdict.Gained)))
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
			differs = append(differs, "branch: the spec's job does not run on "+describeBranch(branch))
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
	best := match{differs: []string{"the spec has nothing like its run on " + cmp.Or(wanted.settings[keyOS].shown, "that branch")}}
	for _, group := range g.groups(wanted, branch) {
		if best.status == Near && distance(doubts)+distance(group.differs) > distance(best.differs) {
			break
		}
		s := scaleFor(wanted, group.members)
		by, lost := s.cover(wanted, group.members)
		differs := slices.Concat(doubts, group.differs)
		switch {
		case wanted.testsUnknown:
			lost = gap{}
		case !s.share(wanted.tests):
			differs = append(differs, "tests: its focus, skip and label filter leave none")
		case lost.said == "":
		case len(by) > 0 && (len(group.differs) == 0 || sameFocus(wanted, by[0]) || wanted.machineUnknown):
			differs = append(differs, "tests: "+lost.said+" would stop running")
		default:
			continue
		}
		if len(differs) == 0 {
			return match{status: Covered, by: by, scale: s}
		}
		if best.status != Near || distance(differs) < distance(best.differs) {
			best = match{Near, by, differs, s, lost}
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
