package importer

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

var (
	kindWords  = strings.Fields("periodics presubmits postsubmits periodic presubmit postsubmit")
	kindPrefix = regexp.MustCompile(`^(ci|pull|post|pr)[-_]`)
)

// findTeams sorts jobs into teams and families.
func (d *design) findTeams(jobs []*member) []*team {
	var teams []*team
	for _, owned := range groupBy(jobs, func(m *member) string { return m.file.owners }) {
		t := &team{name: strings.ToLower(plainName(path.Base(owned[0].file.owners)))}
		markVariants(owned)
		for _, related := range groupBy(owned, (*member).familyPath) {
			f := &family{jobs: related}
			f.stem = d.stems.claim("-", withFolders(related[0].familyPath())...)
			for _, m := range related {
				m.family = f
			}
			t.families = append(t.families, f)
		}
		teams = append(teams, t)
	}
	return teams
}

// familyPath is the job's file without its release and kind: api/api for api/release-1.30/api-presubmits-1-30.yaml.
func (m *member) familyPath() string {
	folders := filter(strings.Split(m.file.folder, "/"), func(folder string) bool { return !slices.Contains(m.releaseWords(), folder) })
	stem, _ := cutAnyWord(source.Stem(m.file.base), m.releaseWords())
	stem, _ = cutAnyWord(stem, append(kindWords, "ci"))
	stem, _ = cutAnyWord(stem, []string{"gen", "generated"})
	stem, _ = cutWord(stem, m.variant)
	return path.Join(path.Join(folders...), stem)
}

// markVariants finds the files that copy another with one more word, both in their own name and at the end of each job's.
func markVariants(jobs []*member) {
	paths := distinct(jobs, (*member).familyPath)
	for _, related := range groupBy(jobs, (*member).familyPath) {
		name := related[0].familyPath()
		ending := lastWord.FindString(path.Base(name))
		hasEnding := func(m *member) bool { return strings.HasSuffix(m.Name, ending) }
		if ending == "" || !slices.Contains(paths, strings.TrimSuffix(name, ending)) || !all(related, hasEnding) {
			continue
		}
		for _, m := range related {
			m.variant = plainName(ending)
		}
	}
}

// withFolders offers the names c, b-c and a-b-c for the path a/b/c.
func withFolders(name string) []string {
	parts := strings.Split(name, "/")
	var choices []string
	for i := range slices.Backward(parts) {
		choices = append(choices, plainName(strings.Join(parts[i:], "-")))
	}
	return choices
}

// findCells takes the axes' values out of the jobs' names. What is left of a name says which test the job runs.
func (f *family) findCells(axes []*axis) {
	for _, m := range f.jobs {
		m.test, _ = cutAnyWord(kindPrefix.ReplaceAllString(m.Name, ""), kindWords)
	}
	for _, a := range axes {
		f.findValues(a)
		if a.isRelease() {
			f.matchAcrossKinds()
		}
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
	tests := groupBy(readings, func(r reading) string { return r.test })
	varies := func(test []reading) bool { return len(distinct(test, func(r reading) string { return r.value })) > 1 }
	// Where most tests run on several releases, the others are new or retired, and belong in the same grid.
	takesAll := a.isRelease() && 2*len(filter(tests, varies)) >= len(tests)
	for _, test := range tests {
		isListed := slices.ContainsFunc(test, func(r reading) bool {
			isMarked := r.value != a.unmarked || r.test != r.job.test
			return isMarked && slices.Contains(a.listed, r.value)
		})
		if !takesAll && !isListed && !varies(test) {
			continue
		}
		for _, r := range test {
			r.job.cell[a.name] = r.value
			r.job.test = r.test
		}
	}
}

// matchAcrossKinds makes one test of pull-kubernetes-dra and ci-dra, if the family has many such pairs.
func (f *family) matchAcrossKinds() {
	short := func(m *member) string { return strings.TrimPrefix(m.test, path.Base(m.Repo)+"-") }
	tests := distinct(f.jobs, func(m *member) string { return m.test })
	prefixed := filter(f.jobs, func(m *member) bool { return short(m) != m.test })
	matching := filter(prefixed, func(m *member) bool { return slices.Contains(tests, short(m)) })
	if 3*len(matching) < len(prefixed) {
		return
	}
	for _, m := range prefixed {
		m.test = short(m)
	}
}

var (
	firstWord = regexp.MustCompile(`^[^-_]+[-_]`)
	lastWord  = regexp.MustCompile(`[-_][^-_]+$`)
)

// trimTests drops the words with which all tests start or end, such as the repository's name.
func (f *family) trimTests() {
	if len(distinct(f.jobs, func(m *member) string { return m.test })) < 2 {
		return
	}
	for _, end := range []*regexp.Regexp{lastWord, firstWord} {
		for {
			found := distinct(f.jobs, func(m *member) string { return end.FindString(m.test) })
			if len(found) > 1 || found[0] == "" {
				break
			}
			for _, m := range f.jobs {
				m.test = end.ReplaceAllString(m.test, "")
			}
		}
	}
}

// makeGrids gives the family a grid for each set of axes and each repository.
func (d *design) makeGrids(f *family) {
	type gridKey struct{ axes, repo, folder string }
	repos := distinct(filter(f.jobs, func(m *member) bool { return m.Repo != "" }), func(m *member) string { return m.Repo })
	folderOf := f.folderTemplate(d.axes[0])
	keyOf := func(m *member) gridKey {
		spanned := filter(d.axes, func(a *axis) bool { return m.on(a) != "" })
		names := mapSlice(spanned, func(a *axis) string { return a.name })
		return gridKey{strings.Join(names, " "), m.repoAmong(repos), folderOf(m)}
	}
	for _, jobs := range groupBy(f.jobs, keyOf) {
		f.grids = append(f.grids, newGrid(jobs, d.axes, d.testAxisName()))
	}
	// The grid with the fewest axes gets the plainest name.
	slices.SortStableFunc(f.grids, func(a, b *grid) int { return len(a.spans) - len(b.spans) })
	for _, g := range f.grids {
		g.name = d.gridNames.claim("-", g.nameChoices(f.stem, len(repos) > 1)...)
		g.file = path.Join(folderOf(g.jobs[0]), f.stem+g.releaseInFile(d.axes[0]))
		for _, m := range g.jobs {
			m.cell[spec.GridKey] = g.name
		}
	}
	if g := f.grids[0]; len(f.grids) == 1 && len(g.tests) == 1 && g.tests[0].where == nil {
		g.testAxis = ""
	}
}

// repoAmong puts a periodic with the presubmits of the repository that it clones.
func (m *member) repoAmong(repos []string) string {
	if m.Repo != "" || len(repos) == 0 {
		return m.Repo
	}
	cloned := mapSlice(m.body.Get("extra_refs").List(), job.RefRepo)
	return repos[max(0, slices.IndexFunc(repos, func(repo string) bool { return slices.Contains(cloned, repo) }))]
}

// folderTemplate gives each job's original folder, with the release in it templated if the family has a folder for each.
func (f *family) folderTemplate(release *axis) func(*member) string {
	withAction := func(m *member, action string) string {
		folders := strings.Split(escape(m.file.folder), "/")
		for _, s := range release.spellings(m) {
			if i := slices.Index(folders, s.text); i >= 0 && s.action == action {
				folders[i] = action
			}
		}
		return path.Join(folders...)
	}
	count := func(action string) int {
		return len(distinct(f.jobs, func(m *member) string { return withAction(m, action) }))
	}
	actions := []string{"", reference("branch"), reference(release.name)}
	best := slices.MinFunc(actions, func(a, b string) int { return count(a) - count(b) })
	return func(m *member) string { return withAction(m, best) }
}

// releaseInFile keeps a file for each release where the originals had one.
func (g *grid) releaseInFile(release *axis) string {
	namesRelease := func(m *member) bool {
		_, word := cutAnyWord(source.Stem(m.file.base), m.releaseWords())
		return m.on(release) != "" && word != ""
	}
	if slices.ContainsFunc(g.jobs, namesRelease) {
		return "-" + reference(release.name)
	}
	return ""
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
		place := string(m.Kind) + pathOf(mapSlice(g.spans, func(s span) string { return m.on(s.axis) })...)
		if taken[place] == nil {
			taken[place] = nameSet{}
		}
		m.test = taken[place].claim("-", plainName(cmp.Or(m.test, m.family.stem)), plainName(m.Name))
		m.grid = g
	}
	for _, same := range groupBy(jobs, func(m *member) string { return m.test }) {
		// Among equals the first job's value becomes the default, which a new release takes.
		slices.SortStableFunc(same, g.compareCells)
		g.tests = append(g.tests, &draft{name: same[0].test, jobs: same, where: g.selectCells(same)})
	}
	return g
}

func (g *grid) compareCells(a, b *member) int {
	for _, s := range g.spans {
		if order := s.compare(a.on(s.axis), b.on(s.axis)); order != 0 {
			return order
		}
	}
	return slices.Index(spec.Kinds, a.Kind) - slices.Index(spec.Kinds, b.Kind)
}

// repo is that of the grid's presubmits and postsubmits.
func (g *grid) repo() string {
	return cmp.Or(mapSlice(g.jobs, func(m *member) string { return m.Repo })...)
}

func (g *grid) nameChoices(stem string, severalRepos bool) []string {
	if severalRepos && g.repo() != "" && !strings.Contains(stem, path.Base(g.repo())) {
		stem = plainName(stem + "-" + path.Base(g.repo()))
	}
	choices := []string{stem}
	var axes []string
	for _, s := range slices.Backward(g.spans) {
		axes = append(axes, slug(s.name))
		choices = append(choices, stem+"-by-"+strings.Join(axes, "-"))
	}
	return choices
}

// leaveBranchesToGenerator drops branches if every job of the family has just what the generator would fill in.
func (f *family) leaveBranchesToGenerator(release *axis) {
	jobs := filter(f.jobs, func(m *member) bool { return m.on(release) != "" && m.setting(branchesPath) != nil })
	isFilledIn := func(m *member) bool {
		filled := texts("^" + regexp.QuoteMeta(release.branch(m.release)) + "$")
		return tree.Equal(m.setting(branchesPath), filled) && m.body.Get("skip_branches") == nil
	}
	if !release.isRelease() || !all(jobs, isFilledIn) {
		return
	}
	for _, m := range jobs {
		m.settings = filter(m.settings, func(s setting) bool { return s.path != branchesPath })
	}
}
