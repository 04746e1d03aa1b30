package watcher

import (
	"cmp"
	"context"
	"io"
	"math"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/wire"
)

// The resources that a run can write and watch.
const (
	ConfigMaps = "configmaps"
	Secrets    = "secrets"
	Pods       = "pods"
)

// Resources lists them. The first is the default.
var Resources = []string{ConfigMaps, Secrets, Pods}

// Example is an empty object of a resource.
func Example(resource string) runtime.Object {
	switch resource {
	case Secrets:
		return &corev1.Secret{}
	case Pods:
		return &corev1.Pod{}
	}
	return &corev1.ConfigMap{}
}

// Place is where a writer's objects are.
type Place struct {
	Resource  string `json:"resource,omitempty"`
	Namespace string `json:"namespace"`
	// Prefix begins their names, and Selector picks them, in a namespace that holds others' objects too.
	Prefix   string `json:"prefix,omitempty"`
	Selector string `json:"selector,omitempty"`
}

// ObjectName names the object with that index.
func (p Place) ObjectName(index int) string { return p.Prefix + "object-" + strconv.Itoa(index) }

// Own narrows a label selector to the run's own objects.
func (p Place) Own(selector string) string {
	if selector == "" || p.Selector == "" {
		return selector + p.Selector
	}
	return selector + "," + p.Selector
}

// Stream asks for a list or a watch and returns its body, obeying Retry-After for as long as ctx lasts.
func Stream(ctx context.Context, client rest.Interface, place Place, options metav1.ListOptions) (io.ReadCloser, error) {
	// A tester from before --resource names none.
	resource := cmp.Or(place.Resource, ConfigMaps)
	return client.Get().Namespace(place.Namespace).Resource(resource).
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
