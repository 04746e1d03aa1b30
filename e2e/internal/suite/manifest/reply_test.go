package manifest

import (
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	wholeObject = `{"apiVersion":"apps/v1","kind":"Deployment",` +
		`"metadata":{"name":"a\u00e9\"","generation":9007199254740993,"managedFields":[{"fieldsV1":{"f:spec":{}}}]},` +
		`"spec":{"paused":false,"template":{"spec":{"containers":[{}]}},"replicas":2},` +
		`"status":{"conditions":[{"type":"Available"},[],null,true],"load":0.5,"large":1e3}}`
	lessItsBulk = `{"apiVersion":"apps/v1","kind":"Deployment",` +
		`"metadata":{"name":"a\u00e9\"","generation":9007199254740993},` +
		`"spec":{"paused":false,"replicas":2},` +
		`"status":{"conditions":[{"type":"Available"},[],null,true],"load":0.5,"large":1e3}}`
	modified = `{"type":"MODIFIED","object":` + wholeObject + `}`
)

func eventsOf(text string) watch.Decoder { return Events(io.NopCloser(strings.NewReader(text))) }

func TestAnEventIsReadAsKubernetesDoesButForItsBulk(t *testing.T) {
	want := &unstructured.Unstructured{}
	if err := want.UnmarshalJSON([]byte(lessItsBulk)); err != nil {
		t.Fatal(err)
	}
	events := eventsOf(modified + "\n" + `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","reason":"Expired","code":410}}`)
	change, got, err := events.Decode()
	if diff := cmp.Diff(want, got); diff != "" || change != watch.Modified || err != nil {
		t.Errorf("%s, %v\n%s", change, err, diff)
	}
	change, got, err = events.Decode()
	if change != watch.Error || err != nil || !apierrors.IsResourceExpired(apierrors.FromObject(got)) {
		t.Errorf("got %s, %v, %v", change, got, err)
	}
}

func TestAnEventThatIsCutShortIsAnError(t *testing.T) {
	for length := range len(modified) {
		if _, _, err := eventsOf(modified[:length]).Decode(); err == nil {
			t.Errorf("this was taken: %s", modified[:length])
		}
	}
}
