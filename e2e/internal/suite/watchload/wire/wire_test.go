package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/ledger"
)

var stamped = Object{Version: 42, Stamp: ledger.Stamp{Write: 7, Sent: 9}, Stamped: true}

func configMap(annotations map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "a", ResourceVersion: "42", Generation: 3, Annotations: annotations},
		Data:       map[string]string{"payload": strings.Repeat("x", 5000)},
	}
}

// encode uses the serializer that the API server does.
func encode(t testing.TB, object runtime.Object) []byte {
	encoded, err := runtime.Encode(protobuf.NewSerializer(nil, nil), object)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func frame(t testing.TB, kind watch.EventType, object runtime.Object) []byte {
	event, err := (&metav1.WatchEvent{Type: string(kind), Object: runtime.RawExtension{Raw: encode(t, object)}}).Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(event))), event...)
}

func sampleEvent(t testing.TB) []byte {
	return frame(t, watch.Modified, configMap(map[string]string{"a": "b", ledger.Annotation: "7@9"}))
}

func sampleList(t testing.TB) []byte {
	return encode(t, &corev1.ConfigMapList{
		ListMeta: metav1.ListMeta{ResourceVersion: "50", Continue: "more"},
		Items:    []corev1.ConfigMap{*configMap(map[string]string{ledger.Annotation: "7@9"}), *configMap(nil)},
	})
}

func TestEvents(t *testing.T) {
	events := NewEvents(bytes.NewReader(bytes.Join([][]byte{
		sampleEvent(t),
		frame(t, watch.Bookmark, configMap(map[string]string{metav1.InitialEventsAnnotationKey: "true"})),
		frame(t, watch.Error, &apierrors.NewResourceExpired("too old").ErrStatus),
	}, nil)))
	for _, want := range []Event{{watch.Modified, stamped}, {watch.Bookmark, Object{Version: 42, EndsInitialEvents: true}}} {
		if got, err := events.Next(); err != nil || got != want {
			t.Fatalf("got %+v, %v, want %+v", got, err, want)
		}
	}
	if _, err := events.Next(); !apierrors.IsResourceExpired(err) {
		t.Errorf("got %v, want the server's 410", err)
	}
	if _, err := events.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("got %v at the end, want EOF", err)
	}
}

func TestReadList(t *testing.T) {
	var items []Object
	page, err := ReadList(bytes.NewReader(sampleList(t)), func(object Object) { items = append(items, object) })
	if want := (Page{Version: 50, Continue: "more"}); err != nil || page != want {
		t.Fatalf("got %+v, %v, want %+v", page, err, want)
	}
	if diff := cmp.Diff([]Object{stamped, {Version: 42}}, items); diff != "" {
		t.Error(diff)
	}
}

func TestAReplyCutShortIsNeverACleanEnd(t *testing.T) {
	event := sampleEvent(t)
	for size := 1; size < len(event); size++ {
		if _, err := NewEvents(bytes.NewReader(event[:size])).Next(); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("%d bytes of an event gave %v", size, err)
		}
	}
	list := sampleList(t)
	const emptyFieldsAfterTheItems = 4
	for size := range len(list) - emptyFieldsAfterTheItems {
		if _, err := ReadList(bytes.NewReader(list[:size]), func(Object) {}); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("%d bytes of a list gave %v", size, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sampleEvent(f))
	f.Add(sampleList(f))
	f.Fuzz(func(t *testing.T, reply []byte) {
		if event, err := NewEvents(bytes.NewReader(reply)).Next(); err == nil && event.Type == "" {
			t.Error("an event has no type")
		}
		if _, err := ReadList(bytes.NewReader(reply), func(Object) {}); err == nil && !bytes.HasPrefix(reply, magic) {
			t.Error("a list without the protobuf prefix was read")
		}
	})
}

func TestACustomResourceIsReadFromJSON(t *testing.T) {
	const object = `{"metadata": {"resourceVersion": "42", "annotations": {"` + ledger.Annotation + `": "7@9"}}, "spec": {"items": [1]}}`
	const expired = `{"type": "ERROR", "object": {"kind": "Status", "reason": "Expired", "code": 410}}`
	events := NewEvents(strings.NewReader(`{"type": "MODIFIED", "object": ` + object + "}\n" + expired + "\n"))
	if event, err := events.Next(); err != nil || event != (Event{watch.Modified, stamped}) {
		t.Errorf("got %+v, %v", event, err)
	}
	if _, err := events.Next(); !apierrors.IsResourceExpired(err) {
		t.Errorf("got %v", err)
	}
	if _, err := events.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}

	const list = `{"kind": "WidgetList", "items": [` + object + `], "metadata": {"continue": "more", "resourceVersion": "50"}}`
	var items []Object
	page, err := ReadList(strings.NewReader(list), func(item Object) { items = append(items, item) })
	if err != nil || page != (Page{50, "more"}) || len(items) != 1 || items[0] != stamped {
		t.Errorf("got %+v, %+v, %v", page, items, err)
	}
	for end := range len(list) {
		if _, err := ReadList(strings.NewReader(list[:end]), func(Object) {}); err == nil {
			t.Errorf("a list that was cut short passed for whole: %s", list[:end])
		}
	}
}
