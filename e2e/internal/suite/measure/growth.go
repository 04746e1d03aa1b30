package measure

import (
	"hash/maphash"
	"maps"
	"math"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const bucketSuffix = "_bucket"

var seriesSeed = maphash.MakeSeed()

// growth cuts a scrape's histograms down to what was added since the first one.
// An API server has thousands of buckets, of which a run moves few, so only those series have their labels read.
type growth struct {
	// totals holds each bucket's count at the first scrape, by the hash of its name and labels.
	totals map[uint64]float64
	first  bool
	// reading has the buckets so far of the series that is being read.
	reading Buckets
	// added has a key for each histogram that was wanted.
	added map[string][]Growth
}

// Growth is the samples that one series of a histogram has gained.
type Growth struct {
	Labels  Labels
	Buckets Buckets
}

func newGrowth(histograms []string, first *Metrics) *growth {
	g := &growth{totals: map[uint64]float64{}, first: first == nil, reading: Buckets{}, added: map[string][]Growth{}}
	if first != nil {
		g.totals = first.growth.totals
	}
	for _, name := range histograms {
		g.added[name] = nil
	}
	return g
}

func (g *growth) take(histogram []byte, bucket line) error {
	added, wanted := g.added[string(histogram)]
	if !wanted {
		return nil
	}
	total, err := bucket.value()
	if err != nil {
		return err
	}
	key := maphash.Bytes(seriesSeed, bucket.series())
	if g.first {
		// Most of the lower buckets are empty, as one that is missing reads.
		if total > 0 {
			g.totals[key] = total
		}
		return nil
	}
	bound, err := bucket.bound()
	if err != nil {
		return err
	}
	g.reading[bound] = total - g.totals[key]
	// The format has a series' buckets in order, and ends them with this one.
	if !math.IsInf(bound, 1) {
		return nil
	}
	defer clear(g.reading)
	if g.reading.Count() <= 0 {
		return nil
	}
	labels, err := bucket.labels()
	g.added[string(histogram)] = append(added, Growth{labels, maps.Clone(g.reading)})
	return err
}

// Added gives the series that grew, of a histogram that ScrapeSince kept.
func (m *Metrics) Added(histogram string) []Growth { return m.growth.added[histogram] }

// Buckets is a component's own histogram: how many samples were at or below each bound.
type Buckets map[float64]float64

// Merge adds the samples of another with the same bounds.
func (b Buckets) Merge(other Buckets) {
	for bound, count := range other {
		b[bound] += count
	}
}

// Count is the number of samples.
func (b Buckets) Count() float64 { return b[math.Inf(1)] }

// P99 is the figure for the bucket that holds the 99th percentile, times scale. Within it, the value is placed as Prometheus does.
func (b Buckets) P99(name, unit string, scale float64) result.Figure {
	if b.Count() == 0 {
		return result.Unmeasured(name, unit, result.Higher, "its histogram got no samples during the run")
	}
	wanted := 0.99 * b.Count()
	var from, below, to float64
	for _, to = range slices.Sorted(maps.Keys(b)) {
		if b[to] >= wanted {
			break
		}
		from, below = to, b[to]
	}
	figure := result.Measured(name, unit, result.Higher, from*scale)
	if !math.IsInf(to, 1) {
		within := (wanted - below) / (b[to] - below)
		figure.Value = new((from + (to-from)*within) * scale)
		figure.AtMost = new(to * scale)
	}
	figure.AtLeast = new(from * scale)
	figure.Samples = int64(b.Count())
	return figure
}
