package search

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
)

// Each runs every side once a round. It says how the machine was busy, if that ended it early.
//
// The order is shuffled, and every second round is the one before it backwards, so that drift falls on all sides alike.
func Each(loop Loop, sides, rounds int) (busy string, err error) {
	random := rand.New(rand.NewPCG(1, 1))
	unusable := map[int]bool{}
	var order []int
	for round := range rounds {
		if round%2 == 0 {
			order = random.Perm(sides)
		} else {
			slices.Reverse(order)
		}
		for i, side := range order {
			if unusable[side] {
				continue
			}
			left := (rounds-round)*sides - i
			loop.Progress(fmt.Sprintf("Round %d of %d", round+1, rounds), left, left)
			sample, err := measure(loop, side, side)
			_, unusable[side] = errors.AsType[*UnusableSide](err)
			switch {
			case err != nil && !unusable[side]:
				return "", err
			case sample.Status == trials.Busy:
				return sample.Reason, nil
			}
		}
	}
	return "", nil
}
