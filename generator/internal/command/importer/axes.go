package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// Axis is an axis that the user names, with the values to look for.
type Axis struct {
	Name   string
	Values []string
}

// axis is something in which jobs of one test can differ.
type axis struct {
	name string
	// find gives a job's value, or "", and its test's name without that value.
	find func(m *member) (value, test string)
	// unmarked is the value that names leave out, such as amd64.
	unmarked string
	// listed holds the values that the user named. A job that has one is on the axis, even if no other job is like it.
	listed []string
	// values are those found, in the order of the spec. branches gives a release's branch.
	values   []string
	branches map[string]string
	// shared is set if grids span it with over, and declared if import adds it to the project's axes.
	shared, declared bool
}

const (
	archAxis    = "arch"
	versionAxis = "version"
	defaultArch = "amd64"
)

var (
	architectures = strings.Fields("amd64 arm64 aarch64 arm ppc64le s390x riscv64 x86-64 x86_64 x86 386")
	// systemInName and versionInName match whole words. Their first group is the word.
	systemInName = regexp.MustCompile(`(?:^|[-_])((?:cos|gci|ubuntu|debian|deb|rhel|rocky|fedora|flatcar|centos|amzn|azurelinux|` +
		`windows|linux|macos)\d*|u\d\d04|al2(?:023)?)(?:$|[-_])`)
	versionInName = regexp.MustCompile(`(?:^|[-_])v?(\d{1,2}[.-]\d{1,3})(?:$|[-_])`)
)

// newAxes lists the axes to look for, release first. One that the user names replaces ours of that name.
func newAxes(named []Axis) []*axis {
	axes := []*axis{
		{name: spec.ReleaseAxis, find: findRelease, unmarked: spec.Master},
		{name: archAxis, find: findArch(architectures), unmarked: defaultArch},
		{name: "os", find: findSystem},
		{name: versionAxis, find: findVersion},
	}
	for _, n := range slices.Backward(named) {
		a := &axis{name: n.Name, find: findWord(n.Values), listed: n.Values}
		switch {
		case n.Name == spec.ReleaseAxis:
			axes[0].listed = lists.Map(n.Values, releaseOf)
			continue
		case n.Name == archAxis && slices.Contains(n.Values, defaultArch):
			a.find = findArch(n.Values)
			a.unmarked = defaultArch
		}
		axes = slices.DeleteFunc(axes, func(ours *axis) bool { return ours.name == n.Name })
		axes = slices.Insert(axes, 1, a)
	}
	return axes
}

// findWord tries long values first, so that cos-beta is not taken for cos.
func findWord(values []string) func(*member) (string, string) {
	values = slices.SortedStableFunc(slices.Values(values), func(a, b string) int { return len(b) - len(a) })
	return func(m *member) (string, string) {
		for _, value := range values {
			if test, word := cutAnyWord(m.test, []string{value, slug(value), "v" + value, "v" + slug(value)}); word != "" {
				return value, test
			}
		}
		return "", m.test
	}
}

func findArch(values []string) func(*member) (string, string) {
	inName := findWord(values)
	return func(m *member) (string, string) {
		value, test := inName(m)
		selected := m.body.Get("spec", "nodeSelector", "kubernetes.io/arch").String()
		if !slices.Contains(values, selected) {
			selected = defaultArch
		}
		return cmp.Or(value, selected), test
	}
}

func findSystem(m *member) (string, string) {
	if match := systemInName.FindStringSubmatch(m.test); match != nil {
		return findWord(match[1:])(m)
	}
	return "", m.test
}

// findVersion takes 1-33 for a version only if the pod says 1.33. The numbers of shard-2-1 are none.
func findVersion(m *member) (string, string) {
	if match := versionInName.FindStringSubmatch(m.test); match != nil && m.body.Get("spec") != nil {
		version := strings.ReplaceAll(match[1], "-", ".")
		if strings.Contains(m.body.Get("spec").Flow(), version) {
			return findWord([]string{version})(m)
		}
	}
	return "", m.test
}

func findRelease(m *member) (string, string) {
	return m.release, cmp.Or(m.master, m).withoutRelease(m.test)
}

// checkNamedAxes refuses a value that the user named and no job has, since it is likely misspelt.
func (d *design) checkNamedAxes() error {
	jobs := flatMap(d.families, func(f *family) []*member { return f.jobs })
	for _, a := range d.axes {
		for _, value := range a.listed {
			if slices.ContainsFunc(jobs, func(m *member) bool { return m.on(a) == value }) {
				continue
			}
			if a.isRelease() {
				return fmt.Errorf("--axis %s: no job tests a branch for %q; correct it, or leave it out", a.name, value)
			}
			known := distinct(flatMap(jobs, func(m *member) []string { return words(m.Name) }), itself)
			return fmt.Errorf("--axis %s: no job has the word %q in its name; %s", a.name, value, diag.Suggestion(value, known))
		}
	}
	return nil
}

func (a *axis) isRelease() bool { return a.name == spec.ReleaseAxis }

// isOrdered is true if a selector can name a range of the values.
func (a *axis) isOrdered() bool {
	return a.isRelease() && lists.All(a.values, func(value string) bool { return value == spec.Master || spec.IsNumbered(value) })
}

// collectValues lists the values that jobs have, and settles whether the axis is shared.
func (a *axis) collectValues(jobs []*member, existing *spec.Spec, names nameSet) {
	a.values = spanOf(a, jobs).values
	if a.isRelease() {
		a.findBranches(jobs)
	}
	// A new shared axis would multiply each grid of the project that has no over.
	isNewProject := existing == nil || len(existing.Grids)+len(existing.Axes) == 0
	// One grid's versions have nothing to do with another's.
	isLocal := a.name == versionAxis && a.listed == nil
	a.declared = isNewProject && len(a.values) > 0 && !isLocal
	a.shared = a.declared
	if a.declared && a.isRelease() && !slices.Contains(a.values, spec.Master) {
		a.values = append(a.values, spec.Master) // release cut starts from it
	}
	slices.SortStableFunc(a.values, a.compare)
	if existing != nil && existing.Axis(a.name) != nil {
		a.fitBeside(existing, lists.Filter(jobs, func(m *member) bool { return m.on(a) != "" }), names)
	}
}

// fitBeside spans the project's axis of this name if that changes no job, and else takes another name.
func (a *axis) fitBeside(existing *spec.Spec, jobs []*member, names nameSet) {
	theirs := existing.Axis(a.name)
	isPlain := func(name string) bool {
		return slices.ContainsFunc(theirs.Values, func(v *spec.Value) bool {
			// Vars do no harm to jobs that do not read them.
			setsNothing := lists.All(v.Body.Map(), func(e tree.Entry) bool { return e.Key == "vars" }) && len(v.Use)+len(v.Rules)+len(v.Only) == 0
			return v.Name.Value == name && setsNothing && (!a.isRelease() || v.BranchName() == a.branch(name))
		})
	}
	if lists.All(a.values, isPlain) {
		a.shared = true
		a.values = slices.SortedStableFunc(slices.Values(theirs.Names()), a.compare)
		return
	}
	old := a.name
	a.name = names.claim("_", "imported_"+old)
	for _, m := range jobs {
		m.cell[a.name] = m.cell[old]
		delete(m.cell, old)
	}
}

// findBranches names each release's branch. Where no job is a release's own, those that list several branches give the releases.
func (a *axis) findBranches(jobs []*member) {
	branches := lists.Map(lists.Filter(jobs, func(m *member) bool { return m.on(a) != "" }), func(m *member) string { return m.branch })
	listed := flatMap(jobs, (*member).branches)
	if len(a.values) == 0 && slices.ContainsFunc(listed, numberedBranch.MatchString) {
		branches = lists.Filter(listed, func(branch string) bool { return spec.IsTrunkName(branch) || numberedBranch.MatchString(branch) })
		a.values = distinct(branches, releaseOf)
	}
	a.branches = map[string]string{}
	for _, branch := range slices.Backward(byFrequency(branches)) {
		a.branches[releaseOf(branch)] = branch
	}
}

// usualBranch is the branch that the generator gives a release unless the spec names one.
func usualBranch(release string) string {
	return (&spec.Value{Name: spec.Text{Value: release}}).BranchName()
}

func (a *axis) branch(release string) string {
	return cmp.Or(a.branches[release], usualBranch(release))
}

// compare puts the unmarked value first, then those that the user listed, then the newest.
func (a *axis) compare(x, y string) int {
	rank := func(value string) int {
		if value == a.unmarked {
			return -1
		}
		numberedRelease := a.isRelease() && spec.IsNumbered(value)
		if i := slices.Index(a.listed, value); i >= 0 && !numberedRelease {
			return i
		}
		return len(a.listed)
	}
	if rank(x) == rank(y) && spec.IsNumbered(x) && spec.IsNumbered(y) {
		return spec.CompareReleases(y, x)
	}
	return cmp.Or(rank(x)-rank(y), strings.Compare(x, y))
}
