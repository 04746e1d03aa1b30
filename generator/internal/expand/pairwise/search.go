package pairwise

import (
	"cmp"
	"errors"
	"slices"
)

// maxSteps bounds the dead ends of a whole plan. It counts steps, not time, so that every machine agrees.
const maxSteps = 2_000_000

var errTooTangled = errors.New("the constraints are too tangled to tell which pairs an allowed cell can hold")

func (c *planner) exhausted() bool { return c.steps > maxSteps }

// complete fills in a partial row so that ok holds, preferring values that cover missing pairs.
// It reports false if that cannot be done.
func (c *planner) complete(row Row, ok func(Row) bool) bool {
	if !ok(row) {
		return false
	}
	found, _ := c.extend(row, ok)
	return found
}

// extend searches depth first. At a dead end it names the axes to blame, so that the search
// jumps back to one of them rather than trying every value of the axes between.
func (c *planner) extend(row Row, ok func(Row) bool) (found bool, blamed []bool) {
	axis := c.widestUnchosen(row)
	if axis < 0 {
		return true, nil
	}
	blamed = make([]bool, len(row))
	var refused []int
	for _, value := range c.byGain(row, axis) {
		if c.exhausted() {
			break
		}
		row[axis] = value
		if !ok(row) {
			refused = append(refused, value)
			continue
		}
		found, deeper := c.extend(row, ok)
		if found {
			return true, nil
		}
		if !deeper[axis] {
			row[axis] = unchosen
			return false, deeper
		}
		for a, guilty := range deeper {
			blamed[a] = blamed[a] || guilty
		}
	}
	for _, value := range refused {
		row[axis] = value
		c.blame(row, ok, blamed)
	}
	c.steps++
	row[axis] = unchosen
	blamed[axis] = false
	return false, blamed
}

// blame marks a set of axes whose values are enough for ok to refuse the row.
func (c *planner) blame(row Row, ok func(Row) bool, blamed []bool) {
	rest := slices.Clone(row)
	for axis, value := range row {
		if value == unchosen || blamed[axis] {
			continue
		}
		c.steps++
		rest[axis] = unchosen
		if ok(rest) {
			rest[axis] = value
			blamed[axis] = true
		}
	}
}

func (c *planner) widestUnchosen(row Row) int {
	widest := -1
	for axis, value := range row {
		if value == unchosen && (widest < 0 || c.sizes[axis] > c.sizes[widest]) {
			widest = axis
		}
	}
	return widest
}

// byGain orders an axis's values by the missing pairs that each would cover. Ties take turns from row to row.
func (c *planner) byGain(row Row, axis int) []int {
	size := c.sizes[axis]
	values := make([]int, size)
	gains := make([]int, size)
	for i := range size {
		values[i] = (i + len(c.kept) + len(c.added)) % size
		gains[i] = c.pairs.holding(0, row, axis, i)
	}
	slices.SortStableFunc(values, func(x, y int) int { return cmp.Compare(gains[y], gains[x]) })
	return values
}
