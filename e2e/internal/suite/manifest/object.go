package manifest

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/prowgrid/prowgrid/e2e/internal/kubeyaml"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Object is one of a manifest's objects. It remembers where it was written.
type Object struct {
	unstructured.Unstructured
	file     kubeyaml.File
	document *tree.Node
}

// serversOwn are the fields that an object has when it was saved from a cluster, and that a create must not carry.
var serversOwn = []string{"resourceVersion", "uid", "creationTimestamp", "generation", "managedFields", "selfLink", "ownerReferences"}

func objectsOf(file kubeyaml.File) ([]*Object, error) {
	documents, err := file.Documents()
	if err != nil {
		return nil, err
	}
	var objects []*Object
	for _, document := range documents {
		items := []*tree.Node{document}
		if document.Get("kind").String() == "List" {
			items = document.Get("items").List()
		}
		for _, item := range items {
			object := &Object{file: file, document: item}
			if err := object.read(); err != nil {
				return nil, err
			}
			objects = append(objects, object)
		}
	}
	return objects, nil
}

func (o *Object) read() error {
	for _, key := range []string{"apiVersion", "kind"} {
		if o.document.Get(key).String() == "" {
			return o.Refuse("", "this is no Kubernetes object: it has no "+key, "")
		}
	}
	o.Object, _ = kubeyaml.Value(o.document).(map[string]any)
	if _, err := schema.ParseGroupVersion(o.GetAPIVersion()); err != nil {
		return o.Refuse("apiVersion", err.Error(), "write v1, or GROUP/VERSION")
	}
	for _, key := range []string{"labels", "annotations"} {
		// To add our own to a map that holds anything else would lose it.
		for _, entry := range o.document.Get("metadata", key).Map() {
			if _, isText := kubeyaml.Value(entry.Value).(string); !isText {
				return o.file.Refuse(kubeyaml.Problem(entry.Pos, "the value of %s must be text", entry.Key).Hintf("put it in quotes"))
			}
		}
	}
	for _, field := range serversOwn {
		unstructured.RemoveNestedField(o.Object, "metadata", field)
	}
	delete(o.Object, "status")
	return nil
}

// Refuse is an error that cites a field of the object, such as "metadata.name".
func (o *Object) Refuse(field, message, hint string) error {
	return o.file.Refuse(kubeyaml.Problem(kubeyaml.Find(o.document, field), "%s", message).Hintf("%s", hint))
}

// Where is the file and the line of the object.
func (o *Object) Where() string {
	return fmt.Sprintf("%s:%d", o.file.Name, o.file.Origin(o.document.Pos).Line)
}

// Kind is its apiVersion and kind, as in "apps/v1 Deployment".
func (o *Object) Kind() string { return o.GetAPIVersion() + " " + o.GetKind() }

// podPaths lead to the part of a kind that has a pod's metadata and spec.
var podPaths = map[string][]string{
	"v1 Pod":                   {},
	"v1 ReplicationController": {"spec", "template"},
	"apps/v1 Deployment":       {"spec", "template"},
	"apps/v1 ReplicaSet":       {"spec", "template"},
	"apps/v1 StatefulSet":      {"spec", "template"},
	"apps/v1 DaemonSet":        {"spec", "template"},
	"batch/v1 Job":             {"spec", "template"},
	"batch/v1 CronJob":         {"spec", "jobTemplate", "spec", "template"},
}

// Check refuses a misspelt or mistyped field of the commonest kinds, before there is a cluster. Resource.Try has the server judge the rest.
// It gives the spec of the object's pods, if it has any.
func (o *Object) Check() (pods *corev1.PodSpec, err error) {
	switch o.Kind() {
	case "v1 Service":
		_, err = kubeyaml.Decode[corev1.Service](o.file, o.document)
	case "v1 ConfigMap":
		_, err = kubeyaml.Decode[corev1.ConfigMap](o.file, o.document)
	case "v1 Secret":
		_, err = kubeyaml.Decode[corev1.Secret](o.file, o.document)
	}
	if o.Pod() == nil {
		return nil, err
	}
	pod, err := kubeyaml.Decode[corev1.Pod](o.file, o.document.Get(podPaths[o.Kind()]...))
	if err != nil {
		return nil, err
	}
	return &pod.Spec, nil
}

// Label adds labels to the object, and to the pods and claims that it will make.
func (o *Object) Label(more map[string]string) {
	parts := []*unstructured.Unstructured{&o.Unstructured}
	if pod := o.Pod(); pod != nil {
		parts = append(parts, pod)
	}
	if o.Kind() == "apps/v1 StatefulSet" {
		claims, _, _ := unstructured.NestedFieldNoCopy(o.Object, "spec", "volumeClaimTemplates")
		for _, claim := range Maps(claims) {
			parts = append(parts, &unstructured.Unstructured{Object: claim})
		}
	}
	for _, part := range parts {
		part.SetLabels(labels.Merge(part.GetLabels(), more))
	}
}

// Pod is the object, if it is a pod, or else the template of the pods that it makes, or nil. A change to it changes the object.
func (o *Object) Pod() *unstructured.Unstructured {
	path := podPaths[o.Kind()]
	if path == nil {
		return nil
	}
	found, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	if pod, ok := found.(map[string]any); ok {
		return &unstructured.Unstructured{Object: pod}
	}
	return nil
}

// Maps gives the maps of a list in an unstructured object.
func Maps(list any) []map[string]any {
	items, _ := list.([]any)
	var found []map[string]any
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok {
			found = append(found, fields)
		}
	}
	return found
}
