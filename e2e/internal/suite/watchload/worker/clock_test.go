package worker

import (
	"flag"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestTheErrorBoundHoldsWhateverTheDelays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string, least, most time.Duration) time.Duration {
			return time.Duration(rapid.Int64Range(int64(least), int64(most)).Draw(t, name))
		}
		ahead, clock := draw("ahead", -time.Hour, time.Hour), unknownOffset()
		var now time.Duration
		quickest := time.Hour
		for range clockRounds {
			there, working, back := draw("there", 0, time.Second), draw("working", 0, time.Second), draw("back", 0, time.Second)
			clock.narrow(now, report{Received: now + there + ahead, Sent: now + there + working + ahead}, now+there+working+back)
			now += there + working + back
			quickest = min(quickest, there+back)
		}
		bound := clock.errorOf(clock.estimate())
		if wrong := (clock.estimate() - ahead).Abs(); wrong > bound {
			t.Fatalf("the estimate is %s off, past its bound of %s", wrong, bound)
		}
		if bound > quickest/2+1 {
			t.Fatalf("the bound is %s, more than half the quickest round trip of %s", bound, quickest)
		}
	})
}

func TestDriftWidensTheBound(t *testing.T) {
	before, after := offset{least: 8, most: 12}, offset{least: 28, most: 32}
	if got := after.errorOf(before.estimate()); got != 22 {
		t.Errorf("got %d, want 22", got)
	}
}
