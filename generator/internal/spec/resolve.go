package spec

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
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
		l.problems.Add(diag.Error(policy.Pos, diag.CheckSpec, "unknown policy %q", policy.Value).Suggest(policy.Value, []string{PolicyKubernetes}))
	}
	if prefix := l.Output.Prefix; prefix.Value != "" {
		l.checkName("file prefix", prefix)
	}
	axes := slices.Clone(l.Axes)
	for _, grid := range l.Grids {
		axes = append(axes, l.resolveAxes(grid)...)
		grid.listKinds()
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
	}
	return used
}

func (l *loader) vocabulary(axes []*Axis) vocabulary {
	words := vocabulary{GridKey: nil}
	for _, kind := range Kinds {
		words[KindKey] = append(words[KindKey], string(kind))
	}
	for _, grid := range l.Grids {
		words[GridKey] = append(words[GridKey], grid.Name)
	}
	for _, axis := range axes {
		words[axis.Name.Value] = append(words[axis.Name.Value], axis.Names()...)
	}
	return words
}

func (l *loader) checkName(what string, name Text) {
	if !plainName.MatchString(name.Value) {
		l.problems.Add(diag.Error(name.Pos, diag.CheckSpec, "%q cannot be a %s", name.Value, what).Hintf("use letters, digits, dots, dashes and underscores"))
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
		case name.Value == ReleaseAxis && !IsRelease(value.Name.Value):
			l.problems.Add(diag.Error(value.Name.Pos, diag.CheckSpec, "%q cannot name a release", value.Name.Value).
				Hintf("use master or a number such as 1.37; for another branch, write master: {branch: main}"))
			value.Broken = true
		case name.Value != ReleaseAxis && value.Branch.Value != "":
			l.problems.Add(diag.Error(value.Branch.Pos, diag.CheckSpec, "only a release has a branch").Hintf("move it to a value of the release axis"))
		default:
			l.checkName("value of an axis", value.Name)
		}
		l.resolveLayer(&value.Layer, words)
		for i := range value.Only {
			l.bind(&value.Only[i], &value.Layer, words)
		}
	}
}

// resolveAxes finds the axes that a grid spans, and returns those that are its own.
func (l *loader) resolveAxes(grid *Grid) (own []*Axis) {
	if grid.Over == nil {
		grid.Axes = slices.Clone(l.Axes)
	} else {
		for _, name := range *grid.Over {
			l.addAxis(grid, name)
		}
	}
	for _, axis := range grid.OwnAxes {
		if shared := l.Axis(axis.Name.Value); shared != nil {
			l.defined.add("axis", axis.Name, l.problems)
			grid.Broken = true
			continue
		}
		own = append(own, &Axis{axis.Name, axis.Value})
	}
	grid.Axes = append(grid.Axes, own...)
	return own
}

func (l *loader) addAxis(grid *Grid, name Text) {
	switch axis := l.Axis(name.Value); {
	case axis == nil:
		var known []string
		for _, shared := range l.Axes {
			known = append(known, shared.Name.Value)
		}
		l.problems.Add(diag.Error(name.Pos, diag.CheckSpec, "unknown axis %q", name.Value).Suggest(name.Value, known))
		grid.Broken = true
	case slices.Contains(grid.Axes, axis):
		l.problems.Add(diag.Error(name.Pos, diag.CheckSpec, "the axis %s is listed twice", name.Value).Hintf("list it once"))
	default:
		grid.Axes = append(grid.Axes, axis)
	}
}

func (l *loader) resolveGrid(grid *Grid, words vocabulary) {
	l.checkName("grid's name", Text{Value: grid.Name, Pos: grid.Pos})
	if grid.File.Value == "" {
		grid.File = Text{Value: grid.Name, Pos: grid.Pos}
	} else {
		l.checkName("file's name", grid.File)
	}
	if grid.Cover.Value = cmp.Or(grid.Cover.Value, CoverAll); grid.Cover.Value != CoverAll && grid.Cover.Value != CoverPairwise {
		l.problems.Add(diag.Error(grid.Cover.Pos, diag.CheckSpec, "unknown cover %q", grid.Cover.Value).Suggest(grid.Cover.Value, []string{CoverAll, CoverPairwise}))
		grid.Broken = true
	}
	l.resolveLayer(&grid.Layer, words)
	l.bind(&grid.Where, &grid.Layer, words)
	for i := range grid.Require {
		l.bind(&grid.Require[i], &grid.Layer, words)
	}
	for _, exclusion := range grid.Exclude {
		l.bind(&exclusion.Where, &grid.Layer, words)
		if len(exclusion.Where.Terms) == 0 || strings.TrimSpace(exclusion.Reason.Value) == "" {
			l.problems.Add(diag.Error(exclusion.Pos, diag.CheckSpec, "an exclusion needs where and reason").Hintf("write {where: {AXIS: VALUE}, reason: WHY}"))
		}
	}
	l.resolveKinds(grid, words)
}

func (g *Grid) listKinds() {
	var periodic *KindLayer
	if g.Periodic != nil {
		periodic = &KindLayer{Periodic: *g.Periodic}
	}
	for i, kind := range []*KindLayer{periodic, g.Presubmit, g.Postsubmit} {
		if kind != nil {
			kind.Kind = Kinds[i]
			g.Kinds = append(g.Kinds, kind)
		}
	}
}

func (l *loader) resolveKinds(grid *Grid, words vocabulary) {
	for _, kind := range grid.Kinds {
		l.resolveLayer(&kind.Layer, words)
		l.bind(&kind.Where, &grid.Layer, words)
		if kind.Kind != KindPeriodic && kind.Repo.Value == "" {
			l.problems.Add(diag.Error(kind.Pos, diag.CheckSpec, "a %s needs a repo", kind.Kind).Hintf("add repo: ORG/REPO"))
			kind.Broken = true
		}
		if every := kind.Every.Node; kind.Kind != KindPeriodic && every.Is(tree.Scalar) {
			l.problems.Add(diag.Error(every.Pos, diag.CheckSpec, "a %s starts on a change, so every reaches nothing", kind.Kind).Hintf("move it under periodic"))
		}
	}
	if len(grid.Kinds) == 0 {
		l.problems.Add(diag.Error(grid.Pos, diag.CheckSpec, "the grid %s gives no kind of job", grid.Name).
			Hintf("add periodic: {every: 24h}, presubmit: {repo: ORG/REPO} or postsubmit: {repo: ORG/REPO}"))
		grid.Broken = true
	}
}

func (l *loader) bind(selector *Selector, owner *Layer, words vocabulary) {
	if !selector.bind(words, l.problems) {
		owner.Broken = true
	}
}

func (l *loader) resolveLayer(layer *Layer, words vocabulary) {
	layer.Body = tree.NewMap(layer.Pos)
	for _, part := range []tree.Entry{
		{Key: "vars", Value: layer.Vars.Node}, {Key: "job", Value: layer.Job.Node}, {Key: "kubetest2", Value: layer.Kubetest2.Node},
		{Key: "dashboards", Value: layer.Dashboards.Node}, {Key: "every", Value: layer.Every.Node}, {Key: "allow", Value: layer.Allow.Node},
	} {
		if part.Value != nil {
			layer.Body = layer.Body.With(part.Key, part.Value)
		}
	}
	for _, entry := range layer.Vars.Node.Map() {
		if slices.Contains(Builtins, entry.Key) {
			l.problems.Add(diag.Error(entry.Pos, diag.CheckSpec, "{{.%s}} is built in, so no var can have that name", entry.Key).Hintf("rename the var"))
		}
	}
	for _, name := range layer.Use {
		template := l.Templates[name.Value]
		if template == nil {
			l.problems.Add(diag.Error(name.Pos, diag.CheckSpec, "unknown template %q", name.Value).Suggest(name.Value, slices.Collect(maps.Keys(l.Templates))))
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
				l.problems.Add(diag.Error(name.Pos, diag.CheckSpec, "templates use each other in a cycle: %s -> %s", strings.Join(path[start:], " -> "), name.Value).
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
