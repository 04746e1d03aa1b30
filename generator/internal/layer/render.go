package layer

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/cell"
	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/pin"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

// scope is what one job's templates can read. A var is rendered when first named, so one that the job never reads cannot fail it.
type scope struct {
	slot cell.Slot
	vars *tree.Node
	// data is what text/template takes: each name's string, boolean, list or map.
	data map[string]any
	// varData is the part of data that .vars shows.
	varData  map[string]any
	rendered map[string]*renderedVar
	pins     []*pin.Pin
	// via collects the origins of the string in hand.
	via      []tree.Origin
	problems []diag.Problem
	failed   bool
}

type renderedVar struct {
	via      []tree.Origin
	problems []diag.Problem
	done     bool
}

func newScope(slot cell.Slot, vars *tree.Node) *scope {
	s := &scope{slot: slot, vars: vars, data: make(map[string]any, 16), varData: map[string]any{}, rendered: map[string]*renderedVar{}}
	s.data["vars"] = s.varData
	s.data[spec.GridKey], s.data[spec.KindKey] = slot.Grid.Name, string(slot.Kind())
	s.data["prefix"], s.data["branch"] = slot.Kind().Prefix(), slot.Branch()
	for i, axis := range slot.Grid.Axes {
		s.data[axis.Name.Value] = single(slot.Values[i].Name.Value)
		if entry := vars.Entry(axis.Name.Value); entry != nil && entry.Value.Kind != tree.Null {
			s.fail(diag.Error(entry.Pos, diag.CheckTemplate, "{{.%s}} is an axis, so no var can have that name", entry.Key).Hintf("rename the var"))
		}
	}
	return s
}

func (s *scope) fail(problems ...diag.Problem) {
	s.problems, s.failed = append(s.problems, problems...), true
}

func (s *scope) varNames() []string {
	var names []string
	for _, entry := range s.vars.Map() {
		if entry.Value.Kind != tree.Null {
			names = append(names, entry.Key)
		}
	}
	return names
}

// render fills in the templates below n and drops nulls and deletions, sharing whatever has none.
func (m *Merger) render(n *tree.Node, strategy *Strategy) *tree.Node {
	result := n
	for i, entry := range n.Entries {
		value := entry.Value
		if value.Kind == tree.Null {
			entry.Value = nil
		} else {
			entry.Value = m.render(value, strategy.Part(entry.Key))
		}
		if result == n && entry.Value != value {
			result = tree.NewMap(n.Pos, append(make([]tree.Entry, 0, len(n.Entries)), n.Entries[:i]...)...)
		}
		if result != n && entry.Value != nil {
			result.Entries = append(result.Entries, entry)
		}
	}
	for i, item := range n.Items {
		kept := m.renderItem(item, strategy)
		if result == n && kept != item {
			result = tree.NewList(n.Pos, append(make([]*tree.Node, 0, len(n.Items)), n.Items[:i]...)...)
		}
		if result != n && kept != nil {
			result.Items = append(result.Items, kept)
		}
	}
	if strings.Contains(n.Text, "{{") {
		return m.renderText(n)
	}
	return result
}

func (m *Merger) renderItem(item *tree.Node, strategy *Strategy) *tree.Node {
	if !isDeletion(item) {
		return m.render(item, strategy)
	}
	if !strategy.MergesItems() {
		m.scope.fail(diag.Error(item.Pos, diag.CheckMerge, "this list is replaced whole, so $patch has nothing to delete").Hintf("write the list without the item"))
	}
	return nil
}

func (m *Merger) renderText(n *tree.Node) *tree.Node {
	s, template := m.scope, m.compile(n.Text)
	if template.err != nil {
		s.fail(template.problem(n.Pos))
		return n
	}
	for _, name := range template.prints {
		// Go would write it as [a b].
		if value := s.vars.Get(name); value.Is(tree.List) || value.Is(tree.Map) {
			s.fail(diag.Error(n.Pos, diag.CheckTemplate, "{{.%s}} is %s, and a template gives one text", name, value.Kind).
				Notef(value.Pos, "it is set here").Hintf("write {{range .%s}}{{.}} {{end}}, or pick one with index", name))
			return n
		}
	}
	names := template.names
	if template.readsAll {
		names = s.varNames()
	}
	var via []tree.Origin
	for _, name := range names {
		via = append(via, m.renderVar(name)...)
	}
	s.via = via
	text, err := template.execute(s.data)
	// A name that the template works out, as in {{index . .os}}, shows only when it is missed.
	for name := missingName(err); s.isUnread(name); name = missingName(err) {
		via = append(via, m.renderVar(name)...)
		s.via = via
		text, err = template.execute(s.data)
	}
	if err != nil {
		s.fail(s.explain(err, n.Pos)...)
		return n
	}
	// The quotes that a template needs say nothing of its type.
	return &tree.Node{Kind: tree.Scalar, Text: text, Pos: n.Pos, Via: s.via}
}

func (s *scope) isUnread(name string) bool {
	written := s.vars.Get(name)
	return written != nil && written.Kind != tree.Null && s.rendered[name] == nil
}

// renderVar puts a var in the data. Its problems wait until a template does read it.
func (m *Merger) renderVar(name string) []tree.Origin {
	s := m.scope
	written := s.vars.Get(name)
	if written == nil || written.Kind == tree.Null {
		return nil
	}
	if known := s.rendered[name]; known != nil {
		return known.via
	}
	v := &renderedVar{}
	s.rendered[name] = v
	problems, failed := s.problems, s.failed
	s.problems, s.failed = nil, false
	value := m.render(written, nil)
	if !s.failed {
		s.data[name] = plain(value)
		s.varData[name] = s.data[name]
	}
	*v = renderedVar{append([]tree.Origin{{Name: "vars." + name, Pos: written.Pos}}, value.Via...), s.problems, true}
	s.problems, s.failed = problems, failed
	return v.via
}

var (
	missingKey    = regexp.MustCompile(`map has no entry for key "(.*)"$`)
	libraryPrefix = regexp.MustCompile(`^template: value:[\d:]+ (executing "value" at )?`)
)

// missingName is the name that a template failed to find, or "".
func missingName(err error) string {
	if err == nil {
		return ""
	}
	match := missingKey.FindStringSubmatch(err.Error())
	if match == nil {
		return ""
	}
	return match[1]
}

// explain turns a template's failure into problems. It gives none if the cause has been reported.
func (s *scope) explain(err error, pos diag.Pos) []diag.Problem {
	if failure, ok := errors.AsType[*funcError](err); ok {
		if failure.Message == "" {
			return nil
		}
		failure.Pos = pos
		return []diag.Problem{failure.Problem}
	}
	name := missingName(err)
	if name == "" {
		return []diag.Problem{diag.Error(pos, diag.CheckTemplate, "%s", libraryPrefix.ReplaceAllString(err.Error(), ""))}
	}
	switch v := s.rendered[name]; {
	case v != nil && !v.done:
		return []diag.Problem{diag.Error(pos, diag.CheckTemplate, "the var %s is defined in terms of itself", name).
			Hintf("a later layer replaces a var, and cannot build on it: use two names")}
	case v != nil && s.data[name] == nil:
		return v.problems
	case name == "Status" || name == "Spec": // fields of a ProwJob, which Prow's own templates read
		return []diag.Problem{diag.Error(pos, diag.CheckTemplate, "{{.%s}} is not set", name).
			Hintf("to leave braces for Prow to fill in, write {{`{{.Status.State}}`}}")}
	default:
		known := slices.DeleteFunc(append(slices.Collect(maps.Keys(s.data)), s.varNames()...), func(name string) bool { return name == "vars" })
		return []diag.Problem{diag.Error(pos, diag.CheckTemplate, "{{.%s}} is not set", name).Suggest(name, known)}
	}
}
