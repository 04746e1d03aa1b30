package observe

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
)

// observeServer watches an API server that had 1,000 slow POSTs before the load. The load adds 100 quick ones, a slow GET and a watch.
func observeServer(t *testing.T, metrics ...string) (*session, *Observer) {
	var scrapes atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/metrics" {
			http.NotFound(w, r)
			return
		}
		loads := scrapes.Add(1) - 1
		name := callMetric
		fmt.Fprintf(w, "# TYPE %s histogram\n", name)
		for verb, counts := range map[string][]int64{
			"POST": {0, 100 * loads, 100 * loads, 1000 + 100*loads}, "GET": {0, 0, 0, loads}, "WATCH": {0, 0, 0, 50 * loads},
		} {
			labels := fmt.Sprintf(`group="apps",resource="deployments",scope="resource",verb=%q`, verb)
			for i, bound := range []string{"0.05", "0.1", "1", "+Inf"} {
				fmt.Fprintf(w, "%s_bucket{%s,le=%q} %d\n", name, labels, bound, counts[i])
			}
			fmt.Fprintf(w, "%s_count{%s} %d\n", name, labels, counts[3])
		}
		fmt.Fprintf(w, "# TYPE requests_total counter\nrequests_total{verb=\"GET\"} %d\nrequests_total{verb=\"PUT\"} 9\n", 500+7*loads)
		fmt.Fprintf(w, "# TYPE go_goroutines gauge\ngo_goroutines %d\n", 40+loads)
	}))
	t.Cleanup(server.Close)
	var options Options
	for _, metric := range metrics {
		if err := options.Metrics.Set(metric); err != nil {
			t.Fatal(err)
		}
	}
	s := &session{}
	observer, err := New(s, &rest.Config{Host: server.URL}, nil, options)
	if err != nil {
		t.Fatal(err)
	}
	observer.Start(t.Context(), Load{})()
	return s, observer
}

func TestAPICallsAreOfTheLoadAlone(t *testing.T) {
	s, _ := observeServer(t)
	if figure, _ := s.run.Figure(callFigure); figure.Coarseness() != "between 50 and 100" || figure.Samples != 101 {
		t.Errorf("got %+v, %s", figure, figure.Coarseness())
	}
	calls := s.run.APICalls
	if len(calls) != 2 || calls[0].Verb != "GET" || !calls[0].OverSLO || calls[1].OverSLO || calls[1].Count != 100 {
		t.Fatalf("got %+v", calls)
	}
	if over, _ := s.run.Value(overSLOFigure); over != 1 || !strings.Contains(s.run.Warnings[0], "GET deployments.apps took over 1000 ms") {
		t.Errorf("%v over the SLO, with the warnings %q", over, s.run.Warnings)
	}
	if size, _ := s.run.Figure("etcd_size_mib"); size.Value != nil || !strings.Contains(size.Absent, "has no series") {
		t.Errorf("got %+v", size)
	}
}

func TestTheUsersOwnMetrics(t *testing.T) {
	for series, want := range map[string]struct {
		value  float64
		absent string
	}{
		`apiserver:requests_total{verb="GET"}`:            {value: 7},
		`apiserver:requests_total{verb="PUT"}`:            {value: 0},
		`apiserver:go_goroutines`:                         {value: 41},
		`apiserver:` + callMetric + `{verb="POST"}`:       {value: 0.0995},
		`apiserver:` + callMetric + `_count{verb="POST"}`: {value: 100},
		`apiserver:` + callMetric + `_bucket{le="0.1"}`:   {value: 100},
		`apiserver:request_total`:                         {absent: "the nearest is requests_total"},
		`apiserver:requests_total{verb="get"}`:            {absent: `did you mean "GET"?`},
		`apiserver:requests_total{verbs="GET"}`:           {absent: `did you mean "verb"?`},
		`kubelet:go_goroutines`:                           {absent: "starts no pods"},
		`scheduler:go_goroutines`:                         {absent: "how to reach"},
	} {
		_, observer := observeServer(t, "mine="+series)
		got := observer.MetricFigures()[0]
		if (got.Value == nil) != (want.absent != "") || !strings.Contains(got.Absent, want.absent) {
			t.Errorf("%s: got %+v", series, got)
		} else if got.Value != nil && math.Abs(*got.Value-want.value) > 1e-9 {
			t.Errorf("%s: got %v, want %v", series, *got.Value, want.value)
		}
	}
}
