package shape

import (
	"reflect"
	"strconv"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Decoder is a type that reads itself from a node of its shape.
type Decoder interface {
	Decode(*tree.Node)
}

// Decode fills target from a node that conforms to its shape.
// A struct's untagged field Pos of type diag.Pos receives the position of its key, or else of the struct.
func Decode[T any](n *tree.Node, target *T) {
	if n != nil {
		decode(n, n.Pos, reflect.ValueOf(target).Elem())
	}
}

func decode(n *tree.Node, pos diag.Pos, v reflect.Value) {
	if decoder, ok := v.Addr().Interface().(Decoder); ok {
		decoder.Decode(n)
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		decode(n, pos, v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), len(n.Items), len(n.Items)))
		for i, item := range n.Items {
			decode(item, item.Pos, v.Index(i))
		}
	case reflect.Struct:
		if field, ok := v.Type().FieldByName("Pos"); ok && field.Type == reflect.TypeFor[diag.Pos]() {
			v.FieldByIndex(field.Index).Set(reflect.ValueOf(pos))
		}
		fields := Fields(v.Type())
		for _, entry := range n.Entries {
			if field, ok := fields[entry.Key]; ok {
				decode(entry.Value, entry.Pos, v.FieldByIndex(field.Index))
			}
		}
	case reflect.String:
		v.SetString(n.Text)
	case reflect.Bool:
		v.SetBool(n.True())
	}
}

// Text is a string that knows where it was written.
type Text struct {
	Value string
	Pos   diag.Pos
}

// Shape implements Custom.
func (*Text) Shape(*Builder) *Shape { return &Shape{Kind: String} }

// Decode implements Decoder.
func (t *Text) Decode(n *tree.Node) { *t = Text{n.Text, n.Pos} }

// Number is a number that knows where it was written, and whether it was.
type Number struct {
	Value float64
	Set   bool
	Pos   diag.Pos
}

// Shape implements Custom.
func (*Number) Shape(*Builder) *Shape { return &Shape{Kind: Float} }

// Decode implements Decoder.
func (f *Number) Decode(n *tree.Node) {
	value, err := strconv.ParseFloat(n.Text, 64)
	*f = Number{value, err == nil, n.Pos}
}

// Raw has the shape of T but stays a node, to be merged and templated later.
type Raw[T any] struct {
	Node *tree.Node
}

// Shape implements Custom.
func (*Raw[T]) Shape(b *Builder) *Shape { return For[T](b) }

// Decode implements Decoder.
func (r *Raw[T]) Decode(n *tree.Node) { r.Node = n }

// OneOrMore is a list that may be written as its only item.
type OneOrMore[T any] []T

// Shape implements Custom.
func (*OneOrMore[T]) Shape(b *Builder) *Shape { return Either(For[T](b), For[[]T](b)) }

// Decode implements Decoder.
func (l *OneOrMore[T]) Decode(n *tree.Node) {
	if n.Kind == tree.Scalar || n.Kind == tree.Map {
		n = tree.NewList(n.Pos, n)
	}
	Decode(n, (*[]T)(l))
}

// Named is an entry of an Ordered map.
type Named[T any] struct {
	Name  Text
	Value T
}

// Ordered is a map in written order.
type Ordered[T any] []Named[T]

// Shape implements Custom.
func (*Ordered[T]) Shape(b *Builder) *Shape { return &Shape{Kind: Map, Elem: For[T](b)} }

// Decode implements Decoder.
func (o *Ordered[T]) Decode(n *tree.Node) {
	*o = make(Ordered[T], len(n.Entries))
	for i, entry := range n.Entries {
		(*o)[i].Name = Text{entry.Key, entry.Pos}
		decode(entry.Value, entry.Pos, reflect.ValueOf(&(*o)[i].Value).Elem())
	}
}

// Merged is a Raw value that layers merge.
type Merged[T any] struct{ Raw[T] }

// Shape implements Custom.
func (*Merged[T]) Shape(b *Builder) *Shape {
	merged := *For[T](b)
	merged.Merges = true
	return &merged
}

// Switch is a boolean that knows where it was written.
type Switch struct{ Text }

// Shape implements Custom.
func (*Switch) Shape(*Builder) *Shape { return &Shape{Kind: Bool} }

// On is true if the switch is written as true.
func (s Switch) On() bool { return s.Value == "true" }
