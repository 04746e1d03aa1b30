package watchload

import (
	"context"
	"slices"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
)

const slowCase = "Slow watchers caught up"

var slowKind = kind{
	name:  slowWatcher,
	flags: slices.Concat(oneEachFlags, []string{"slow-watchers"}),
	gate:  slices.Concat(deliveryGate, []string{"delivery_after_stall_p99_ms"}),
	start: func(r *run) scenario { return &slowScenario{run: r} },
}

// slowScenario adds watchers that stall for the middle third of the run. The first third is the healthy watchers' baseline.
type slowScenario struct {
	*run
	slow  *watcher.Group
	stall func(time.Duration)
}

func (s *slowScenario) watch(ctx context.Context, target watcher.Target) (watchers, error) {
	target.CalmWrites = uint64(s.objects + s.writesAt(s.rate)/3)
	healthy, err := s.run.watch(ctx, target)
	if err != nil {
		return nil, err
	}
	s.slow = s.newGroup(ctx, target)
	s.stall, err = s.slow.WatchSlowly(s.slowWatchers)
	return healthy, err
}

func (s *slowScenario) accompany(ctx context.Context) error {
	if err := measure.Sleep(ctx, s.duration/3); err != nil {
		return err
	}
	s.session.Logf("stalling %d watchers for %s", s.slowWatchers, (s.duration / 3).Round(time.Millisecond))
	s.stall(s.duration / 3)
	return nil
}

func (s *slowScenario) judge(ctx context.Context, seen outcome) error {
	slow, err := s.slow.Settle(ctx, seen.stock.owed, s.drain)
	if err != nil {
		return err
	}
	figures := []result.Figure{
		count("slow_watches_dropped", result.Neither, slow.Ended),
		count("slow_watches_expired", result.Neither, slow.Expired),
		count("slow_relists", result.Neither, slow.Relists),
		count("slow_events_missed", result.Neither, slow.Missed),
		count("slow_events_missed_silently", result.Higher, slow.MissedSilently).WithLimit(0),
		count("slow_watchers_in_wrong_state", result.Higher, slow.WrongState).WithLimit(0),
	}
	s.check(slowCase, explain(result.Breaches(figures...), slow), figures...)
	for _, percentile := range []int{50, 99} {
		s.note(measure.Latency("delivery_before_stall", percentile, seen.tally.Calm))
		s.note(measure.Latency("delivery_after_stall", percentile, seen.tally.Later))
	}
	return nil
}
