// Package search decides which run to take next, and when the runs have answered. It starts nothing itself.
//
// Each search follows from its runs alone. So one is resumed by handing it the same runs again.
package search

import (
	"fmt"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
)

// A Loop takes the runs that a search asks for. Sides are counted from 0.
type Loop interface {
	// Take runs a side, paired with the side against or, if that is the same, with none.
	// It gives a busy run only once it has given up waiting for a quiet one.
	Take(side, against int) (Sample, error)
	// Progress says what is known so far, and about how many runs are left.
	Progress(known string, fewestLeft, mostLeft int)
}

// A Sample is a run, with what it measured.
type Sample struct {
	trials.Trial
	Measured compare.Measurement
	// Judged is true of a run that has already given an outcome, to a call that is now resumed for more.
	Judged bool
}

// An UnusableSide gave nothing to judge, twice running.
type UnusableSide struct{ trials.Trial }

func (u *UnusableSide) Error() string { return fmt.Sprintf("%s: %s", u.Status.Phrase(), u.Reason) }

// measure takes a run again if it gave nothing to judge, since one such may be chance.
func measure(loop Loop, side, against int) (sample Sample, err error) {
	for range 2 {
		sample, err = loop.Take(side, against)
		if err != nil || sample.Status.Counts() || sample.Status == trials.Busy {
			return sample, err
		}
	}
	return sample, &UnusableSide{sample.Trial}
}
