package measure

import (
	"encoding/json"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const longestMicros = int64(24 * time.Hour / time.Microsecond)

// Histogram holds any number of durations, from a microsecond to a day, to three significant digits in
// about 230 kB. The zero value is ready, and safe for concurrent use; share one rather than keep thousands.
// It crosses processes as JSON.
type Histogram struct {
	mu  sync.Mutex
	hdr *hdrhistogram.Histogram
}

// bin is a count of samples of one length in microseconds.
type bin struct {
	Micros int64 `json:"us"`
	Count  int64 `json:"n"`
}

// Record adds a sample. One outside the range counts at the nearer end.
func (h *Histogram) Record(d time.Duration) { h.add(bin{d.Microseconds(), 1}) }

// Merge adds all of other's samples, and loses no precision.
func (h *Histogram) Merge(other *Histogram) { h.add(other.bins()...) }

// Count is the number of samples.
func (h *Histogram) Count() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.hdr == nil {
		return 0
	}
	return h.hdr.TotalCount()
}

// Percentile is the nearest-rank percentile, at most 0.1% too high.
func (h *Histogram) Percentile(p float64) (time.Duration, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.hdr == nil {
		return 0, ErrNoSamples
	}
	// The library rounds to the closest rank, so ask it for the exact one.
	n := h.hdr.TotalCount()
	return time.Duration(h.hdr.ValueAtPercentile(100*float64(rank(p, n))/float64(n))) * time.Microsecond, nil
}

// Result is the histogram for <tester>.json, in milliseconds, with twenty buckets to a factor of ten.
func (h *Histogram) Result(name string) result.Histogram {
	const perDecade = 20
	edge := func(step float64) float64 { return math.Round(1000*math.Pow(10, step/perDecade)) / 1e6 }
	out := result.Histogram{Name: name, Unit: "ms", Buckets: []result.Bucket{}}
	for _, b := range h.bins() {
		step := math.Floor(perDecade * math.Log10(float64(max(b.Micros, 1))))
		if n := len(out.Buckets); n == 0 || out.Buckets[n-1].From != edge(step) {
			out.Buckets = append(out.Buckets, result.Bucket{From: edge(step), To: edge(step + 1)})
		}
		out.Buckets[len(out.Buckets)-1].Count += b.Count
	}
	return out
}

// MarshalJSON writes the bins that hold samples.
func (h *Histogram) MarshalJSON() ([]byte, error) { return json.Marshal(h.bins()) }

// UnmarshalJSON replaces the samples with those that MarshalJSON wrote.
func (h *Histogram) UnmarshalJSON(data []byte) error {
	var bins []bin
	if err := json.Unmarshal(data, &bins); err != nil {
		return err
	}
	for _, b := range bins {
		if b.Count <= 0 || b.Micros < 0 {
			return fmt.Errorf("a histogram cannot hold %d samples of %d µs", b.Count, b.Micros)
		}
	}
	h.mu.Lock()
	h.hdr = nil
	h.mu.Unlock()
	h.add(bins...)
	return nil
}

func (h *Histogram) add(bins ...bin) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, b := range bins {
		if h.hdr == nil {
			h.hdr = hdrhistogram.New(1, longestMicros, 3)
		}
		// The only error is for a value out of range.
		_ = h.hdr.RecordValues(min(max(b.Micros, 0), longestMicros), b.Count)
	}
}

func (h *Histogram) bins() []bin {
	h.mu.Lock()
	defer h.mu.Unlock()
	bins := []bin{}
	if h.hdr == nil {
		return bins
	}
	for _, bar := range h.hdr.Distribution() {
		if bar.Count > 0 {
			bins = append(bins, bin{bar.To, bar.Count})
		}
	}
	return bins
}
