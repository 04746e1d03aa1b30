package manifest

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// Reply reads the object, or the list, that a request gave, less its bulk.
func Reply(reply rest.Result) (*unstructured.Unstructured, error) {
	body, err := reply.Raw()
	if err != nil {
		return nil, reply.Error()
	}
	fields, err := newReader(bytes.NewBuffer(body)).object()
	return &unstructured.Unstructured{Object: fields}, err
}

// Events reads a watch, whose objects lack their bulk.
func Events(body io.ReadCloser) watch.Decoder {
	return eventDecoder{body: body, reader: newReader(body)}
}

type eventDecoder struct {
	body   io.Closer
	reader reader
}

func (d eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	event, err := d.reader.object()
	change, _ := event["type"].(string)
	fields, _ := event["object"].(map[string]any)
	return watch.EventType(change), &unstructured.Unstructured{Object: fields}, err
}

func (d eventDecoder) Close() { d.body.Close() }

// bulk is the fields that make up most of an object, and tell nothing of how far it has come.
var bulk = []string{"managedFields", "annotations", "template", "selector", "strategy", "data", "versions"}

// reader builds the values of an unstructured object, and steps over its bulk.
type reader struct{ json *jsontext.Decoder }

func newReader(text io.Reader) reader {
	// To look for duplicates would mean remembering every name of the bulk.
	return reader{jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
}

func (r reader) object() (map[string]any, error) {
	value, err := r.value()
	fields, isObject := value.(map[string]any)
	if err == nil && !isObject {
		err = errors.New("the server's reply is no object")
	}
	return fields, err
}

func (r reader) value() (any, error) {
	token, err := r.json.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case jsontext.KindBeginObject:
		return r.fields()
	case jsontext.KindBeginArray:
		return r.items()
	case jsontext.KindString:
		return token.String(), nil
	case jsontext.KindTrue, jsontext.KindFalse:
		return token.Bool(), nil
	case jsontext.KindNumber:
		if whole, err := token.Int(); err == nil {
			return whole, nil
		}
		return token.Float()
	}
	return nil, nil
}

func (r reader) fields() (map[string]any, error) {
	fields := map[string]any{}
	for {
		token, err := r.json.ReadToken()
		if err != nil || token.Kind() == jsontext.KindEndObject {
			return fields, err
		}
		name := token.String()
		if slices.Contains(bulk, name) {
			err = r.json.SkipValue()
		} else {
			fields[name], err = r.value()
		}
		if err != nil {
			return nil, err
		}
	}
}

func (r reader) items() ([]any, error) {
	items := []any{}
	for r.json.PeekKind() != jsontext.KindEndArray {
		item, err := r.value()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := r.json.ReadToken()
	return items, err
}
