package ledger

import (
	"slices"
	"sort"
)

// Span is the numbers from From up to, but not including, To.
type Span struct {
	From uint64 `json:"from"`
	To   uint64 `json:"to"`
}

// Set holds numbers as sorted spans that do not touch, so its size follows its gaps and not its length.
type Set []Span

// Add puts n in the set and reports whether it was new.
func (s *Set) Add(n uint64) bool {
	spans := *s
	i := spans.firstEndingAfter(n)
	if i < len(spans) && spans[i].From <= n {
		return false
	}
	joinsLeft := i > 0 && spans[i-1].To == n
	joinsRight := i < len(spans) && spans[i].From == n+1
	switch {
	case joinsLeft && joinsRight:
		spans[i-1].To = spans[i].To
		*s = slices.Delete(spans, i, i+1)
	case joinsLeft:
		spans[i-1].To++
	case joinsRight:
		spans[i].From--
	default:
		*s = slices.Insert(spans, i, Span{n, n + 1})
	}
	return true
}

// Has reports whether n is in the set.
func (s Set) Has(n uint64) bool {
	return s.countWithin(Span{n, n + 1}) == 1
}

func (s Set) countWithin(limits Span) uint64 {
	var count uint64
	for _, span := range s[s.firstEndingAfter(limits.From):] {
		if span.From >= limits.To {
			break
		}
		count += min(span.To, limits.To) - max(span.From, limits.From)
	}
	return count
}

func (s Set) firstEndingAfter(n uint64) int {
	return sort.Search(len(s), func(i int) bool { return s[i].To > n })
}
