package generator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/expand/layer"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

// Explanation says where each field of a job comes from.
type Explanation struct {
	Fields []Field `json:"fields"`
	// Paused is the reason why the job is not written, if it is paused.
	Paused string `json:"paused,omitempty"`
}

// Field is a value, and the line that set it.
type Field struct {
	Path  string `json:"path"`
	Value string `json:"value"`
	File  string `json:"file"`
	Line  int    `json:"line"`
	// Via lists the vars and pins that templating put into the value.
	Via []Origin `json:"via,omitempty"`
	// Rules lists the rules that had to match for the line to apply, outermost first.
	Rules []Rule `json:"rules,omitempty"`
	// Overrode lists what earlier layers had set, the latest first.
	Overrode []Overridden `json:"overrode"`
}

// Origin is a var or a pin, and the line that set it.
type Origin struct {
	Name string `json:"name"`
	File string `json:"file"`
	Line int    `json:"line"`
	// Rules and Overrode say how a var came by its value.
	Rules    []Rule       `json:"rules,omitempty"`
	Overrode []Overridden `json:"overrode,omitempty"`
}

// Rule is a selector that matched the job.
type Rule struct {
	Where string `json:"where"`
	File  string `json:"file"`
	Line  int    `json:"line"`
}

// Overridden is a value that a later layer replaced, as it is written: before templating.
type Overridden struct {
	Value string `json:"value"`
	File  string `json:"file"`
	Line  int    `json:"line"`
	Rules []Rule `json:"rules,omitempty"`
}

// Explain gives each field of a job, then each part of its kubetest2 block, since a script shows those as one value.
// A field such as timeout, spec.containers[0].image or --focus-regex keeps only those whose paths hold it.
func (p *Project) Explain(name, field string) (Explanation, error) {
	j, err := p.find(name)
	if err != nil {
		return Explanation{}, err
	}
	e := explainer{trace: layer.NewTrace(j.Slot), wanted: pathParts(field)}
	if pause := j.Pause(); pause != nil {
		e.Paused = pause.Reason.Value
	}
	layer.Root.Part("job").Fields("", j.Body, func(path string, _ *tree.Node) { e.byName = append(e.byName, path) })
	j.Body.Leaves("", e.add)
	if j.Command != nil && j.Command.IsScript() {
		e.addCommand(j.Command)
	}
	if len(e.Fields) == 0 {
		return Explanation{}, e.noField(j.Name, field)
	}
	return e.Explanation, nil
}

type explainer struct {
	Explanation
	trace  layer.Trace
	wanted []string
	// byName holds, for each field of the job that is still to come, its path with items by name: env[GOFLAGS].value.
	byName []string
	// known collects the parts of every path, for a hint.
	known []string
}

// pathParts splits a path, so that a flag is found with or without its dashes.
func pathParts(path string) []string {
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
	for i, part := range parts {
		parts[i] = strings.TrimLeft(part, "-")
	}
	return parts
}

func (e *explainer) wants(path string) bool {
	parts := pathParts(path)
	e.known = append(e.known, parts...)
	for start := 0; start+len(e.wanted) <= len(parts); start++ {
		if slices.Equal(parts[start:start+len(e.wanted)], e.wanted) {
			return true
		}
	}
	return false
}

func (e *explainer) noField(jobName, field string) error {
	var deleted diag.Pos
	known := slices.Clone(e.known)
	e.trace.Deletions(func(key string, pos diag.Pos) {
		if e.wants(key) {
			deleted = pos
		}
	})
	if deleted.File != "" {
		return fmt.Errorf("%s has no field %q: %s:%d deletes it", jobName, field, deleted.File, deleted.Line)
	}
	for _, part := range e.wanted {
		if nearest, ok := diag.Nearest(part, known); ok && nearest != part {
			return fmt.Errorf("%s has no field %q; did you mean %q?", jobName, field, nearest)
		}
	}
	return fmt.Errorf("%s has no field %q; leave it out to see them all", jobName, field)
}

func (e *explainer) addCommand(c *job.Command) {
	if len(c.Setup) > 0 {
		tree.NewList(c.Pos, c.Setup...).Leaves("kubetest2.setup", e.add)
	}
	e.addWords("kubetest2.wrapper", c.Wrapper)
	e.addCall("kubetest2.deployer", "kubetest2.flags.", c.Deployer)
	e.addCall("kubetest2.tester", "kubetest2.testerFlags.", c.Tester)
	e.addWords("kubetest2.testerArgs", c.Tester.Rest)
}

func (e *explainer) addCall(namePath, flagsPath string, call kubetest2.Call) {
	if call.Name.Node != nil {
		e.add(namePath, call.Name.Node)
	}
	for _, flag := range call.Flags {
		e.add(flagsPath+flag.Name, flag.Value.Node)
	}
}

func (e *explainer) addWords(path string, words []kubetest2.Word) {
	for _, word := range words {
		e.add(path, word.Node)
	}
}

func (e *explainer) add(path string, leaf *tree.Node) {
	history := e.trace.History(leaf.Pos)
	spellings := []string{path, history.Key}
	if len(e.byName) > 0 {
		spellings = append(spellings, e.byName[0])
		e.byName = e.byName[1:]
	}
	for _, origin := range leaf.Via {
		spellings = append(spellings, origin.Name)
	}
	if !slices.ContainsFunc(spellings, e.wants) {
		return
	}
	field := Field{
		Path:     path,
		Value:    leaf.Show(),
		File:     leaf.Pos.File,
		Line:     int(leaf.Pos.Line),
		Rules:    exportRules(history.Rules),
		Overrode: exportOverridden(history.Overrode),
	}
	for _, origin := range leaf.Via {
		history := e.trace.History(origin.Pos)
		field.Via = append(field.Via, Origin{
			Name:     origin.Name,
			File:     origin.Pos.File,
			Line:     int(origin.Pos.Line),
			Rules:    exportRules(history.Rules),
			Overrode: exportOverridden(history.Overrode),
		})
	}
	e.Fields = append(e.Fields, field)
}

func exportRules(selectors []spec.Selector) []Rule {
	var rules []Rule
	for _, selector := range selectors {
		if len(selector.Terms) > 0 {
			rules = append(rules, Rule{Where: selector.String(), File: selector.Pos.File, Line: int(selector.Pos.Line)})
		}
	}
	return rules
}

func exportOverridden(all []layer.Written) []Overridden {
	var exported []Overridden
	for _, written := range all {
		exported = append(exported, Overridden{
			Value: written.Value.Show(),
			File:  written.Value.Pos.File,
			Line:  int(written.Value.Pos.Line),
			Rules: exportRules(written.Rules),
		})
	}
	return exported
}
