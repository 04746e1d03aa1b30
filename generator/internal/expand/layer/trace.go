package layer

import (
	"cmp"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/expand/cell"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Written is a value as one layer writes it, before templating.
type Written struct {
	Value *tree.Node
	// Rules holds the selectors that brought the layer, outermost first.
	Rules []spec.Selector
}

// History says how a value came to be in a job.
type History struct {
	// Key is the value's place in its layer, such as kubetest2.testerFlags.timeout.
	Key   string
	Rules []spec.Selector
	// Overrode lists the other values that earlier layers had put there, the latest first.
	Overrode []Written
}

// Trace is each leaf of each of a job's layers, in the order that they merge.
type Trace []tracedLeaf

type tracedLeaf struct {
	leaf
	rules []spec.Selector
}

// NewTrace traces a slot's layers.
func NewTrace(slot cell.Slot) Trace {
	var trace Trace
	for _, applied := range Layers(slot) {
		for _, entry := range applied.Body.Entries {
			for _, l := range Root.Part(entry.Key).appendLeaves(nil, entry.Key, entry.Value) {
				trace = append(trace, tracedLeaf{l, applied.Rules})
			}
		}
		// These accumulate, so each item is a leaf of its own.
		for key, list := range map[string]*tree.Node{
			"dashboards":      applied.Body.Get("dashboards"),
			"kubetest2/setup": applied.Body.Get("kubetest2", "setup"),
		} {
			for _, item := range list.List() {
				trace = append(trace, tracedLeaf{leaf{key + "[" + item.Pos.String() + "]", item}, applied.Rules})
			}
		}
	}
	return trace
}

// History finds the value that was written at a position. It is empty for one that the generator filled in.
func (t Trace) History(pos diag.Pos) History {
	for i, own := range slices.Backward(t) {
		keys, found := keysTo(own.value, pos)
		if !found {
			continue
		}
		history := History{Key: readablePath.Replace(own.path), Rules: own.rules}
		isName := len(keys) > 0 && keys[0] == "name"
		if !isName && !shape.IsListEdit(own.value) {
			history.Overrode = t[:i].overriddenBy(own.leaf, keys)
		}
		return history
	}
	return History{}
}

// keysTo finds a position in a value. The keys stop at a list, which is replaced whole.
func keysTo(n *tree.Node, pos diag.Pos) (keys []string, found bool) {
	for _, entry := range n.Entries {
		if keys, found := keysTo(entry.Value, pos); found {
			return slices.Insert(keys, 0, entry.Key), true
		}
	}
	for _, item := range n.Items {
		if _, found := keysTo(item, pos); found {
			return nil, true
		}
	}
	return nil, n.Pos == pos
}

func (t Trace) overriddenBy(later leaf, keys []string) []Written {
	var overridden []Written
	for _, earlier := range slices.Backward(t) {
		value := cmp.Or(earlier.value.Get(keys...), earlier.value)
		if later.overlaps(earlier.leaf) && !tree.Equal(value, later.value.Get(keys...)) {
			overridden = append(overridden, Written{Value: value, Rules: earlier.rules})
		}
	}
	return overridden
}

// Deletions visits each null and each $patch: delete, with the key that it deletes.
func (t Trace) Deletions(visit func(key string, pos diag.Pos)) {
	for _, l := range t {
		if l.value.Kind == tree.Null || isDeletion(l.value) {
			visit(readablePath.Replace(l.path), l.value.Pos)
		}
	}
}
