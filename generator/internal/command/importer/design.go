package importer

import (
	"maps"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// design is the spec that import adds. A job takes its grid's defaults, then its test, then that test's rules.
type design struct {
	sources  []*jobFile
	presets  []*original
	families []*family
	// axes start with release.
	axes []*axis
	// pins and vars hold what each release has of its own.
	pins, vars *table
	project    *build.Plan
	// settingsStem names the file for shared axes, presets and settings.
	settingsStem string
	testAxis     string

	// varNames also holds the axes', since a template reads both alike.
	stems, gridNames, templateNames, varNames nameSet
}

// family is the jobs of one file, and their copies for other releases and kinds of job. It becomes one file of matrix/.
type family struct {
	stem  string
	jobs  []*member
	grids []*grid
}

// grid is the jobs of a family that have the same axes and repository.
type grid struct {
	name, file string
	jobs       []*member
	// spans are its axes, but for the tests, with the values that it has on each.
	spans    []span
	defaults *draft
	tests    []*draft
	testAxis string
}

// member is a job while it is fitted into the design.
type member struct {
	*original
	// cell maps kind and each axis to the job's value.
	cell map[string]string
	// test is what is left of the name without the cell's values: e2e for ci-e2e-arm64-1-35.
	test string
	// layer is the job as a spec would hold it with nothing shared. Every text in it is a template.
	layer *tree.Node
	// settings are the parts of layer that no draft gives yet.
	settings []setting
	// master is set on a job of master's that has copies for releases, and on those copies.
	master *member
	// lacksMaster is set on a release's job if master's, though likely to exist, is not among those imported.
	lacksMaster bool
}

// draft is a layer: a template, a test or a rule.
type draft struct {
	name string
	// where picks the jobs of a rule, or the cells of a test. Any one selector must match.
	where    []selector
	settings []setting
	rules    []*draft
	// jobs are those that the layer reaches.
	jobs []*member
}

// newDesign makes a spec that fits in beside the project's own.
func newDesign(sources []*jobFile, project *build.Plan, named []Axis) *design {
	d := &design{sources: sources, project: project, stems: nameSet{}, gridNames: nameSet{}, templateNames: nameSet{}, varNames: nameSet{}}
	d.reserveNames()
	d.settingsStem = d.stems.claim("-", "imported")
	var jobs []*member
	for _, f := range sources {
		d.presets = append(d.presets, f.presets...)
		jobs = append(jobs, lists.Map(f.jobs, newMember)...)
	}
	d.axes = newAxes(named)
	d.varNames.add(lists.Map(d.axes, func(a *axis) string { return a.name })...)
	d.testAxis = d.varNames.claim("_", "test", "job_name")
	d.findFamilies(jobs)
	for _, a := range d.axes {
		a.collectValues(jobs, project.Spec, d.varNames)
	}
	for _, f := range d.families {
		d.makeGrids(f)
	}
	all := flatMap(d.grids(), (*grid).series)
	d.pinImages(all)
	for _, g := range d.grids() {
		g.leaveBranchesToGenerator(d.axes[0])
		g.templateTexts()
		g.spellReleaseAsBranchesDo()
	}
	d.makeReleaseVars(all)
	for _, f := range d.families {
		newest := slices.MaxFunc(f.jobs, func(a, b *member) int { return spec.CompareReleases(a.number(), b.number()) }).number()
		for _, g := range f.grids {
			g.addNextRelease(d.axes[0], newest)
			g.placeSettings()
		}
	}
	return d
}

func newMember(o *original) *member {
	layer := o.asLayer()
	for _, check := range slices.Sorted(maps.Keys(o.drift)) {
		layer = layer.With("allow", layer.Get("allow").With(check, text(waiverReason)))
	}
	m := &member{original: o, cell: map[string]string{spec.KindKey: string(o.Kind)}, layer: layer}
	m.rewrite(func(_ spot, s string) string { return escape(s) })
	return m
}

func (m *member) on(a *axis) string { return m.cell[a.name] }

func (d *design) reserveNames() {
	d.stems.add("presets")                           // the generator's own file
	files, _ := d.project.Files.YAML(spec.MatrixDir) // loading the spec reports a folder that cannot be read
	d.stems.add(lists.Map(files, source.Stem)...)
	d.varNames.add(append([]string{"name", "repo"}, spec.Builtins...)...)
	if d.project.Spec == nil {
		return
	}
	d.varNames.add(lists.Map(d.project.Spec.Axes, func(a *spec.Axis) string { return a.Name.Value })...)
	d.templateNames.add(slices.Collect(maps.Keys(d.project.Spec.Templates))...)
	for _, g := range d.project.Spec.Grids {
		d.gridNames.add(g.Name)
		d.stems.add(g.File.Value)
	}
}

func (d *design) grids() []*grid {
	return flatMap(d.families, func(f *family) []*grid { return f.grids })
}
