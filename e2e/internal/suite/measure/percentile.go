// Package measure turns samples and counters into figures. What cannot be measured is an error, never a zero.
package measure

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// ErrNoSamples is the error for a percentile of nothing.
var ErrNoSamples = errors.New("no samples")

// Distribution is Samples or a *Histogram.
type Distribution interface {
	Percentile(p float64) (time.Duration, error)
	Count() int64
}

// Samples are durations kept one by one, in any order.
type Samples []time.Duration

// Count is the number of samples.
func (s Samples) Count() int64 { return int64(len(s)) }

// Percentile is the nearest-rank percentile, for p up to 100: always a sample, never an interpolation.
func (s Samples) Percentile(p float64) (time.Duration, error) {
	if len(s) == 0 {
		return 0, ErrNoSamples
	}
	sorted := slices.Clone(s)
	slices.Sort(sorted)
	return sorted[rank(p, int64(len(s)))-1], nil
}

// OutOf gives no percentiles unless all the things gave a sample, since the missing ones are the slowest.
func (s Samples) OutOf(all int, things string) Distribution {
	if len(s) < all {
		return Unmeasurable{fmt.Errorf("only %d of %d %s got that far", len(s), all, things)}
	}
	return s
}

// Unmeasurable is a distribution that has a reason in place of samples.
type Unmeasurable struct{ Why error }

// Percentile gives the reason.
func (u Unmeasurable) Percentile(float64) (time.Duration, error) { return 0, u.Why }

// Count is 0.
func (Unmeasurable) Count() int64 { return 0 }

// rank is the place, from 1, of the smallest of n samples that has p percent of them at or below it.
func rank(p float64, n int64) int64 {
	// Without the margin, 99.9% of 1000 would round up to 1000.
	const margin = 1e-9
	return min(max(int64(math.Ceil(p*float64(n)/100-margin)), 1), n)
}

// Milliseconds keeps the microseconds as a fraction.
func Milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// Latency is the figure NAME_pP_ms of a distribution.
func Latency(name string, p int, d Distribution) result.Figure {
	value, err := d.Percentile(float64(p))
	figure := result.MeasuredUnless(err, fmt.Sprintf("%s_p%d_ms", name, p), "ms", result.Higher, Milliseconds(value))
	figure.Samples = d.Count()
	return figure
}

// Latencies gives NAME_p50_ms, NAME_p90_ms and NAME_p99_ms. A p99Limit above zero becomes the last one's limit.
func Latencies(name string, d Distribution, p99Limit time.Duration) []result.Figure {
	p99 := Latency(name, 99, d)
	if p99Limit > 0 {
		p99 = p99.WithLimit(Milliseconds(p99Limit))
	}
	return []result.Figure{Latency(name, 50, d), Latency(name, 90, d), p99}
}
