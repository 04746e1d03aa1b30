// Package worker runs a run's watchers in pods of the cluster under test.
//
// The tester and its workers talk through ConfigMaps, since the API server is the one address that both can reach:
// the tester writes an order, and each worker answers in a report of its own.
package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/ledger"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/usage"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
)

// Command is the argument that makes the tester's program a worker.
const Command = "worker"

// format changes whenever a worker of another release would misread an order.
const format = 1

const (
	ordersName  = "orders"
	reportLabel = "prowgrid/report"
	messageKey  = "message"

	namespaceVariable = "PROWGRID_NAMESPACE"
	// indexVariable is set by the Job controller.
	indexVariable = "JOB_COMPLETION_INDEX"
)

// order is for every worker. One that asks for nothing else asks for a reading of the clock.
type order struct {
	Format   int          `json:"format"`
	Sequence int          `json:"sequence"`
	Watch    *watchOrder  `json:"watch,omitempty"`
	Settle   *settleOrder `json:"settle,omitempty"`
}

type watchOrder struct {
	Target watcher.Target `json:"target"`
	Share  watcher.Share  `json:"share"`
	// Ahead is how far each worker's clock is ahead of the tester's.
	Ahead []time.Duration `json:"ahead"`
}

type settleOrder struct {
	Owed  ledger.Owed   `json:"owed"`
	Drain time.Duration `json:"drain"`
}

type report struct {
	Worker   int `json:"worker"`
	Sequence int `json:"sequence"`
	// Received is when the order came and Sent when this left, on the worker's clock.
	Received time.Duration `json:"received"`
	Sent     time.Duration `json:"sent"`
	Tally    watcher.Tally `json:"tally,omitzero"`
	Usage    usage.Usage   `json:"usage,omitzero"`
}

func reportName(worker int) string {
	return "report-" + strconv.Itoa(worker)
}

func orderMeta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: ordersName}
}

func reportMeta(worker int) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: reportName(worker), Labels: map[string]string{reportLabel: ""}}
}

// post replaces the message in a ConfigMap.
func post[T order | report](ctx context.Context, configMaps corev1client.ConfigMapInterface, meta metav1.ObjectMeta, message T) error {
	text, err := json.Marshal(message)
	if err == nil {
		mailbox := &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{messageKey: string(text)}}
		_, err = configMaps.Update(ctx, mailbox, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("writing ConfigMap %s: %w", meta.Name, err)
	}
	return nil
}

// letter is a message's text, and when it came.
type letter struct {
	text    []byte
	arrived time.Time
}

// receive gives each message posted to the ConfigMaps that the selectors pick, until ctx ends.
func receive(ctx context.Context, client corev1client.CoreV1Interface, namespace string, selectors metav1.ListOptions) <-chan letter {
	letters := make(chan letter)
	follow(ctx, client, namespace, "configmaps", selectors, &corev1.ConfigMap{}, func(configMap *corev1.ConfigMap, deleted bool) {
		if text := configMap.Data[messageKey]; text != "" && !deleted {
			select {
			case letters <- letter{[]byte(text), time.Now()}:
			case <-ctx.Done():
			}
		}
	})
	return letters
}

// follow calls seen, in the background, for each state of the objects that the selectors pick, until ctx ends.
func follow[T interface {
	*corev1.ConfigMap | *corev1.Pod
	runtime.Object
}](ctx context.Context, client corev1client.CoreV1Interface, namespace, resource string,
	selectors metav1.ListOptions, example T, seen func(object T, deleted bool),
) {
	handle := func(subject any, deleted bool) {
		if last, ok := subject.(cache.DeletedFinalStateUnknown); ok {
			subject = last.Obj
		}
		if object, ok := subject.(T); ok {
			seen(object, deleted)
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(client.RESTClient(), resource, namespace, func(options *metav1.ListOptions) {
			options.LabelSelector = selectors.LabelSelector
			options.FieldSelector = selectors.FieldSelector
		}),
		ObjectType: example,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { handle(object, false) },
			UpdateFunc: func(_, object any) { handle(object, false) },
			DeleteFunc: func(object any) { handle(object, true) },
		},
	})
	go informer.RunWithContext(watcher.ErrorsOnly(ctx))
}
