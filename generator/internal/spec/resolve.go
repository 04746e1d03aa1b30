package spec

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Builtins are the names that templating provides, which no axis or var can take.
var Builtins = []string{GridKey, KindKey, "prefix", "branch", "vars"}

var (
	axisName = regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9_-]*[A-Za-z0-9])?$`)
	// Values and grids name files, annotations and lines of the lock.
	plainName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._+-]*$`)
)

func (l *loader) resolve() {
	l.applyDefaults()
	if policy := l.Policy; policy.Value != "" && policy.Value != PolicyKubernetes {
		l.problems.Add(diag.Error(policy.Pos, diag.CheckSpec, "unknown policy %q", policy.Value).
			Suggest(policy.Value, []string{PolicyKubernetes}))
	}
	if prefix := l.Output.Prefix; prefix.Value != "" {
		l.checkName("file prefix", prefix)
	}
	axes := slices.Clone(l.Axes)
	trunk := l.trunk()
	for _, grid := range l.Grids {
		axes = append(axes, l.resolveAxes(grid)...)
		grid.listKinds()
		grid.Releases = OrderReleases(cmp.Or(grid.Axis(ReleaseAxis), l.Axis(ReleaseAxis)))
		grid.Trunk = trunk
		if shared := l.Axis(ReleaseAxis); shared != nil {
			grid.SharedReleases = shared.Values
		}
	}
	words := l.vocabulary(axes)
	used := l.usedTemplates(axes)
	for _, name := range slices.Sorted(maps.Keys(l.Templates)) {
		if used[name] {
			l.resolveLayer(l.Templates[name], words)
		} else {
			// A stock template that this spec does not use may be written for other axes.
			(&loader{Spec: l.Spec, problems: &diag.List{}}).resolveLayer(l.Templates[name], words)
		}
	}
	l.findCycles()
	for _, axis := range axes {
		l.resolveAxis(axis, words)
	}
	for _, grid := range l.Grids {
		l.resolveGrid(grid, words)
	}
	for i := range l.Budgets {
		l.Budgets[i].Where.bind(words, l.problems)
	}
	l.resolveTests(words)
	for _, acceptance := range l.Accept {
		l.checkAcceptance(acceptance)
	}
}

// usedTemplates names the templates that a grid or an axis value can reach.
func (l *loader) usedTemplates(axes []*Axis) map[string]bool {
	used := map[string]bool{}
	var visit func(*Layer)
	visit = func(layer *Layer) {
		for _, name := range layer.Use {
			if template := l.Templates[name.Value]; template != nil && !used[name.Value] {
				used[name.Value] = true
				visit(template)
			}
		}
		for _, rule := range layer.Rules {
			visit(&rule.Layer)
		}
	}
	for _, axis := range axes {
		for _, value := range axis.Values {
			visit(&value.Layer)
		}
	}
	for _, grid := range l.Grids {
		visit(&grid.Layer)
		for _, kind := range grid.Kinds {
			visit(&kind.Layer)
		}
		for _, canary := range grid.Canaries {
			visit(&canary.Layer)
		}
	}
	return used
}

func (l *loader) vocabulary(axes []*Axis) vocabulary {
	values := map[string][]string{GridKey: nil}
	words := vocabulary{values: values, releases: l.Releases(), ownReleases: map[string]Releases{}}
	for _, kind := range Kinds {
		values[KindKey] = append(values[KindKey], string(kind))
	}
	for _, grid := range l.Grids {
		values[GridKey] = append(values[GridKey], grid.Name)
		if own := grid.Axis(ReleaseAxis); own != nil && own != l.Axis(ReleaseAxis) {
			words.ownReleases[grid.Name] = grid.Releases
		}
	}
	for _, axis := range axes {
		values[axis.Name.Value] = append(values[axis.Name.Value], axis.Names()...)
	}
	return words
}

func (l *loader) checkAcceptance(a Acceptance) {
	if slices.ContainsFunc([]Text{a.Job, a.Figure, a.Since, a.Reason}, isBlank) {
		l.problems.Add(diag.Error(a.Pos, diag.CheckSpec, "an accepted regression needs job, figure, since and reason").
			Hintf("write {job: NAME, figure: NAME, since: RUN, reason: WHY}"))
	}
}

func isBlank(text Text) bool { return strings.TrimSpace(text.Value) == "" }

func (l *loader) checkName(what string, name Text) {
	if !plainName.MatchString(name.Value) {
		l.problems.Add(diag.Error(name.Pos, diag.CheckSpec, "%q cannot be a %s", name.Value, what).
			Hintf("use letters, digits, dots, dashes and underscores"))
	}
}

func (l *loader) resolveAxis(axis *Axis, words vocabulary) {
	name := axis.Name
	if !axisName.MatchString(name.Value) || slices.Contains(Builtins, name.Value) {
		l.problems.Add(diag.Error(name.Pos, diag.CheckSpec, "%q cannot name an axis", name.Value).
			Hintf("use letters, digits and underscores, and none of: %s", strings.Join(Builtins, ", ")))
	}
	if len(axis.Values) == 0 {
		l.problems.Add(diag.Error(name.Pos, diag.CheckSpec, "the axis %s has no values", name.Value).Hintf("write %s: [a, b]", name.Value))
	}
	values := definitions{}
	axis.Values = slices.DeleteFunc(axis.Values, func(value *Value) bool { return !values.add(name.Value, value.Name, l.problems) })
	for _, value := range axis.Values {
		switch {
		case name.Value == ReleaseAxis && IsPlace(value.Name.Value):
			l.problems.Add(diag.Error(value.Name.Pos, diag.CheckSpec, "%q cannot name a release", value.Name.Value).
				Hintf("selectors use that word for a release by its place: choose another name"))
			value.Broken = true
		case name.Value != ReleaseAxis && value.Branch.Value != "":
			l.problems.Add(diag.Error(value.Branch.Pos, diag.CheckSpec, "only a release has a branch").
				Hintf("move it to a value of the release axis"))
		default:
			l.checkName("value of an axis", value.Name)
		}
		l.resolveLayer(&value.Layer, words)
		for i := range value.Only {
			if !value.Only[i].bind(words, l.problems) {
				value.Broken = true
			}
		}
	}
}

func (l *loader) bind(where *Where, owner *Layer, words vocabulary) {
	if !where.bind(words, l.problems) {
		owner.Broken = true
	}
}

func (l *loader) resolveLayer(layer *Layer, words vocabulary) {
	layer.Body = tree.NewMap(layer.Pos)
	for _, part := range []tree.Entry{
		{Key: "vars", Value: layer.Vars.Node}, {Key: "job", Value: layer.Job.Node}, {Key: "kubetest2", Value: layer.Kubetest2.Node},
		{Key: "dashboards", Value: layer.Dashboards.Node}, {Key: "every", Value: layer.Every.Node}, {Key: "allow", Value: layer.Allow.Node},
		{Key: "releases", Value: layer.RunsOn.Node}, {Key: "floating", Value: layer.Floating.Node},
	} {
		if part.Value != nil {
			layer.Body = layer.Body.With(part.Key, part.Value)
		}
	}
	l.resolveReleases(layer, words)
	for _, entry := range layer.Vars.Node.Map() {
		if slices.Contains(Builtins, entry.Key) {
			l.problems.Add(diag.Error(entry.Pos, diag.CheckSpec, "{{.%s}} is built in, so no var can have that name", entry.Key).
				Hintf("rename the var"))
		}
	}
	for _, name := range layer.Use {
		template := l.Templates[name.Value]
		if template == nil {
			l.problems.Add(diag.Error(name.Pos, diag.CheckSpec, "unknown template %q", name.Value).
				Suggest(name.Value, slices.Collect(maps.Keys(l.Templates))))
			template = &Layer{Broken: true}
		}
		layer.Templates = append(layer.Templates, template)
	}
	for _, rule := range layer.Rules {
		l.bind(&rule.Where, layer, words)
		l.resolveLayer(&rule.Layer, words)
	}
}

// findCycles follows use through rules too, whether or not they match.
func (l *loader) findCycles() {
	done := map[string]bool{}
	var visit func(layer *Layer, path []string)
	visit = func(layer *Layer, path []string) {
		for i, name := range layer.Use {
			if start := slices.Index(path, name.Value); start >= 0 {
				l.problems.Add(diag.Error(name.Pos, diag.CheckSpec,
					"templates use each other in a cycle: %s -> %s", strings.Join(path[start:], " -> "), name.Value).
					Hintf("move what they share into another template"))
				layer.Broken = true
			} else if !done[name.Value] {
				done[name.Value] = true
				visit(layer.Templates[i], append(path, name.Value))
			}
		}
		for _, rule := range layer.Rules {
			visit(&rule.Layer, path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Templates)) {
		if !done[name] {
			done[name] = true
			visit(l.Templates[name], []string{name})
		}
	}
}
