package density

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
)

// churn deletes all the pods and makes them again, --churn-cycles times, both at --rate.
func (r *run) churn(ctx context.Context, fail context.CancelCauseFunc) error {
	if r.churnCycles == 0 {
		return nil
	}
	var deletions, startups measure.Samples
	for cycle := 1; cycle <= r.churnCycles; cycle++ {
		r.cycle.Store(int64(cycle))
		next := measured + round(cycle)
		old := next - 1
		err := r.deleteRound(ctx, fail, old)
		if err == nil {
			_, err = r.startRound(ctx, fail, next)
		}
		if err != nil {
			return fmt.Errorf("in churn cycle %d: %w", cycle, err)
		}
		deletions = append(deletions, spans(r.tracker.timelines(old), deleting, gone)...)
		startups = append(startups, spans(r.tracker.timelines(next), sent, started)...)
		if old != measured {
			r.tracker.forget(old)
		}
	}
	if r.goal >= started {
		if err := measure.Sleep(ctx, exitNoticedWithin); err != nil {
			return err
		}
	}
	figures := slices.Concat(
		[]result.Figure{result.Measured("pods_churned", "", result.Neither, float64(len(deletions)))},
		measure.Latencies("deletion", deletions, 0),
		measure.Latencies("churn_startup", startups, 0),
	)
	r.Session.Record(func(out *result.Run) { out.Check(churnCase, nil, figures...) })
	return nil
}

// deleteRound deletes a round's pods at the rate, and waits until they have gone.
func (r *run) deleteRound(ctx context.Context, fail context.CancelCauseFunc, old round) error {
	r.tracker.dismiss(old)
	lines := r.tracker.timelines(old)
	measure.Pace(ctx, len(lines), r.Rate, func(i int) error {
		name := lines[i].name
		r.tracker.deleting(name)
		err := r.api.Delete().Namespace(name.Namespace).Resource("pods").Name(name.Name).Do(ctx).Error()
		if err != nil && !apierrors.IsNotFound(err) {
			fail(fmt.Errorf("deleting pod %s: %w", name, err))
		}
		return err
	})
	return r.tracker.await(ctx, old, gone)
}
