package watchload

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/ledger"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/link"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/wire"
)

const (
	payloadKey = "payload"
	// Objects take different slices of this much random text, so that a list does not compress to nothing.
	payloadSpread = 256 << 10
	// creating bounds the creates in flight, which are not timed.
	creating = 16
	// retryGrace is a write's time beyond --request-timeout, for waiting as Retry-After asks.
	retryGrace = 10 * time.Second
)

// writer changes the objects of one namespace in turn, and remembers which writes the server acknowledged.
type writer struct {
	client    rest.Interface
	namespace string
	objects   int
	size      int
	timeout   time.Duration
	origin    time.Time
	text      string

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

// newWriter makes a namespace and a writer for it.
func (r *run) newWriter(ctx context.Context, suffix string, objects int) (*writer, error) {
	namespace, err := r.session.Namespace(ctx, suffix)
	if err != nil {
		return nil, err
	}
	client, err := r.pool.Client()
	if err != nil {
		return nil, err
	}
	return &writer{
		client:    client.RESTClient(),
		namespace: namespace,
		objects:   objects,
		size:      r.objectSize,
		timeout:   r.requestTimeout,
		origin:    r.origin,
		text:      rand.String(r.objectSize + payloadSpread),
		versions:  make([]uint64, objects),
	}, nil
}

// create makes the objects from first up to end.
func (w *writer) create(ctx context.Context, first, end int) error {
	creates, ctx := errgroup.WithContext(ctx)
	creates.SetLimit(creating)
	for object := first; object < end && ctx.Err() == nil; object++ {
		creates.Go(func() error {
			body := w.configMap(uint64(object))
			if err := w.client.Post().Namespace(w.namespace).Resource("configmaps").Body(body).Do(ctx).Error(); err != nil {
				return fmt.Errorf("creating ConfigMap %s/%s: %w", w.namespace, body.Name, err)
			}
			return nil
		})
	}
	return creates.Wait()
}

// configMap is what a write sends, stamped with this moment.
func (w *writer) configMap(write uint64) *corev1.ConfigMap {
	object := int(write % uint64(w.objects))
	name, start := watcher.ObjectName(object), object*w.size%payloadSpread
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Labels:      map[string]string{watcher.NameLabel: name},
			Annotations: map[string]string{ledger.Annotation: ledger.Stamp{Write: write, Sent: time.Since(w.origin)}.String()},
		},
		Data: map[string]string{payloadKey: w.text[start : start+w.size]},
	}
}

// update makes the nth timed write. It names no resource version, so it need not wait for the last.
func (w *writer) update(ctx context.Context, n int) error {
	write := uint64(w.objects + n)
	w.mu.Lock()
	floor := w.newest
	w.mu.Unlock()
	began := time.Now()
	body := w.configMap(write)
	version, err := w.send(ctx, w.client.Put().Name(body.Name), body)

	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil {
		err = fmt.Errorf("writing ConfigMap %s/%s: %w", w.namespace, body.Name, err)
		if w.failed++; w.firstFailure == nil {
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
	w.versions[object], w.newest = max(w.versions[object], version), max(w.newest, version)
	return nil
}

// send gives the version at which the server stored body. The server's own timeout comes first, so that its error is seen.
func (w *writer) send(ctx context.Context, request *rest.Request, body *corev1.ConfigMap) (uint64, error) {
	ctx, cancel := context.WithTimeout(link.AsCaller(ctx), w.timeout+retryGrace)
	defer cancel()
	var stored corev1.ConfigMap
	err := request.Namespace(w.namespace).Resource("configmaps").Param("timeout", w.timeout.String()).Body(body).Do(ctx).Into(&stored)
	if err != nil {
		return 0, err
	}
	return wire.ParseVersion(stored.ResourceVersion)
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
	page, err := watcher.List(ctx, w.client, w.namespace, metav1.ListOptions{LabelSelector: watcher.NameLabel}, func(object wire.Object) {
		if !object.Stamped {
			return
		}
		s.owed.Final.Add(object.Stamp.Write)
		if object.Version >= w.versions[object.Stamp.Write%uint64(w.objects)] {
			s.behind--
		}
	})
	if err != nil {
		return stock{}, fmt.Errorf("listing the ConfigMaps of %s: %w", w.namespace, err)
	}
	s.owed.FinalVersion = page.Version
	return s, nil
}
