package run

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
)

var sideNames = [2]string{"A", "B"}

// sharedNamespace saves the five seconds that a namespace takes to go, after every run.
const sharedNamespace = "--namespace=default"

// planSides gives each side's plan, or refuses flags that could not work. It starts nothing.
func planSides(ctx context.Context, d *driver, pl planner, options ABOptions) (plans [2]plan, err error) {
	defaults, err := pl.probe(ctx, nil)
	if err != nil {
		return plans, err
	}
	if defaults == nil || defaults.Flags == nil {
		return plans, fmt.Errorf("%s is older than this prowgrid; install the two from one release", d.tester)
	}
	isTesters := func(name string) bool {
		_, found := defaults.Flags[name]
		return found
	}
	for side, flags := range options.Sides {
		testerFlags, deployerFlags, err := splitSide(flags, isTesters)
		if err != nil {
			return plans, err
		}
		own := options.Options
		own.TesterArgs = slices.Concat(own.TesterArgs, testerFlags)
		own.DeployerArgs = slices.Concat(own.DeployerArgs, deployerFlags)
		plans[side], err = pl.plan(ctx, own)
		if err != nil {
			return plans, err
		}
	}
	// The sides get like clusters, so that only their flags differ.
	needsNode := slices.ContainsFunc(plans[:], func(p plan) bool { return p.needsNode() || p.asksForNode() })
	for side := range plans {
		pl.fitCluster(&plans[side], needsNode)
		if err := d.checkSide(ctx, plans[side]); err != nil {
			return plans, fmt.Errorf("side %s: %w", sideNames[side], err)
		}
	}
	if !slices.Equal(options.Sides[0], options.Sides[1]) && alike(plans[0], plans[1]) {
		return plans, fmt.Errorf("%w: the sides are written differently, but come to the same flags. "+
			"To compare like with like on purpose, give both the same words", ErrFlags)
	}
	if !needsNode {
		shareNamespace(ctx, pl, &plans)
	}
	return plans, nil
}

// splitSide gives each of a side's flags to the tester if it has such a flag, and else to the deployer.
// --deployer-flag=--image=X is for a flag that both have.
func splitSide(flags args, isTesters func(name string) bool) (tester, deployer args, err error) {
	for _, flag := range flags {
		inner, forDeployer := strings.CutPrefix(flag, "--deployer-flag=")
		if forDeployer || !isTesters(flagName(flag)) {
			deployer = append(deployer, inner)
		} else {
			tester = append(tester, flag)
		}
	}
	if err := checkSideFlags(tester, func(name string) bool { return !slices.Contains(repeatable, name) }); err != nil {
		return nil, nil, err
	}
	return tester, deployer, checkSideFlags(deployer, func(name string) bool { return !clusterflags.Repeats(name) })
}

func checkSideFlags(flags args, takesOne func(name string) bool) error {
	if err := oneWordEach(flags); err != nil {
		return err
	}
	for _, flag := range flags {
		name := flagName(flag)
		switch {
		case slices.Contains(stepFlags, name), slices.Contains([]string{"help", "version", "kubeconfig", "print-role"}, name):
			return fmt.Errorf("%w: %s cannot be one side's: ab runs the steps and keeps the results itself", ErrFlags, flag)
		case takesOne(name) && len(flags)-len(flags.without(name)) > 1:
			return fmt.Errorf("%w: one side has --%s twice; was one meant for the other side?", ErrFlags, name)
		}
	}
	return nil
}

// repeatable are the flags that every tester takes more than once.
var repeatable = []string{"gate", "limit", "profile"}

// checkSide also has the deployer check its flags' values, by a call that has no step.
func (d *driver) checkSide(ctx context.Context, p plan) error {
	if err := d.checkPlan(ctx, p); err != nil {
		return err
	}
	stepless := p.deployerArgs.without("build", "pre-test-cmd", "post-test-cmd", "load-image", "postgres-image", "watch-load-image")
	return d.check(ctx, append(stepless, "--artifacts="+d.dir+"/check"))
}

// alike reports whether two plans would run the same thing.
func alike(a, b plan) bool {
	return a.needs != nil && b.needs != nil && maps.Equal(a.needs.Flags, b.needs.Flags) && likeClusters(a.deployerArgs, b.deployerArgs)
}

// likeClusters compares the cluster's flags by value, so that a default that is written out makes no difference.
func likeClusters(a, b args) bool {
	isOther := func(name string) bool { return !clusterflags.Has(name) }
	return maps.Equal(a.cluster().Values(), b.cluster().Values()) && slices.Equal(settled(a.only(isOther)), settled(b.only(isOther)))
}

func sameCluster(a, b plan) bool {
	return slices.Equal(settled(a.deployerArgs), settled(b.deployerArgs))
}

// settled orders a deployer's flags by name, without those that only repeat the one before.
func settled(flags args) args {
	sorted := slices.Clone(flags)
	slices.SortStableFunc(sorted, func(x, y string) int { return strings.Compare(flagName(x), flagName(y)) })
	return slices.Compact(sorted)
}

// sameMachine reports whether the plans differ only in what a deployer puts on its machine.
func sameMachine(a, b plan) bool {
	return slices.Equal(settled(a.deployerArgs.only(isOfMachine)), settled(b.deployerArgs.only(isOfMachine)))
}

// isOfMachine is false of the deployer's flags that only --up reads.
func isOfMachine(name string) bool {
	return !clusterflags.Has(name) && !slices.Contains(kubernetesFlags, name) && !slices.Contains(runtimeFlags, name) && name != "repo-root"
}

// shareNamespace changes nothing unless both sides' testers accept it. A namespace of the user's comes later, and so wins.
func shareNamespace(ctx context.Context, pl planner, plans *[2]plan) {
	shared := *plans
	for side := range shared {
		shared[side].testerArgs = append(args{sharedNamespace}, shared[side].testerArgs...)
		if _, err := pl.probe(ctx, shared[side].testerArgs); err != nil {
			return
		}
	}
	*plans = shared
}
