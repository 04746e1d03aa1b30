package link

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"
)

func TestARetryThatComesTooSoonIsCounted(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	pool := NewPool(&rest.Config{Host: server.URL})
	defer pool.Close()
	client, err := pool.Client()
	if err != nil {
		t.Fatal(err)
	}
	impatient := AsCaller(t.Context())
	another := AsCaller(t.Context())
	client.RESTClient().Get().MaxRetries(0).Do(impatient)
	client.RESTClient().Get().MaxRetries(0).Do(another)
	client.RESTClient().Get().MaxRetries(0).Do(impatient)
	late, cancel := context.WithCancel(impatient)
	cancel()
	unsent, _ := http.NewRequestWithContext(late, http.MethodGet, server.URL, nil)
	if _, err := (&auditor{pool: pool, next: http.DefaultTransport}).RoundTrip(unsent); err == nil {
		t.Error("a request whose time was up was sent")
	}
	if got := pool.Traffic(); got.Throttled != 3 || got.AskedToWait != 3 || got.RetriedEarly != 1 || got.Bytes == 0 {
		t.Errorf("got %+v, want 3 replies of 429 and 1 early retry", got)
	}
}
