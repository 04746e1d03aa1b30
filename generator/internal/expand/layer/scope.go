package layer

import (
	"maps"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/expand/cell"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// scope is what one job's templates can read. A var is rendered when first read, so one that the job never reads cannot fail it.
type scope struct {
	slot cell.Slot
	vars *tree.Node
	// body is the job's merged layers, which {{.name}} and {{.repo}} read.
	body     *tree.Node
	rendered map[string]*renderedVar
	pins     []*pin.Pin
	// at is where the text in hand is written, and via collects its origins.
	at       diag.Pos
	via      []tree.Origin
	problems []diag.Problem
	failed   bool
}

type renderedVar struct {
	value any
	via   []tree.Origin
	err   error
	done  bool
}

// names is what a template has for its dot, and varNames what it has for .vars.
type (
	names    struct{}
	varNames struct{}
)

func newScope(slot cell.Slot, vars, body *tree.Node) *scope {
	s := &scope{slot: slot, vars: vars, body: body, rendered: map[string]*renderedVar{}}
	for _, axis := range slot.Grid.Axes {
		if entry := vars.Entry(axis.Name.Value); entry != nil && entry.Value.Kind != tree.Null {
			s.fail(diag.Error(entry.Pos, diag.CheckTemplate, "{{.%s}} is an axis, so no var can have that name", entry.Key).
				Hintf("rename the var"))
		}
	}
	return s
}

func (s *scope) fail(problems ...diag.Problem) {
	s.problems = append(s.problems, problems...)
	s.failed = true
}

// index follows keys from a value, as {{.a.b}} and {{index . "a" "b"}} do. A missing key is an error.
func (m *Merger) index(value any, keys ...any) (any, error) {
	for _, key := range keys {
		next, found, err := m.lookUp(value, key)
		if err != nil {
			return nil, err
		}
		if !found {
			return nil, m.scope.notSet(value, text(key))
		}
		value = next
	}
	return m.whole(value)
}

// indexOrEmpty is index for the argument of default, where a missing key gives "".
func (m *Merger) indexOrEmpty(value any, keys ...any) (any, error) {
	for _, key := range keys {
		next, found, err := m.lookUp(value, key)
		if !found || err != nil {
			return "", err
		}
		value = next
	}
	return m.whole(value)
}

func (m *Merger) lookUp(in, key any) (value any, found bool, err error) {
	switch in := in.(type) {
	case names:
		return m.lookUpName(text(key))
	case varNames:
		return m.lookUpVar(text(key))
	case table:
		if part, found := in.part(text(key)); found {
			return m.open(part)
		}
	case map[string]any:
		value, found = in[text(key)]
	case []any:
		if i, isNumber := key.(int); isNumber && i >= 0 && i < len(in) {
			return in[i], true, nil
		}
	}
	return value, found, nil
}

func (m *Merger) lookUpName(name string) (value any, found bool, err error) {
	s := m.scope
	switch name {
	case "vars":
		return varNames{}, true, nil
	case spec.GridKey, spec.KindKey:
		return s.slot.Value(name), true, nil
	case "prefix":
		return s.slot.Kind().Prefix(), true, nil
	case "branch":
		return s.slot.Branch(), true, nil
	}
	if onAxis := s.slot.On(name); onAxis != nil {
		return onAxis.Name.Value, true, nil
	}
	if isSet(s.vars.Get(name)) {
		return m.lookUpVar(name)
	}
	// These come last, since a spec's own var or axis may have the name.
	switch name {
	case "name":
		return m.read(name, "job.name", s.body.Get("job", "name"))
	case "repo":
		return m.read(name, "repo", s.repo())
	}
	return nil, false, nil
}

func (m *Merger) lookUpVar(name string) (value any, found bool, err error) {
	entry := m.scope.vars.Entry(name)
	if entry == nil || !isSet(entry.Value) {
		return nil, false, nil
	}
	return m.open(table{keys: []string{name}, entry: entry})
}

// open leaves a map, or a text in one, as written, since the next key may want only a part of it, or one that it lacks.
func (m *Merger) open(t table) (value any, found bool, err error) {
	isCell := len(t.siblings) > 0 && t.entry.Value.Kind == tree.Scalar
	if isCell || t.entry.Value.Kind == tree.Map && !shape.IsListEdit(t.entry.Value) {
		return t, true, nil
	}
	return m.read(t.name(), "vars."+t.name(), t.entry.Value)
}

// whole renders what is left of a table after the last key.
func (m *Merger) whole(value any) (any, error) {
	t, isTable := value.(table)
	if !isTable {
		return value, nil
	}
	value, _, err := m.read(t.name(), "vars."+t.name(), t.entry.Value)
	return value, err
}

func isSet(n *tree.Node) bool { return n != nil && n.Kind != tree.Null }

// repo is the kind's repo, or else the first that the job clones.
func (s *scope) repo() *tree.Node {
	refs := s.body.Get("job", "extra_refs").List()
	if own := s.body.Get("repo"); own != nil || len(refs) == 0 {
		return own
	}
	return tree.NewText(byRepo(refs[0]), refs[0].Pos)
}

// read renders a var once. Its problems count only when a template reads it.
func (m *Merger) read(name, origin string, written *tree.Node) (value any, found bool, err error) {
	if !isSet(written) {
		return nil, false, nil
	}
	s := m.scope
	v := s.rendered[origin]
	if v == nil {
		v = &renderedVar{}
		s.rendered[origin] = v
		*v = m.renderVar(origin, written)
	}
	if !v.done {
		return nil, true, fails(templateError("the var %s is defined in terms of itself", name).
			Hintf("a later layer replaces a var: use two names, or add to a list with {$append: [ITEM]}"))
	}
	s.cite(v.via...)
	return v.value, true, v.err
}

func (s *scope) cite(origins ...tree.Origin) {
	for _, origin := range origins {
		s.via = lists.AppendNew(s.via, origin)
	}
}

func (m *Merger) renderVar(origin string, written *tree.Node) renderedVar {
	s := m.scope
	// The job's own problems are set aside while the var's are collected.
	problems := s.problems
	failed := s.failed
	s.problems = nil
	s.failed = false
	value := m.render(written, nil)
	v := renderedVar{value: plain(value), via: []tree.Origin{{Name: origin, Pos: written.Pos}}, done: true}
	v.via = append(v.via, value.Via...)
	for _, item := range value.Items {
		v.via = append(v.via, item.Via...)
	}
	for _, entry := range value.Entries {
		v.via = append(v.via, entry.Value.Via...)
	}
	if s.failed {
		v.err = fails(s.problems...)
	}
	s.problems = problems
	s.failed = failed
	return v
}

// allVars serves {{range .vars}}. It leaves out those that cannot be rendered, such as the one that holds the range.
func (m *Merger) allVars() map[string]any {
	all := map[string]any{}
	for _, entry := range m.scope.vars.Map() {
		if value, err := m.index(varNames{}, entry.Key); err == nil {
			all[entry.Key] = value
		}
	}
	return all
}

func (s *scope) notSet(in any, name string) error {
	if t, isTable := in.(table); isTable {
		return t.lacks(name, s.at)
	}
	problem := templateError("{{.%s}} is not set", name)
	if entries, isMap := in.(map[string]any); isMap {
		return fails(problem.Suggest(name, slices.Collect(maps.Keys(entries))))
	}
	if items, isList := in.([]any); isList {
		return fails(templateError("the list has no item %s", name).Hintf("it has %s, counted from 0", english.Count(len(items), "item")))
	}
	switch name {
	case "Status", "Spec": // fields of a ProwJob, which Prow's own templates read
		return fails(problem.Hintf("to leave braces for Prow to fill in, write {{`{{.Status.State}}`}}"))
	case "repo":
		return fails(problem.Hintf("give the periodic a repo: ORG/REPO, or set a var of that name"))
	}
	known := []string{spec.GridKey, spec.KindKey, "prefix", "branch"}
	known = slices.AppendSeq(known, maps.Keys(s.slot.Axes()))
	for _, entry := range s.vars.Map() {
		if isSet(entry.Value) {
			known = append(known, entry.Key)
		}
	}
	return fails(problem.Suggest(name, known))
}
