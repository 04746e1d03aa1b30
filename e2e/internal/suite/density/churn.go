package density

import (
	"context"
	"fmt"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
)

// churn deletes all the pods and makes them again, --churn-cycles times, both at --rate.
func (r *run) churn(ctx context.Context) error {
	if r.churnCycles == 0 {
		return nil
	}
	var deletions, startups measure.Samples
	for cycle := 1; cycle <= r.churnCycles; cycle++ {
		r.cycle.Store(int64(cycle))
		next := measured + round(cycle)
		old := next - 1
		err := r.maker.remove(ctx, old)
		if err == nil {
			_, err = r.maker.start(ctx, next)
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
	r.Session.Record(func(out *result.Result) { out.Check(churnCase, nil, figures...) })
	return nil
}
