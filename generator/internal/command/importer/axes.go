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
	archAxis     = "arch"
	versionAxis  = "version"
	variantAxis  = "variant"
	defaultArch  = "amd64"
	plainVariant = "plain"
)

var (
	architectures = strings.Fields("amd64 arm64 aarch64 arm ppc64le s390x riscv64 x86-64 x86_64 x86 386")
	// systemInName and versionInName match whole words. Their first group is the word.
	systemInName = regexp.MustCompile(`(?:^|[-_])((?:cos|gci|ubuntu|debian|deb|rhel|rocky|fedora|flatcar|centos|amzn|azurelinux|` +
		`windows|linux|macos)\d*|u\d\d04|al2(?:023)?)(?:$|[-_])`)
	versionInName = regexp.MustCompile(`(?:^|[-_])(v?\d{1,2}[.-]\d{1,3})(?:$|[-_])`)
	// numberedBranch matches release-1.37, release/v1.37 and 1.37.x.
	numberedBranch = regexp.MustCompile(`^(?:[A-Za-z]+[-/_])*v?(\d+\.\d+)(?:\.x)?$`)
	trunks         = []string{spec.Master, "main"}
)

// newAxes lists the axes to look for, release first. One that the user names replaces ours of that name.
func (d *design) newAxes(named []Axis) []*axis {
	axes := []*axis{
		{name: spec.ReleaseAxis, find: findRelease, unmarked: spec.Master},
		{name: variantAxis, find: findVariant, unmarked: plainVariant},
		{name: archAxis, find: findArch(architectures), unmarked: defaultArch},
		{name: "os", find: findMatch(systemInName, itself)},
		{name: versionAxis, find: findMatch(versionInName, versionNumber)},
	}
	for _, n := range slices.Backward(named) {
		a := &axis{name: n.Name, find: findWord(n.Values), listed: n.Values}
		switch {
		case n.Name == spec.ReleaseAxis:
			axes[0].listed = mapSlice(n.Values, releaseOf)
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

func findVariant(m *member) (string, string) {
	test, _ := cutWord(m.test, m.variant)
	return cmp.Or(m.variant, plainVariant), test
}

func findMatch(pattern *regexp.Regexp, valueOf func(word string) string) func(*member) (string, string) {
	return func(m *member) (string, string) {
		match := pattern.FindStringSubmatch(m.test)
		if match == nil {
			return "", m.test
		}
		test, _ := cutWord(m.test, match[1])
		return valueOf(match[1]), test
	}
}

// versionNumber gives 1.33 for v1-33.
func versionNumber(word string) string {
	return strings.ReplaceAll(strings.TrimPrefix(word, "v"), "-", ".")
}

func findRelease(m *member) (string, string) {
	test, _ := cutAnyWord(m.test, m.releaseWords())
	return m.release, test
}

// releaseWords are the ways in which a job's name, file or folder can spell its release, the longest first.
func (o *original) releaseWords() []string {
	switch o.release {
	case "":
		return nil
	case spec.Master:
		return trunks
	}
	number := slug(o.release)
	return []string{
		o.branch, slug(o.branch), "release-" + o.release, "release-" + number, "v" + o.release, "v" + number,
		o.release, number, strings.ReplaceAll(o.release, ".", ""),
	}
}

var branchPattern = strings.NewReplacer("^", "", "$", "", `\`, "")

// findBranch sets the branch that the job tests, and the release that this is. listed holds releases that the user named.
func (o *original) findBranch(listed []string) {
	branches := mapSlice(o.body.Get("branches").Strings(), branchPattern.Replace)
	refs := o.body.Get("extra_refs").List()
	switch {
	case o.Kind == spec.KindPeriodic && len(refs) > 0:
		main := max(0, slices.IndexFunc(refs, func(ref *tree.Node) bool { return ref.Get("workdir").True() }))
		o.branch = refs[main].Get("base_ref").String()
	case len(branches) == 1:
		o.branch = branches[0]
	case len(branches) == 0 && len(o.body.Get("skip_branches").List()) > 0:
		o.release = spec.Master
	}
	release := releaseOf(o.branch)
	isNumbered := numberedBranch.MatchString(o.branch) && spec.IsNumbered(release)
	if release == spec.Master || isNumbered || slices.Contains(listed, o.branch) {
		o.release = release
	}
}

// releaseOf gives master for main, 1.37 for release-1.37, and any other branch's own name.
func releaseOf(branch string) string {
	if slices.Contains(trunks, branch) {
		return spec.Master
	}
	return numberedBranch.ReplaceAllString(branch, "$1")
}

// checkNamedAxes refuses a value that the user named and no job has, since it is likely misspelt.
func (d *design) checkNamedAxes() error {
	jobs := slices.Concat(mapSlice(d.teams, (*team).jobs)...)
	for _, a := range d.axes {
		for _, value := range a.listed {
			if slices.ContainsFunc(jobs, func(m *member) bool { return m.on(a) == value }) {
				continue
			}
			if a.isRelease() {
				return fmt.Errorf("--axis %s: no job tests a branch for %q; correct it, or leave it out", a.name, value)
			}
			known := slices.Concat(mapSlice(jobs, func(m *member) []string { return words(m.Name) })...)
			if nearest, ok := diag.Nearest(value, distinct(known, itself)); ok && nearest != value {
				return fmt.Errorf("--axis %s: no job has the word %q in its name; did you mean %q?", a.name, value, nearest)
			}
			return fmt.Errorf("--axis %s: no job has the word %q in its name; correct it, or leave it out", a.name, value)
		}
	}
	return nil
}

func (a *axis) isRelease() bool { return a.name == spec.ReleaseAxis }

// isOrdered is true if a selector can name a range of the values.
func (a *axis) isOrdered() bool {
	return a.isRelease() && all(a.values, func(value string) bool { return value == spec.Master || spec.IsNumbered(value) })
}

// collectValues lists the values that jobs have, and settles whether the axis is shared.
func (a *axis) collectValues(jobs []*member, existing *spec.Spec) {
	jobs = filter(jobs, func(m *member) bool { return m.on(a) != "" })
	a.values = distinct(jobs, func(m *member) string { return m.on(a) })
	if a.isRelease() {
		a.branches = commonestBranches(jobs)
	}
	// A new shared axis would multiply each grid of the project that has no over.
	isNewProject := existing == nil || len(existing.Grids)+len(existing.Axes) == 0
	// One grid's versions and variants have nothing to do with another's.
	isLocal := (a.name == versionAxis || a.name == variantAxis) && a.listed == nil
	a.declared = isNewProject && len(jobs) > 0 && !isLocal
	a.shared = a.declared
	if a.declared && a.isRelease() && !slices.Contains(a.values, spec.Master) {
		a.values = append(a.values, spec.Master) // release cut starts from it
	}
	slices.SortStableFunc(a.values, a.compare)
	if existing != nil && existing.Axis(a.name) != nil {
		a.fitBeside(existing, jobs)
	}
}

// fitBeside spans the project's axis of this name if that changes no job, and else takes another name.
func (a *axis) fitBeside(existing *spec.Spec, jobs []*member) {
	theirs := existing.Axis(a.name)
	isPlain := func(name string) bool {
		return slices.ContainsFunc(theirs.Values, func(v *spec.Value) bool {
			setsNothing := len(v.Body.Map())+len(v.Use)+len(v.Rules)+len(v.Only) == 0
			return v.Name.Value == name && setsNothing && (!a.isRelease() || v.BranchName() == a.branch(name))
		})
	}
	if all(a.values, isPlain) {
		a.shared = true
		a.values = slices.SortedStableFunc(slices.Values(theirs.Names()), a.compare)
		return
	}
	old := a.name
	a.name = freeAxisName(existing, "imported_"+old)
	for _, m := range jobs {
		m.cell[a.name] = m.cell[old]
		delete(m.cell, old)
	}
}

func freeAxisName(existing *spec.Spec, choices ...string) string {
	taken := nameSet{}
	if existing != nil {
		taken.add(mapSlice(existing.Axes, func(a *spec.Axis) string { return a.Name.Value })...)
	}
	return taken.claim("_", choices...)
}

func (d *design) testAxisName() string {
	choices := filter([]string{"test", "job_name"}, func(name string) bool {
		return !slices.ContainsFunc(d.axes, func(a *axis) bool { return a.name == name })
	})
	return freeAxisName(d.existing, append(choices, "imported_test")...)
}

func commonestBranches(jobs []*member) map[string]string {
	branches := map[string]string{}
	named := filter(jobs, func(m *member) bool { return m.branch != "" })
	for _, same := range groupBy(named, func(m *member) string { return m.release }) {
		branches[same[0].release] = byFrequency(mapSlice(same, func(m *member) string { return m.branch }))[0]
	}
	return branches
}

// usualBranch is the branch that the generator gives a release unless the spec names one.
func usualBranch(release string) string {
	if spec.IsNumbered(release) {
		return "release-" + release
	}
	return release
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
