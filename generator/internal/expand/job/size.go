package job

import (
	"sync/atomic"

	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// sizeLimit adds up the size of jobs as they are made, so that a runaway spec stops before memory does.
type sizeLimit struct{ atomic.Int64 }

func (l *sizeLimit) passed() bool { return l.Load() > MaxTotalSize }

// size counts a node's text, and something for each value, since many short ones cost memory too.
func size(n *tree.Node) int {
	const eachValue = 24
	total := len(n.Text) + eachValue
	for _, entry := range n.Entries {
		total += len(entry.Key) + size(entry.Value)
	}
	for _, item := range n.Items {
		total += size(item)
	}
	return total
}
