package density

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const packingAdvice = "If the same happens at a low --rate, the cause is the profile and not the burst: " +
	"NodeResourcesBalancedAllocation can cancel MostAllocated out."

// packing is where a burst landed.
type packing struct {
	// used nodes got a pod, and full ones have no room for another. fewest would have done.
	used, full, fewest int
}

func pack(nodes []node, landed map[string]int) packing {
	p := packing{used: len(landed)}
	unplaced := 0
	for _, pods := range landed {
		unplaced += pods
	}
	for _, n := range slices.SortedFunc(slices.Values(nodes), func(a, b node) int { return cmp.Compare(b.room, a.room) }) {
		if unplaced > 0 {
			p.fewest++
			unplaced -= n.room
		}
		if pods := landed[n.name]; pods > 0 && pods >= n.room {
			p.full++
		}
	}
	return p
}

// allowed is the most nodes that a packing scheduler may use. MostAllocated fills the busiest nodes first,
// which have the least room, so it may need more than the fewest; but it leaves only one part filled.
func (p packing) allowed() int { return max(p.fewest, min(p.used, p.full+1)) }

func (r *run) judgePacking(out *result.Run) {
	landed := map[string]int{}
	for _, pod := range r.tracker.timelines(measured) {
		landed[pod.node]++
	}
	var places []string
	for _, n := range r.nodes {
		if landed[n.name] > 0 {
			places = append(places, fmt.Sprintf("%s got %d, with room for %d", n.name, landed[n.name], n.room))
		}
	}
	p := pack(r.nodes, landed)
	used := result.Measured("nodes_used", "", result.Neither, float64(p.used))
	c := result.Case{Name: packingCase, Output: strings.Join(places, "\n")}
	if r.expectPacked {
		used.Worse = result.Higher
		used = used.WithLimit(float64(p.allowed()))
	} else {
		c.Skipped = fmt.Sprintf("%d nodes used where %d would do; --expect-packed makes that a check", p.used, p.fewest)
	}
	if used.Breach() != nil {
		c.Failure = fmt.Sprintf("%s put %d pods on %d nodes, where %d would do:\n%s\n%s", r.schedulerName, r.total, p.used, p.fewest, firstLines(places), packingAdvice)
	}
	out.Check(packingCase, nil, used, result.Measured("nodes_needed", "", result.Neither, float64(p.fewest)))
	out.SetCase(c)
}
