package importer

import (
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

const unreadable = "not job configuration that Prow can read: "

// explainRefusal finds the value that Prow's loader could not read, since its own message has no line. root may be nil.
func explainRefusal(file string, root *tree.Node, refusal error) diag.Problem {
	var found diag.List
	mismatch, _ := errors.AsType[*json.UnmarshalTypeError](refusal)
	if root != nil {
		search := misfitSearch{found: &found, mismatch: mismatch}
		search.value(root, jobFileShape(), file)
	}
	if causes := found.Sorted(); len(causes) > 0 {
		return diag.Error(causes[0].Pos, Check, unreadable+"%s", causes[0].Message).Hintf("%s", causes[0].Hint)
	}
	return diag.Error(diag.Pos{File: file}, Check, unreadable+"%v", refusal)
}

func jobFileShape() *shape.Shape {
	listOf := func(s *shape.Shape) *shape.Shape { return &shape.Shape{Kind: shape.List, Elem: s} }
	byRepo := func(s *shape.Shape) *shape.Shape { return &shape.Shape{Kind: shape.Map, Elem: listOf(s)} }
	jobs := prow.Shapes().Jobs
	return &shape.Shape{Kind: shape.Object, Fields: map[string]shape.Field{
		"presets":     {Shape: listOf(prow.Shapes().Preset)},
		"periodics":   {Shape: listOf(jobs[spec.KindPeriodic])},
		"presubmits":  {Shape: byRepo(jobs[spec.KindPresubmit])},
		"postsubmits": {Shape: byRepo(jobs[spec.KindPostsubmit])},
	}}
}

// misfitSearch goes through the keys that Prow knows, and reports the values that do not fit them.
type misfitSearch struct {
	found *diag.List
	// mismatch is Prow's error, if that is about a value's type.
	mismatch *json.UnmarshalTypeError
}

func (m misfitSearch) value(n *tree.Node, s *shape.Shape, key string) {
	switch {
	case n.Kind == tree.Map && (s.Kind == shape.Object || s.Kind == shape.Map):
		for _, entry := range n.Entries {
			name, inner := fieldOf(s, entry.Key)
			if s.Kind == shape.Map {
				name = key
			}
			if inner != nil {
				m.value(entry.Value, inner, name)
			}
		}
	case n.Kind == tree.List && s.Kind == shape.List:
		for _, item := range n.Items {
			m.value(item, s.Elem, key)
		}
	case shape.Conformer{Report: m.found.Add}.Conform(n, s, key).Is(tree.Scalar):
		m.quotes(n, s, key)
	}
}

var numeric = regexp.MustCompile(`^[-+]?\.?\d[\d_]*(\.\d*)?([eE][-+]?\d+)?$`)

// quotes finds what a spec would take as meant, while Prow goes by the quotes.
func (m misfitSearch) quotes(n *tree.Node, s *shape.Shape, key string) {
	_, isBool := tree.ParseBool(n.Text)
	wantsLiteral := s.Kind == shape.Bool || s.Kind == shape.Int || s.Kind == shape.Float
	// Prow reads a number as text in some fields, so only the one that it named can be at fault.
	wantsText := s.Kind == shape.String && m.mismatch != nil && m.mismatch.Type.Kind() == reflect.String &&
		strings.Contains(m.mismatch.Field, key)
	switch {
	case wantsLiteral && n.Quoted:
		m.found.Add(diag.Error(n.Pos, Check, "%s takes no text, and quotes make %q one", key, n.Text).Hintf("remove the quotes"))
	case wantsText && !n.Quoted && (isBool || numeric.MatchString(n.Text)):
		m.found.Add(diag.Error(n.Pos, Check, "it wants text here, and YAML takes %s for something else", n.Text).Hintf("put it in quotes"))
	}
}
