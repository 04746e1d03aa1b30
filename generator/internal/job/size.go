package job

import (
	"sync/atomic"

	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

// sizeLimit adds up the size of jobs as they are made, so that a runaway spec stops before memory does.
type sizeLimit struct{ atomic.Int64 }

func (l *sizeLimit) passed() bool { return l.Load() > MaxTotalSize }

// size is about the bytes that a node takes when written.
func size(n *tree.Node) int {
	const punctuation = 8
	total := len(n.Text) + punctuation
	for _, entry := range n.Entries {
		total += len(entry.Key) + size(entry.Value)
	}
	for _, item := range n.Items {
		total += size(item)
	}
	return total
}
