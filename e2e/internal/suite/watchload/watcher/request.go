package watcher

import (
	"context"
	"io"
	"math"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/manifest"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/wire"
)

// The resources for which the tester has objects of its own, and whose informers speak protobuf.
const (
	ConfigMaps = "configmaps"
	Secrets    = "secrets"
	Pods       = "pods"
)

// Typed lists them.
var Typed = []string{ConfigMaps, Secrets, Pods}

// NameStem comes before the number in an object's name.
const NameStem = "object-"

// example is an empty object of the place's resource.
func (p Place) example() runtime.Object {
	switch p.Resource.GroupResource().String() {
	case ConfigMaps:
		return &corev1.ConfigMap{}
	case Secrets:
		return &corev1.Secret{}
	case Pods:
		return &corev1.Pod{}
	}
	return &unstructured.Unstructured{}
}

// Place is where a writer's objects are.
type Place struct {
	Resource  schema.GroupVersionResource `json:"resource"`
	Namespace string                      `json:"namespace"`
	// Prefix begins their names, and Selector picks them, in a namespace that holds others' objects too.
	Prefix   string `json:"prefix,omitempty"`
	Selector string `json:"selector,omitempty"`
}

// ObjectName names the object with that index.
func (p Place) ObjectName(index int) string { return p.Prefix + NameStem + strconv.Itoa(index) }

// Aim points a request at the objects.
func (p Place) Aim(request *rest.Request) *rest.Request {
	return request.AbsPath(manifest.APIPath(p.Resource.GroupVersion())).Namespace(p.Namespace).Resource(p.Resource.Resource)
}

// Own narrows a label selector to the run's own objects.
func (p Place) Own(selector string) string {
	if selector == "" || p.Selector == "" {
		return selector + p.Selector
	}
	return selector + "," + p.Selector
}

// Stream asks for a list or a watch and returns its body, obeying Retry-After for as long as ctx lasts.
func Stream(ctx context.Context, client rest.Interface, place Place, options metav1.ListOptions) (io.ReadCloser, error) {
	return place.Aim(client.Get()).
		VersionedParams(&options, scheme.ParameterCodec).MaxRetries(math.MaxInt32).Stream(ctx)
}

// List calls visit for each object in one page of a list.
func List(ctx context.Context, client rest.Interface, place Place, options metav1.ListOptions, visit func(wire.Object)) (wire.Page, error) {
	body, err := Stream(ctx, client, place, options)
	if err != nil {
		return wire.Page{}, err
	}
	defer body.Close()
	return wire.ReadList(body, visit)
}
