package watcher

import (
	"context"
	"io"
	"math"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/wire"
)

// Stream asks for a list or a watch of ConfigMaps and returns its body, obeying Retry-After for as long as ctx lasts.
func Stream(ctx context.Context, client rest.Interface, namespace string, options metav1.ListOptions) (io.ReadCloser, error) {
	return client.Get().Namespace(namespace).Resource("configmaps").
		VersionedParams(&options, scheme.ParameterCodec).MaxRetries(math.MaxInt32).Stream(ctx)
}

// List calls visit for each ConfigMap in one page of a list.
func List(ctx context.Context, client rest.Interface, namespace string, options metav1.ListOptions, visit func(wire.Object)) (wire.Page, error) {
	body, err := Stream(ctx, client, namespace, options)
	if err != nil {
		return wire.Page{}, err
	}
	defer body.Close()
	return wire.ReadList(body, visit)
}
