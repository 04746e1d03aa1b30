package search

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
)

// A Stage is how far a search for a change has come.
type Stage int

const (
	// ComparingEnds asks whether the last side is worse than the first at all.
	ComparingEnds Stage = iota
	// Halving sorts the sides between them.
	Halving
	// Confirming compares the last good side with the first bad one, in new runs.
	Confirming
)

// A Change lies after LastGood, and no later than FirstBad. Under ComparingEnds they are only the ends that started.
type Change struct {
	LastGood, FirstBad int
	Stage              Stage
	// Untold says, of each side that was stepped around, why.
	Untold map[int]string
	// Pairs are of the ends, or under Confirming of LastGood and FirstBad.
	Pairs Pairs
	// Busy says how the machine was loaded, if that ended the search.
	Busy string
}

// Found is true if FirstBad was shown to be worse than LastGood.
func (c Change) Found() bool { return c.Stage == Confirming && c.Pairs.Verdict == compare.Worse }

type changeSearch struct {
	Change
	loop     Loop
	values   Values
	schedule compare.Schedule
}

// FindChange looks for the first value that is worse than the first in the list. With an error, it gives what is known so far.
//
// Halving only picks a candidate. The answer rests on one last comparison, of new runs, so its chance of being false is
// that of one comparison, however many steps came before.
func FindChange(loop Loop, values Values, schedule compare.Schedule) (Change, error) {
	s := changeSearch{Change: Change{FirstBad: len(values) - 1, Untold: map[int]string{}}, loop: loop, values: values, schedule: schedule}
	err := s.run()
	return s.Change, err
}

func (s *changeSearch) run() error {
	if err := s.compareEnds(); err != nil || s.Busy != "" || s.Pairs.Verdict != compare.Worse {
		return err
	}
	s.Stage = Halving
	if err := s.halve(); err != nil || s.Busy != "" {
		return err
	}
	s.Stage = Confirming
	if s.Pairs.Sides == [2]int{s.LastGood, s.FirstBad} {
		return nil
	}
	return s.compare(0)
}

// compareEnds moves inwards from an end that does not start.
func (s *changeSearch) compareEnds() error {
	for s.LastGood < s.FirstBad {
		err := s.compare(s.runsToHalve())
		unusable, stepAround := errors.AsType[*UnusableSide](err)
		if !stepAround {
			return err
		}
		s.Untold[unusable.Side] = unusable.Status.Phrase()
		if unusable.Side == s.LastGood {
			s.LastGood++
		} else {
			s.FirstBad--
		}
	}
	return nil
}

func (s *changeSearch) compare(runsAfter int) (err error) {
	title := fmt.Sprintf("%s as A against %s as B", s.values[s.LastGood].Text, s.values[s.FirstBad].Text)
	s.Pairs, err = Compare(partOfSearch{s.loop, title, runsAfter}, s.LastGood, s.FirstBad, s.schedule)
	s.Busy = s.Pairs.Busy
	return err
}

// A partOfSearch puts one comparison's progress in terms of the whole.
type partOfSearch struct {
	Loop
	title     string
	runsAfter int
}

func (p partOfSearch) Progress(known string, fewestLeft, mostLeft int) {
	p.Loop.Progress(p.title+". "+known, fewestLeft+p.runsAfter, mostLeft+2*p.runsAfter)
}

// runsToHalve is the fewest runs that narrow the range to two sides, and confirm them.
func (s *changeSearch) runsToHalve() int {
	halvings := bits.Len(uint(s.FirstBad - s.LastGood - 1))
	return 2 * (halvings*fewestSortingPairs + compare.FewestPairs)
}

func (s *changeSearch) halve() error {
	first := s.LastGood
	sorter := newSorter(s.Pairs, s.schedule)
	for side := s.middle(); side != None && s.Busy == ""; side = s.middle() {
		s.loop.Progress("So far "+s.Ends(s.values), s.runsToHalve(), 2*s.runsToHalve())
		kind, err := s.sort(sorter, [2]int{first, side})
		unusable, stepAround := errors.AsType[*UnusableSide](err)
		switch {
		case stepAround && unusable.Side == side:
			s.Untold[side] = unusable.Status.Phrase()
		case err != nil:
			return err
		case kind == good:
			s.LastGood = side
		case kind == bad:
			s.FirstBad = side
		case s.Busy == "":
			s.Untold[side] = "was unclear"
		}
	}
	return nil
}

// middle gives the side nearest to the middle of the range that has not been stepped around, or None.
func (s *changeSearch) middle() int {
	middle := (s.LastGood + s.FirstBad) / 2
	for distance := range s.FirstBad - s.LastGood {
		for _, side := range []int{middle + distance, middle - distance} {
			if side > s.LastGood && side < s.FirstBad && s.Untold[side] == "" {
				return side
			}
		}
	}
	return None
}

// sort pairs a side with new runs of the first. Its old ones would pass the machine's drift for a change.
func (s *changeSearch) sort(sorter *sorter, sides [2]int) (kind, error) {
	var pairs Pairs
	defer func() { sorter.learnNoise(pairs) }()
	for nth := range s.schedule.MostPairs {
		taken, err := takePair(s.loop, sides, nth)
		s.Busy = taken.busy()
		if err != nil || s.Busy != "" {
			return undecided, err
		}
		pairs.add(taken)
		if kind := sorter.sort(pairs); kind != undecided {
			return kind, nil
		}
	}
	return undecided, nil
}

// Ends reads "the change lies after v3, and no later than v7".
func (c Change) Ends(values Values) string {
	if c.Stage == ComparingEnds {
		return "no value is known to be worse than the first"
	}
	return fmt.Sprintf("the change lies after %s, and no later than %s", values[c.LastGood].Text, values[c.FirstBad].Text)
}
