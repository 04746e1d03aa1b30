package watchload

import (
	"context"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
)

const (
	churnCase  = "Unrelated writes kept their pace"
	wastedCase = "No reconcile was wasted"
)

// informerScenario is cluster-wide and scoped: controllers of the run's objects, amid writes that are none of their business.
type informerScenario struct {
	*run
	unrelated *writer
	churn     measure.Pacing
}

func (s *informerScenario) populate(ctx context.Context) (err error) {
	if s.unrelated, err = s.newWriter(ctx, "unrelated", s.unrelatedObjects); err != nil {
		return err
	}
	if err := s.unrelated.create(ctx, 0, s.unrelatedObjects); err != nil {
		return err
	}
	return s.run.populate(ctx)
}

func (s *informerScenario) watch(ctx context.Context, target watcher.Target) (watchers, error) {
	group := s.newGroup(ctx, target)
	return group, group.Inform(s.watchers, s.scenario == scoped)
}

func (s *informerScenario) accompany(ctx context.Context) error {
	s.churn = s.write(ctx, s.unrelated, s.unrelatedRate)
	return nil
}

func (s *informerScenario) judge(_ context.Context, seen outcome) error {
	s.check(churnCase, s.unrelated.shortfall(s.churn), count("unrelated_writes", result.Neither, s.churn.Accepted))
	asked, informers := seen.tally.Reconciles, float64(s.watchers)
	figures := []result.Figure{
		count("reconciles_wasted", result.Higher, asked.Wasted),
		count("reconciles", result.Higher, asked.Total),
		result.Measured("reconciles_per_change", "", result.Higher, float64(asked.Total)/float64(seen.tally.Expected)),
		result.Measured("informer_cache_objects", "", result.Higher, float64(asked.CachedObjects)/informers),
		result.Measured("informer_cache_bytes", "", result.Higher, float64(asked.CachedBytes)/informers),
	}
	if s.scenario == clusterWide {
		s.skip(wastedCase, "cluster-wide is there to show the waste", figures...)
		return nil
	}
	figures[0] = figures[0].WithLimit(0)
	s.checkLimits(wastedCase, figures...)
	return nil
}
