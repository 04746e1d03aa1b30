package tester

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

// Behind one address, a new connection may lead to another API server, whose counters are not those that the run began with.
func TestAnIdleRunKeepsItsConnectionInUse(t *testing.T) {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	callers := make(chan string)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case callers <- r.RemoteAddr:
		case <-ctx.Done():
		}
	}))
	defer server.Close()
	defer stop()
	client, err := NewClient(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	go client.keepConnection(ctx, 10*time.Millisecond)

	connections := map[string]bool{}
	for range 3 {
		select {
		case caller := <-callers:
			connections[caller] = true
		case <-ctx.Done():
			t.Fatal("the connection was left idle")
		}
	}
	if len(connections) != 1 {
		t.Errorf("the requests came on %d connections, want one", len(connections))
	}
}
