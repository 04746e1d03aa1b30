package watcher

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

// A server that ends every watch at once, with no error, must not make the client spin.
func TestEmptyWatchesBackOff(t *testing.T) {
	type attempt struct {
		at      time.Time
		version string
	}
	attempts := make(chan attempt, 1000)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		attempts <- attempt{time.Now(), r.URL.Query().Get("resourceVersion")}
	}))
	defer server.Close()
	group := NewGroup(t.Context(), &rest.Config{Host: server.URL}, Target{Place: Place{Namespace: "n"}, Objects: 1, Version: 7}, time.Now())
	defer group.Close()
	if err := group.WatchOneEach(Share{Count: 1, Connections: 1}); err != nil {
		t.Fatal(err)
	}
	last := <-attempts
	for least := 100 * time.Millisecond; least <= 400*time.Millisecond; least *= 2 {
		next := <-attempts
		if gap := next.at.Sub(last.at); gap < least || next.version != "7" {
			t.Errorf("a watch from version %s came after %s, want 7 and at least %s", next.version, gap, least)
		}
		last = next
	}
}

func TestPartsCoverAShareExactly(t *testing.T) {
	whole := Share{First: 5, Count: 103, Connections: 9, ByLabel: true}
	for n := 1; n <= whole.Connections; n++ {
		next, connections := whole.First, 0
		for index := range n {
			part := whole.Part(index, n)
			if part.First != next || part.Count < whole.Count/n || !part.ByLabel {
				t.Fatalf("part %d of %d is %+v", index, n, part)
			}
			next += part.Count
			connections += part.Connections
		}
		if next != whole.First+whole.Count || connections != whole.Connections {
			t.Errorf("%d parts end at %d with %d connections", n, next, connections)
		}
	}
}

func TestTalliesPoolTheirSamples(t *testing.T) {
	quick, slow, all := NewTally(), NewTally(), NewTally()
	for range 999 {
		quick.Later.Record(time.Millisecond)
	}
	slow.Calm.Record(time.Second)
	all.Add(quick)
	all.Add(slow)
	if p99, err := all.Delivery().Percentile(99); err != nil || p99 != time.Millisecond || all.Delivery().Count() != 1000 {
		t.Errorf("got a p99 of %s, %v, of %d samples, want 1ms of 1000", p99, err, all.Delivery().Count())
	}
}
