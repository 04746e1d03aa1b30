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
	"strings"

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

// describeWatch reads an address of the form /api/v1 or /apis/GROUP/VERSION, then [/watch][/namespaces/NS]/RESOURCE[/NAME].
func describeWatch(address *url.URL) (result.ClientWatch, bool) {
	parts := strings.Split(strings.Trim(address.Path, "/"), "/")
	group := ""
	switch {
	case len(parts) > 2 && parts[0] == "api":
		parts = parts[2:]
	case len(parts) > 3 && parts[0] == "apis":
		group = "." + parts[1]
		parts = parts[3:]
	default:
		return result.ClientWatch{}, false
	}
	query := address.Query()
	asked := strings.ToLower(query.Get("watch"))
	switch {
	case parts[0] == "watch" && len(parts) > 1:
		parts = parts[1:]
	case !query.Has("watch") || asked == "false" || asked == "0":
		return result.ClientWatch{}, false
	}

	w := result.ClientWatch{Scope: ClusterWide, LabelSelector: query.Get("labelSelector"), FieldSelector: query.Get("fieldSelector")}
	if selector, err := fields.ParseSelector(w.FieldSelector); err == nil {
		w.Namespace, _ = selector.RequiresExactMatch("metadata.namespace")
	}
	if len(parts) > 2 && parts[0] == "namespaces" {
		w.Namespace = parts[1]
		parts = parts[2:]
	}
	if w.Namespace != "" {
		w.Scope = OneNamespace
	}
	w.Resource = parts[0] + group
	if len(parts) > 1 {
		w.FieldSelector = "metadata.name=" + parts[1]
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

// countEvent looks for the marker in the bytes, which works for whole objects, metadata alone and kubectl's tables alike.
func (r *Relay) countEvent(index int, frame []byte) {
	marked := bytes.Contains(frame, r.marker)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.watches[index].Events++
	r.counts.Events++
	if marked {
		r.counts.MarkedEvents++
		r.counts.MarkedBytes += int64(len(frame))
	}
}
