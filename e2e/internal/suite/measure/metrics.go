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

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

const startTimeMetric = "process_start_time_seconds"

// Labels picks the series that have all of these labels.
type Labels map[string]string

// Match tells whether a series has all of these labels.
func (l Labels) Match(series Labels) bool {
	for name, value := range l {
		if series[name] != value {
			return false
		}
	}
	return true
}

// Metrics is one scrape of a Prometheus endpoint.
type Metrics struct {
	// At is when the scrape began to arrive.
	At       time.Time
	families map[string]*dto.MetricFamily
	// types has every metric of the page, kept or not.
	types map[string]string
	// bucketTotals is what a later scrape's histograms are measured from.
	bucketTotals map[uint64]float64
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
	m := &Metrics{At: time.Now(), types: map[string]string{}, bucketTotals: map[uint64]float64{}}
	if first != nil {
		m.bucketTotals = first.bucketTotals
	}
	added := growth{totals: m.bucketTotals, first: first == nil}
	var kept bytes.Buffer
	keep := func(line []byte, kept *bytes.Buffer) {
		kept.Write(line)
		kept.WriteByte('\n')
	}
	takers := map[string]func([]byte, *bytes.Buffer){startTimeMetric: keep}
	for _, name := range wanted.Series {
		takers[name] = keep
	}
	for _, name := range wanted.Histograms {
		takers[name+bucketSuffix] = added.add
	}

	lines := bufio.NewScanner(page)
	lines.Buffer(make([]byte, 64<<10), 1<<20)
	for lines.Scan() {
		line := lines.Bytes()
		if declared, ok := bytes.CutPrefix(line, []byte("# TYPE ")); ok {
			name, kind, _ := strings.Cut(string(declared), " ")
			m.types[name] = kind
		} else if end := bytes.IndexAny(line, "{ "); end > 0 && takers[string(line[:end])] != nil {
			takers[string(line[:end])](line, &kept)
		}
	}
	err := lines.Err()
	if err == nil {
		parser := expfmt.NewTextParser(model.UTF8Validation)
		m.families, err = parser.TextToMetricFamilies(&kept)
	}
	if err != nil {
		return nil, fmt.Errorf("reading metrics: %w", err)
	}
	return m, nil
}

// Names lists the page's metrics.
func (m *Metrics) Names() []string { return slices.Sorted(maps.Keys(m.types)) }

// Type is "counter", "gauge", "histogram", "summary" or "untyped", and "" for a metric that the page lacks.
func (m *Metrics) Type(name string) string {
	switch {
	case m.types[name] != "":
		return m.types[name]
	case m.families[name] == nil:
		return ""
	case strings.HasSuffix(name, "_sum"), strings.HasSuffix(name, "_count"), strings.HasSuffix(name, bucketSuffix):
		return "counter"
	}
	return "untyped"
}

// Series gives the labels and the value of each series of a metric.
func (m *Metrics) Series(name string) iter.Seq2[Labels, float64] {
	return func(yield func(Labels, float64) bool) {
		for _, series := range m.families[name].GetMetric() {
			labels := Labels{}
			for _, pair := range series.GetLabel() {
				labels[pair.GetName()] = pair.GetValue()
			}
			// The parser saw no TYPE lines, so every series is untyped.
			if !yield(labels, series.GetUntyped().GetValue()) {
				return
			}
		}
	}
}

// Sum adds up the series of a metric that have the labels. No such series is 0, since a counter appears
// with its first event; no such metric is an error.
func (m *Metrics) Sum(name string, labels Labels) (float64, error) {
	if m.families[name] == nil {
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
	for _, series := range m.families[name].GetMetric() {
		for _, pair := range series.GetLabel() {
			if pair.GetName() == label {
				values = append(values, pair.GetValue())
			}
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
