package objects

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/manifest"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

const (
	// A kind is served a moment after its definition is made.
	definitionPatience = 30 * time.Second
	shortPoll          = 200 * time.Millisecond
)

// Load is a run's objects.
type Load struct {
	survey  *Survey
	session *tester.Session
	catalog *manifest.Catalog
	// SendingPod is called just before a Pod of the manifests is sent.
	SendingPod func(types.NamespacedName)

	// items are the objects of all the iterations, in order, but for the shared ones.
	items []*item
	board *board

	// life bounds the watches, and fail breaks the run off.
	life     context.Context
	fail     context.CancelCauseFunc
	followed sync.Map
	// owners remembers which of the pods' owners are the run's.
	owners map[types.UID]bool
}

// NewLoad makes nothing yet. Its watches end with life.
func NewLoad(life context.Context, fail context.CancelCauseFunc, session *tester.Session, survey *Survey) *Load {
	return &Load{
		survey:  survey,
		session: session,
		catalog: manifest.NewCatalog(session.Client.Core),
		board:   newBoard(session),
		life:    life,
		fail:    fail,
		owners:  map[types.UID]bool{},
	}
}

// Count is the number of objects in a round.
func (l *Load) Count() int { return len(l.items) }

func (l *Load) makeShared(ctx context.Context, shared *item) error {
	lines := l.board.begin([]*item{shared})
	if err := l.create(ctx, lines[0]); err != nil {
		return err
	}
	// A claim that waits for its first pod is not ready, and need not be. A kind must be served.
	if shared.resource.Resource != "customresourcedefinitions" {
		return nil
	}
	_, err := l.board.await(ctx)
	return err
}

// Make creates a round's objects at the rate, and waits until all are ready. It gives the number of pods that they have made.
func (l *Load) Make(ctx context.Context, rate float64) (pacing measure.Pacing, pods int, err error) {
	lines := l.board.begin(l.items)
	l.board.measure(lines)
	created := make([]chan struct{}, len(lines))
	for i := range created {
		created[i] = make(chan struct{})
	}
	pacing = measure.Pace(ctx, len(lines), rate, func(i int) error {
		defer close(created[i])
		if lines[i].follows {
			<-created[i-1]
		}
		err := l.create(ctx, lines[i])
		if err != nil {
			l.fail(err)
		}
		return err
	})
	if err := context.Cause(ctx); err != nil {
		return pacing, 0, err
	}
	pods, err = l.board.await(ctx)
	return pacing, pods, err
}

func (l *Load) create(ctx context.Context, line *line) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if line.isPod() {
		l.SendingPod(line.NamespacedName)
	}
	l.board.sending(line)
	made, err := l.session.Make(ctx, line.resource, line.NamespacedName, line.body)
	for began := time.Now(); apierrors.IsNotFound(err) && time.Since(began) < definitionPatience && measure.Sleep(ctx, shortPoll) == nil; {
		l.board.sending(line)
		made, err = l.session.Make(ctx, line.resource, line.NamespacedName, line.body)
	}
	if err != nil {
		return fmt.Errorf("%s: creating %s: %w", line.where, line.key, err)
	}
	if l.board.created(line, made, time.Now()) {
		return nil
	}
	return l.follow(line.resource)
}

// followEarly opens the watch that a resource is likely to need, so that connecting is no part of its first object's time.
func (l *Load) followEarly(resource manifest.Resource) {
	kind := figureKind(resource.Kind)
	if !resource.HasStatus || kind == podKind || slices.Contains(readyAtOnce, kind) {
		return
	}
	// It may not be served yet. Any other error comes again if the watch is needed.
	if l.follow(resource) != nil {
		l.followed.Delete(resource)
	}
}

// follow begins to watch a resource, unless it does so already.
func (l *Load) follow(resource manifest.Resource) error {
	if _, already := l.followed.LoadOrStore(resource, true); already {
		return nil
	}
	follow, err := l.session.Follow(l.life, tester.Feed{
		Resource: resource.Resource,
		Aim: func(request *rest.Request) *rest.Request {
			return resource.Request(request, l.session.GivenNamespace()).Param("labelSelector", l.session.Selector())
		},
		List: func(reply rest.Result) (string, error) {
			list, err := manifest.Reply(reply)
			if err != nil {
				return "", err
			}
			if !list.IsList() { // An aggregated server may write no items as null.
				return list.GetResourceVersion(), nil
			}
			return list.GetResourceVersion(), list.EachListItem(func(item runtime.Object) error {
				// A list of a built-in kind leaves the kind out of its items.
				object := item.(*unstructured.Unstructured)
				object.SetGroupVersionKind(resource.GroupVersion().WithKind(resource.Kind))
				l.board.see(resource, watch.Modified, object, time.Now())
				return nil
			})
		},
		Events: manifest.Events,
		See: func(event watch.Event, now time.Time) {
			if object, ok := event.Object.(*unstructured.Unstructured); ok {
				l.board.see(resource, event.Type, object, now)
			}
		},
	})
	if err != nil {
		return err
	}
	go func() {
		if err := follow(); err != nil {
			l.fail(err)
		}
	}()
	return nil
}

// Remove deletes a round's objects at the rate, the last first, and gives the time that each took to go.
// deletingPod is called just before a Pod of the manifests is deleted.
func (l *Load) Remove(ctx context.Context, rate float64, deletingPod func(types.NamespacedName)) (measure.Samples, error) {
	items := slices.Clone(l.items)
	slices.Reverse(items)
	took := make(measure.Samples, len(items))
	measure.Pace(ctx, len(items), rate, func(i int) error {
		if items[i].isPod() {
			deletingPod(items[i].NamespacedName)
		}
		began := time.Now()
		err := l.remove(ctx, items[i])
		took[i] = time.Since(began)
		if err != nil {
			l.fail(fmt.Errorf("deleting %s: %w", items[i].key, err))
		}
		return err
	})
	return took, context.Cause(ctx)
}

func (l *Load) remove(ctx context.Context, old *item) error {
	api := l.session.Client.Core
	err := old.resource.Request(api.Delete(), old.Namespace).Name(old.Name).Param("propagationPolicy", "Background").Do(ctx).Error()
	for began := time.Now(); err == nil; {
		var held *unstructured.Unstructured
		held, err = manifest.Reply(old.resource.Request(api.Get(), old.Namespace).Name(old.Name).Do(ctx))
		if err == nil && measure.Sleep(ctx, max(shortPoll, time.Since(began)/8)) != nil {
			return fmt.Errorf("it is still there, with the finalizers %q", held.GetFinalizers())
		}
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Owns tells whether a pod, or one of its owners, comes from the run's objects. It is not safe for concurrent use.
func (l *Load) Owns(ctx context.Context, object metav1.Object) bool {
	if object.GetLabels()[tester.RunLabel] == l.session.ID || l.session.OwnsNamespace(object.GetNamespace()) {
		return true
	}
	if object.GetNamespace() != l.session.GivenNamespace() {
		return false
	}
	return slices.ContainsFunc(object.GetOwnerReferences(), func(reference metav1.OwnerReference) bool {
		ours, known := l.owners[reference.UID]
		if !known {
			// Owners can form a ring.
			l.owners[reference.UID] = false
			owner, err := l.owner(ctx, object.GetNamespace(), reference)
			ours = err == nil && l.Owns(ctx, owner)
			l.owners[reference.UID] = ours
		}
		return ours
	})
}

func (l *Load) owner(ctx context.Context, namespace string, reference metav1.OwnerReference) (metav1.Object, error) {
	resource, known, err := l.catalog.OfKind(ctx, schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind))
	if !known {
		return nil, cmp.Or(err, fmt.Errorf("the cluster has no kind %s", reference.Kind))
	}
	return manifest.Reply(resource.Request(l.session.Client.Core.Get(), namespace).Name(reference.Name).Do(ctx))
}
