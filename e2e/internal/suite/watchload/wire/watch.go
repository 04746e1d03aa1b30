package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
)

// Event is one event of a watch.
type Event struct {
	Type watch.EventType
	Object
}

// frames lends buffers for the length of one event, so that an idle watcher holds none.
var frames = sync.Pool{New: func() any { return new([]byte) }}

// Events reads the body of a watch.
type Events struct {
	body   io.Reader
	length [4]byte
	// json is set once the watch has shown itself to be in JSON.
	json *json.Decoder
}

// NewEvents reads events from body.
func NewEvents(body io.Reader) *Events {
	return &Events{body: body}
}

// Next waits for an event. It gives io.EOF when the server ended the watch, and an API error for an ERROR event.
func (e *Events) Next() (Event, error) {
	if e.json != nil {
		return nextJSONEvent(e.json)
	}
	if _, err := io.ReadFull(e.body, e.length[:]); err != nil {
		return Event{}, err
	}
	if e.length[0] == jsonStart {
		e.json = json.NewDecoder(io.MultiReader(bytes.NewReader(e.length[:]), e.body))
		return nextJSONEvent(e.json)
	}
	frame := frames.Get().(*[]byte)
	defer frames.Put(frame)
	if err := readMessage(e.body, uint64(binary.BigEndian.Uint32(e.length[:])), frame); err != nil {
		return Event{}, err
	}
	return decodeEvent(*frame)
}

func readMessage(from io.Reader, size uint64, into *[]byte) error {
	if size > maxMessage {
		return errMalformed
	}
	*into = slices.Grow((*into)[:0], int(size))[:size]
	_, err := io.ReadFull(from, *into)
	return cutShort(err)
}

// cutShort keeps an end in the middle of a message from passing for a clean one.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func decodeEvent(frame []byte) (Event, error) {
	kind, err := field(frame, eventType)
	if err != nil {
		return Event{}, err
	}
	extension, err := field(frame, eventObject)
	if err != nil {
		return Event{}, err
	}
	envelope, err := field(extension, extensionRaw)
	if err != nil {
		return Event{}, err
	}
	message, err := unwrap(envelope)
	if err != nil {
		return Event{}, err
	}
	for _, known := range [...]watch.EventType{watch.Modified, watch.Added, watch.Bookmark, watch.Deleted} {
		if string(kind) == string(known) {
			object, err := decodeObject(message)
			return Event{Type: known, Object: object}, err
		}
	}
	failure := new(apierrors.StatusError)
	if string(kind) != string(watch.Error) || failure.ErrStatus.Unmarshal(message) != nil {
		return Event{}, errMalformed
	}
	return Event{}, failure
}
