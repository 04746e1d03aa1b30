package importer

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

var (
	kindWords  = strings.Fields("periodics presubmits postsubmits periodic presubmit postsubmit")
	kindPrefix = regexp.MustCompile(`^(ci|pull|post|pr)[-_]`)
)

// findMasters gives each job of a release branch the job of master's that it is a copy of.
// That is the one of the same name or, of those that have no copy by name, the only one with latest for the release, or with the same command.
func findMasters(jobs []*member) {
	nameOf := func(m *member) string { return m.withoutRelease(m.Name) }
	nameWithoutLatest := func(m *member) string {
		name, _ := cutWord(nameOf(m), "latest")
		return name
	}
	commandOf := func(m *member) string {
		words := func(c *tree.Node) []string { return append(c.Get("command").Strings(), c.Get("args").Strings()...) }
		return pathOf(flatMap(m.body.Get("spec", "containers").List(), words)...)
	}
	// A periodic that clones nothing shows no release, and may be master's.
	mayBeMaster := func(m *member) bool {
		return m.release == spec.Master || m.release == "" && m.Kind == spec.KindPeriodic
	}
	for i, keyOf := range []func(*member) string{nameOf, nameWithoutLatest, commandOf} {
		unmatched := lists.Filter(jobs, func(m *member) bool { return m.master == nil })
		for _, alike := range lists.GroupBy(unmatched, func(m *member) string { return pathOf(string(m.Kind), m.Repo, keyOf(m)) }) {
			masters, copies := lists.Filter(alike, mayBeMaster), lists.Filter(alike, (*member).isOfBranch)
			isSure := i == 0 || len(masters) == 1 && len(distinct(copies, func(m *member) string { return m.release })) == len(copies)
			if len(masters) > 0 && len(copies) > 0 && isSure {
				masters[0].release = spec.Master
				for _, m := range append(copies, masters[0]) {
					m.master = masters[0]
				}
			}
		}
	}
}

// findFamilies sorts jobs by their files. A release's job goes with master's, wherever that is.
func (d *design) findFamilies(jobs []*member) {
	findMasters(jobs)
	home := map[*member]string{}
	for _, related := range lists.GroupBy(jobs, (*member).familyPath) {
		lone := lists.Filter(related, func(m *member) bool { return m.master == nil })
		lacksMaster := 2*len(lone) > len(related) && lists.All(related, (*member).isOfBranch)
		for _, m := range related {
			m.lacksMaster = lacksMaster
			home[m] = cmp.Or(m.master, m).familyPath()
		}
	}
	for _, related := range lists.GroupBy(jobs, func(m *member) string { return home[m] }) {
		name := home[related[0]]
		f := &family{jobs: related, stem: d.stems.claim("-", plainName(path.Base(name)), plainName(name))}
		f.findCells(d.axes)
		d.families = append(d.families, f)
	}
}

// familyPath is the job's file without its release and kind: api/api for api/release-1.30/api-presubmits-1-30.yaml.
func (m *member) familyPath() string {
	folders := lists.Filter(strings.Split(m.file.folder, "/"), func(folder string) bool { return m.withoutRelease(folder) != "" })
	stem, _ := cutAnyWord(m.withoutRelease(source.Stem(m.file.base)), append(kindWords, "ci"))
	stem, _ = cutAnyWord(stem, []string{"gen", "generated"})
	return path.Join(path.Join(folders...), stem)
}

// findCells takes the axes' values out of the jobs' names. What is left of a name says which test the job runs.
func (f *family) findCells(axes []*axis) {
	for _, m := range f.jobs {
		m.test, _ = cutAnyWord(kindPrefix.ReplaceAllString(cmp.Or(m.master, m).Name, ""), kindWords)
	}
	for _, a := range axes {
		f.findValues(a)
	}
	f.trimTests()
}

// findValues puts a job on an axis if another runs the same test with another value.
func (f *family) findValues(a *axis) {
	type reading struct {
		job         *member
		value, test string
	}
	var readings []reading
	for _, m := range f.jobs {
		if value, test := a.find(m); value != "" {
			readings = append(readings, reading{m, value, test})
		}
	}
	tests := lists.GroupBy(readings, func(r reading) string { return r.test })
	varies := func(test []reading) bool { return len(distinct(test, func(r reading) string { return r.value })) > 1 }
	// Where most tests run on several releases, the others are new or retired, and belong in the same grid.
	takesAll := a.isRelease() && 2*len(lists.Filter(tests, varies)) >= len(tests)
	for _, test := range tests {
		belongs := slices.ContainsFunc(test, func(r reading) bool {
			isMarked := r.value != a.unmarked || r.test != r.job.test
			// A branch's job is always on the axis, to read that release's pins.
			return isMarked && slices.Contains(a.listed, r.value) || a.isRelease() && r.job.isOfBranch()
		})
		if !takesAll && !belongs && !varies(test) {
			continue
		}
		for _, r := range test {
			r.job.cell[a.name] = r.value
			r.job.test = r.test
		}
	}
}

// trimTests drops the words with which all tests start, such as the repository's name.
func (f *family) trimTests() {
	for len(distinct(f.jobs, func(m *member) string { return m.test })) > 1 {
		first, _, _ := strings.Cut(f.jobs[0].test, "-")
		if !lists.All(f.jobs, func(m *member) bool { return strings.HasPrefix(m.test, first+"-") }) {
			return
		}
		for _, m := range f.jobs {
			m.test = strings.TrimPrefix(m.test, first+"-")
		}
	}
}

// makeGrids gives the family a grid for each set of axes and each repository.
func (d *design) makeGrids(f *family) {
	type gridKey struct{ axes, repo, unusualFolder string }
	repos := distinct(lists.Filter(f.jobs, func(m *member) bool { return m.Repo != "" }), func(m *member) string { return m.Repo })
	release := d.axes[0]
	usualFolders := map[bool]string{}
	for _, jobs := range lists.GroupBy(f.jobs, (*member).isOfBranch) {
		usualFolders[jobs[0].isOfBranch()] = byFrequency(lists.Map(jobs, release.folderOf))[0]
	}
	keyOf := func(m *member) gridKey {
		spanned := lists.Filter(d.axes, func(a *axis) bool { return m.on(a) != "" })
		key := gridKey{axes: pathOf(lists.Map(spanned, func(a *axis) string { return a.name })...), repo: m.Repo}
		if len(repos) == 1 {
			key.repo = repos[0] // periodics go with the presubmits
		}
		if folder := release.folderOf(m); folder != usualFolders[m.isOfBranch()] {
			key.unusualFolder = folder
		}
		return key
	}
	for _, jobs := range lists.GroupBy(f.jobs, keyOf) {
		f.grids = append(f.grids, newGrid(jobs, d.axes, d.testAxis))
	}
	// The grid with the fewest axes gets the plainest name.
	slices.SortStableFunc(f.grids, func(a, b *grid) int { return len(a.spans) - len(b.spans) })
	for _, g := range f.grids {
		axes := lists.Map(g.spans, func(s span) string { return "-" + slug(s.name) })
		byAxes := strings.TrimSuffix(f.stem+"-by"+strings.Join(axes, ""), "-by")
		g.name = d.gridNames.claim("-", f.stem, byAxes, byAxes+"-"+slug(cmp.Or(g.repo(), "periodics")))
		g.file = g.fileTemplate(f.stem, release)
		g.defaults = &draft{name: d.templateNames.claim("-", g.name+"-defaults")}
	}
}

// folderOf gives a job's original folder, with an action where that names its release branch.
func (a *axis) folderOf(m *member) string {
	folders := strings.Split(escape(m.file.folder), "/")
	for _, s := range a.spellings(m) {
		if i := slices.Index(folders, s.text); i >= 0 && m.isOfBranch() {
			folders[i] = s.action
		}
	}
	return path.Join(folders...)
}

// fileTemplate keeps each job in its folder, and a file for each release where the originals had one.
func (g *grid) fileTemplate(stem string, release *axis) string {
	namesRelease := func(m *member) bool { return m.on(release) != "" && m.withoutRelease(m.file.base) != m.file.base }
	if slices.ContainsFunc(g.jobs, namesRelease) {
		stem += "-" + reference(release.name)
	}
	sides := lists.GroupBy(g.jobs, (*member).isOfBranch)
	master, branch := sides[0][0], sides[len(sides)-1][0]
	if master.isOfBranch() {
		master, branch = branch, master
	}
	ofMaster, ofBranch := path.Join(release.folderOf(master), stem), path.Join(release.folderOf(branch), stem)
	onMaster := rendererOf(release.spellings(master))
	if onMaster.Replace(ofMaster) == onMaster.Replace(ofBranch) {
		return ofBranch
	}
	return either(release.name, ofMaster, ofBranch)
}

func newGrid(jobs []*member, axes []*axis, testAxis string) *grid {
	g := &grid{jobs: jobs, testAxis: testAxis}
	for _, a := range axes {
		if jobs[0].on(a) != "" {
			g.spans = append(g.spans, spanOf(a, jobs))
		}
	}
	// Names that differ only in what was cut from them, such as ci-e2e and periodic-e2e, need tests of their own.
	taken := map[string]nameSet{}
	for _, m := range jobs {
		place := string(m.Kind) + pathOf(lists.Map(g.spans, func(s span) string { return m.on(s.axis) })...)
		if taken[place] == nil {
			taken[place] = nameSet{}
		}
		m.test = taken[place].claim("-", plainName(m.test), plainName(m.Name))
	}
	// Tests keep the order of the originals. Within one, master goes first.
	g.jobs = flatMap(lists.GroupBy(jobs, func(m *member) string { return m.test }), func(test []*member) []*member {
		return slices.SortedStableFunc(slices.Values(test), func(a, b *member) int { return axes[0].compare(a.on(axes[0]), b.on(axes[0])) })
	})
	return g
}

// repo is that of the grid's presubmits and postsubmits.
func (g *grid) repo() string {
	return cmp.Or(lists.Map(g.jobs, func(m *member) string { return m.Repo })...)
}

// leaveBranchesToGenerator drops branches if every job has just what the generator would fill in.
func (g *grid) leaveBranchesToGenerator(release *axis) {
	jobs := lists.Filter(g.jobs, func(m *member) bool { return m.on(release) != "" && m.body.Get("branches") != nil })
	isFilledIn := func(m *member) bool {
		filled := texts("^" + regexp.QuoteMeta(release.branch(m.release)) + "$")
		return tree.Equal(m.body.Get("branches"), filled) && m.body.Get("skip_branches") == nil
	}
	if !release.isRelease() || !lists.All(jobs, isFilledIn) {
		return
	}
	for _, m := range jobs {
		m.layer = m.layer.With("job", m.layer.Get("job").Without("branches"))
	}
}
