package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

const packingCase = "Packing"

const packingAdvice = "If the same happens at a low --rate, the cause is the profile and not the burst: " +
	"NodeResourcesBalancedAllocation can cancel MostAllocated out."

// burst is pods sent all at once, to see how fast and where the scheduler places them.
type burst struct {
	plain
	pods         int
	expectPacked bool
}

func (b *burst) AddFlags(flags *pflag.FlagSet) {
	flags.IntVar(&b.pods, "pods", 0, "pods in all, instead of --pods-per-node for each node")
	flags.BoolVar(&b.expectPacked, "expect-packed", false, "fail if the pods take more nodes than they need")
}

func (b *burst) Traits() Traits {
	gate := []string{"scheduling_p50_ms", "scheduling_p99_ms"}
	if b.expectPacked {
		gate = append(gate, "nodes_used")
	}
	return Traits{Name: "burst", Image: pauseImage, Free: true, NeedsNoKubelet: true, Gate: gate}
}

func (b *burst) Validate(s *Settings, flags *Flags) {
	if flags.Changed("pods") {
		flags.Require(b.pods >= 1 && b.pods <= 1_000_000, "pods", "must be from 1 to 1000000")
		flags.Require(!flags.Changed("pods-per-node"), "pods", "give this or --pods-per-node, not both")
	}
	s.Pods = b.pods
	if !flags.Changed("rate") {
		s.Rate = 0
	}
}

// packing is where a burst landed.
type packing struct {
	// used nodes got a pod, and full ones have no room for another. fewest would have done.
	used, full, fewest int
}

func pack(nodes []Node, landed map[string]int) packing {
	p := packing{used: len(landed)}
	unplaced := 0
	for _, pods := range landed {
		unplaced += pods
	}
	for _, n := range slices.SortedFunc(slices.Values(nodes), func(a, b Node) int { return cmp.Compare(b.Room, a.Room) }) {
		if unplaced > 0 {
			p.fewest++
			unplaced -= n.Room
		}
		if pods := landed[n.Name]; pods > 0 && pods >= n.Room {
			p.full++
		}
	}
	return p
}

// allowed is the most nodes that a packing scheduler may use. MostAllocated fills the busiest nodes first,
// which have the least room, so it may need more than the fewest; but it leaves only one part filled.
func (p packing) allowed() int { return max(p.fewest, min(p.used, p.full+1)) }

func (b *burst) Hold(_ context.Context, run *Run) error {
	if run.Nodes[0].Name == "" {
		return b.judgeUnseen(run)
	}
	landed := map[string]int{}
	for _, pod := range run.Placed() {
		landed[pod.Node]++
	}
	var places []string
	for _, n := range run.Nodes {
		if landed[n.Name] > 0 {
			places = append(places, fmt.Sprintf("%s got %d, with room for %d", n.Name, landed[n.Name], n.Room))
		}
	}
	p := pack(run.Nodes, landed)
	used := result.Measured("nodes_used", "", result.Neither, float64(p.used))
	c := result.Case{Name: packingCase, Output: strings.Join(places, "\n")}
	if b.expectPacked {
		used.Worse = result.Higher
		used = used.WithLimit(float64(p.allowed()))
	} else {
		c.Skipped = fmt.Sprintf("%d nodes used where %d would do; --expect-packed makes that a check", p.used, p.fewest)
	}
	if used.Breach() != nil {
		c.Failure = fmt.Sprintf("%s put %d pods on %d nodes, where %d would do:\n%s\n%s",
			run.Settings.SchedulerName, run.Total, p.used, p.fewest, tester.FirstLines(places), packingAdvice)
	}
	run.Session.Record(func(out *result.Result) {
		out.Check(packingCase, nil, used, result.Measured("nodes_needed", "", result.Neither, float64(p.fewest)))
		out.SetCase(c)
	})
	return nil
}

// judgeUnseen is for a user who may not list the nodes.
func (b *burst) judgeUnseen(run *Run) error {
	const reason = "the nodes cannot be listed, so how few would do is not known"
	if b.expectPacked {
		return errors.New("--expect-packed: " + reason)
	}
	run.Session.Record(func(out *result.Result) { out.Skip(packingCase, reason) })
	return nil
}
