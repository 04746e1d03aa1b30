package watchload

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// faults are tests of what the tester makes of a real API server behind a proxy that misbehaves.
type faults struct{ cluster *clustertest.Cluster }

func TestFaults(t *testing.T) {
	f := faults{clustertest.ControlPlane(t)}
	together(t, map[string]func(*testing.T){
		"a dropped event fails the run":               f.droppedEvent,
		"a repeated event fails the run":              f.repeatedEvent,
		"swapped events fail the run":                 f.swappedEvents,
		"closed watches resume where they were":       f.closedWatches,
		"410 brings a relist, and the gap is missed":  f.expiredWatch,
		"writes wait for every watch to open":         f.lateWatches,
		"the drain waits for late events":             f.lateEvents,
		"slow delivery is a warning":                  f.slowDelivery,
		"writes do not wait for replies":              f.slowReplies,
		"a refused create gives the server's message": f.refusedCreate,
		"a refused watch gives the server's message":  f.refusedWatch,
		"a failed write fails the run":                f.failedWrite,
		"forbidden metrics are absent":                f.forbiddenMetrics,
		"a restarted server has no CPU figure":        f.restartedServer,
		"a streamed list is retried when told to":     f.laggingCache,
		"a timeout leaves nothing":                    f.timeout,
		"Retry-After is obeyed in an outage":          f.retryAfter,
		"a lost write fails the run":                  f.lostWrite,
		"a failed stop command still starts etcd":     f.failedStop,
	})
	assertNothingLeft(t, f.cluster)
}

// runEditing edits the 5 events owed to the one watcher of the first object.
func (f faults) runEditing(t *testing.T, edit func(n int, event []byte) []byte, flags ...string) finished {
	return runTester(t, proxy(t, f.cluster, func(w http.ResponseWriter, r *http.Request, next *httputil.ReverseProxy) {
		if watchesFirstObject(r) {
			editEvents(next, func(n int, event []byte) ([]byte, bool) { return edit(n, event), true })
		}
		next.ServeHTTP(w, r)
	}), append(flags, "--watchers=4")...)
}

func (f faults) droppedEvent(t *testing.T) {
	run := f.runEditing(t, func(n int, event []byte) []byte {
		if n == 2 {
			return nil
		}
		return event
	}, "--drain=12s")
	run.failsOnly(missedCase).has(map[string]float64{"events_expected": 20, "events_missed": 1, "events_missed_silently": 1,
		"events_delivered": 19})
}

func (f faults) repeatedEvent(t *testing.T) {
	run := f.runEditing(t, func(n int, event []byte) []byte {
		if n == 2 {
			return slices.Repeat(event, 2)
		}
		return event
	})
	run.failsOnly(orderCase).has(map[string]float64{"events_repeated": 1, "events_reordered": 0, "events_delivered": 20})
}

func (f faults) swappedEvents(t *testing.T) {
	var held []byte
	run := f.runEditing(t, func(n int, event []byte) []byte {
		switch n {
		case 2:
			held = event
			return nil
		case 3:
			return append(event, held...)
		}
		return event
	})
	run.failsOnly(orderCase).has(map[string]float64{"events_repeated": 0, "events_reordered": 1, "events_missed": 0})
}

func (f faults) slowDelivery(t *testing.T) {
	holdFirstEvent := func(n int, event []byte) ([]byte, bool) {
		if n == 1 {
			time.Sleep(4 * time.Second)
		}
		return event, true
	}
	runTester(t, proxy(t, f.cluster, func(w http.ResponseWriter, r *http.Request, next *httputil.ReverseProxy) {
		if isWatch(r) {
			editEvents(next, holdFirstEvent)
		}
		next.ServeHTTP(w, r)
	})).passes().says("warning: half the events took over")
}

func (f faults) lateEvents(t *testing.T) {
	run := f.runEditing(t, func(n int, event []byte) []byte {
		if n == 5 {
			time.Sleep(time.Second)
		}
		return event
	}, "--delivery-limit=999ms")
	run.failsOnly(deliveryCase).has(map[string]float64{"events_missed": 0}).says("above the limit of 999")
}

func (f faults) closedWatches(t *testing.T) {
	closingAfter := func(t *testing.T, events int) string {
		return proxy(t, f.cluster, func(w http.ResponseWriter, r *http.Request, next *httputil.ReverseProxy) {
			if isWatch(r) {
				editEvents(next, func(n int, event []byte) ([]byte, bool) { return event, n < events })
			}
			next.ServeHTTP(w, r)
		})
	}
	want := map[string]float64{"events_delivered": 40, "relists": 0}
	together(t, map[string]func(*testing.T){
		byName: func(t *testing.T) {
			runTester(t, closingAfter(t, 2)).passes().has(want).hasPositive("watches_ended").says("warning: watches were ended")
		},
		scoped: func(t *testing.T) {
			runTester(t, closingAfter(t, 12), append(smallInformers, "--scenario=scoped")...).passes().has(want).
				hasPositive("watches_ended")
		},
	})
}

// expiredWatch passes one event, swallows the other four, and then says that the version is too old.
func (f faults) expiredWatch(t *testing.T) {
	var watches atomic.Int32
	run := runTester(t, proxy(t, f.cluster, func(w http.ResponseWriter, r *http.Request, next *httputil.ReverseProxy) {
		if watchesFirstObject(r) {
			switch watches.Add(1) {
			case 1:
				editEvents(next, func(n int, event []byte) ([]byte, bool) {
					if n > 1 {
						event = nil
					}
					return event, n < 5
				})
			case 2:
				refuse(w, apierrors.NewResourceExpired("too old resource version"))
				return
			}
		}
		next.ServeHTTP(w, r)
	}), "--watchers=4")
	run.failsOnly(missedCase).says("too old resource version").
		has(map[string]float64{"relists": 1, "events_missed": 4, "events_missed_silently": 0, "events_delivered": 16})
}

func (f faults) lateWatches(t *testing.T) {
	var opened atomic.Int32
	run := runTester(t, proxy(t, f.cluster, func(w http.ResponseWriter, r *http.Request, next *httputil.ReverseProxy) {
		if isWatch(r) {
			time.Sleep(20 * time.Millisecond)
			opened.Add(1)
		}
		if isWrite(r) && opened.Load() < 200 {
			t.Errorf("a write came with %d watches open", opened.Load())
		}
		next.ServeHTTP(w, r)
	}), "--watchers=200", "--duration=2s")
	run.passes().has(map[string]float64{"events_expected": 2000, "events_missed": 0})
}

// slowReplies answers no write until all have come, which also has the server store them in any order.
func (f faults) slowReplies(t *testing.T) {
	var arrived atomic.Int32
	run := runTester(t, proxy(t, f.cluster, func(w http.ResponseWriter, r *http.Request, next *httputil.ReverseProxy) {
		if isWrite(r) {
			arrived.Add(1)
			eventually(t, "50 writes in flight", func() bool { return arrived.Load() == 50 })
		}
		next.ServeHTTP(w, r)
	}), "--rate=50")
	run.passes().has(map[string]float64{"events_delivered": 100})
}

func (f faults) runRefusing(t *testing.T, picked func(*http.Request) bool, err *apierrors.StatusError, flags ...string) finished {
	return runTester(t, proxy(t, f.cluster, func(w http.ResponseWriter, r *http.Request, next *httputil.ReverseProxy) {
		if picked(r) {
			refuse(w, err)
			return
		}
		next.ServeHTTP(w, r)
	}), flags...)
}

var forbidden = apierrors.NewForbidden(corev1.Resource("configmaps"), "", errors.New("not for this user"))

func (f faults) refusedCreate(t *testing.T) {
	f.runRefusing(t, isCreate, forbidden).failsOnly(result.EndCase).says("not for this user")
}

func (f faults) refusedWatch(t *testing.T) {
	together(t, map[string]func(*testing.T){
		byName: func(t *testing.T) {
			f.runRefusing(t, isWatch, forbidden).failsOnly(result.EndCase).says("not for this user")
		},
		scoped: func(t *testing.T) {
			f.runRefusing(t, isWatch, forbidden, "--scenario=scoped", "--watchers=1", "--unrelated-objects=1").
				failsOnly(result.EndCase).says("not for this user")
		},
	})
}

func (f faults) failedWrite(t *testing.T) {
	var writes atomic.Int32
	third := func(r *http.Request) bool { return isWrite(r) && writes.Add(1) == 3 }
	f.runRefusing(t, third, apierrors.NewInternalError(errors.New("disk full"))).
		failsOnly(writesCase).says("disk full").has(map[string]float64{"writes_failed": 1, "events_expected": 38, "events_missed": 0})
}

func (f faults) forbiddenMetrics(t *testing.T) {
	f.runRefusing(t, func(r *http.Request) bool { return r.URL.Path == "/metrics" }, forbidden).
		passes().lacks("apiserver_cpu_seconds", "not for this user").lacks("apiserver_memory_mib", "not for this user")
}

func (f faults) restartedServer(t *testing.T) {
	var scrapes atomic.Int32
	run := runTester(t, proxy(t, f.cluster, func(w http.ResponseWriter, r *http.Request, next *httputil.ReverseProxy) {
		if r.URL.Path != "/metrics" {
			next.ServeHTTP(w, r)
			return
		}
		n := scrapes.Add(1)
		fmt.Fprintf(w, "process_cpu_seconds_total %d\nprocess_start_time_seconds %d\n", 80+20*n, 1000*n)
	}))
	run.passes().lacks("apiserver_cpu_seconds", "restarted")
}

// laggingCache gives the first timed streamed list the event that a cache behind etcd sends.
func (f faults) laggingCache(t *testing.T) {
	var streams atomic.Int32
	run := runTester(t, proxy(t, f.cluster, func(w http.ResponseWriter, r *http.Request, next *httputil.ReverseProxy) {
		if r.URL.Query().Has("sendInitialEvents") && streams.Add(1) == 2 {
			sendErrorEvent(t, w, apierrors.NewTimeoutError("Too large resource version", 1))
			return
		}
		next.ServeHTTP(w, r)
	}), smallList...)
	run.passes().has(map[string]float64{"list_streamed_count": 2})
	if slowest, _ := run.Value("list_streamed_p99_ms"); slowest < 1000 {
		t.Errorf("the slowest streamed list took %v ms, which leaves out the wait of 1s", slowest)
	}
}

func (f faults) timeout(t *testing.T) {
	run := runTester(t, proxy(t, f.cluster, func(w http.ResponseWriter, r *http.Request, next *httputil.ReverseProxy) {
		if isWatch(r) {
			<-r.Context().Done()
			return
		}
		next.ServeHTTP(w, r)
	}), "--timeout=3s")
	run.failsOnly(result.EndCase).says("timed out after 3s")
}

// flagFile gives outage flags whose commands only make and remove a file.
func flagFile(t *testing.T) (flags []string, stopped func() bool) {
	path := filepath.Join(t.TempDir(), "stopped")
	return []string{"--scenario=outage", "--duration=3s", "--request-timeout=1m", "--etcd-stop-command=touch '" + path + "'",
			"--etcd-start-command=rm '" + path + "'"},
		func() bool { _, err := os.Stat(path); return err == nil }
}

func (f faults) retryAfter(t *testing.T) {
	flags, stopped := flagFile(t)
	var mu sync.Mutex
	var refusals int
	var firstRefused time.Time
	var firstBody string
	run := runTester(t, proxy(t, f.cluster, func(w http.ResponseWriter, r *http.Request, next *httputil.ReverseProxy) {
		if !isWrite(r) && !isCreate(r) {
			next.ServeHTTP(w, r)
			return
		}
		body := peek(r)
		mu.Lock()
		if since := time.Since(firstRefused); body == firstBody && since < time.Second {
			t.Errorf("a write came back after %s, though told to wait 1s", since)
		}
		if !stopped() {
			mu.Unlock()
			next.ServeHTTP(w, r)
			return
		}
		defer mu.Unlock()
		refusals++
		if refusals == 1 {
			firstRefused = time.Now()
			firstBody = body
		}
		w.Header().Set("Retry-After", "1")
		w.WriteHeader([]int{http.StatusTooManyRequests, http.StatusServiceUnavailable}[refusals%2])
	}), flags...)
	run.passes().hasPositive("errors_429", "errors_5xx", "retry_after_replies", "recovery_ms").
		has(map[string]float64{"retries_too_early": 0, "writes_failed": 0, "events_delivered": 120})
}

// lostWrite removes a witness that the server acknowledged. Its commands stop nothing, which is a failure of its own.
func (f faults) lostWrite(t *testing.T) {
	flags, _ := flagFile(t)
	client := clientOf(t, f.cluster)
	run := runTester(t, proxy(t, f.cluster, func(w http.ResponseWriter, r *http.Request, next *httputil.ReverseProxy) {
		if strings.HasSuffix(r.URL.Path, "/witness-0") {
			namespace := strings.Split(r.URL.Path, "/")[4]
			if err := client.ConfigMaps(namespace).Delete(r.Context(), "witness-0", metav1.DeleteOptions{}); err != nil {
				t.Error(err)
			}
		}
		next.ServeHTTP(w, r)
	}), append(flags, "--duration=6s", "--outage-duration=3s", "--rate=2")...)
	run.failsOnly(lostCase, outageCase).has(map[string]float64{"writes_lost": 1}).says("there was no outage")
}

func (f faults) failedStop(t *testing.T) {
	started := filepath.Join(t.TempDir(), "started")
	run := runTester(t, f.cluster.Kubeconfig, "--scenario=outage", "--etcd-stop-command=echo no such unit; exit 5",
		"--etcd-start-command=touch '"+started+"'")
	run.failsOnly(result.EndCase).says("exit status 5").says("no such unit")
	if _, err := os.Stat(started); err != nil {
		t.Errorf("the start command did not run: %v", err)
	}
}
