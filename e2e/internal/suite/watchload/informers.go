package watchload

import (
	"context"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
)

const wastedCase = "No reconcile was wasted"

func informerKind(name string) kind {
	return kind{
		name:     name,
		flags:    unrelatedFlags,
		defaults: map[string]string{"watchers": "10", "rate": "10"},
		gate:     slices.Concat(deliveryGate, []string{"reconciles_per_change", "received_bytes"}),
		start:    func(r *run) scenario { return &informerScenario{unrelatedLoad{run: r}} },
	}
}

// informerScenario is cluster-wide and scoped: controllers of the run's objects, amid writes that are none of their business.
type informerScenario struct{ unrelatedLoad }

func (s *informerScenario) watch(ctx context.Context, target watcher.Target) (watchers, error) {
	group := s.newGroup(ctx, target)
	return group, group.Inform(s.watchers, s.scenario == scoped)
}

func (s *informerScenario) accompany(ctx context.Context) error {
	s.writeUnrelated(ctx)
	return nil
}

func (s *informerScenario) judge(_ context.Context, seen outcome) error {
	s.judgeUnrelated()
	asked := seen.tally.Reconciles
	informers := float64(s.watchers)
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
