package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/link"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/usage"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
	"github.com/prowgrid/prowgrid/internal/version"
)

// ErrNotAWorker is the error for a worker that was not started by a run's Job.
var ErrNotAWorker = errors.New("workers are started by --workers, not by hand")

// Serve is the work of a worker's pod. It lasts until ctx ends.
func Serve(ctx context.Context) error {
	namespace := os.Getenv(namespaceVariable)
	index, err := strconv.Atoi(os.Getenv(indexVariable))
	if err != nil || index < 0 || namespace == "" {
		return ErrNotAWorker
	}
	config, err := rest.InClusterConfig()
	if err != nil {
		return err
	}
	config.UserAgent = "prowgrid-watch-load-worker/" + version.String()
	client, err := link.NewPool(config).Client()
	if err != nil {
		return err
	}
	ctx = retry.Counted(ctx, new(retry.Counts))
	w := &worker{index: index, config: config, origin: time.Now()}
	orders := receive(ctx, client, namespace, metav1.ListOptions{FieldSelector: "metadata.name=" + ordersName})
	for {
		select {
		case <-ctx.Done():
			return nil
		case letter := <-orders:
			answer, err := w.obey(ctx, letter)
			if err != nil {
				return err
			}
			if answer == nil {
				continue
			}
			answer.Sent = time.Since(w.origin)
			if err := post(ctx, client.ConfigMaps(namespace), reportMeta(index), *answer); err != nil {
				return err
			}
		}
	}
}

type worker struct {
	index  int
	config *rest.Config
	origin time.Time

	done  int
	group *watcher.Group
	used  func() usage.Usage
}

// obey gives no report for an order already done, which a relist shows again.
func (w *worker) obey(ctx context.Context, letter letter) (*report, error) {
	var next order
	err := json.Unmarshal(letter.text, &next)
	switch {
	case next.Format != format:
		return nil, fmt.Errorf("the tester's orders have format %d, but this worker (%s) reads format %d: "+
			"build --worker-image from the tester's release",
			next.Format, version.String(), format)
	case err != nil:
		return nil, fmt.Errorf("reading an order: %w", err)
	case next.Sequence <= w.done:
		return nil, nil
	}
	w.done = next.Sequence
	answer := &report{Worker: w.index, Sequence: next.Sequence, Received: letter.arrived.Sub(w.origin)}
	switch {
	case next.Watch != nil && w.index < len(next.Watch.Ahead):
		w.group = watcher.NewGroup(ctx, w.config, next.Watch.Target, w.origin.Add(next.Watch.Ahead[w.index]))
		err = w.group.WatchOneEach(next.Watch.Share.Part(w.index, len(next.Watch.Ahead)))
		w.used = usage.Start()
	case next.Settle != nil && w.group == nil:
		err = errors.New("told to report on watches that this pod never opened")
	case next.Settle != nil:
		answer.Tally, err = w.group.Settle(ctx, next.Settle.Owed, next.Settle.Drain)
		answer.Usage = w.used()
	}
	return answer, err
}
