package run

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
	"github.com/prowgrid/prowgrid/e2e/internal/run/plan"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

// A side is one way to run the job.
type side struct {
	// name stands in messages, as in "side A" or "--rate=5".
	name string
	// args are this side's alone.
	args []string
}

// planSide gives a side's plan, or refuses flags that could not work.
func (r *runner) planSide(ctx context.Context, s side) (plan.Plan, error) {
	own, err := r.split(s.args)
	if err != nil {
		return plan.Plan{}, err
	}
	return r.plan(ctx, r.overrides.With(own))
}

// planAlike plans sides so that only their own flags differ. The sides that are planned later get the same.
func (r *runner) planAlike(ctx context.Context, sides []side) ([]plan.Plan, error) {
	plans, err := r.planEach(ctx, sides)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(plans, plan.Plan.HasNode) {
		r.planner.Place.WithNode = true
	} else {
		r.shareNamespace(ctx, plans)
	}
	plans, err = r.planEach(ctx, sides)
	if err != nil {
		return nil, err
	}
	seen := map[string]side{}
	for i, p := range plans {
		if other, found := seen[p.Key()]; found && !slices.Equal(other.args, sides[i].args) {
			return nil, fmt.Errorf("%w: %s and %s are written differently, but come to the same flags. "+
				"To compare like with like on purpose, give both sides of ab the same words", plan.ErrFlags, other.name, sides[i].name)
		}
		seen[p.Key()] = sides[i]
	}
	return plans, nil
}

func (r *runner) planEach(ctx context.Context, sides []side) (plans []plan.Plan, err error) {
	plans = make([]plan.Plan, len(sides))
	for i, s := range sides {
		plans[i], err = r.planSide(ctx, s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return plans, nil
}

// shareNamespace saves the five seconds that a namespace takes to go, after every run. It changes nothing unless every side accepts it.
func (r *runner) shareNamespace(ctx context.Context, plans []plan.Plan) {
	shared := plan.Overrides{Tester: plan.Flags{kubetest2.NewFlag("namespace", "default")}}
	for _, p := range plans {
		if p.TesterFlags.Has("namespace") || !r.planner.TesterAccepts(ctx, slices.Concat(p.TesterFlags, shared.Tester)) {
			return
		}
	}
	r.overrides = r.overrides.With(shared)
}

// keepLimits holds every side to the limits that the first has by default.
// A tester lifts a published limit once the load is past what was published, and the load would then seem to hold.
func (r *runner) keepLimits(ctx context.Context, first plan.Plan) {
	for _, name := range slices.Sorted(maps.Keys(first.Needs.Flags)) {
		limit := kubetest2.NewFlag(name, first.Needs.Flags[name])
		isDefault := strings.HasSuffix(name, "-limit") && !first.TesterFlags.Has(name)
		isSet := limit.Value.Text != "0" && limit.Value.Text != "0s"
		// The limit of another workload has a default too, and the tester refuses it.
		if isDefault && isSet && r.planner.TesterAccepts(ctx, slices.Concat(first.TesterFlags, plan.Flags{limit})) {
			r.overrides.Tester = append(r.overrides.Tester, limit)
		}
	}
}

// notOneSides are the tester's flags that would keep it from running where the deployer says.
var notOneSides = []string{"help", "version", "kubeconfig", "context", "print-role"}

// split gives each of a side's flags to the tester if it has such a flag, and else to the deployer.
// --deployer-flag=--image=X is for a flag that both have.
func (r *runner) split(args []string) (own plan.Overrides, err error) {
	for _, arg := range args {
		inner, forDeployer := strings.CutPrefix(arg, "--deployer-flag=")
		flags, err := plan.ParseFlags(kubetest2.Tester, inner)
		if err != nil {
			return own, err
		}
		name := flags[0].Name
		to, repeats := &own.Tester, r.planner.TesterRepeats(name)
		if forDeployer || !r.planner.TesterHas(name) {
			to, repeats = &own.Deployer, clusterflags.Repeats(name)
		}
		switch {
		case flags.Has(plan.StepFlags...), flags.Has(notOneSides...):
			return own, fmt.Errorf("%w: %s cannot be one side's: prowgrid runs the steps and keeps the results itself", plan.ErrFlags, inner)
		case to.Has(name) && !repeats:
			return own, fmt.Errorf("%w: it has --%s twice; was one meant for the other side?", plan.ErrFlags, name)
		}
		*to = append(*to, flags...)
	}
	return own, nil
}
