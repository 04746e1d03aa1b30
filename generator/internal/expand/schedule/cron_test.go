package schedule

import (
	"math"
	"slices"
	"testing"
	"time"
)

// firings asks the cron library itself when a line fires in one week.
func firings(t *testing.T, line string) []int {
	t.Helper()
	parsed, err := parse(line)
	if err != nil {
		t.Fatal(err)
	}
	sunday := time.Date(2026, 1, 4, 0, 0, 0, 0, time.UTC)
	var got []int
	for at := parsed.Next(sunday.Add(-time.Second)); !at.IsZero() && at.Before(sunday.AddDate(0, 0, 7)); at = parsed.Next(at) {
		got = append(got, int(at.Sub(sunday).Minutes()))
	}
	return got
}

func TestCronFiresEvenlyAtEveryPeriodItCanKeep(t *testing.T) {
	kept := 0
	for p := 1; p <= 2*week; p++ {
		period := time.Duration(p) * time.Minute
		if !CronCanKeep(period) {
			continue
		}
		kept++
		for _, start := range []int{0, p / 3, p - 1} {
			var want []int
			for m := start; m < week; m += p {
				want = append(want, m)
			}
			line := Cron(period, start)
			if got := firings(t, line); !slices.Equal(got, want) {
				t.Errorf("%q does not fire every %v from minute %d", line, period, start)
			}
			if got, ok := Starts(line); !ok || !slices.Equal(got, want) {
				t.Errorf("Starts(%q) is not every %v from minute %d", line, period, start)
			}
		}
	}
	// The 12 divisors of 60, the 7 of 24 above 1, and the week.
	if kept != 20 {
		t.Errorf("cron keeps %d periods, want 20", kept)
	}
	for _, period := range []time.Duration{0, -time.Hour, 90 * time.Second} {
		if CronCanKeep(period) {
			t.Errorf("cron cannot keep %v", period)
		}
	}
}

func TestHandWrittenCrons(t *testing.T) {
	for _, tc := range []struct {
		line   string
		weekly bool
		runs   float64
	}{
		{"0 */7 * * 1-5", true, 20},
		{"30 15 3 * * SUN", true, 1},
		{"@daily", true, 7},
		{"0 0 1-31 1-12 *", true, 7},
		{"0 0 30 2 *", true, 0},
		{"0 0 1 * *", false, 12 * 7 / 365.25},
		{"0 0 1 * 1", false, 1 + 12*6/365.25},
		{"@every 36h", false, 168.0 / 36},
	} {
		starts, weekly := Starts(tc.line)
		if weekly != tc.weekly || weekly && !slices.Equal(starts, firings(t, tc.line)) {
			t.Errorf("Starts(%q) = %v, %v", tc.line, starts, weekly)
		}
		if runs, err := RunsPerWeek(tc.line); err != nil || math.Abs(runs-tc.runs) > 1e-9 {
			t.Errorf("RunsPerWeek(%q) = %v, %v, want %v", tc.line, runs, err, tc.runs)
		}
	}
	for _, line := range []string{"", "61 * * * *", "TZ=UTC", "daily"} {
		_, err := RunsPerWeek(line)
		if _, weekly := Starts(line); weekly || err == nil {
			t.Errorf("%q was accepted", line)
		}
	}
}
