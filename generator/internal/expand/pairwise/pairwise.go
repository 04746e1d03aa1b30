// Package pairwise chooses few rows of a product such that every pair of values that some allowed row holds
// is in one of them. It never lists the product, and the same problem always gives the same plan.
package pairwise

import (
	"slices"
)

// A Row holds a value index for each axis; in a partial row, -1 is an axis not yet chosen.
type Row []int

const unchosen = -1

// A Problem says what to cover. Its functions must neither change nor keep the row that they are handed.
type Problem struct {
	// Sizes is the number of values on each axis.
	Sizes []int
	// Allowed is false once the chosen values already break a constraint, and exact on full rows. Nil allows all.
	Allowed func(partial Row) bool
	// Keep holds rows of an earlier plan. Those still allowed stay; a partial one is completed.
	Keep []Row
	// Require holds tests that must each match one chosen row. They treat partial rows as Allowed does.
	Require []func(partial Row) bool
}

// A Plan is the answer to a Problem.
type Plan struct {
	// Rows is sorted, without repeats.
	Rows []Row
	// Pairs is the number of pairs that some allowed row holds. All are covered.
	Pairs int
}

// A choice is a row that this plan added, and so may still change.
type choice struct {
	row Row
	// duties are the tests that rely on this row.
	duties []func(Row) bool
}

type planner struct {
	sizes   []int
	allowed func(Row) bool
	pairs   *tally
	kept    []Row
	added   []choice
	steps   int
}

// Cover plans the rows. With fewer than two axes there are no pairs, and every allowed row is chosen.
// It fails only when the constraints are so tangled that the search passes its fixed bound.
func Cover(p Problem) (Plan, error) {
	c := &planner{sizes: p.Sizes, allowed: p.Allowed, pairs: newTally(p.Sizes)}
	if c.allowed == nil {
		c.allowed = func(Row) bool { return true }
	}
	c.keep(p.Keep)
	for _, test := range p.Require {
		c.meet(test)
	}
	if len(p.Sizes) < 2 {
		c.addEveryRow()
	}
	c.coverPairs()
	if c.exhausted() {
		return Plan{}, errTooTangled
	}
	plan := Plan{Pairs: c.pairs.covered()}
	plan.Rows = append(c.shrink(), c.kept...)
	slices.SortFunc(plan.Rows, slices.Compare)
	plan.Rows = slices.CompactFunc(plan.Rows, slices.Equal)
	return plan, nil
}

func (c *planner) blank() Row { return slices.Repeat(Row{unchosen}, len(c.sizes)) }

func (c *planner) keep(rows []Row) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return !c.fits(row) })
	slices.SortFunc(rows, slices.Compare)
	for _, row := range slices.CompactFunc(rows, slices.Equal) {
		row = slices.Clone(row)
		if c.complete(row, c.allowed) {
			c.kept = append(c.kept, row)
			c.pairs.add(row, 1)
		}
	}
}

func (c *planner) fits(row Row) bool {
	if len(row) != len(c.sizes) {
		return false
	}
	for axis, value := range row {
		if value < unchosen || value >= c.sizes[axis] {
			return false
		}
	}
	return true
}

// meet sees to it that a row passes the test, if any can.
func (c *planner) meet(test func(Row) bool) {
	if slices.ContainsFunc(c.kept, test) {
		return
	}
	for i, added := range c.added {
		if test(added.row) {
			c.added[i].duties = append(added.duties, test)
			return
		}
	}
	row := c.blank()
	if c.complete(row, func(r Row) bool { return test(r) && c.allowed(r) }) {
		c.add(row, test)
	}
}

func (c *planner) add(row Row, duties ...func(Row) bool) {
	c.added = append(c.added, choice{row, duties})
	c.pairs.add(row, 1)
}

func (c *planner) addEveryRow() {
	if len(c.sizes) == 0 {
		c.meet(func(Row) bool { return true })
		return
	}
	for value := range c.sizes[0] {
		if row := (Row{value}); c.allowed(row) {
			c.kept = append(c.kept, row)
		}
	}
}

// coverPairs adds a row for each pair that is still missing, unless no allowed row holds it.
func (c *planner) coverPairs() {
	for _, axes := range c.pairs.axisPairs() {
		a := axes[0]
		b := axes[1]
		for x := range c.sizes[a] {
			for y := range c.sizes[b] {
				if c.pairs.rows[c.pairs.index(a, x, b, y)] > 0 {
					continue
				}
				row := c.blank()
				row[a] = x
				row[b] = y
				if c.complete(row, c.allowed) {
					c.add(row)
				} else if c.exhausted() {
					return
				}
			}
		}
	}
}
