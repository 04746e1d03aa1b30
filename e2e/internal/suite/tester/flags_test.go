package tester

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
)

func TestLimitsAndGates(t *testing.T) {
	for args, says := range map[string]string{
		"--limit=size_bytes=42 --gate=size_bytes":          "",
		"--limit=size_bytes=41 --limit= --gate=size_bytes": "",
		"--limit=size_bytes=41":                            "size_bytes is 42, above the limit of 41",
		"--limit=lost_ms=1":                                "lost_ms was not measured: no clock",
		"--limit=sise=1":                                   "no such figure",
		"--gate=sise":                                      "no such figure",
		"--gate=nodes":                                     "cannot get worse",
	} {
		artifacts := cluster(t, nil)
		suite := demo(func(_ context.Context, s *Session) error {
			s.Record(func(r *result.Result) {
				r.SetFigures(result.Measured("size_bytes", "B", result.Higher, 42), result.Measured("nodes", "", result.Neither, 1),
					result.Unmeasured("lost_ms", "ms", result.Higher, "no clock"))
			})
			return nil
		})
		suite.Gate = func() []string { return []string{"lost_ms"} }
		code, stdout, _ := call(suite, strings.Fields(args)...)
		if (code == 0) != (says == "") || !strings.Contains(stdout, says) {
			t.Errorf("%s: status %d, and it should say %q:\n%s", args, code, says, stdout)
		}
		if gate := read(t, artifacts).Gate; says == "" && !slices.Equal(gate, []string{"lost_ms", "size_bytes"}) {
			t.Errorf("the gate is %q", gate)
		}
	}
}

func TestInvalidCommonFlags(t *testing.T) {
	for _, flag := range []string{"--limit=a", "--limit=a=5s", "--limit=a=NaN", "--gate=a,b", "--grant", "--namespace=A",
		"--metric=a", "--metric=a=etcd:b", "--metric=a=kubelet:b{c=d}"} {
		name, _, _ := strings.Cut(flag, "=")
		if code, _, stderr := call(demo(nil), "--help", flag); code != 2 || !strings.Contains(stderr, name) {
			t.Errorf("%s: status %d:\n%s", flag, code, stderr)
		}
	}
}

func TestCleanUpOutlastsErrorsThatPass(t *testing.T) {
	for _, status := range []int{401, 403, 429, 500, 503} {
		var requests atomic.Int32
		artifacts := cluster(t, func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1) <= 2 {
				w.WriteHeader(status)
				return
			}
			http.NotFound(w, r)
		})
		code, stdout, _ := call(demo(makeNamespace))
		if retried, _ := read(t, artifacts).Value("retried_requests"); code != 0 || retried != 2 {
			t.Errorf("%d: status %d:\n%s", status, code, stdout)
		}
	}
}

func TestThrottlingIsNamedInAFailure(t *testing.T) {
	var requests atomic.Int32
	artifacts := cluster(t, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	call(demo(func(ctx context.Context, s *Session) error {
		err := s.Client.Core.Get().Resource("namespaces").Name("a").Do(ctx).Error()
		s.Record(func(r *result.Result) { r.Check("Quick", errors.New("too slow")) })
		return err
	}))
	failures := read(t, artifacts).Failures()
	if len(failures) != 1 || !strings.Contains(failures[0].Failure, "throttled_requests is 1") {
		t.Errorf("the failures are %+v", failures)
	}
}

// twoServers sends each new connection to the other of two servers.
func twoServers(t *testing.T) (client *Client, dropConnections func()) {
	type serverKey struct{}
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "process_start_time_seconds %d\n", r.Context().Value(serverKey{}))
	}))
	server.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
		return context.WithValue(ctx, serverKey{}, 1+connections.Add(1)%2)
	}
	server.Start()
	t.Cleanup(server.Close)
	client, err := NewClient(&rest.Config{Host: server.URL, Dial: new(net.Dialer).DialContext})
	if err != nil {
		t.Fatal(err)
	}
	return client, func() { utilnet.CloseIdleConnectionsFor(client.HTTP.Transport) }
}

func TestTheSameServerIsFoundAgain(t *testing.T) {
	client, dropConnections := twoServers(t)
	first, err := client.Metrics(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	dropConnections()
	last, err := client.MetricsOfSame(t.Context(), first)
	if err != nil || !last.Started().Equal(first.Started()) {
		t.Errorf("got %v, %v", last, err)
	}
}

func TestOutsideADeployerTheClusterMustBeNamed(t *testing.T) {
	artifacts := cluster(t, nil)
	t.Setenv(deployerVariable, "")
	idle := func(context.Context, *Session) error { return nil }
	if code, _, stderr := call(demo(idle)); code != 2 || !strings.Contains(stderr, "--kubeconfig=FILE or --context=NAME") {
		t.Errorf("status %d:\n%s", code, stderr)
	}
	if _, err := os.Stat(artifacts); err == nil {
		t.Error("it began a run")
	}
	code, _, stderr := call(demo(idle), "--context=c")
	if first, _, _ := strings.Cut(stderr, "\n"); code != 0 || !strings.Contains(first, "http://127.0.0.1:") {
		t.Errorf("status %d, and the server should come first:\n%s", code, stderr)
	}
	if code, stdout, _ := call(demo(idle), "--context=cc"); code != 1 || !strings.Contains(stdout, `did you mean "c"?`) {
		t.Errorf("status %d:\n%s", code, stdout)
	}
}

func TestOnlyTheHeadlineIsPrintedAndAShortRunsP99IsNone(t *testing.T) {
	for samples, want := range map[int][]string{99: {"wait_p50_ms"}, 100: {"wait_p50_ms", "wait_p99_ms"}} {
		artifacts := cluster(t, nil)
		suite := demo(func(_ context.Context, s *Session) error {
			s.Record(func(r *result.Result) { r.SetFigures(measure.Latencies("wait", make(measure.Samples, samples), 0)...) })
			return nil
		})
		suite.Gate = func() []string { return []string{"wait_p50_ms", "wait_p99_ms"} }
		_, stdout, _ := call(suite)
		if gate := read(t, artifacts).Gate; !slices.Equal(gate, want) || strings.Count(stdout, "wait_") != len(want) {
			t.Errorf("with %d samples the gate is %q:\n%s", samples, gate, stdout)
		}
	}
}
