package importer

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/source"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
)

// design is the spec that import adds.
type design struct {
	sources []*jobFile
	matrix  []*matrixFile
	grids   []*grid
	// templates go from those that reach the most jobs to those that reach the fewest, folder by folder.
	templates []*draft
	// ownFiles are the templates that go into templates/.
	ownFiles []*draft
	presets  []*original
	// settingsStem names the file for presets and project settings; it is "" if there are none.
	settingsStem string
	setsGroup    bool

	stems, gridNames, templateNames, sharedAxes nameSet
}

// matrixFile is a file of matrix/. Its jobs are generated into one file too.
type matrixFile struct {
	stem      string
	headers   []*jobFile
	templates []*draft
	grids     []*grid
}

// A template of so few grids, all in one file, stands in that file.
const mostLocalUsers = 3

// newDesign makes a spec that fits in beside the project's own, which is nil in an empty project.
func newDesign(sources []*jobFile, project source.Files, existing *spec.Spec) *design {
	d := &design{sources: sources, stems: nameSet{}, gridNames: nameSet{}, templateNames: nameSet{}, sharedAxes: nameSet{}}
	d.reserveNames(project, existing)
	var folders []string
	jobsIn := map[string][]*original{}
	for _, f := range sources {
		folder, _ := filepath.Abs(filepath.Dir(f.path))
		if len(f.jobs) > 0 && jobsIn[folder] == nil {
			folders = append(folders, folder)
		}
		jobsIn[folder], d.presets = append(jobsIn[folder], f.jobs...), append(d.presets, f.presets...)
	}
	// A folder is what a team owns, so jobs share nothing across folders.
	for _, folder := range folders {
		d.addFolder(strings.ToLower(plainName(filepath.Base(folder))), jobsIn[folder])
	}
	if d.setsGroup = existing == nil || len(existing.Grids) == 0 && existing.DashboardGroup.Value == ""; d.setsGroup || len(d.presets) > 0 {
		d.settingsStem = d.stems.claim("-", "imported")
	}
	return d
}

func (d *design) reserveNames(project source.Files, existing *spec.Spec) {
	d.stems.add("presets") // the generator's own file
	for dir, names := range map[string]nameSet{spec.MatrixDir: d.stems, spec.TemplatesDir: d.templateNames} {
		files, _ := project.YAML(dir) // loading the spec reports a folder that cannot be read
		names.add(column(files, source.Stem)...)
	}
	if existing == nil {
		return
	}
	for name := range existing.Templates {
		d.templateNames.add(name)
	}
	for _, g := range existing.Grids {
		d.gridNames.add(g.Name)
		d.stems.add(g.File.Value)
	}
	for _, a := range existing.Axes {
		d.sharedAxes.add(a.Name.Value)
	}
}

func (d *design) addFolder(team string, jobs []*original) {
	grids := folder{d.sharedAxes}.fold(singleGrids(jobs))
	nameGrids(grids, d.gridNames)
	shareCommands(grids)
	if files := filesOf(jobs); len(files) == 1 {
		team = strings.ToLower(stemOf(files[0]))
	}
	templates := drawTemplates(grids, newNamer(team, jobs, d.templateNames))
	varNames := nameSet{}
	for _, l := range layersOf(templates, grids) {
		l.varNames(varNames)
	}
	for _, g := range grids {
		g.names(varNames)
	}
	if text := shareText(templates, grids, varNames); text != nil {
		text.name = d.templateNames.claim("-", team+"-text")
		d.ownFiles = append(d.ownFiles, text)
	}
	d.placeTemplates(templates, grids, d.placeGrids(team, grids))
	slices.SortStableFunc(templates, func(a, b *draft) int { return len(b.jobs) - len(a.jobs) })
	d.grids, d.templates = append(d.grids, grids...), append(d.templates, templates...)
}

func stemOf(f *jobFile) string { return plainName(source.Stem(filepath.ToSlash(f.path))) }

// placeGrids gives each original file a file of matrix/. Grids that draw on several get another.
func (d *design) placeGrids(team string, grids []*grid) map[*grid]*matrixFile {
	byStem, homes := map[string]*matrixFile{}, map[*grid]*matrixFile{}
	headed := map[*jobFile]bool{}
	for _, spanning := range []bool{false, true} {
		for _, g := range grids {
			files := filesOf(g.jobs)
			if spanning != (len(files) > 1) {
				continue
			}
			stem := stemOf(files[0])
			if spanning {
				stem = cmp.Or(commonStart(column(files, stemOf)), team) + "-versions"
			}
			if byStem[stem] == nil {
				byStem[stem] = &matrixFile{stem: d.stems.claim("-", stem, withoutRepeats(team+"-"+stem))}
				d.matrix = append(d.matrix, byStem[stem])
			}
			home := byStem[stem]
			homes[g], home.grids = home, append(home.grids, g)
			for _, f := range files {
				if !headed[f] {
					headed[f], home.headers = true, append(home.headers, f)
				}
			}
		}
	}
	return homes
}

// commonStart gives the parts with which all names start.
func commonStart(names []string) string {
	shared := namePart.FindAllString(names[0], -1)
	for _, name := range names {
		parts, n := namePart.FindAllString(name, -1), 0
		for n < min(len(parts), len(shared)) && parts[n] == shared[n] {
			n++
		}
		shared = shared[:n]
	}
	return strings.Join(shared, "-")
}

func (d *design) placeTemplates(templates []*draft, grids []*grid, homes map[*grid]*matrixFile) {
	users := map[*draft][]*matrixFile{}
	for _, g := range grids {
		for _, t := range g.templates() {
			users[t] = append(users[t], homes[g])
		}
	}
	for i, t := range templates {
		if files := users[t]; i > 0 && len(files) <= mostLocalUsers && allEqual(files) {
			files[0].templates = append(files[0].templates, t)
		} else {
			d.ownFiles = append(d.ownFiles, t)
		}
	}
}

// placeWaivers waives each job's drift in the widest layer all of whose jobs have it, so that no other job loses the check.
func (d *design) placeWaivers(checks []string) {
	layers := layersOf(d.templates, d.grids)
	for _, l := range layers {
		l.allow = nil
	}
	for _, check := range checks {
		waived := map[*original]bool{}
		needs := func(j *original) bool { return j.drift[check] && !waived[j] }
		waive := func(l *draft) {
			l.allow = append(l.allow, check)
			for _, j := range l.jobs {
				waived[j] = true
			}
		}
		for _, l := range layers {
			if slices.ContainsFunc(l.jobs, needs) && !slices.ContainsFunc(l.jobs, func(j *original) bool { return !j.drift[check] }) {
				waive(l)
			}
		}
		// What is left are odd cells of grids with several axes.
		for _, g := range d.grids {
			if slices.ContainsFunc(g.jobs, needs) {
				waive(&g.draft)
			}
		}
	}
}
