// Package shape describes what YAML a Go type accepts. One description serves the strict reading of the spec,
// the typing of job fields, and the JSON Schema.
package shape

import (
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
)

// Kind is what a shape accepts.
type Kind uint8

// The kinds. Parsed is a scalar that its Go type parses for itself, such as a quantity.
const (
	Anything Kind = iota
	String
	Bool
	Int
	Float
	Duration
	Parsed
	Object
	Map
	List
	OneOf
)

// Shape describes a value.
type Shape struct {
	Kind Kind
	// Name is an object's Go type, or what to call a Parsed value.
	Name   string
	Fields map[string]Field
	// Elem is the shape of a map's values or a list's items.
	Elem *Shape
	// Choices holds at most one shape for each form of node.
	Choices []*Shape
	// Parse judges a Parsed value, given as JSON.
	Parse func(value []byte) error
	// Merges is set on a value that layers merge. Any list inside it may be written as a list edit.
	Merges bool
}

// Field is a key of an object.
type Field struct {
	Shape *Shape
	Doc   string
}

// Keys lists an object's keys.
func (s *Shape) Keys() []string { return slices.Sorted(maps.Keys(s.Fields)) }

// Custom is a type that states its own shape.
type Custom interface {
	Shape(*Builder) *Shape
}

// Builder makes shapes from Go types, reading their `json` and `doc` tags. Shapes put in it beforehand are used as they are.
type Builder struct {
	Known map[reflect.Type]*Shape
}

// For is the shape of T.
func For[T any](b *Builder) *Shape { return b.of(reflect.TypeFor[T]()) }

// Either accepts whichever of the choices has the node's form.
func Either(choices ...*Shape) *Shape { return &Shape{Kind: OneOf, Choices: choices} }

func (b *Builder) of(t reflect.Type) *Shape {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if known := b.Known[t]; known != nil {
		return known
	}
	if b.Known == nil {
		b.Known = map[reflect.Type]*Shape{}
	}
	s := &Shape{}
	b.Known[t] = s // before its parts, since a type can hold itself
	switch value := reflect.New(t).Interface().(type) {
	case Custom:
		*s = *value.Shape(b)
		return s
	case json.Unmarshaler:
		return s
	}
	switch kind := t.Kind(); {
	case kind == reflect.String, kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		s.Kind = String
	case kind == reflect.Bool:
		s.Kind = Bool
	case kind >= reflect.Int && kind <= reflect.Uint64:
		s.Kind = Int
	case kind == reflect.Float32, kind == reflect.Float64:
		s.Kind = Float
	case kind == reflect.Slice:
		s.Kind = List
		s.Elem = b.of(t.Elem())
	case kind == reflect.Map:
		s.Kind = Map
		s.Elem = b.of(t.Elem())
	case kind == reflect.Struct:
		s.Kind = Object
		s.Name = typeName(t)
		s.Fields = map[string]Field{}
		for key, field := range Fields(t) {
			s.Fields[key] = Field{b.of(field.Type), field.Tag.Get("doc")}
		}
	}
	return s
}

// typeName tells apart the many packages named v1: core.v1.Container, but spec.Grid.
func typeName(t reflect.Type) string {
	if !strings.HasPrefix(t.String(), "v1") {
		return t.String()
	}
	return path.Base(path.Dir(t.PkgPath())) + "." + t.String()
}

// Fields maps a struct's keys to its fields, flattening embedded structs as encoding/json does.
func Fields(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for i := range t.NumField() {
		field := t.Field(i)
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case field.Anonymous && key == "" && inner.Kind() == reflect.Struct:
			for key, embedded := range Fields(inner) {
				if _, shadowed := fields[key]; !shadowed {
					embedded.Index = append([]int{i}, embedded.Index...)
					fields[key] = embedded
				}
			}
		case key != "" && key != "-":
			fields[key] = field
		}
	}
	return fields
}
