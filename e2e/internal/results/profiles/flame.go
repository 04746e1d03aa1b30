package profiles

import (
	"cmp"
	"maps"
	"slices"
)

// A Frame is a function at one place in the stacks, with its mean cost on each side, callees included.
type Frame struct {
	// Depth is 0 for the root, which stands for the whole profile and has no Function.
	Depth    int
	Function string
	A, B     float64
}

type callNode struct {
	Frame
	callees map[string]*callNode
}

// Flame merges both sides' profiles into one tree, and gives its frames with each caller before its callees.
// It keeps about the most costly ones. What it leaves out still counts in its caller.
func Flame(a, b []*Summary, most int) []Frame {
	root := &callNode{callees: map[string]*callNode{}}
	nodes := []*callNode{root}
	for _, s := range slices.Concat(stacksOf(a, 0), stacksOf(b, 1)) {
		var cost [2]float64
		cost[s.side] = s.value / float64([]int{len(a), len(b)}[s.side])
		node := root
		node.add(cost)
		for _, function := range s.functions {
			if node.callees[function] == nil {
				node.callees[function] = &callNode{Frame{Depth: node.Depth + 1, Function: function}, map[string]*callNode{}}
				nodes = append(nodes, node.callees[function])
			}
			node = node.callees[function]
			node.add(cost)
		}
	}
	// A caller costs no less than its callee, so a cut by cost leaves a whole tree.
	cut := 0.0
	if len(nodes) > most {
		slices.SortFunc(nodes, func(x, y *callNode) int { return cmp.Compare(y.weight(), x.weight()) })
		cut = nodes[most].weight()
	}
	return root.flatten(nil, cut)
}

func (n *callNode) add(cost [2]float64) {
	n.A += cost[0]
	n.B += cost[1]
}

func (n *callNode) weight() float64 { return max(n.A, n.B) }

func (n *callNode) flatten(frames []Frame, cut float64) []Frame {
	frames = append(frames, n.Frame)
	for _, function := range slices.Sorted(maps.Keys(n.callees)) {
		if callee := n.callees[function]; callee.weight() > cut {
			frames = callee.flatten(frames, cut)
		}
	}
	return frames
}
