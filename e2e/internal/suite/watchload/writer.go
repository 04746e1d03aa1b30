package watchload

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/ledger"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/link"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/wire"
)

const (
	// Objects take different slices of this much random text, so that a list does not compress to nothing.
	payloadSpread = 256 << 10
	// creating bounds the creates in flight, which are not timed.
	creating = 16
	// retryGrace is a write's time beyond --request-timeout, for waiting as Retry-After asks.
	retryGrace = 10 * time.Second
	// earlyRetry is the wait under --retry-early. No Retry-After is less than a second.
	earlyRetry = 200 * time.Millisecond
)

// writer changes the objects of one namespace in turn, and remembers which writes the server acknowledged.
type writer struct {
	watcher.Place
	run     *run
	client  rest.Interface
	objects int
	text    string

	latency measure.Histogram

	mu           sync.Mutex
	acknowledged ledger.Set
	// versions holds each object's newest acknowledged version, and newest the highest of all.
	versions []uint64
	newest   uint64
	// wentBack counts writes given a version that an earlier write had already passed.
	wentBack     int
	failed       int
	firstFailure error
}

func (r *run) newWriter(ctx context.Context, place watcher.Place, objects int) (*writer, error) {
	if place.Resource.Resource == watcher.Pods {
		r.session.AllowPods(ctx, place.Namespace)
	}
	client, err := r.pool.Client()
	if err != nil {
		return nil, err
	}
	text := rand.String(r.objectSize + payloadSpread)
	return &writer{Place: place, run: r, client: client.RESTClient(), objects: objects, text: text, versions: make([]uint64, objects)}, nil
}

// create makes the objects from first up to end.
func (w *writer) create(ctx context.Context, first, end int) error {
	creates, ctx := errgroup.WithContext(ctx)
	creates.SetLimit(creating)
	for object := first; object < end && ctx.Err() == nil; object++ {
		creates.Go(func() error {
			meta, payload := w.content(uint64(object))
			if err := w.createOne(ctx, object, meta, payload); err != nil {
				return fmt.Errorf("creating %s/%s in %s: %w", w.Resource.Resource, meta.Name, w.Namespace, err)
			}
			return nil
		})
	}
	return creates.Wait()
}

func (w *writer) createOne(ctx context.Context, index int, meta metav1.ObjectMeta, payload string) error {
	if w.run.isBuiltIn() {
		return tester.Create(ctx, w.client, w.Resource.Resource, newObject(w.Resource.Resource, meta, payload))
	}
	body, err := w.run.body(index, meta, payload)
	if err != nil {
		return err
	}
	_, err = w.run.session.Make(ctx, w.run.subject, types.NamespacedName{Namespace: meta.Namespace, Name: meta.Name}, body)
	return err
}

// post is the request that creates one more object.
func (w *writer) post(meta metav1.ObjectMeta) (*rest.Request, error) {
	if w.run.isBuiltIn() {
		return w.client.Post().Body(newObject(w.Resource.Resource, meta, "")), nil
	}
	body, err := w.run.body(0, meta, "")
	return w.client.Post().SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body), err
}

func (w *writer) stamp(write uint64) string {
	return ledger.Stamp{Write: write, Sent: time.Since(w.run.origin)}.String()
}

func (w *writer) meta(name, label, value string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.Namespace, Name: name, Labels: labels.Merge(w.run.session.Labels(), labels.Set{label: value})}
}

// content is what a write sends, stamped with this moment.
func (w *writer) content(write uint64) (meta metav1.ObjectMeta, payload string) {
	index := int(write % uint64(w.objects))
	name := w.ObjectName(index)
	meta = w.meta(name, watcher.NameLabel, name)
	meta.Annotations = map[string]string{ledger.Annotation: w.stamp(write)}
	start := index * w.run.objectSize % payloadSpread
	return meta, w.text[start : start+w.run.objectSize]
}

// change is the request for a write. All but a ConfigMap and a Secret are patched:
// admission fills in parts that an update may not drop, and a custom resource takes no update without a version.
func (w *writer) change(write uint64) *rest.Request {
	name := w.ObjectName(int(write % uint64(w.objects)))
	if w.run.isBuiltIn() && w.Resource.Resource != watcher.Pods {
		meta, payload := w.content(write)
		return w.client.Put().Name(name).Body(newObject(w.Resource.Resource, meta, payload))
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, ledger.Annotation, w.stamp(write))
	return w.client.Patch(types.MergePatchType).Name(name).Body(patch)
}

// update makes the nth timed write. It names no resource version, so it need not wait for the last.
func (w *writer) update(ctx context.Context, n int) error {
	write := uint64(w.objects + n)
	w.mu.Lock()
	floor := w.newest
	w.mu.Unlock()
	began := time.Now()
	version, err := w.send(ctx, w.change(write))

	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil {
		err = fmt.Errorf("writing %s/%s in %s: %w", w.Resource.Resource, w.ObjectName(n%w.objects), w.Namespace, err)
		w.failed++
		if w.firstFailure == nil {
			w.firstFailure = err
		}
		return err
	}
	w.latency.Record(time.Since(began))
	w.acknowledged.Add(write)
	if version <= floor {
		w.wentBack++
	}
	object := n % w.objects
	w.versions[object] = max(w.versions[object], version)
	w.newest = max(w.newest, version)
	return nil
}

// send gives the version at which the server stored a write. The server's own timeout comes first, so that its error is seen.
func (w *writer) send(ctx context.Context, request *rest.Request) (uint64, error) {
	ctx, cancel := context.WithTimeout(link.AsCaller(retry.AsLoad(ctx)), w.run.requestTimeout+retryGrace)
	defer cancel()
	w.Aim(request).Param("timeout", w.run.requestTimeout.String())
	if w.run.retryEarly {
		request.MaxRetries(0)
	}
	reply := request.Do(ctx)
	for w.run.retryEarly && askedToWait(reply.Error()) && measure.Sleep(ctx, earlyRetry) == nil {
		reply = request.Do(ctx)
	}
	body, err := reply.Raw()
	if err != nil {
		return 0, reply.Error()
	}
	stored, err := wire.ReadObject(body)
	return stored.Version, err
}

func askedToWait(err error) bool {
	seconds, _ := apierrors.SuggestsClientDelay(err)
	return seconds > 0
}

// stock is the server's own word on the objects.
type stock struct {
	owed ledger.Owed
	// behind counts objects that are missing, or older than a write that the server acknowledged.
	behind int
}

// takeStock lists the objects. No write may be in flight.
func (w *writer) takeStock(ctx context.Context) (stock, error) {
	s := stock{owed: ledger.Owed{Acknowledged: w.acknowledged}, behind: w.objects}
	options := metav1.ListOptions{LabelSelector: w.Own(watcher.NameLabel)}
	page, err := watcher.List(ctx, w.client, w.Place, options, func(object wire.Object) {
		if !object.Stamped {
			return
		}
		s.owed.Final.Add(object.Stamp.Write)
		if object.Version >= w.versions[object.Stamp.Write%uint64(w.objects)] {
			s.behind--
		}
	})
	if err != nil {
		return stock{}, fmt.Errorf("listing the %s of %s: %w", w.Resource.Resource, w.Namespace, err)
	}
	s.owed.FinalVersion = page.Version
	return s, nil
}
