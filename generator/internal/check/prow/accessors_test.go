package prow

import (
	"reflect"
	"testing"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// filled is a value of the shape with every field set, down to a depth.
func filled(s *shape.Shape, depth int) *tree.Node {
	node := tree.NewMap(diag.Pos{})
	if depth == 0 {
		return node
	}
	if s.Kind == shape.List {
		return tree.NewList(node.Pos, filled(s.Elem, depth))
	}
	for key, field := range s.Fields {
		node.Entries = append(node.Entries, tree.Entry{Key: key, Value: filled(field.Shape, depth-1)})
	}
	return node
}

func TestAccessorsNameFieldsThatProwHas(t *testing.T) {
	j := &job.Job{Body: filled(Shapes().AnyJob, 5)}
	container := job.Container{Node: j.Containers()[0]}
	volumeOrVariable := job.Named{Node: j.Volumes()[0].With("value", container.Env()[0].Value())}
	checked := 0
	for _, holder := range []any{j, j.ExtraRefs()[0], container, volumeOrVariable} {
		for method, value := range reflect.ValueOf(holder).Methods() {
			if accessor, ok := value.Interface().(func() *tree.Node); ok {
				checked++
				if accessor() == nil {
					t.Errorf("%T.%s reads a key that Prow does not have", holder, method.Name)
				}
			}
		}
	}
	if checked < 40 || len(container.VolumeMounts()) != 1 {
		t.Errorf("%d accessors were found, and %d mounts", checked, len(container.VolumeMounts()))
	}
}
