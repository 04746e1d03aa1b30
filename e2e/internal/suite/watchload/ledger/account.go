// Package ledger works out which events a watcher was owed and what became of each, in memory that does not grow with the run.
package ledger

import "sync"

// Owed is what the writer knows once it has finished.
type Owed struct {
	// Acknowledged holds the timed writes that the server accepted. A write with no answer is owed to nobody, though it may arrive.
	Acknowledged Set `json:"acknowledged"`
	// Final holds the last write of each object, from a consistent list at FinalVersion.
	Final        Set    `json:"final"`
	FinalVersion uint64 `json:"finalVersion"`
}

// Counts is the balance of one or more accounts.
type Counts struct {
	Expected uint64 `json:"expected"`
	Missed   uint64 `json:"missed"`
	// MissedSilently counts the missed events of watchers that were never told to list again.
	MissedSilently uint64 `json:"missedSilently"`
	Repeated       uint64 `json:"repeated"`
	Reordered      uint64 `json:"reordered"`
	Relists        uint64 `json:"relists"`
	// WrongState counts watchers whose view of some object is not the server's.
	WrongState uint64 `json:"wrongState"`
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Expected += other.Expected
	c.Missed += other.Missed
	c.MissedSilently += other.MissedSilently
	c.Repeated += other.Repeated
	c.Reordered += other.Reordered
	c.Relists += other.Relists
	c.WrongState += other.WrongState
}

// Settled reports whether waiting longer could not improve the balance.
func (c Counts) Settled() bool {
	return c.MissedSilently == 0 && c.WrongState == 0
}

// State is an object as a watcher last saw it.
type State struct {
	Write   uint64
	Version uint64
}

// Account follows one watcher. It is safe for concurrent use.
type Account struct {
	// The watcher is owed the writes that leave the remainder offset when divided by stride.
	stride, offset uint64

	mu sync.Mutex
	// seen holds write numbers divided by stride, which leaves it no gaps.
	seen    Set
	version uint64
	view    []State
	counts  Counts
}

// ForObject opens the account of a watcher that follows one of a run's objects, just created.
func ForObject(object, objects int) *Account {
	return open(uint64(objects), uint64(object), 1)
}

// ForAll opens the account of a watcher that follows all of a run's objects, just created.
func ForAll(objects int) *Account {
	return open(1, 0, objects)
}

func open(stride, offset uint64, followed int) *Account {
	a := &Account{stride: stride, offset: offset, view: make([]State, followed)}
	for i := range a.view {
		a.view[i].Write = offset + uint64(i)
	}
	return a
}

// Deliver enters a watch event and reports whether it is the first for its write.
// Order is judged by resource version: writes do not wait for each other, so the server may store them in any order.
func (a *Account) Deliver(event State) (first bool) {
	if event.Write%a.stride != a.offset {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	first = a.seen.Add(event.Write / a.stride)
	switch {
	case event.Version > a.version:
		// This may be a write seen before: a retry can store it twice.
		a.version = event.Version
	case first:
		a.counts.Reordered++
	default:
		a.counts.Repeated++
	}
	return first
}

// Hold makes state the watcher's view of its object.
func (a *Account) Hold(state State) {
	if state.Write%a.stride != a.offset {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.view[state.Write/a.stride%uint64(len(a.view))] = state
}

// Relisted notes that the watcher had to list again. What a list shows is held, but not delivered.
func (a *Account) Relisted() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.counts.Relists++
}

// Balance compares what the watcher has seen so far with what it is owed.
func (a *Account) Balance(owed Owed) Counts {
	a.mu.Lock()
	defer a.mu.Unlock()
	counts := a.counts
	for _, span := range owed.Acknowledged {
		own := Span{a.countBelow(span.From), a.countBelow(span.To)}
		counts.Expected += own.To - own.From
		counts.Missed += own.To - own.From - a.seen.countWithin(own)
	}
	if counts.Relists == 0 {
		counts.MissedSilently = counts.Missed
	}
	for _, state := range a.view {
		// A write that got no answer can land after the final list.
		if !owed.Final.Has(state.Write) && state.Version <= owed.FinalVersion {
			counts.WrongState = 1
			break
		}
	}
	return counts
}

// countBelow counts the watcher's own writes with a number below n.
func (a *Account) countBelow(n uint64) uint64 {
	return (n + a.stride - 1 - a.offset) / a.stride
}
