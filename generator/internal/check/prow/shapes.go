// Package prow is the one importer of Prow's pkg/config. It gives Prow's types as shapes, and loads jobs as Prow would.
package prow

import (
	"encoding/json"
	"maps"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"
	"sigs.k8s.io/prow/pkg/config"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/shape"
)

// Types are Prow's types as shapes.
type Types struct {
	Jobs job.Shapes
	// AnyJob has the fields of every kind, as a layer may.
	AnyJob *shape.Shape
	Preset *shape.Shape
}

// Shapes describes Prow's types.
var Shapes = sync.OnceValue(func() Types {
	b := &shape.Builder{Known: map[reflect.Type]*shape.Shape{
		reflect.TypeFor[prowapi.Duration]():   {Kind: shape.Duration},
		reflect.TypeFor[metav1.Duration]():    {Kind: shape.Duration},
		reflect.TypeFor[resource.Quantity]():  parsed[resource.Quantity]("a quantity such as 4, 500m or 6Gi"),
		reflect.TypeFor[intstr.IntOrString](): parsed[intstr.IntOrString]("a whole number or a name"),
	}}
	types := Types{
		Jobs: job.Shapes{
			spec.KindPeriodic:   shape.For[config.Periodic](b),
			spec.KindPresubmit:  shape.For[config.Presubmit](b),
			spec.KindPostsubmit: shape.For[config.Postsubmit](b),
		},
		AnyJob: &shape.Shape{Kind: shape.Object, Name: "prow.Job", Fields: map[string]shape.Field{}},
		Preset: shape.For[config.Preset](b),
	}
	for _, kind := range spec.Kinds {
		maps.Copy(types.AnyJob.Fields, types.Jobs[kind].Fields)
	}
	return types
})

// SpecShapes returns a builder for the spec's types.
func SpecShapes() *shape.Builder { return spec.NewShapes(Shapes().AnyJob, Shapes().Preset) }

func parsed[T any](name string) *shape.Shape {
	return &shape.Shape{Kind: shape.Parsed, Name: name, Parse: func(value []byte) error { return json.Unmarshal(value, new(T)) }}
}
