package gce

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"
)

func TestADeletionThatGetsNoReplyIsSentAgain(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			<-r.Context().Done()
			return
		}
		fmt.Fprint(w, `{"name": "operation-1", "status": "DONE"}`)
	}))
	defer server.Close()
	t.Setenv("CLOUDSDK_AUTH_ACCESS_TOKEN", "fake")
	t.Setenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE", server.URL)
	zone, err := Open(t.Context(), "project", "zone")
	if err != nil {
		t.Fatal(err)
	}
	// The one silent request outlasts the whole call's patience, so it is Delete that must try again.
	zone.calls = limits{each: time.Second, all: time.Millisecond}
	if err := zone.Delete(t.Context(), "vm"); err != nil || requests.Load() < 3 {
		t.Errorf("after %d requests: %v", requests.Load(), err)
	}
}
