package tester

import (
	"context"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	restwatch "k8s.io/client-go/rest/watch"
)

// A watcher opens one watch at a time, on a connection of its own, so that no event waits behind a long reply.
// Its events are read from the socket by the goroutine that times them. HTTP/2 and client-go would each put another in between.
type watcher struct {
	api  *rest.RESTClient
	next http.RoundTripper
	// contentType is that of the last reply, which client-go does not give with a stream.
	contentType string
}

func newWatcher(config *rest.Config) (*watcher, error) {
	config = rest.CopyConfig(config)
	config.NextProtos = []string{"http/1.1"}
	// The kernel finds a dead connection as soon as HTTP/2's pings would.
	probes := net.KeepAliveConfig{Enable: true, Idle: 30 * time.Second, Interval: 5 * time.Second, Count: 3}
	config.Dial = (&net.Dialer{Timeout: 30 * time.Second, KeepAliveConfig: probes}).DialContext
	client, err := NewClient(config)
	if err != nil {
		return nil, err
	}
	w := &watcher{api: client.Core, next: client.HTTP.Transport}
	client.HTTP.Transport = w
	return w, nil
}

func (w *watcher) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := w.next.RoundTrip(request)
	if err == nil {
		w.contentType = reply.Header.Get("Content-Type")
	}
	return reply, err
}

// open watches a feed from its version.
func (w *watcher) open(ctx context.Context, feed *Feed) (watch.Decoder, error) {
	request := feed.Aim(w.api.Get()).Param("watch", "true").Param("allowWatchBookmarks", "true").Param("resourceVersion", feed.version)
	body, err := request.Stream(ctx)
	if err != nil {
		return nil, err
	}
	if feed.Events != nil {
		return feed.Events(body), nil
	}
	events, err := coreEvents(body, w.contentType)
	if err != nil {
		_ = body.Close()
	}
	return events, err
}

func coreEvents(body io.ReadCloser, contentType string) (watch.Decoder, error) {
	mediaType, params, err := mime.ParseMediaType(contentType)
	if err != nil {
		return nil, fmt.Errorf("the reply's Content-Type: %w", err)
	}
	negotiator := runtime.NewClientNegotiator(coreCodecs(), corev1.SchemeGroupVersion)
	objects, events, framer, err := negotiator.StreamDecoder(mediaType, params)
	if err != nil {
		return nil, err
	}
	return restwatch.NewDecoder(streaming.NewDecoder(framer.NewFrameReader(body), events), objects), nil
}
