package pairwise

import (
	"math/rand/v2"
	"slices"
)

const (
	// maxMoves bounds one attempt to do without a row, and maxWork the pairs looked at by all attempts.
	maxMoves = 3000
	maxWork  = 30_000_000
	// A row that has just changed rests for this many moves, so that the next move does not undo it.
	restMoves = 3
)

// A shrinker drops an added row, then changes the others until they hold the pairs that went with it.
type shrinker struct {
	*planner
	missing []pair
	random  *rand.PCG
	work    int
}

// shrink returns the added rows, made as few as a bounded search can.
func (c *planner) shrink() []Row {
	s := &shrinker{planner: c, random: rand.NewPCG(1, 1)}
	least := c.leastAdded()
	for {
		rows := make([]Row, len(c.added))
		for i, added := range c.added {
			rows[i] = slices.Clone(added.row)
		}
		if len(rows) <= least || s.work > maxWork || !s.dropRow() || !s.repair() {
			return rows
		}
	}
}

// leastAdded is a lower bound: a row holds one pair of any two axes.
func (c *planner) leastAdded() int {
	if len(c.added) == 0 {
		return 0
	}
	kept := newTally(c.sizes)
	for _, row := range c.kept {
		kept.add(row, 1)
	}
	least := 0
	for b, firsts := range kept.first {
		for a, first := range firsts {
			needed := 0
			for i := first; i < first+c.sizes[a]*c.sizes[b]; i++ {
				if c.pairs.rows[i] > 0 && kept.rows[i] == 0 {
					needed++
				}
			}
			least = max(least, needed)
		}
	}
	return least
}

// dropRow removes the row that alone holds the fewest pairs, among those with no duties.
func (s *shrinker) dropRow() bool {
	best := -1
	fewest := 0
	for i, added := range s.added {
		alone := 0
		for axis, value := range added.row {
			alone += s.pairs.holding(1, added.row, axis, value)
		}
		s.work += len(s.sizes) * len(s.sizes)
		if len(added.duties) == 0 && (best < 0 || alone < fewest) {
			best = i
			fewest = alone
		}
	}
	if best < 0 {
		return false
	}
	s.release(s.added[best].row)
	s.added = slices.Delete(s.added, best, best+1)
	return true
}

// release takes a row out of the tally, and notes the pairs that no row holds any more.
func (s *shrinker) release(row Row) {
	s.pairs.add(row, -1)
	for b, y := range row {
		for a, x := range row[:b] {
			if p := (pair{a, x, b, y}); !s.held(p) {
				s.missing = append(s.missing, p)
			}
		}
	}
	s.work += len(row) * len(row)
}

func (s *shrinker) held(p pair) bool { return s.pairs.rows[s.pairs.index(p.a, p.x, p.b, p.y)] > 0 }

func (s *shrinker) pick(n int) int { return int(s.random.Uint64() % uint64(n)) }

func (s *shrinker) repair() bool {
	restsUntil := make([]int, len(s.added))
	for move := 0; len(s.missing) > 0; move++ {
		if move == maxMoves || s.work > maxWork {
			return false
		}
		p := s.missing[s.pick(len(s.missing))]
		i := s.bestRowFor(p, func(i int) bool { return restsUntil[i] > move })
		if i < 0 {
			continue
		}
		row := s.added[i].row
		before := slices.Clone(row)
		row[p.a] = p.x
		row[p.b] = p.y
		s.pairs.add(row, 1)
		s.release(before)
		s.missing = slices.DeleteFunc(s.missing, s.held)
		restsUntil[i] = move + 1 + s.pick(restMoves+1)
	}
	return true
}

// bestRowFor finds the added row that can take a pair at the least loss of others, or -1.
func (s *shrinker) bestRowFor(p pair, resting func(int) bool) int {
	best := -1
	bestGain := 0
	changed := s.blank()
	offset := s.pick(len(s.added) + 1)
	for n := range s.added {
		i := (n + offset) % len(s.added)
		if resting(i) {
			continue
		}
		added := s.added[i]
		copy(changed, added.row)
		changed[p.a] = p.x
		changed[p.b] = p.y
		gain := s.gain(added.row, changed, p.a) + s.gain(added.row, changed, p.b)
		s.work += 4 * len(changed)
		if best >= 0 && gain <= bestGain {
			continue
		}
		if s.allowed(changed) && !slices.ContainsFunc(added.duties, func(test func(Row) bool) bool { return !test(changed) }) {
			best = i
			bestGain = gain
		}
	}
	return best
}

// gain is the pairs won less the pairs lost on one axis when a row changes.
func (s *shrinker) gain(from, to Row, axis int) int {
	if from[axis] == to[axis] {
		return 0
	}
	return s.pairs.holding(0, to, axis, to[axis]) - s.pairs.holding(1, from, axis, from[axis])
}
