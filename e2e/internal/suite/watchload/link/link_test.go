package link

import (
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
	impatient, another := AsCaller(t.Context()), AsCaller(t.Context())
	client.RESTClient().Get().MaxRetries(0).Do(impatient)
	client.RESTClient().Get().MaxRetries(0).Do(another)
	client.RESTClient().Get().MaxRetries(0).Do(impatient)
	if got := pool.Traffic(); got.Throttled != 3 || got.AskedToWait != 3 || got.RetriedEarly != 1 || got.Bytes == 0 {
		t.Errorf("got %+v, want 3 replies of 429 and 1 early retry", got)
	}
}
