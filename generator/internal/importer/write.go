package importer

import (
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

// waiverReason stands for the reason that only the jobs' owners know.
const waiverReason = "as imported"

const versionLine = "apiVersion: " + spec.APIVersion

// dashboardGroup is set in a new project. Dashboards outside a project's group are taken to exist, as those of imported jobs do.
const dashboardGroup = "imported"

// files writes the spec. It can be called again, once waivers have been added.
func (d *design) files() map[string][]byte {
	for _, f := range d.sources {
		for _, o := range slices.Concat(f.jobs, f.presets) {
			for _, c := range o.comments {
				c.written = false
			}
		}
	}
	files := map[string][]byte{}
	// Templates go first, to take the comments that many jobs share.
	for _, t := range d.ownFiles {
		var p page
		p.layer(t, 0, true)
		files[path.Join(spec.TemplatesDir, t.name+".yaml")] = p.out
	}
	for _, m := range d.matrix {
		files[path.Join(spec.MatrixDir, m.stem+".yaml")] = m.write()
	}
	if d.settingsStem != "" {
		files[path.Join(spec.MatrixDir, d.settingsStem+".yaml")] = d.writeSettings()
	}
	return files
}

func (d *design) writeSettings() []byte {
	var p page
	for _, f := range d.sources {
		if len(f.jobs) == 0 {
			p.header(f, nil)
		}
	}
	p.line(0, versionLine)
	if d.setsGroup {
		p.line(0, "# Only dashboards named after the group are declared. The others are taken to exist.\ndashboardGroup: "+dashboardGroup)
	}
	for i, preset := range d.presets {
		if i == 0 {
			p.gap()
			p.line(0, "presets:")
		}
		body := page{jobs: []*original{preset}}
		body.value("  -", preset.body, layerRoot.key("job"), 2)
		p.comments(2, takeRest(body.jobs))
		p.out = append(p.out, body.out...)
	}
	return p.out
}

func (p *page) comments(indent int, texts []string) {
	for _, s := range texts {
		p.line(indent, s)
	}
}

// header writes a file's own comments, but for those in said, and returns said with them.
func (p *page) header(f *jobFile, said []string) []string {
	for _, c := range f.header {
		if c.written = !generatedNotice.MatchString(c.text); c.written && !slices.Contains(said, c.text) {
			p.line(0, c.text)
			said = append(said, c.text)
		}
	}
	return said
}

func (m *matrixFile) write() []byte {
	var p page
	var said []string
	for _, f := range m.headers {
		said = p.header(f, said)
	}
	p.line(0, versionLine)
	for i, t := range m.templates {
		if p.gap(); i == 0 {
			p.line(0, "templates:")
		}
		p.line(2, quoted(t.name)+":")
		p.layer(t, 4, true)
	}
	for i, g := range m.grids {
		if p.gap(); i == 0 {
			p.line(0, "grids:")
		}
		var body page
		body.grid(g, m.stem)
		p.comments(2, takeRest(g.jobs))
		p.line(2, quoted(g.name)+":")
		p.out = append(p.out, body.out...)
	}
	return p.out
}

func (p *page) grid(g *grid, file string) {
	const indent = 4
	// Without over, the grid would span any shared axis that the project has or gets.
	p.line(indent, "over: []")
	if file != g.name {
		p.line(indent, "file: "+quoted(file))
	}
	if first := g.jobs[0]; first.Kind == spec.KindPeriodic {
		p.line(indent, "periodic: {}")
	} else {
		p.line(indent, string(first.Kind)+": {repo: "+scalar(escape(first.Repo), true)+"}")
	}
	for i, a := range g.axes {
		if i == 0 {
			p.line(indent, "axes:")
		}
		p.axis(a, indent+2)
	}
	p.layer(&g.draft, indent, len(g.jobs) > 1)
}

func (p *page) axis(a axis, indent int) {
	if !slices.ContainsFunc(a.values, func(value *draft) bool { return len(value.body().Entries) > 0 }) {
		p.jobs = nil
		p.value(strings.Repeat(" ", indent)+quoted(a.name)+":", texts(column(a.values, func(value *draft) string { return value.name })...), layerRoot, indent)
		return
	}
	p.line(indent, quoted(a.name)+":")
	for _, value := range a.values {
		p.jobs, p.shared = value.jobs, len(value.jobs) > 1
		// What is said of one job alone stands at its value.
		if len(value.jobs) == 1 {
			p.comments(indent+2, column(take(value.jobs, "", false), func(c *comment) string { return c.text }))
		}
		p.line(indent+2, quoted(value.name)+":")
		if len(value.body().Entries) == 0 {
			p.out = append(p.out[:len(p.out)-1], " {}\n"...)
		}
		p.layer(value, indent+4, p.shared)
	}
}

func (p *page) layer(d *draft, indent int, shared bool) {
	p.jobs, p.shared = d.jobs, shared
	p.entries(d.body(), layerRoot, indent, strings.Repeat(" ", indent))
}

var layerKeys = []string{"use", "allow", "dashboards", "vars", "job"}

func (d *draft) body() *tree.Node {
	body := assemble(d.settings)
	if len(d.uses) > 0 {
		body = body.With("use", texts(column(d.uses, func(t *draft) string { return t.name })...))
	}
	for _, check := range d.allow {
		body = body.With("allow", body.Get("allow").With(check, text(waiverReason)))
	}
	slices.SortFunc(body.Entries, func(a, b tree.Entry) int { return slices.Index(layerKeys, a.Key) - slices.Index(layerKeys, b.Key) })
	return body
}
