package measure

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
)

const startTimeMetric = "process_start_time_seconds"

// Metrics is one scrape of a Prometheus endpoint.
type Metrics struct {
	// At is when the scrape began to arrive.
	At time.Time
	// samples has a key for each metric that was wanted.
	samples map[string][]sample
	// types has every metric of the page, kept or not.
	types  map[string]string
	growth *growth
}

type sample struct {
	labels Labels
	value  float64
}

// Wanted is what to keep of a page, since an API server's is megabytes long.
type Wanted struct {
	// Series are kept as they are. A histogram's _sum and _count are names of their own.
	Series []string
	// Histograms are kept as what they have gained since the first scrape.
	Histograms []string
}

// ParseMetrics reads Prometheus text, keeping only the named series and the process's start time.
func ParseMetrics(page io.Reader, names ...string) (*Metrics, error) {
	return ScrapeSince(page, Wanted{Series: names}, nil)
}

// ScrapeSince is ParseMetrics with histograms too. In the first scrape, for which first is nil, they are empty.
func ScrapeSince(page io.Reader, wanted Wanted, first *Metrics) (*Metrics, error) {
	m := &Metrics{
		At:      time.Now(),
		samples: map[string][]sample{startTimeMetric: nil},
		types:   map[string]string{},
		growth:  newGrowth(wanted.Histograms, first),
	}
	for _, name := range wanted.Series {
		m.samples[name] = nil
	}
	lines := bufio.NewScanner(page)
	lines.Buffer(make([]byte, 64<<10), 1<<20)
	for lines.Scan() {
		// A reply that broke off ends in half a line, and then the break is the cause.
		if err := m.take(lines.Bytes()); err != nil && lines.Err() == nil {
			return nil, fmt.Errorf("reading metrics: %.200s: %w", lines.Text(), err)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("reading metrics: %w", err)
	}
	return m, nil
}

func (m *Metrics) take(l line) error {
	if declared, ok := bytes.CutPrefix(l, []byte("# TYPE ")); ok {
		name, kind, _ := strings.Cut(string(declared), " ")
		m.types[name] = kind
		return nil
	}
	name := l.name()
	if histogram, ok := bytes.CutSuffix(name, []byte(bucketSuffix)); ok {
		if err := m.growth.take(histogram, l); err != nil {
			return err
		}
	}
	samples, wanted := m.samples[string(name)]
	if !wanted {
		return nil
	}
	labels, err := l.labels()
	if err != nil {
		return err
	}
	value, err := l.value()
	m.samples[string(name)] = append(samples, sample{labels, value})
	return err
}

// Names lists the page's metrics.
func (m *Metrics) Names() []string { return slices.Sorted(maps.Keys(m.types)) }

// Type is "counter", "gauge", "histogram", "summary" or "untyped", and "" for a metric that the page lacks.
func (m *Metrics) Type(name string) string {
	switch {
	case m.types[name] != "":
		return m.types[name]
	case m.samples[name] == nil:
		return ""
	case strings.HasSuffix(name, "_sum"), strings.HasSuffix(name, "_count"), strings.HasSuffix(name, bucketSuffix):
		return "counter"
	}
	return "untyped"
}

// Series gives the labels and the value of each series of a metric.
func (m *Metrics) Series(name string) iter.Seq2[Labels, float64] {
	return func(yield func(Labels, float64) bool) {
		for _, each := range m.samples[name] {
			if !yield(each.labels, each.value) {
				return
			}
		}
	}
}

// Sum adds up the series of a metric that have the labels. No such series is 0, since a counter appears
// with its first event; no such metric is an error.
func (m *Metrics) Sum(name string, labels Labels) (float64, error) {
	if m.samples[name] == nil {
		return 0, fmt.Errorf("the server has no metric %s", name)
	}
	var sum float64
	for series, value := range m.Series(name) {
		if labels.Match(series) {
			sum += value
		}
	}
	return sum, nil
}

// LabelValues lists, in order, the values that a label has in a metric's series.
func (m *Metrics) LabelValues(name, label string) []string {
	var values []string
	for labels := range m.Series(name) {
		if value, has := labels[label]; has {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// Started is when the process began, or the zero time if it does not say.
// It also tells apart several servers behind one address.
func (m *Metrics) Started() time.Time {
	seconds, err := m.Sum(startTimeMetric, nil)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(int64(seconds * 1000))
}

// Counter is Sum as a Reading, for Increase and Rate.
func (m *Metrics) Counter(name string, labels Labels) (Reading, error) {
	value, err := m.Sum(name, labels)
	return Reading{Value: value, At: m.At, Started: m.Started()}, err
}
