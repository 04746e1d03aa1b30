// Package podspec reads a user's pod, and works out what a pod asks of its node.
package podspec

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/kubeyaml"
)

// Read opens a file that holds one Pod. An error gives the file and the line.
func Read(name string) (*corev1.Pod, error) {
	file, err := kubeyaml.Read(name)
	if err != nil {
		return nil, fmt.Errorf("--pod-template: %w", err)
	}
	document, err := file.Document()
	if err != nil {
		return nil, err
	}
	refuse := func(path, message, hint string) error {
		return file.Refuse(kubeyaml.Problem(kubeyaml.Find(document, path), "%s", message).Hintf("%s", hint))
	}
	if document.Get("kind").String() != "Pod" {
		return nil, refuse("kind", "this is not a Pod", `write "kind: Pod", or give other objects to --manifest`)
	}
	pod, err := kubeyaml.Decode[corev1.Pod](file, document)
	switch {
	case err != nil:
		return nil, err
	case pod.APIVersion != "v1" && pod.APIVersion != "":
		return nil, refuse("apiVersion", "a Pod's apiVersion is v1", "")
	case len(pod.Spec.Containers) == 0:
		return nil, refuse("spec.containers", "the pod has no containers", "")
	case pod.Spec.NodeName != "":
		return nil, refuse("spec.nodeName", "remove nodeName, since the tester places the pods", "--node-selector picks the nodes")
	}
	return pod, nil
}
