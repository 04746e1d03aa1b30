package measure

import (
	"bytes"
	"hash/maphash"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const bucketSuffix = "_bucket"

var seriesSeed = maphash.MakeSeed()

// growth cuts a scrape's histograms down to what was added since an earlier one.
// An API server has thousands of buckets, of which a run moves few, so only those are handed to the parser.
type growth struct {
	// totals holds each bucket's count at the first scrape, by the hash of its name and labels.
	totals map[uint64]float64
	first  bool
	// unmoved is the line before, if it did not grow. It tells where the next bucket begins.
	unmoved []byte
}

// add takes one line of a histogram, and writes what is to be kept of it.
func (g *growth) add(line []byte, kept *bytes.Buffer) {
	end := bytes.LastIndexByte(line, '}') + 1
	series := line[:end]
	count, _, _ := bytes.Cut(bytes.TrimSpace(line[end:]), []byte(" "))
	total, err := strconv.ParseFloat(string(count), 64)
	if err != nil {
		return
	}
	key := maphash.Bytes(seriesSeed, series)
	if g.first {
		g.totals[key] = total
	}
	added := total - g.totals[key]
	if added <= 0 {
		g.unmoved = append(append(g.unmoved[:0], series...), " 0\n"...)
		return
	}
	kept.Write(g.unmoved)
	g.unmoved = g.unmoved[:0]
	kept.Write(series)
	kept.WriteString(" " + strconv.FormatFloat(added, 'f', -1, 64) + "\n")
}

// Buckets is a component's own histogram: how many samples were at or below each bound.
type Buckets map[float64]float64

// Added calls visit for each bucket of a histogram that ScrapeSince kept, with the samples that it gained.
func (m *Metrics) Added(histogram string, visit func(labels Labels, bound, count float64)) {
	for labels, count := range m.Series(histogram + bucketSuffix) {
		if bound, err := strconv.ParseFloat(labels["le"], 64); err == nil {
			visit(labels, bound, count)
		}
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
