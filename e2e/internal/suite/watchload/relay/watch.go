package relay

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// The scopes of a watch.
const (
	ClusterWide  = "cluster-wide"
	OneNamespace = "namespace"
)

func describeWatch(from *url.URL) (result.ClientWatch, bool) {
	a := readAddress(from)
	if !a.watch {
		return result.ClientWatch{}, false
	}
	query := from.Query()
	w := result.ClientWatch{
		Resource:      a.resource,
		Scope:         ClusterWide,
		Namespace:     a.namespace,
		LabelSelector: query.Get("labelSelector"),
		FieldSelector: query.Get("fieldSelector"),
	}
	if selector, err := fields.ParseSelector(w.FieldSelector); err == nil && w.Namespace == "" {
		w.Namespace, _ = selector.RequiresExactMatch("metadata.namespace")
	}
	if w.Namespace != "" {
		w.Scope = OneNamespace
	}
	if a.name != "" {
		w.FieldSelector = "metadata.name=" + a.name
	}
	return w, true
}

// nextEvent reads one event of a watch, and gives its type and its bytes.
type nextEvent func() (eventType string, frame []byte, err error)

var formats = map[string]func(io.Reader) nextEvent{
	runtime.ContentTypeJSON:     jsonEvents,
	runtime.ContentTypeProtobuf: protobufEvents,
}

func jsonEvents(body io.Reader) nextEvent {
	decoder := json.NewDecoder(body)
	return func() (string, []byte, error) {
		var frame json.RawMessage
		if err := decoder.Decode(&frame); err != nil {
			return "", nil, err
		}
		var event struct{ Type string }
		err := json.Unmarshal(frame, &event)
		return event.Type, frame, err
	}
}

func protobufEvents(body io.Reader) nextEvent {
	return func() (string, []byte, error) {
		var size uint32
		if err := binary.Read(body, binary.BigEndian, &size); err != nil {
			return "", nil, err
		}
		var frame bytes.Buffer
		if _, err := io.CopyN(&frame, body, int64(size)); err != nil {
			return "", nil, err
		}
		var event metav1.WatchEvent
		err := event.Unmarshal(frame.Bytes())
		return event.Type, frame.Bytes(), err
	}
}

// tap lists a watch that the server has accepted, and counts its events as they pass.
func (r *Relay) tap(described result.ClientWatch, response *http.Response) {
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusSwitchingProtocols {
		return
	}
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if response.StatusCode == http.StatusSwitchingProtocols {
		mediaType = "WebSocket"
	}
	format, known := formats[mediaType]
	index := r.opened(described)
	if !known {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.unreadable = mediaType
		return
	}
	body := response.Body
	passedOn, out := io.Pipe()
	response.Body = passedOn
	go func() {
		defer body.Close()
		next := format(io.TeeReader(body, out))
		for {
			eventType, frame, err := next()
			if err != nil {
				_ = out.CloseWithError(err)
				return
			}
			if eventType != string(watch.Bookmark) {
				r.countEvent(index, frame)
			}
		}
	}()
}

func (r *Relay) opened(described result.ClientWatch) (index int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	index = slices.IndexFunc(r.watches, func(w result.ClientWatch) bool {
		w.Opened = 0
		w.Events = 0
		return w == described
	})
	if index < 0 {
		index = len(r.watches)
		r.watches = append(r.watches, described)
	}
	r.watches[index].Opened++
	return index
}

func (r *Relay) countEvent(index int, frame []byte) {
	own, unrelated := r.markers.count(frame)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.watches[index].Events++
	r.counts.Events++
	switch {
	case unrelated > 0:
		r.counts.Unrelated++
		r.counts.UnrelatedBytes += int64(len(frame))
	case own > 0:
		r.counts.OwnEvents++
	}
}
