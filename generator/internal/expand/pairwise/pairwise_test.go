package pairwise

import (
	"errors"
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// Set before the flags are parsed, so that -rapid.seed still picks another.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A selector is a partial row: it matches the rows that hold its chosen values.
type selector Row

func (s selector) mayMatch(row Row) bool {
	for axis, value := range s {
		if value != unchosen && row[axis] != unchosen && row[axis] != value {
			return false
		}
	}
	return true
}

func (s selector) matches(row Row) bool {
	for axis, value := range s {
		if value != unchosen && row[axis] != value {
			return false
		}
	}
	return true
}

func excluding(excluded ...selector) func(Row) bool {
	return func(row Row) bool {
		return !slices.ContainsFunc(excluded, func(s selector) bool { return s.matches(row) })
	}
}

func selectors(sizes []int) *rapid.Generator[selector] {
	return rapid.Custom(func(t *rapid.T) selector {
		s := slices.Repeat(selector{unchosen}, len(sizes))
		for range rapid.IntRange(2, 3).Draw(t, "keys") {
			axis := rapid.IntRange(0, len(sizes)-1).Draw(t, "axis")
			s[axis] = rapid.IntRange(0, sizes[axis]-1).Draw(t, "value")
		}
		return s
	})
}

func allowedRows(p Problem) []Row {
	rows := []Row{{}}
	for _, size := range p.Sizes {
		var longer []Row
		for _, row := range rows {
			for value := range size {
				longer = append(longer, append(slices.Clone(row), value))
			}
		}
		rows = longer
	}
	return slices.DeleteFunc(rows, func(row Row) bool { return !p.Allowed(row) })
}

func pairsOf(rows []Row) map[pair]bool {
	pairs := map[pair]bool{}
	for _, row := range rows {
		for b, y := range row {
			for a, x := range row[:b] {
				pairs[pair{a, x, b, y}] = true
			}
		}
	}
	return pairs
}

func mustCover(t rapid.TB, p Problem) Plan {
	t.Helper()
	plan, err := Cover(p)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// checkAgainstProduct compares a plan with what listing the whole product finds.
func checkAgainstProduct(t *rapid.T, p Problem, plan Plan) {
	all := allowedRows(p)
	for _, row := range plan.Rows {
		if !p.Allowed(row) || slices.Contains(row, unchosen) {
			t.Fatalf("row %v is not allowed", row)
		}
	}
	want := len(pairsOf(all))
	if got := len(pairsOf(plan.Rows)); got != want || plan.Pairs != want {
		t.Fatalf("covered %d pairs and reported %d, want %d", got, plan.Pairs, want)
	}
	for i, test := range p.Require {
		possible := slices.ContainsFunc(all, test)
		if slices.ContainsFunc(plan.Rows, test) != possible {
			t.Fatalf("requirement %d: possible is %v, but rows are %v", i, possible, plan.Rows)
		}
	}
	for _, row := range p.Keep {
		if p.Allowed(row) && !slices.ContainsFunc(plan.Rows, selector(row).matches) {
			t.Fatalf("kept row %v is gone", row)
		}
	}
}

func TestCoversAndStaysPutUnderRandomConstraints(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.IntRange(1, 4), 2, 5).Draw(t, "sizes")
		excluded := rapid.SliceOfN(selectors(sizes), 0, 8).Draw(t, "excluded")
		p := Problem{Sizes: sizes, Allowed: excluding(excluded...)}
		for _, s := range rapid.SliceOfN(selectors(sizes), 0, 3).Draw(t, "required") {
			p.Require = append(p.Require, s.mayMatch)
		}
		plan := mustCover(t, p)
		checkAgainstProduct(t, p, plan)
		if diff := cmp.Diff(plan, mustCover(t, p)); diff != "" {
			t.Fatalf("a second run differs:\n%s", diff)
		}

		p.Keep = plan.Rows
		if diff := cmp.Diff(plan, mustCover(t, p)); diff != "" {
			t.Fatalf("given its own rows, the plan moved:\n%s", diff)
		}

		p.Sizes = slices.Clone(sizes)
		p.Sizes[rapid.IntRange(0, len(sizes)-1).Draw(t, "grown")]++
		p.Allowed = excluding(append(excluded, selectors(p.Sizes).Draw(t, "newly excluded"))...)
		checkAgainstProduct(t, p, mustCover(t, p))
	})
}

func TestSixAxesNeedThirtyRowsInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan := mustCover(t, Problem{Sizes: rapid.Permutation([]int{6, 5, 4, 3, 2, 2}).Draw(t, "sizes")})
		if len(plan.Rows) != 30 || len(pairsOf(plan.Rows)) != 195 {
			t.Fatalf("%d rows hold %d pairs, want 30 and 195", len(plan.Rows), len(pairsOf(plan.Rows)))
		}
	})
}

func TestHugeProductWithAHiddenConflict(t *testing.T) {
	// Value 0 of the first axis clashes with every pair of the last two, which are chosen last.
	sizes := append(slices.Repeat([]int{10}, 20), 2, 2)
	plan := mustCover(t, Problem{Sizes: sizes, Allowed: func(row Row) bool {
		return row[0] != 0 || row[20] == unchosen || row[21] == unchosen
	}})
	const want = 190*100 + 2*20*20 + 4 - (19*10 + 4)
	if got := len(pairsOf(plan.Rows)); got != want || len(plan.Rows) > 230 {
		t.Errorf("%d rows hold %d pairs, want at most 230 and %d", len(plan.Rows), got, want)
	}
}

func TestSearchIsBounded(t *testing.T) {
	_, err := Cover(Problem{Sizes: slices.Repeat([]int{10}, 12), Allowed: func(row Row) bool {
		return slices.Contains(row, unchosen)
	}})
	if !errors.Is(err, errTooTangled) {
		t.Errorf("got %v, want %v", err, errTooTangled)
	}
}

func TestEdges(t *testing.T) {
	for name, tc := range map[string]struct {
		problem Problem
		want    Plan
	}{
		"no axes":         {Problem{}, Plan{Rows: []Row{nil}}},
		"one axis":        {Problem{Sizes: []int{3}, Allowed: excluding(selector{1}), Keep: []Row{{2}}}, Plan{Rows: []Row{{0}, {2}}}},
		"an empty axis":   {Problem{Sizes: []int{2, 2, 0}}, Plan{}},
		"nothing allowed": {Problem{Sizes: []int{2, 2}, Allowed: excluding(selector{})}, Plan{}},
		"stale, repeated and partial rows": {
			Problem{Sizes: []int{1, 2}, Keep: []Row{{0}, {0, 2}, {0, 1}, {0, 1}, {unchosen, 0}}},
			Plan{Rows: []Row{{0, 0}, {0, 1}}, Pairs: 2},
		},
	} {
		got := mustCover(t, tc.problem)
		if got.Pairs != tc.want.Pairs || !slices.EqualFunc(got.Rows, tc.want.Rows, slices.Equal) {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}
