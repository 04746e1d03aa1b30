package measure

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"math"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func upTo(n int) Samples {
	var s Samples
	for i := n; i > 0; i-- {
		s = append(s, time.Duration(i)*time.Millisecond)
	}
	return s
}

func TestPercentilesAreByNearestRank(t *testing.T) {
	for _, c := range []struct {
		samples int
		p       float64
		want    time.Duration
	}{{100, 50, 50}, {100, 99, 99}, {100, 7, 7}, {1, 50, 1}, {1, 99, 1}, {10, 99, 10}, {10, 91, 10}, {1000, 99.9, 999}, {3, 0,
		1}, {3, 100, 3}} {
		if got, err := upTo(c.samples).Percentile(c.p); err != nil || got != c.want*time.Millisecond {
			t.Errorf("p%v of 1..%d ms is %v, %v; want %d ms", c.p, c.samples, got, err, c.want)
		}
	}
}

func TestNoSamplesIsNotZeroAndBreaksALimit(t *testing.T) {
	for _, empty := range []Distribution{Samples{}, &Histogram{}} {
		figures := Latencies("startup", empty, time.Second)
		if p99 := figures[2]; p99.Name != "startup_p99_ms" || p99.Value != nil || p99.Breach() == nil {
			t.Errorf("%T gives %+v", empty, p99)
		}
	}
}

func TestMergedHistogramsAgreeWithThePooledSamples(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var pooled Samples
		var merged Histogram
		for _, part := range rapid.SliceOfN(rapid.SliceOfN(rapid.Int64Range(0, longestMicros), 1, 50), 1, 3).Draw(t, "workers") {
			var sent, received Histogram
			for _, micros := range part {
				pooled = append(pooled, time.Duration(micros)*time.Microsecond)
				sent.Record(time.Duration(micros) * time.Microsecond)
			}
			data, err := json.Marshal(&sent)
			if err := errors.Join(err, json.Unmarshal(data, &received)); err != nil {
				t.Fatal(err)
			}
			merged.Merge(&received)
		}
		p := rapid.Float64Range(0, 100).Draw(t, "p")
		want, _ := pooled.Percentile(p)
		if got, err := merged.Percentile(p); err != nil || got < want || float64(got) > 1.001*float64(want) {
			t.Fatalf("p%v is %v, %v; want %v", p, got, err, want)
		}
		var inBuckets int64
		for _, b := range merged.Result("x").Buckets {
			inBuckets += b.Count
		}
		if n := int64(len(pooled)); merged.Count() != n || inBuckets != n {
			t.Fatalf("%d samples, but %d counted and %d in buckets", n, merged.Count(), inBuckets)
		}
	})
}

func TestABucketHoldsItsSamples(t *testing.T) {
	var h Histogram
	h.Record(15 * time.Millisecond)
	if b := h.Result("x").Buckets; len(b) != 1 || b[0].From > 15 || b[0].To < 15 || b[0].To > 1.13*b[0].From {
		t.Errorf("15 ms is in %+v", b)
	}
}

func TestADamagedHistogramIsRefused(t *testing.T) {
	if err := json.Unmarshal([]byte(`[{"us": 5, "n": -1}]`), &Histogram{}); err == nil {
		t.Error("a negative count was taken")
	}
}

func TestPaceIsNotHeldBackBySlowReplies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		pacing := Pace(t.Context(), 101, 50, func(i int) error {
			if at := time.Since(start); (at - time.Duration(i)*20*time.Millisecond).Abs() > time.Microsecond {
				t.Errorf("call %d began at %s", i, at)
			}
			time.Sleep(200 * time.Millisecond)
			return nil
		})
		if rate, err := pacing.Rate(); err != nil || math.Abs(rate-50) > 0.001 || pacing.Shortfall() != nil {
			t.Errorf("rate %v, %v; shortfall %v", rate, err, pacing.Shortfall())
		}
	})
}

func TestAServerThatFallsBehindOrRefusesIsAShortfall(t *testing.T) {
	for name, send := range map[string]func(int) error{
		"behind":  func(i int) error { time.Sleep(time.Duration(i) * 200 * time.Millisecond); return nil },
		"refuses": func(int) error { return errors.New("no") },
	} {
		synctest.Test(t, func(t *testing.T) {
			if pacing := Pace(t.Context(), 100, 50, send); pacing.Shortfall() == nil {
				t.Errorf("%s: no shortfall in %+v", name, pacing)
			}
		})
	}
}

func TestPaceTakesFractionsAndStopsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		if pacing := Pace(ctx, 100, 0.5, func(int) error { return nil }); pacing.Sent != 3 {
			t.Errorf("%d calls in 5 s at one every 2 s", pacing.Sent)
		}
	})
}

func TestCounterRates(t *testing.T) {
	at := func(seconds int64) time.Time { return time.Unix(seconds, 0) }
	first := Reading{100, at(50), at(1)}
	for name, c := range map[string]struct {
		last Reading
		rate float64
		err  error
	}{
		"steady":           {Reading{120, at(60), at(1)}, 2, nil},
		"fell":             {Reading{3, at(60), at(1)}, 0, ErrRestarted},
		"a new start time": {Reading{120, at(60), at(55)}, 0, ErrRestarted},
		"one timestamp":    {Reading{120, at(50), at(1)}, 0, ErrStale},
	} {
		if rate, err := Rate(first, c.last); rate != c.rate || !errors.Is(err, c.err) {
			t.Errorf("%s: %v, %v", name, rate, err)
		}
	}
}

func TestMetrics(t *testing.T) {
	m, err := ParseMetrics(strings.NewReader(`# HELP requests_total Requests.
# TYPE requests_total counter
requests_total{verb="GET",code="200",path="a b{"} 1e3
requests_total{verb="GET",code="404"} 2
requests_total{verb="LIST",code="200"} 40
requests_total_other{this is never parsed
process_start_time_seconds 1.7e+09
`), "requests_total", "missing")
	if err != nil {
		t.Fatal(err)
	}
	for want, labels := range map[float64]Labels{1042: nil, 1002: {"verb": "GET"}, 2: {"verb": "GET", "code": "404"}, 0: {"verb": "PUT"}} {
		if got, err := m.Counter("requests_total", labels); err != nil || got.Value != want || got.Started.Unix() != 1.7e9 {
			t.Errorf("%v: %+v, %v; want %v", labels, got, err, want)
		}
	}
	if _, err := m.Sum("missing", nil); err == nil {
		t.Error("a metric that is not there read as 0")
	}
	if _, err := ParseMetrics(strings.NewReader(`requests_total{verb="G`), "requests_total"); err == nil {
		t.Error("a cut page was taken")
	}
}
