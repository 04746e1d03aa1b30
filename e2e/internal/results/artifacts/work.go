package artifacts

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
)

// work runs the steps of one stage side by side, and counts them.
type work struct {
	ctx   context.Context
	group errgroup.Group

	counting sync.Mutex
	done     int
	report   func(done int)
}

func newWork(ctx context.Context, stage Stage, total int, progress func(stage Stage, done, total int)) *work {
	w := &work{ctx: ctx, report: func(done int) {
		if progress != nil {
			progress(stage, done, total)
		}
	}}
	w.group.SetLimit(fetchers)
	return w
}

func (w *work) start(step func()) {
	w.group.Go(func() error {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		step()
		w.counting.Lock()
		defer w.counting.Unlock()
		w.done++
		w.report(w.done)
		return w.ctx.Err()
	})
}

func (w *work) wait() error { return w.group.Wait() }
