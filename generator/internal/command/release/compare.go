package release

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/check/testgrid"
	"github.com/prowgrid/prowgrid/generator/internal/command/diff"
	"github.com/prowgrid/prowgrid/generator/internal/expand/cell"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/english"
)

// Comparison says how the jobs of a release that was just cut stand beside master's. Each field holds lines for a person to read.
type Comparison struct {
	// Differences has each way in which new jobs differ from master's.
	Differences []string
	// MasterOnly has master's jobs that the release lacks, and WithoutMaster the new jobs that master lacks.
	MasterOnly, WithoutMaster []string
	// Dashboards are new, and not declared by generate.
	Dashboards []string
	// Forked has master's jobs that test-infra's config-forker would copy too.
	Forked []string
}

// Compare reads the plan that has the new release.
func Compare(plan *build.Plan, release string) Comparison {
	var masters, added []*job.Job
	var differences, masterOnly, withoutMaster, forked tally
	for _, j := range plan.Jobs {
		switch on := j.On(spec.ReleaseAxis); {
		case on == nil && isForMasterAlone(j):
			masterOnly.add(placeOf(j.Grid.Pos), j)
		case on == nil:
		case on.Name.Value == release:
			added = append(added, j)
		case !slices.Contains(j.Grid.Releases.Branches, on.Name.Value):
			masters = append(masters, j)
		}
	}
	copied := map[*job.Job]bool{}
	masterOf := indexMasters(masters, release)
	for _, j := range added {
		master := masterOf(j)
		if master == nil {
			withoutMaster.add(placeOf(j.Grid.Pos), j)
			continue
		}
		copied[master] = true
		for _, field := range diff.Fields(comparedPart(master), comparedPart(j)) {
			differences.add(describe(field), j)
		}
		if fork := master.Annotation(forkAnnotation); fork.True() {
			forked.add(placeOf(fork.Pos), master)
		}
	}
	for _, master := range masters {
		if !copied[master] {
			masterOnly.add(placeOf(whyAbsent(plan, master, release)), master)
		}
	}
	return Comparison{differences.lines(), masterOnly.lines(), withoutMaster.lines(), undeclared(plan, added), forked.lines()}
}

// isForMasterAlone is true of a job off the release axis that clones master, or runs only on it, or is there to be forked.
func isForMasterAlone(j *job.Job) bool {
	branches := j.Body.Get("branches").Strings()
	if refs := j.ExtraRefs(); j.Kind() == spec.KindPeriodic && len(refs) > 0 {
		branches = []string{refs[0].BaseRef().String()}
	}
	return len(branches) == 1 && spec.IsTrunkName(plainBranch(branches[0])) || j.Annotation(forkAnnotation).True()
}

const forkAnnotation = "fork-per-release"

// indexMasters finds master's job in the same cell, or else by name, since a spec may give its branches a grid of their own.
func indexMasters(masters []*job.Job, release string) func(*job.Job) *job.Job {
	cellOf := func(j *job.Job) string {
		axes := j.Axes()
		delete(axes, spec.ReleaseAxis)
		return fmt.Sprint(j.Grid.Name, j.Kind(), axes)
	}
	byCell, byName := map[string]*job.Job{}, map[string]*job.Job{}
	for _, j := range masters {
		byCell[cellOf(j)] = j
		if name := strings.Replace(j.Name, j.Release(), strings.ReplaceAll(release, ".", "-"), 1); name != j.Name {
			byName[name] = j
		}
	}
	return func(j *job.Job) *job.Job { return cmp.Or(byCell[cellOf(j)], byName[j.Name]) }
}

// comparedPart has a job's period in place of its start times, and none of the annotations that record its cell.
func comparedPart(j *job.Job) *tree.Node {
	body := j.Body
	if j.Every > 0 {
		body = body.Without("cron").With("every", tree.NewText(english.Duration(j.Every), j.EveryPos))
	}
	isOwn := func(e tree.Entry) bool { return job.IsOwnAnnotation(e.Key) }
	annotations := slices.DeleteFunc(slices.Clone(body.Get("annotations").Map()), isOwn)
	return body.With("annotations", tree.NewMap(body.Pos, annotations...))
}

func describe(field diff.Field) string {
	path := strings.Replace(field.Path, "spec.containers[0].", "", 1)
	switch {
	case field.From == nil:
		return fmt.Sprintf("%s: none -> %s", path, excerpt("", *field.To, ""))
	case field.To == nil:
		return fmt.Sprintf("%s: %s -> none", path, excerpt("", *field.From, ""))
	}
	// Only what differs is shown, so that one change in many jobs is one line.
	from, to := token.FindAllString(*field.From, -1), token.FindAllString(*field.To, -1)
	var before, after string
	for len(from) > 0 && len(to) > 0 && from[0] == to[0] {
		from, to, before = from[1:], to[1:], "..."
	}
	for len(from) > 0 && len(to) > 0 && from[len(from)-1] == to[len(to)-1] {
		from, to, after = from[:len(from)-1], to[:len(to)-1], "..."
	}
	switch {
	case len(from) == 0:
		return fmt.Sprintf("%s: gains %s", path, excerpt("", strings.Join(to, ""), ""))
	case len(to) == 0:
		return fmt.Sprintf("%s: loses %s", path, excerpt("", strings.Join(from, ""), ""))
	}
	return fmt.Sprintf("%s: %s -> %s", path, excerpt(before, strings.Join(from, ""), after), excerpt(before, strings.Join(to, ""), after))
}

var token = regexp.MustCompile(`(?s)\w+|.`)

func excerpt(before, text, after string) string {
	const longest = 80
	if letters := []rune(text); len(letters) > longest {
		text, after = string(letters[:longest]), "..."
	}
	return fmt.Sprintf("%q", before+text+after)
}

// whyAbsent finds the line that keeps one of master's jobs from the release.
func whyAbsent(plan *build.Plan, master *job.Job, release string) diag.Pos {
	axes := master.Axes()
	axes[spec.ReleaseAxis] = release
	grid := slices.IndexFunc(plan.Grids, func(e *cell.Expansion) bool { return e.Grid == master.Grid })
	return plan.Grids[grid].WhyAbsent(axes, master.Kind())
}

// undeclared lists the dashboards that only the added jobs are on, and that generate does not declare.
func undeclared(plan *build.Plan, added []*job.Job) []string {
	others := slices.DeleteFunc(slices.Clone(plan.Jobs), func(j *job.Job) bool { return slices.Contains(added, j) })
	known := slices.Concat(testgrid.Declared("", others), testgrid.Declared(plan.Spec.DashboardGroup.Value, added))
	return slices.DeleteFunc(testgrid.Declared("", added), func(name string) bool { return slices.Contains(known, name) })
}

// tally holds the names of the jobs of which each thing is said.
type tally map[string][]string

func (t *tally) add(said string, j *job.Job) {
	if *t == nil {
		*t = tally{}
	}
	(*t)[said] = append((*t)[said], j.Name)
}

func (t tally) lines() []string {
	var lines []string
	for _, said := range slices.Sorted(maps.Keys(t)) {
		names := t[said]
		if len(names) <= 2 {
			lines = append(lines, fmt.Sprintf("%s (%s)", said, strings.Join(names, ", ")))
		} else {
			lines = append(lines, fmt.Sprintf("%s (%s, such as %s)", said, english.Count(len(names), "job"), names[0]))
		}
	}
	return lines
}

func placeOf(pos diag.Pos) string { return fmt.Sprintf("%s:%d", pos.File, pos.Line) }
