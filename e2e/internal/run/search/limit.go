package search

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
)

const (
	// An end of the answer is confirmed once one outcome leads the other by this many runs.
	confirmingLead = 2
	// At the limit itself a run may go either way. After this many, an odd number, the majority decides.
	mostRunsAtAnEnd = 7
	// None stands for a side that there is not.
	None = -1
)

// A Limit lies between two neighbouring sides.
type Limit struct {
	// Holds is None if the first side breaks, and Breaks is None if the last one holds.
	Holds, Breaks int
	// Failure is a run of Breaks that did not pass. Failed counts all such, of Runs.
	Failure      Sample
	Failed, Runs int
	// Busy says how the machine was loaded, if that ended the search. The ends are then not confirmed.
	Busy string
}

// A tally is the runs of one side.
type tally struct {
	held, broke int
	failure     Sample
	// fresh is true once it has a run that is not Judged.
	fresh bool
}

func (t tally) runs() int { return t.held + t.broke }

func (t tally) confirmed() bool {
	lead := max(t.held-t.broke, t.broke-t.held)
	return t.fresh && (lead >= confirmingLead || (lead > 0 && t.runs() >= mostRunsAtAnEnd))
}

type limitSearch struct {
	values  Values
	tallies []tally
}

// FindLimit looks for the last value at which the checks hold: by doubling, then halving, and then confirming each end.
// If an end turns out the other way, the search goes on from there. With an error, it gives the ends so far.
func FindLimit(loop Loop, values Values) (Limit, error) {
	s := limitSearch{values: values, tallies: make([]tally, len(values))}
	for side := 0; ; {
		sample, err := loop.Take(side, side)
		if err != nil {
			return s.limit(), err
		}
		if sample.Status == trials.Busy {
			limit := s.limit()
			limit.Busy = sample.Reason
			return limit, nil
		}
		s.count(side, sample)
		limit := s.limit()
		// A tie says nothing, so it is broken first.
		if t := s.tallies[side]; t.held != t.broke {
			side = s.next(limit)
		}
		if side == None {
			return limit, nil
		}
		fewest, most := s.runsLeft(limit)
		loop.Progress("So far "+limit.Ends(values), fewest, most)
	}
}

func (s *limitSearch) count(side int, sample Sample) {
	t := &s.tallies[side]
	t.fresh = t.fresh || !sample.Judged
	if sample.Status == trials.Passed {
		t.held++
	} else {
		t.broke++
		t.failure = sample
	}
}

// limit takes each side at the word of most of its runs.
func (s *limitSearch) limit() Limit {
	limit := Limit{Holds: None, Breaks: None}
	for side, t := range s.tallies {
		if t.held > t.broke {
			limit.Holds = side
		}
		if t.broke > t.held {
			return Limit{Holds: limit.Holds, Breaks: side, Failure: t.failure, Failed: t.broke, Runs: t.runs()}
		}
	}
	return limit
}

// next gives the side to run, or None if the limit is confirmed.
func (s *limitSearch) next(limit Limit) int {
	last := len(s.values) - 1
	switch {
	case limit.Breaks == None && limit.Holds < last:
		return s.values.twice(limit.Holds)
	case limit.Breaks-limit.Holds > 1:
		return (limit.Holds + limit.Breaks) / 2
	}
	ends := []int{limit.Breaks, limit.Holds}
	unconfirmed := slices.IndexFunc(ends, func(side int) bool { return side != None && !s.tallies[side].confirmed() })
	if unconfirmed < 0 {
		return None
	}
	return ends[unconfirmed]
}

func (s *limitSearch) runsLeft(limit Limit) (fewest, most int) {
	const usualConfirming = 2 * (confirmingLead + 1)
	if limit.Breaks != None {
		halvings := bits.Len(uint(limit.Breaks - limit.Holds - 1))
		return halvings + 1, halvings + usualConfirming
	}
	doublings := 0
	for side := max(limit.Holds, 0); side < len(s.values)-1; side = s.values.twice(side) {
		doublings++
	}
	halvings := bits.Len(uint(len(s.values) / (doublings + 1)))
	return min(doublings, halvings) + 1, doublings + halvings + usualConfirming
}

// Ends reads "holds at 140, and breaks at 150".
func (l Limit) Ends(values Values) string {
	switch {
	case l.Holds == None && l.Breaks == None:
		return "nothing is known"
	case l.Breaks == None:
		return "it holds at " + values[l.Holds].Text
	case l.Holds == None:
		return "it breaks at " + values[l.Breaks].Text
	}
	return fmt.Sprintf("it holds at %s, and breaks at %s", values[l.Holds].Text, values[l.Breaks].Text)
}
