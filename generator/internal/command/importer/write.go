package importer

import (
	"maps"
	"path"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/check/testgrid"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// waiverReason stands for the reason that only the jobs' owners know.
const waiverReason = "as imported"

const versionLine = "apiVersion: " + spec.APIVersion

// files writes the spec. Templates go first, to take the comments that many jobs share.
func (d *design) files() map[string][]byte {
	for _, f := range d.sources {
		for _, o := range slices.Concat(f.jobs, f.presets) {
			for _, c := range o.comments {
				c.written = false
			}
		}
	}
	files := map[string][]byte{}
	for _, t := range d.teams {
		for _, template := range t.templates {
			var w yamlWriter
			w.layer(template, template.body(), 0, true)
			files[path.Join(spec.TemplatesDir, template.name+".yaml")] = w.out
		}
		for _, f := range t.families {
			files[path.Join(spec.MatrixDir, f.stem+".yaml")] = f.write()
		}
	}
	for release, names := range d.pins {
		files[path.Join(spec.PinsDir, release+".yaml")] = writePins(names)
	}
	if d.setsGroup() || len(d.presets) > 0 || slices.ContainsFunc(d.axes, func(a *axis) bool { return a.declared }) {
		files[path.Join(spec.MatrixDir, d.settingsStem+".yaml")] = d.writeSettings()
	}
	return files
}

func writePins(names map[string]string) []byte {
	var w yamlWriter
	w.line(0, versionLine)
	w.line(0, "pins:")
	for _, image := range slices.Sorted(maps.Keys(names)) {
		w.line(2, keyOf(names[image]))
		w.field(4, "image", text(image))
	}
	return w.out
}

// setsGroup is true in a new project. Dashboards outside a project's group are taken to exist, as those of imported jobs do.
func (d *design) setsGroup() bool {
	return d.existing == nil || len(d.existing.Grids) == 0 && d.existing.DashboardGroup.Value == ""
}

func (d *design) writeSettings() []byte {
	var w yamlWriter
	w.headers(filter(d.sources, func(f *jobFile) bool { return len(f.jobs) == 0 }))
	w.line(0, versionLine)
	if d.setsGroup() {
		w.line(0, "# Only dashboards named after the group are declared. The others are taken to exist.")
		w.field(0, "dashboardGroup", text(testgrid.ImportedGroup))
	}
	for i, a := range filter(d.axes, func(a *axis) bool { return a.declared }) {
		if i == 0 {
			w.line(0, "axes:")
		}
		w.field(2, a.name, span{a, a.values}.definition())
	}
	if len(d.presets) > 0 {
		w.line(0, "presets:")
	}
	for _, preset := range d.presets {
		jobs := []*original{preset}
		body := yamlWriter{comments: unwritten(jobs, false)}
		body.value("  -", preset.body, layerRoot.key("job"), 2)
		w.lines(2, takeRest(jobs))
		w.out = append(w.out, body.out...)
	}
	return w.out
}

// definition lists the values, or maps them to their branches if any is unusual.
func (s span) definition() *tree.Node {
	isUsual := func(value string) bool { return !s.isRelease() || s.branch(value) == usualBranch(value) }
	if all(s.values, isUsual) {
		return texts(s.values...)
	}
	values := tree.NewMap(nowhere)
	for _, value := range s.values {
		settings := tree.NewMap(nowhere)
		if !isUsual(value) {
			settings = settings.With("branch", text(s.branch(value)))
		}
		values = values.With(value, settings)
	}
	return values
}

// headers writes the files' own comments, each text once.
func (w *yamlWriter) headers(files []*jobFile) {
	var said []string
	for _, f := range files {
		for _, c := range f.header {
			if !generatedNotice.MatchString(c.text) {
				said = append(said, c.text)
			}
		}
	}
	w.lines(0, distinct(said, itself))
}

func (f *family) write() []byte {
	var w yamlWriter
	w.headers(distinct(f.jobs, func(m *member) *jobFile { return m.file }))
	w.line(0, versionLine)
	if !f.defaults.isEmpty() {
		w.line(0, "templates:")
		w.line(2, keyOf(f.defaults.name))
		w.layer(f.defaults, f.defaults.body(), 4, true)
	}
	w.gap()
	w.line(0, "grids:")
	for _, g := range f.grids {
		w.gap()
		w.grid(g)
	}
	return w.out
}

func (w *yamlWriter) grid(g *grid) {
	if g.testAxis == "" {
		test := *g.tests[0]
		test.name = g.name
		test.uses = slices.Concat(g.uses, test.uses)
		w.test(&test, slices.Concat(g.head().Entries, test.body().Entries), 2)
		return
	}
	const indent = 4
	w.line(2, keyOf(g.name))
	head := g.head()
	for _, entry := range slices.Concat(head.Without("axes").Entries, (&draft{uses: g.uses}).body().Entries) {
		w.field(indent, entry.Key, entry.Value)
	}
	w.line(indent, "axes:")
	for _, entry := range head.Get("axes").Map() {
		w.field(indent+2, entry.Key, entry.Value)
	}
	w.line(indent+2, keyOf(g.testAxis))
	for _, test := range g.tests {
		w.test(test, slices.Concat(test.selecting("only"), test.body().Entries), indent+4)
	}
}

// head holds the keys that say which jobs a grid gives, and where they go.
func (g *grid) head() *tree.Node {
	var over []string
	var where selector
	var own *tree.Node
	for _, s := range g.spans {
		if !s.shared {
			own = own.With(s.name, s.definition())
			continue
		}
		over = append(over, s.name)
		if len(s.values) < len(s.axis.values) {
			where = append(where, term{s, s.axis.values})
		}
	}
	// Without over, the grid would span any shared axis that the project has or gets.
	head := tree.NewMap(nowhere).With("over", texts(over...))
	if len(where) > 0 {
		head = head.With("where", selectorsNode([]selector{where}))
	}
	if g.file != g.name {
		head = head.With("file", text(g.file))
	}
	for _, kind := range spanOf(kindAxis, g.jobs).values {
		settings := tree.NewMap(nowhere)
		if spec.Kind(kind) != spec.KindPeriodic {
			settings = settings.With("repo", text(escape(g.repo())))
		}
		head = head.With(kind, settings)
	}
	if own != nil {
		head = head.With("axes", own)
	}
	return head
}

// test writes a test under its name, below those of its jobs' comments that found no other place.
func (w *yamlWriter) test(test *draft, entries []tree.Entry, indent int) {
	jobs := test.originals()
	n := tree.NewMap(nowhere, entries...)
	var body yamlWriter
	if len(test.rules) == 0 {
		body.comments = unwritten(jobs, false)
		body.value(spaces(indent)+keyOf(test.name), n, layerRoot, indent)
	} else {
		body.line(indent, keyOf(test.name))
		body.layer(test, n, indent+2, false)
	}
	w.lines(indent, takeRest(jobs))
	w.out = append(w.out, body.out...)
}

func (w *yamlWriter) layer(d *draft, body *tree.Node, indent int, inTemplate bool) {
	w.inTemplate = inTemplate
	w.comments = unwritten(d.originals(), inTemplate)
	w.entries(body, layerRoot, indent, spaces(indent))
	if len(d.rules) > 0 {
		w.line(indent, "rules:")
	}
	for _, rule := range d.rules {
		w.comments = unwritten(rule.originals(), inTemplate)
		delete(w.comments, layerRoot.path) // what is said of a whole job goes above its test
		n := tree.NewMap(nowhere, slices.Concat(rule.selecting("where"), rule.body().Entries)...)
		w.value(spaces(indent+2)+"-", n, layerRoot, indent+2)
	}
	w.comments = nil
}

func (d *draft) originals() []*original {
	return distinct(d.jobs, func(m *member) *original { return m.original })
}

func (d *draft) selecting(key string) []tree.Entry {
	if d.where == nil {
		return nil
	}
	return []tree.Entry{{Key: key, Value: selectorsNode(d.where)}}
}

// body holds all but the layer's selectors and rules.
func (d *draft) body() *tree.Node {
	body := assemble(d.settings)
	if len(d.uses) > 0 {
		use := tree.Entry{Key: "use", Value: texts(mapSlice(d.uses, func(t *draft) string { return t.name })...)}
		body.Entries = slices.Insert(body.Entries, 0, use)
	}
	return body
}
