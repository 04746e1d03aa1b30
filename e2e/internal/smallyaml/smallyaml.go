// Package smallyaml refuses YAML that is, or that its aliases would make, larger than any Kubernetes object.
package smallyaml

import (
	"errors"
	"fmt"
	"io"
	"os"

	yamlnode "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// largest is a little under the largest object that etcd stores.
const largest = 1 << 20

const tooLarge = "is over 1 MiB, which is more than a Kubernetes object can hold"

// ReadFile stops reading at the limit.
func ReadFile(file string) ([]byte, error) {
	opened, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	text, err := io.ReadAll(io.LimitReader(opened, largest+1))
	if len(text) > largest {
		return nil, fmt.Errorf("%s %s", file, tooLarge)
	}
	return text, err
}

// ToJSON converts the first document, and refuses a key that is given twice.
func ToJSON(text []byte) ([]byte, error) {
	var root yamlnode.Node
	if err := yamlnode.Unmarshal(text, &root); err != nil {
		return nil, err
	}
	if err := CheckAliases(&root); err != nil {
		return nil, err
	}
	return yaml.YAMLToJSONStrict(text)
}

// CheckAliases fails if the node would be too large with its aliases written out.
func CheckAliases(node *yamlnode.Node) error {
	if expandedSize(node, map[*yamlnode.Node]int{}) > largest {
		return errors.New("with its aliases written out it " + tooLarge)
	}
	return nil
}

// expandedSize is about the node's size in bytes with every alias written out. It stops counting past the limit.
func expandedSize(node *yamlnode.Node, known map[*yamlnode.Node]int) int {
	if node.Alias != nil {
		node = node.Alias
	}
	if size, ok := known[node]; ok {
		return size
	}
	// A node that holds an alias of itself has no end.
	known[node] = largest + 1
	size := 1 + len(node.Value)
	for _, child := range node.Content {
		size = min(size+expandedSize(child, known), largest+1)
	}
	known[node] = size
	return size
}
