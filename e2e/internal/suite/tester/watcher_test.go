package tester

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
)

func TestEachWatchHasAConnectionOfItsOwn(t *testing.T) {
	// The pod's name tells which connection asked.
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"type":"ADDED","object":{"apiVersion":"v1","kind":"Pod","metadata":{"name":%q,"namespace":%q}}}`, r.RemoteAddr, r.Proto)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()

	connections := map[string]bool{}
	for range 2 {
		w, err := newWatcher(&rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}})
		if err != nil {
			t.Fatal(err)
		}
		events, err := w.open(t.Context(), &Feed{Aim: func(r *rest.Request) *rest.Request { return r.Resource("pods") }})
		if err != nil {
			t.Fatal(err)
		}
		defer events.Close()
		_, object, err := events.Decode()
		pod, _ := object.(*corev1.Pod)
		if err != nil || pod.Namespace != "HTTP/1.1" || connections[pod.Name] {
			t.Fatalf("got %v, %v, after %v", pod, err, connections)
		}
		connections[pod.Name] = true
	}
}
