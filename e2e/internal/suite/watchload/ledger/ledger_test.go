package ledger

import (
	"flag"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func setOf(numbers ...uint64) Set {
	var set Set
	for _, n := range numbers {
		set.Add(n)
	}
	return set
}

func TestSetBehavesAsAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var set Set
		model := map[uint64]bool{}
		for _, n := range rapid.SliceOf(rapid.Uint64Range(0, 30)).Draw(t, "numbers") {
			if added := set.Add(n); added == model[n] {
				t.Fatalf("Add(%d) = %v, but it was there: %v", n, added, model[n])
			}
			model[n] = true
		}
		for n := range uint64(32) {
			if set.Has(n) != model[n] {
				t.Fatalf("Has(%d) = %v in %v", n, set.Has(n), set)
			}
		}
		for i := 1; i < len(set); i++ {
			if set[i-1].To >= set[i].From {
				t.Fatalf("spans touch: %v", set)
			}
		}
	})
}

func TestMissedIsWhatWasAcknowledgedAndNotSeen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		objects := rapid.IntRange(1, 5).Draw(t, "objects")
		object := rapid.IntRange(0, objects-1).Draw(t, "object")
		account := ForObject(object, objects)
		var owed Owed
		var expected, missed uint64
		for write := objects; write < 40; write++ {
			acknowledged, arrives := rapid.Bool().Draw(t, "acknowledged"), rapid.Bool().Draw(t, "arrives")
			if arrives {
				account.Deliver(State{Write: uint64(write), Version: uint64(write)})
			}
			if !acknowledged {
				continue
			}
			owed.Acknowledged.Add(uint64(write))
			if write%objects == object {
				expected++
				if !arrives {
					missed++
				}
			}
		}
		if got := account.Balance(owed); got.Expected != expected || got.Missed != missed {
			t.Fatalf("got %+v, want %d expected and %d missed", got, expected, missed)
		}
	})
}

func TestBalance(t *testing.T) {
	owed := Owed{Acknowledged: setOf(1, 2, 3), Final: setOf(3), FinalVersion: 30}
	for name, test := range map[string]struct {
		events []State
		relist *State
		want   Counts
	}{
		"all in order":          {events: []State{{1, 10}, {2, 20}, {3, 30}}},
		"stored in other order": {events: []State{{2, 10}, {1, 20}, {3, 30}}},
		"stored twice by retry": {events: []State{{1, 10}, {2, 20}, {1, 25}, {3, 30}}},
		"unanswered, then late": {events: []State{{1, 10}, {2, 20}, {3, 30}, {4, 40}}},
		"one dropped":           {events: []State{{1, 10}, {3, 30}}, want: Counts{Missed: 1, MissedSilently: 1}},
		"last dropped":          {events: []State{{1, 10}, {2, 20}}, want: Counts{Missed: 1, MissedSilently: 1, WrongState: 1}},
		"repeated":              {events: []State{{1, 10}, {2, 20}, {2, 20}, {3, 30}}, want: Counts{Repeated: 1}},
		"swapped":               {events: []State{{2, 20}, {1, 10}, {3, 30}}, want: Counts{Reordered: 1}},
		"relisted":              {events: []State{{1, 10}}, relist: &State{3, 30}, want: Counts{Missed: 2, Relists: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			account := ForAll(1)
			for _, event := range test.events {
				account.Deliver(event)
				account.Hold(event)
			}
			if test.relist != nil {
				account.Hold(*test.relist)
				account.Relisted()
			}
			test.want.Expected = 3
			if diff := cmp.Diff(test.want, account.Balance(owed)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAnAccountDoesNotGrowWithTheRun(t *testing.T) {
	account := ForObject(3, 10)
	for write := uint64(13); write < 100_000; write += 10 {
		account.Deliver(State{Write: write, Version: write})
	}
	if len(account.seen) != 1 {
		t.Errorf("the account holds %d spans, want 1", len(account.seen))
	}
}

func TestStamp(t *testing.T) {
	want := Stamp{Write: 7, Sent: 1500 * time.Microsecond}
	if got, ok := ParseStamp([]byte(want.String())); !ok || got != want {
		t.Errorf("got %v, %v, want %v", got, ok, want)
	}
	for _, text := range []string{"", "7", "7@", "@1", "-1@1", "a@b"} {
		if _, ok := ParseStamp([]byte(text)); ok {
			t.Errorf("%q passed for a stamp", text)
		}
	}
}
