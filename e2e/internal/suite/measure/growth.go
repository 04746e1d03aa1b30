package measure

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"maps"
	"math"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const bucketSuffix = "_bucket"

var seriesSeed = maphash.MakeSeed()

// growth cuts a scrape's histograms down to what was added since the first one.
// An API server has thousands of buckets, of which a run moves few, so only the series that grew are parsed.
type growth struct {
	// totals holds each bucket's count at the first scrape, by the hash of its name and labels.
	totals map[uint64]float64
	first  bool
	// series has the lines so far of the one that is being read.
	series []byte
	// added has a key for each histogram that was wanted.
	added map[string][]Growth
}

// Growth is the samples that one series of a histogram has gained.
type Growth struct {
	Labels  Labels
	Buckets Buckets
}

func newGrowth(histograms []string, first *Metrics) *growth {
	g := &growth{totals: map[uint64]float64{}, first: first == nil, added: map[string][]Growth{}}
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
	if g.first {
		return g.remember(bucket)
	}
	g.series = append(append(g.series, bucket...), '\n')
	if !bucket.endsSeries() {
		return nil
	}
	series := g.series
	g.series = g.series[:0]
	if gained, err := g.gained(bucket); gained <= 0 {
		return err
	}
	labels, err := bucket.labels()
	if err != nil {
		return err
	}
	buckets := Buckets{}
	for each := range bytes.Lines(series) {
		bound, boundErr := line(each).bound()
		buckets[bound], err = g.gained(each)
		if err := cmp.Or(boundErr, err); err != nil {
			return err
		}
	}
	g.added[string(histogram)] = append(added, Growth{labels, buckets})
	return nil
}

func (g *growth) remember(bucket line) error {
	total, err := bucket.value()
	// Many buckets are empty, which is how a missing one reads.
	if total > 0 {
		g.totals[maphash.Bytes(seriesSeed, bucket.series())] = total
	}
	return err
}

func (g *growth) gained(bucket line) (float64, error) {
	total, err := bucket.value()
	return total - g.totals[maphash.Bytes(seriesSeed, bucket.series())], err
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
