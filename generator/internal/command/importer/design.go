package importer

import (
	"maps"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// design is the spec that import adds. A job's layers apply in this order:
//
//	team.base          what most jobs under one OWNERS file have
//	family.defaults    what most jobs of one file have, and of its copies for other releases
//	team.templates     what some tests share: a command line, a size of pod
//	test               what is left, with rules for what differs from cell to cell
type design struct {
	sources []*jobFile
	presets []*original
	teams   []*team
	axes    []*axis
	pins    pinFiles
	// existing is the project's own spec; nil in an empty project.
	existing *spec.Spec
	// settingsStem names the file for shared axes, presets and settings.
	settingsStem string

	stems, gridNames, templateNames nameSet
}

// team is the jobs that one OWNERS file governs. Teams share no template.
type team struct {
	name     string
	families []*family
	base     *draft
	// templates are all that get a file in templates/, base among them.
	templates []*draft
}

// family is the jobs of one file, and of its copies for other releases and kinds of job. It becomes one file of matrix/.
type family struct {
	stem     string
	jobs     []*member
	defaults *draft
	grids    []*grid
}

// grid is the jobs of a family that have the same axes and repository.
type grid struct {
	name, file string
	jobs       []*member
	// spans are its axes, but for the tests, with the values that it has on each.
	spans []span
	tests []*draft
	// testAxis is "" if the grid has a single test in every cell, and so holds that test's settings itself.
	testAxis string
	uses     []*draft
}

// member is a job while it is fitted into the design.
type member struct {
	*original
	family *family
	grid   *grid
	// cell maps kind, grid and each axis to the job's value.
	cell map[string]string
	// test is what is left of the name without the cell's values: e2e for ci-e2e-arm64-1-35.
	test string
	// variant is the word that marks a copy of another file's jobs, as canary does in dra-canary.yaml.
	variant string
	// settings are those that no layer gives yet.
	settings []setting
	// wanted holds the job's own value for each path, and parents the maps that it has.
	wanted  map[string]setting
	parents map[string]bool
}

// draft is a layer: a template, a test or a rule.
type draft struct {
	name string
	// where picks the jobs of a rule, or the cells of a test. Any one selector must match.
	where    []selector
	uses     []*draft
	settings []setting
	rules    []*draft
	// jobs are those that the layer reaches.
	jobs []*member
}

func (d *draft) isEmpty() bool { return len(d.settings)+len(d.rules) == 0 }

func (d *draft) withRules() []*draft { return append([]*draft{d}, d.rules...) }

// newDesign makes a spec that fits in beside the project's own.
func newDesign(sources []*jobFile, project *build.Plan, named []Axis) *design {
	d := &design{sources: sources, existing: project.Spec, stems: nameSet{}, gridNames: nameSet{}, templateNames: nameSet{}}
	d.reserveNames(project.Files)
	d.settingsStem = d.stems.claim("-", "imported")
	var jobs []*member
	for _, f := range sources {
		d.presets = append(d.presets, f.presets...)
		jobs = append(jobs, mapSlice(f.jobs, newMember)...)
	}
	d.axes = d.newAxes(named)
	d.teams = d.findTeams(jobs)
	for _, f := range d.families() {
		f.findCells(d.axes)
	}
	for _, a := range d.axes {
		a.collectValues(jobs, d.existing)
	}
	if d.existing == nil || d.existing.Trunk() == spec.Master {
		d.pins = choosePins(jobs, project.Pins)
	}
	for _, f := range d.families() {
		d.makeGrids(f)
		d.pins.apply(f)
		f.leaveBranchesToGenerator(d.axes[0])
		f.templateTexts(d.axes)
	}
	for _, t := range d.teams {
		d.makeLayers(t)
	}
	return d
}

func newMember(o *original) *member {
	m := &member{original: o, cell: map[string]string{spec.KindKey: string(o.Kind)}}
	body := o.asLayer()
	for _, check := range slices.Sorted(maps.Keys(o.drift)) {
		body = body.With("allow", body.Get("allow").With(check, text(waiverReason)))
	}
	// From here on, every text is a template.
	body = rewriteTexts(body, "", func(_, s string) string { return escape(s) })
	for _, entry := range body.Entries {
		m.settings = append(m.settings, settingsOf(entry.Key, entry.Value)...)
	}
	return m
}

func (m *member) on(a *axis) string { return m.cell[a.name] }

func (m *member) setting(path string) *tree.Node {
	if i := slices.IndexFunc(m.settings, func(s setting) bool { return s.path == path }); i >= 0 {
		return m.settings[i].value
	}
	return nil
}

func (d *design) reserveNames(project source.Files) {
	d.stems.add("presets") // the generator's own file
	for dir, names := range map[string]nameSet{spec.MatrixDir: d.stems, spec.TemplatesDir: d.templateNames} {
		files, _ := project.YAML(dir) // loading the spec reports a folder that cannot be read
		names.add(mapSlice(files, source.Stem)...)
	}
	if d.existing == nil {
		return
	}
	for name := range d.existing.Templates {
		d.templateNames.add(name)
	}
	for _, g := range d.existing.Grids {
		d.gridNames.add(g.Name)
		d.stems.add(g.File.Value)
	}
}

func (d *design) makeLayers(t *team) {
	varNames := nameSet{}
	varNames.add(spec.Builtins...)
	varNames.add("name", "repo", d.testAxisName())
	varNames.add(mapSlice(d.axes, func(a *axis) string { return a.name })...)

	shareCommandLines(t.jobs(), varNames)
	layers := t.placeSettings(d.axes)
	bundles := drawTemplates(layers, len(t.base.jobs))
	longText := shareLongText(slices.Concat(t.base.withRules(), bundles, layers), varNames)
	t.link(bundles, longText)
	t.nameTemplates(bundles, longText, d.templateNames)
}

// link makes each grid use the nearest template that holds anything, and each of those the next.
func (t *team) link(bundles []*draft, longText *draft) {
	var inherited []*draft
	for _, template := range []*draft{longText, t.base} {
		if !template.isEmpty() {
			template.uses = inherited
			inherited = []*draft{template}
			t.templates = append(t.templates, template)
		}
	}
	t.templates = append(t.templates, bundles...)
	for _, f := range t.families {
		uses := slices.Concat(inherited, f.defaults.uses)
		if !f.defaults.isEmpty() {
			f.defaults.uses = uses
			uses = []*draft{f.defaults}
		}
		for _, g := range f.grids {
			g.uses = uses
		}
	}
}

func (t *team) jobs() []*member {
	return slices.Concat(mapSlice(t.families, func(f *family) []*member { return f.jobs })...)
}

func (d *design) families() []*family {
	return slices.Concat(mapSlice(d.teams, func(t *team) []*family { return t.families })...)
}

func (d *design) grids() []*grid {
	return slices.Concat(mapSlice(d.families(), func(f *family) []*grid { return f.grids })...)
}
