package importer

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/testgrid"
	"github.com/prowgrid/prowgrid/generator/internal/command/pinedit"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// waiverReason stands for the reason that only the jobs' owners know.
const waiverReason = "as imported"

const widestLine = 140

// writer makes the files of the spec.
type writer struct {
	tree.Style
	// written holds the originals' comments that have a place.
	written map[*comment]bool
}

// files gives the new files, and the project's own files of pins if they gain any.
func (d *design) files() (map[string][]byte, error) {
	w := &writer{tree.Style{Width: widestLine, Comments: map[*tree.Node]string{}}, map[*comment]bool{}}
	files := map[string][]byte{}
	for _, f := range d.families {
		files[path.Join(spec.MatrixDir, f.stem+".yaml")] = w.family(f)
	}
	if settings := w.settings(d); settings != nil {
		withoutJobs := lists.Filter(d.sources, func(f *jobFile) bool { return len(f.jobs) == 0 })
		files[path.Join(spec.MatrixDir, d.settingsStem+".yaml")] = w.file(withoutJobs, settings)
	}
	releases := flatMap(d.pins.rows, func(r *row) []string { return slices.Collect(maps.Keys(r.values)) })
	for _, release := range distinct(releases, itself) {
		own := d.project.Pins[release]
		var pins *tree.Node
		added := map[string]pinedit.State{}
		for _, r := range d.pins.rows {
			if image := r.values[release]; image != "" && !slices.Contains(own.Names(), r.name) {
				pins = pins.With(r.name, w.onItsLine(tree.NewMap(nowhere).With("image", text(image))))
				added[r.name] = pinedit.State{Image: image}
			}
		}
		var err error
		if own == nil {
			files[d.project.Pins.Path(release)] = w.file(nil, tree.NewMap(nowhere).With("pins", pins))
		} else if len(added) > 0 {
			files[own.File], err = pinedit.Rewrite(d.project.Files, own, added)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// file starts with the originals' own comments, each text once.
func (w *writer) file(originals []*jobFile, body *tree.Node) []byte {
	header := flatMap(originals, func(f *jobFile) []*comment { return f.header })
	version := w.onItsLine(text(spec.APIVersion), distinct(header, func(c *comment) string { return c.text })...)
	return w.AppendMap(nil, join(tree.NewMap(nowhere).With("apiVersion", version), body), 0)
}

// onItsLine has a node start a line, below these comments and any that it has.
func (w *writer) onItsLine(n *tree.Node, comments ...string) *tree.Node {
	w.Comments[n] = strings.Join(append(comments, w.Comments[n]), "\n")
	return n
}

func join(nodes ...*tree.Node) *tree.Node {
	return tree.NewMap(nowhere, flatMap(nodes, (*tree.Node).Map)...)
}

// settings is nil if the project has all that the jobs need.
func (w *writer) settings(d *design) *tree.Node {
	var settings *tree.Node
	if s := d.project.Spec; s == nil || len(s.Grids) == 0 && s.DashboardGroup.Value == "" {
		const why = "# Only dashboards named after the group are declared. The others are taken to exist."
		settings = settings.With("dashboardGroup", w.onItsLine(text(testgrid.ImportedGroup), why))
	}
	for _, a := range lists.Filter(d.axes, func(a *axis) bool { return a.declared }) {
		settings = settings.With("axes", settings.Get("axes").With(a.name, w.onItsLine(w.axis(span{a, a.values}, d.vars.rows))))
	}
	presets := lists.Map(d.presets, func(preset *original) *tree.Node {
		jobs := []*original{preset}
		body := w.comment(preset.body, layerRoot.key("job"), w.unwritten(jobs, false))
		return w.onItsLine(body, w.takeRest(jobs)...)
	})
	if len(presets) > 0 {
		settings = settings.With("presets", tree.NewList(nowhere, presets...))
	}
	return settings
}

// axis lists the values, or maps releases to their branches and vars.
func (w *writer) axis(s span, vars []*row) *tree.Node {
	var values *tree.Node
	names := lists.Filter(s.values, func(value string) bool { return !s.isNext(value) })
	for _, value := range names {
		settings := tree.NewMap(nowhere)
		if s.isRelease() && s.branch(value) != usualBranch(value) {
			settings = settings.With("branch", text(s.branch(value)))
		}
		for _, r := range vars {
			if own, has := r.values[value]; has && s.isRelease() {
				settings = settings.With("vars", settings.Get("vars").With(r.name, w.onItsLine(text(own))))
			}
		}
		values = values.With(value, w.onItsLine(settings))
	}
	if lists.All(values.Map(), func(value tree.Entry) bool { return len(value.Value.Entries) == 0 }) {
		return texts(names...)
	}
	return values
}

// family writes each grid's defaults before its tests, so that they take the comments that many jobs share.
func (w *writer) family(f *family) []byte {
	var body, grids *tree.Node
	for _, g := range f.grids {
		head := g.head()
		if defaults := w.layer(g.defaults, true); len(defaults.Entries) > 0 {
			body = body.With("templates", body.Get("templates").With(g.defaults.name, w.onItsLine(defaults)))
			head = head.With("use", texts(g.defaults.name))
		}
		grids = grids.With(g.name, head.With("axes", w.ownAxes(g)))
	}
	files := distinct(originalsOf(f.jobs), func(o *original) *jobFile { return o.file })
	return w.file(files, body.With("grids", w.onItsLine(grids, "")))
}

func (w *writer) ownAxes(g *grid) *tree.Node {
	var axes, tests *tree.Node
	for _, s := range lists.Filter(g.spans, func(s span) bool { return !s.shared }) {
		axes = axes.With(s.name, w.axis(s, nil))
	}
	for _, test := range g.tests {
		body := join(test.selecting("only"), w.layer(test, false))
		tests = tests.With(test.name, w.onItsLine(body, w.takeRest(originalsOf(test.jobs))...))
	}
	return axes.With(g.testAxis, tests)
}

// head holds the keys that say which jobs a grid gives, and where they go.
func (g *grid) head() *tree.Node {
	var over []string
	var where selector
	for _, s := range g.spans {
		among := s.among()
		if len(s.values) < len(among) {
			where = append(where, term{s, among})
		}
		if s.shared {
			over = append(over, s.name)
		}
	}
	// Without over, the grid would span any shared axis that the project has or gets.
	head := tree.NewMap(nowhere).With("over", texts(over...))
	if len(where) > 0 {
		head = head.With("where", where.node())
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
	return head
}

// layer holds all but a draft's own selectors.
func (w *writer) layer(d *draft, inTemplate bool) *tree.Node {
	body := w.comment(assemble(d.settings), layerRoot, w.unwritten(originalsOf(d.jobs), inTemplate))
	rules := lists.Map(d.rules, func(rule *draft) *tree.Node {
		return w.onItsLine(join(rule.selecting("where"), w.layer(rule, inTemplate)))
	})
	if len(rules) > 0 {
		return body.With("rules", tree.NewList(nowhere, rules...))
	}
	return body
}

// originalsOf leaves out the jobs of the next release, which have none.
func originalsOf(jobs []*member) []*original {
	return lists.Filter(lists.Map(jobs, func(m *member) *original { return m.original }), func(o *original) bool { return o.file != nil })
}

// selecting is nil for a layer that has no selectors.
func (d *draft) selecting(key string) *tree.Node {
	if d.where == nil {
		return nil
	}
	return tree.NewMap(nowhere).With(key, oneOrMore(lists.Map(d.where, selector.node)))
}
