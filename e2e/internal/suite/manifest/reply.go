package manifest

import (
	"context"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/json"
)

// Reply reads the object, or the list, that a request gave. Like Watch it parses once, where client-go's dynamic client does so several times.
func Reply(reply rest.Result) (*unstructured.Unstructured, error) {
	body, err := reply.Raw()
	if err != nil {
		return nil, reply.Error()
	}
	object := &unstructured.Unstructured{}
	return object, json.UnmarshalCaseSensitivePreserveInts(body, &object.Object)
}

// Watch opens a watch of what a request would list, from a version.
func Watch(ctx context.Context, list *rest.Request, version string) (watch.Interface, error) {
	body, err := list.Param("watch", "true").Param("allowWatchBookmarks", "true").Param("resourceVersion", version).Stream(ctx)
	if err != nil {
		return nil, err
	}
	events := eventDecoder{body: body, json: json.NewDecoderCaseSensitivePreserveInts(body)}
	return watch.NewStreamWatcher(events, apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "")), nil
}

type eventDecoder struct {
	body io.Closer
	json json.Decoder
}

func (d eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object map[string]any  `json:"object"`
	}
	err := d.json.Decode(&event)
	return event.Type, &unstructured.Unstructured{Object: event.Object}, err
}

func (d eventDecoder) Close() { d.body.Close() }
