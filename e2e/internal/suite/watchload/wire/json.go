package wire

import (
	"cmp"
	"encoding/json"
	"io"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/ledger"
)

// A custom resource has no protobuf. No reply in protobuf begins as JSON does.
const jsonStart = '{'

// jsonObject is an object or a list, as far as it is read.
type jsonObject struct {
	Metadata struct {
		ResourceVersion string
		Continue        string
		Annotations     struct {
			Stamp string `json:"prowgrid/write"`
			End   string `json:"k8s.io/initial-events-end"`
		}
	}
}

func (j jsonObject) object() (object Object, err error) {
	object.Stamp, object.Stamped = ledger.ParseStamp([]byte(j.Metadata.Annotations.Stamp))
	object.EndsInitialEvents = j.Metadata.Annotations.End != ""
	object.Version, err = ParseVersion(j.Metadata.ResourceVersion)
	return object, err
}

// ReadObject reads the reply to a write.
func ReadObject(reply []byte) (Object, error) {
	if len(reply) > 0 && reply[0] == jsonStart {
		return decodeJSONObject(reply)
	}
	message, err := unwrap(reply)
	if err != nil {
		return Object{}, err
	}
	return decodeObject(message)
}

func decodeJSONObject(text []byte) (Object, error) {
	var read jsonObject
	if err := json.Unmarshal(text, &read); err != nil {
		return Object{}, err
	}
	return read.object()
}

func nextJSONEvent(events *json.Decoder) (Event, error) {
	var event struct {
		Type   watch.EventType
		Object json.RawMessage
	}
	if err := events.Decode(&event); err != nil {
		return Event{}, err
	}
	if event.Type != watch.Error {
		object, err := decodeJSONObject(event.Object)
		return Event{Type: event.Type, Object: object}, err
	}
	failure := new(apierrors.StatusError)
	if err := json.Unmarshal(event.Object, &failure.ErrStatus); err != nil {
		return Event{}, err
	}
	return Event{}, failure
}

// readJSONList holds one item at a time.
func readJSONList(body io.Reader, visit func(Object)) (Page, error) {
	list := json.NewDecoder(body)
	var head jsonObject
	_, err := list.Token()
	for err == nil && list.More() {
		var key json.Token
		key, err = list.Token()
		switch {
		case err != nil:
		case key == "items":
			err = readJSONItems(list, visit)
		case key == "metadata":
			err = list.Decode(&head.Metadata)
		default:
			err = list.Decode(new(json.RawMessage))
		}
	}
	if err == nil {
		_, err = list.Token()
	}
	if err != nil {
		return Page{}, cutShort(err)
	}
	version, err := ParseVersion(head.Metadata.ResourceVersion)
	return Page{Version: version, Continue: head.Metadata.Continue}, err
}

func readJSONItems(list *json.Decoder, visit func(Object)) error {
	if opening, err := list.Token(); err != nil || opening == nil {
		return err
	}
	for list.More() {
		var item jsonObject
		decodeErr := list.Decode(&item)
		object, err := item.object()
		if decodeErr != nil || err != nil {
			return cmp.Or(decodeErr, err)
		}
		visit(object)
	}
	_, err := list.Token()
	return err
}
