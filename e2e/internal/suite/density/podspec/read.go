// Package podspec reads a user's pod, and works out what a pod asks of its node.
package podspec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	yamlnode "go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/e2e/internal/smallyaml"
)

// Read opens a file that holds one Pod. An error gives the file and the line.
func Read(file string) (*corev1.Pod, error) {
	text, err := smallyaml.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("--pod-template: %w", err)
	}
	root, err := onlyDocument(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	problem := func(at *yamlnode.Node, format string, args ...any) error {
		return fmt.Errorf("%s:%d: %s", file, at.Line, fmt.Sprintf(format, args...))
	}
	if kind := find(root, "kind"); kind.Value != "Pod" {
		return nil, problem(kind, "this is not a Pod: write \"kind: Pod\"; of a Deployment, keep only spec.template")
	}
	pod, err := decode(root)
	switch {
	case err != nil:
		return nil, problem(locate(root), "%v", err)
	case pod.APIVersion != "v1" && pod.APIVersion != "":
		return nil, problem(find(root, "apiVersion"), "a Pod's apiVersion is v1")
	case len(pod.Spec.Containers) == 0:
		return nil, problem(find(root, "spec", "containers"), "the pod has no containers")
	case pod.Spec.NodeName != "":
		return nil, problem(find(root, "spec", "nodeName"),
			"remove nodeName, since the tester places the pods; --node-selector picks the nodes")
	}
	return pod, nil
}

func onlyDocument(text []byte) (*yamlnode.Node, error) {
	var root *yamlnode.Node
	decoder := yamlnode.NewDecoder(bytes.NewReader(text))
	for {
		var document yamlnode.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("the file is empty; it must hold a Pod")
		case errors.Is(err, io.EOF):
			return root, smallyaml.CheckAliases(root)
		case err != nil:
			return nil, err
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document begins; the file must hold one Pod and nothing else",
				document.Content[0].Line)
		default:
			root = document.Content[0]
		}
	}
}

// decode reads the pod as the API server would: by YAML 1.1, and with no unknown field.
func decode(root *yamlnode.Node) (*corev1.Pod, error) {
	text, err := yamlnode.Marshal(written(root))
	if err != nil {
		return nil, err
	}
	text, err = yaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	var pod corev1.Pod
	unknown, err := strictjson.UnmarshalStrict(text, &pod)
	var mistyped *json.UnmarshalTypeError
	switch {
	case errors.As(err, &mistyped):
		return nil, fmt.Errorf("%s cannot be a YAML %s", mistyped.Field, mistyped.Value)
	case err != nil:
		return nil, err
	case len(unknown) > 0:
		return nil, unknown[0]
	}
	return &pod, nil
}

// written copies a node with its aliases written out, so that any part of it can stand alone.
func written(node *yamlnode.Node) *yamlnode.Node {
	if node.Alias != nil {
		node = node.Alias
	}
	copied := &yamlnode.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value, Line: node.Line}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, written(child))
	}
	return copied
}

// locate finds the node that decode stumbles on, since its errors have no line.
// It cuts each level down to one entry, and goes into the first with which the pod still fails.
func locate(root *yamlnode.Node) *yamlnode.Node {
	root = written(root)
	at := root
	for node := root; ; {
		width := 1
		if node.Kind == yamlnode.MappingNode {
			width = 2
		}
		entries := node.Content
		node.Content = nil
		if _, err := decode(root); err != nil {
			return at
		}
		found := false
		for i := 0; i < len(entries) && !found; i += width {
			node.Content = entries[i : i+width]
			_, err := decode(root)
			found = err != nil
		}
		if !found {
			return at
		}
		at = node.Content[0]
		node = node.Content[width-1]
	}
}

// find follows keys from a map, and gives the last node that it reaches.
func find(node *yamlnode.Node, keys ...string) *yamlnode.Node {
	if len(keys) == 0 || node.Kind != yamlnode.MappingNode {
		return node
	}
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].Value == keys[0] {
			return find(node.Content[i+1], keys[1:]...)
		}
	}
	return node
}
