package pairwise

import (
	"cmp"
	"slices"
)

// A tally counts the chosen rows that hold each pair of values.
type tally struct {
	sizes []int
	// first[b][a], for a < b, is where the pairs of those two axes begin in rows.
	first [][]int
	rows  []int32
}

// A pair is value x on axis a with value y on axis b.
type pair struct{ a, x, b, y int }

func newTally(sizes []int) *tally {
	t := &tally{sizes: sizes, first: make([][]int, len(sizes))}
	total := 0
	for b := range sizes {
		for a := range b {
			t.first[b] = append(t.first[b], total)
			total += sizes[a] * sizes[b]
		}
	}
	t.rows = make([]int32, total)
	return t
}

func (t *tally) index(a, x, b, y int) int {
	if a > b {
		a, x, b, y = b, y, a, x
	}
	return t.first[b][a] + x*t.sizes[b] + y
}

func (t *tally) add(row Row, n int32) {
	for b, y := range row {
		for a, x := range row[:b] {
			t.rows[t.index(a, x, b, y)] += n
		}
	}
}

// holding counts the pairs that value, on axis, makes with the rest of row and that exactly n rows hold.
func (t *tally) holding(n int32, row Row, axis, value int) int {
	count := 0
	for other, x := range row {
		if other != axis && x != unchosen && t.rows[t.index(other, x, axis, value)] == n {
			count++
		}
	}
	return count
}

func (t *tally) covered() int {
	count := 0
	for _, n := range t.rows {
		if n > 0 {
			count++
		}
	}
	return count
}

// axisPairs lists every two axes, those with the most pairs first: they decide how many rows are needed.
func (t *tally) axisPairs() [][2]int {
	var all [][2]int
	for b := range t.sizes {
		for a := range b {
			all = append(all, [2]int{a, b})
		}
	}
	slices.SortStableFunc(all, func(p, q [2]int) int {
		return cmp.Compare(t.sizes[q[0]]*t.sizes[q[1]], t.sizes[p[0]]*t.sizes[p[1]])
	})
	return all
}
