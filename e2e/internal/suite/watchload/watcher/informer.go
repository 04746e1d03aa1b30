package watcher

import (
	"context"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/ledger"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/wire"
)

// Reconciles is what informers asked of their controllers, and what they hold.
type Reconciles struct {
	// Total counts handler calls after the first list, and Wasted those for objects that are not the controller's.
	Total  uint64 `json:"total"`
	Wasted uint64 `json:"wasted"`
	// CachedObjects and CachedBytes, as they were sent, are summed over the informers.
	CachedObjects uint64 `json:"cachedObjects"`
	CachedBytes   uint64 `json:"cachedBytes"`
}

// Inform adds client-go informers, each standing for a controller of all the objects, and returns once they are watching.
// A scoped informer asks for the objects' namespace and label; any other takes every object of the resource in the cluster.
func (g *Group) Inform(count int, scoped bool) error {
	var starts errgroup.Group
	starts.SetLimit(opening)
	for n := range count {
		starts.Go(func() error {
			if err := g.startInformer(scoped); err != nil {
				return fmt.Errorf("starting informer %d: %w", n, err)
			}
			return nil
		})
	}
	return starts.Wait()
}

// source is what an informer lists and watches.
func (g *Group) source(scoped bool) (*cache.ListWatch, error) {
	namespace, selector := metav1.NamespaceAll, ""
	if scoped {
		namespace = g.target.Namespace
		selector = g.target.Own(NameLabel)
	}
	if _, untyped := g.target.example().(*unstructured.Unstructured); untyped {
		client, err := g.pool.Dynamic()
		if err != nil {
			return nil, err
		}
		return ListWatch(client.Resource(g.target.Resource).Namespace(namespace), selector), nil
	}
	client, err := g.pool.Client()
	if err != nil {
		return nil, err
	}
	narrow := func(options *metav1.ListOptions) { options.LabelSelector = selector }
	return cache.NewFilteredListWatchFromClient(client.RESTClient(), g.target.Resource.Resource, namespace, narrow), nil
}

// ListWatch feeds an informer of any resource. client-go's dynamicinformer would link the informers of every API type.
func ListWatch(objects dynamic.ResourceInterface, selector string) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector = selector
			return objects.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return objects.Watch(ctx, options)
		},
	}
}

func (g *Group) startInformer(scoped bool) error {
	source, err := g.source(scoped)
	if err != nil {
		return err
	}
	account := g.enrol(ledger.ForAll(g.target.Objects))
	starting, giveUp := context.WithCancelCause(g.ctx)
	defer giveUp(nil)
	watching := make(chan struct{})
	var informer cache.SharedIndexInformer
	noteList := func(first bool) {
		if first && informer.HasSynced() {
			account.Relisted()
		}
	}
	informer = cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := source.ListWithContext(ctx, options)
			noteList(err == nil && options.Continue == "")
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			events, err := source.WatchWithContext(ctx, options)
			if err != nil {
				return nil, err
			}
			noteList(options.SendInitialEvents != nil && *options.SendInitialEvents)
			select {
			case <-watching:
				// An informer watches again only when its last watch has ended.
				g.noteEnd(io.EOF)
			default:
				close(watching)
			}
			return g.tap(events, account), nil
		},
	}, g.target.example(), 0, nil)
	err = informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) {
		g.noteError(err)
		if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			giveUp(err)
		}
	})
	if err != nil {
		return err
	}
	handler, err := informer.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(object any, inFirstList bool) {
			if !inFirstList {
				g.reconcile(object, account)
			}
		},
		UpdateFunc: func(_, object any) { g.reconcile(object, account) },
		DeleteFunc: func(object any) { g.reconcile(object, account) },
	})
	if err != nil {
		return err
	}
	g.mu.Lock()
	g.caches = append(g.caches, informer.GetStore())
	g.mu.Unlock()
	g.running.Go(func() { informer.RunWithContext(ErrorsOnly(g.ctx)) })

	if cache.WaitForCacheSync(starting.Done(), handler.HasSynced) {
		select {
		case <-watching:
			return nil
		case <-starting.Done():
		}
	}
	return context.Cause(starting)
}

// ErrorsOnly keeps an informer from logging anything less, such as the end of its watch when it is stopped.
func ErrorsOnly(ctx context.Context) context.Context {
	return klog.NewContext(ctx, klog.Background().V(1))
}

// tap enters events as they reach the informer. Its handlers could not tell them from the results of a relist.
func (g *Group) tap(events watch.Interface, account *ledger.Account) watch.Interface {
	return watch.Filter(events, func(event watch.Event) (watch.Event, bool) {
		if object, ours := g.recognise(event.Object); ours && event.Type == watch.Modified {
			g.deliver(account, object.Stamp, object.Version)
		}
		return event, true
	})
}

func (g *Group) reconcile(subject any, account *ledger.Account) {
	object, ours := g.recognise(subject)
	g.mu.Lock()
	g.tally.Reconciles.Total++
	if !ours {
		g.tally.Reconciles.Wasted++
	}
	g.mu.Unlock()
	if ours {
		account.Hold(object.State())
	}
}

func (g *Group) recognise(subject any) (object wire.Object, ours bool) {
	meta, ok := subject.(metav1.Object)
	if !ok || meta.GetNamespace() != g.target.Namespace || !strings.HasPrefix(meta.GetName(), g.target.Prefix) {
		return object, false
	}
	object.Stamp, object.Stamped = ledger.ParseStamp([]byte(meta.GetAnnotations()[ledger.Annotation]))
	version, err := wire.ParseVersion(meta.GetResourceVersion())
	object.Version = version
	return object, object.Stamped && err == nil
}

func (r *Reconciles) addCache(store cache.Store) {
	for _, object := range store.List() {
		r.CachedObjects++
		switch object := object.(type) {
		case interface{ Size() int }:
			r.CachedBytes += uint64(object.Size())
		case *unstructured.Unstructured:
			// It came as JSON.
			text, _ := object.MarshalJSON()
			r.CachedBytes += uint64(len(text))
		}
	}
}
