package tester

import (
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/observe"
)

// Observe records what can explain the figures of a load that begins now, until finish is called or the suite's Run returns.
// A run calls it once.
func (s *Session) Observe(ctx context.Context, load observe.Load) (finish func()) {
	if len(load.Nodes) == 0 && slices.Contains(s.opts.profile, observe.Kubelet) {
		s.Warnf("no profile of the kubelet: this load starts no pods on a real node")
	}
	s.finishObserving = s.observer.Start(ctx, load)
	return s.finishObserving
}

// observingRules are the rights that --profile and --metric need.
func observingRules(opts options) []rbacv1.PolicyRule {
	components := opts.profile
	var rules []rbacv1.PolicyRule
	if slices.Contains(components, observe.APIServer) || slices.Contains(components, observe.Scheduler) {
		rules = append(rules, rbacv1.PolicyRule{NonResourceURLs: []string{"/debug/pprof/*"}, Verbs: []string{"get"}})
	}
	if slices.Contains(components, observe.Kubelet) || opts.metrics.Reads(observe.Kubelet) {
		rules = append(rules, Allow("nodes/proxy", "get"))
	}
	return rules
}
