package kubeyaml

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	strictjson "sigs.k8s.io/json"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

var decimal = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)

// Value is a node as kubectl would send it, by YAML 1.1: yes is true, and 0644 is octal.
// Its types are those of an unstructured object.
func Value(node *tree.Node) any {
	switch node.Kind {
	case tree.Map:
		fields := make(map[string]any, len(node.Entries))
		for _, entry := range node.Entries {
			fields[entry.Key] = Value(entry.Value)
		}
		return fields
	case tree.List:
		return lists.Map(node.Items, Value)
	case tree.Scalar:
		return scalar(node)
	}
	return nil
}

func scalar(node *tree.Node) any {
	if node.Quoted {
		return node.Text
	}
	if value, ok := tree.ParseBool(node.Text); ok {
		return value
	}
	if value, err := strconv.ParseInt(node.Text, 0, 64); err == nil {
		return value
	}
	if value, err := strconv.ParseFloat(node.Text, 64); err == nil && decimal.MatchString(node.Text) {
		return value
	}
	return node.Text
}

// JSON is Value, encoded.
func JSON(node *tree.Node) []byte {
	// Value gives nothing that JSON cannot hold.
	text, _ := json.Marshal(Value(node))
	return text
}

// Decode reads a document as the API server would, with no unknown field.
func Decode[T any](file File, document *tree.Node) (*T, error) {
	decoded, err := decode[T](document)
	if err == nil {
		return decoded, nil
	}
	at := Blame(document, func(part *tree.Node) bool {
		_, err := decode[T](part)
		return err != nil
	})
	return nil, file.Refuse(Problem(at, "%v", err))
}

func decode[T any](document *tree.Node) (*T, error) {
	var decoded T
	unknown, err := strictjson.UnmarshalStrict(JSON(document), &decoded)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("%s cannot be a YAML %s", mistyped.Field, mistyped.Value)
	}
	if err == nil && len(unknown) > 0 {
		err = unknown[0]
	}
	return &decoded, err
}

// Blame finds the place that a reader stumbles on, since decoders give no line.
// It cuts each level down to one entry, and goes into the first with which the document still fails.
func Blame(document *tree.Node, fails func(*tree.Node) bool) diag.Pos {
	cut := *document
	at := document.Pos
	for node := &cut; ; {
		entries, items := node.Entries, node.Items
		node.Entries, node.Items = nil, nil
		if fails(&cut) {
			return at
		}
		var culprit *tree.Node
		for i := 0; i < len(entries)+len(items) && culprit == nil; i++ {
			var child tree.Node
			var childAt diag.Pos
			if node.Kind == tree.Map {
				child, childAt = *entries[i].Value, entries[i].Pos
				node.Entries = []tree.Entry{{Key: entries[i].Key, Value: &child}}
			} else {
				child, childAt = *items[i], items[i].Pos
				node.Items = []*tree.Node{&child}
			}
			if fails(&cut) {
				culprit, at = &child, childAt
			}
		}
		if culprit == nil {
			return at
		}
		node = culprit
	}
}

// Find follows a path such as spec.containers[0].image as far as the document goes.
func Find(document *tree.Node, path string) diag.Pos {
	at := document.Pos
	node := document
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		index, err := strconv.Atoi(step)
		entry := node.Entry(step)
		switch {
		case entry != nil:
			node, at = entry.Value, entry.Pos
		case err == nil && index >= 0 && index < len(node.Items):
			node, at = node.Items[index], node.Items[index].Pos
		default:
			return at
		}
	}
	return at
}
