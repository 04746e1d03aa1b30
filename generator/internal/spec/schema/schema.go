// Package schema makes the JSON Schemas that editors use, from the Go types that read the files.
package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/document/shape"
)

// Files maps each schema's name in a project to its content.
func Files() map[string][]byte {
	shapes := prow.SpecShapes()
	return map[string][]byte{
		"schema/spec.json":     document("A prowgrid spec file", shape.For[spec.File](shapes)),
		"schema/template.json": document("A prowgrid template", shape.For[spec.TemplateFile](shapes)),
		"schema/pins.json":     document("A release's pins", shape.For[pin.File](shapes)),
	}
}

// schema is the part of JSON Schema draft 7 that shapes need.
type schema struct {
	Ref         string            `json:"$ref,omitempty"`
	Description string            `json:"description,omitempty"`
	Type        []string          `json:"type,omitempty"`
	Pattern     string            `json:"pattern,omitempty"`
	AnyOf       []schema          `json:"anyOf,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Patterns    map[string]schema `json:"patternProperties,omitempty"`
	// Additional is false, or the schema of a map's values.
	Additional json.RawMessage `json:"additionalProperties,omitempty"`
}

var noOtherKeys = json.RawMessage("false")

func encode(s schema) []byte {
	// Strings, lists and maps always encode.
	text, _ := json.Marshal(s)
	return text
}

// definitions names each object once, since some hold themselves.
type definitions map[string]schema

// document writes a definition to a line, which keeps the file small and its diffs readable.
func document(title string, root *shape.Shape) []byte {
	defined := definitions{}
	top := defined.object(root, "^x-", false)
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(defined)) {
		lines = append(lines, fmt.Sprintf("    %q: %s", name, encode(defined[name])))
	}
	return fmt.Appendf(nil, "{\n  \"$schema\": \"http://json-schema.org/draft-07/schema#\",\n  \"title\": %q,\n"+
		"  \"$comment\": \"Written by prowgrid schema.\",\n  \"allOf\": [%s],\n  \"definitions\": {\n%s\n  }\n}\n",
		title, encode(top), strings.Join(lines, ",\n"))
}

func (d definitions) object(s *shape.Shape, otherKeys string, merging bool) schema {
	object := schema{
		Type:       []string{"object", "null"},
		Properties: map[string]schema{},
		Patterns:   map[string]schema{otherKeys: {}},
		Additional: noOtherKeys,
	}
	for _, key := range s.Keys() {
		property := d.of(s.Fields[key].Shape, merging)
		property.Description = s.Fields[key].Doc
		object.Properties[key] = property
	}
	return object
}

func (d definitions) ref(name string, define func() schema) schema {
	if _, known := d[name]; !known {
		d[name] = schema{}
		d[name] = define()
	}
	return schema{Ref: "#/definitions/" + name}
}

// of lets every value be null, which deletes, and every scalar be a template.
// merging is set inside what layers merge, where a list may be a list edit.
func (d definitions) of(s *shape.Shape, merging bool) schema {
	merging = merging || s.Merges
	scalar := func(name, pattern string, types ...string) schema {
		return d.ref(name, func() schema { return schema{Type: append(types, "string", "null"), Pattern: pattern} })
	}
	switch s.Kind {
	case shape.String, shape.Parsed:
		return scalar("text", "", "number", "boolean")
	case shape.Bool:
		return scalar("boolean", `\{\{|^(true|false|yes|no|on|off|True|False|Yes|No|On|Off)$`, "boolean")
	case shape.Int, shape.Float:
		return scalar("number", `\{\{|^-?[0-9.]+$`, "number")
	case shape.Duration:
		return scalar("duration", `\{\{|^([0-9.]+(ns|us|ms|s|m|h))+$`)
	case shape.Object:
		return d.ref(s.Name, func() schema { return d.object(s, `^\$patch$`, merging) })
	case shape.Map:
		return schema{Type: []string{"object", "null"}, Additional: encode(d.of(s.Elem, merging))}
	case shape.List:
		return d.list(s, merging)
	case shape.OneOf:
		if s.Name != "" {
			return d.ref(s.Name, func() schema { return d.either(s, merging) })
		}
		return d.either(s, merging)
	}
	return schema{}
}

func (d definitions) either(s *shape.Shape, merging bool) schema {
	var either schema
	for _, choice := range s.Choices {
		either.AnyOf = append(either.AnyOf, d.of(choice, merging))
	}
	return either
}

func (d definitions) list(s *shape.Shape, merging bool) schema {
	item := d.of(s.Elem, merging)
	if s.Elem.Kind == shape.String {
		item = d.ref("item", func() schema {
			return schema{
				Type:       []string{"string", "number", "boolean", "object"},
				Properties: map[string]schema{"name": {}, shape.PatchKey: {}},
				Additional: noOtherKeys,
			}
		})
	}
	list := schema{Type: []string{"array", "null"}, Items: &item}
	if merging {
		list.Type = append(list.Type, "object")
		list.Properties = map[string]schema{shape.AppendKey: {}, shape.PrependKey: {}, shape.RemoveKey: {}}
		list.Additional = noOtherKeys
	}
	return list
}
