package measure

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

const startTimeMetric = "process_start_time_seconds"

// Labels picks the series that have all of these labels.
type Labels map[string]string

// Metrics is one scrape of a Prometheus endpoint.
type Metrics struct {
	// At is when the scrape began to arrive.
	At       time.Time
	families map[string]*dto.MetricFamily
}

// ParseMetrics reads Prometheus text, keeping only the named series and the process's start time:
// an API server's page is megabytes long. A histogram's _sum, _count and _bucket are names of their own.
func ParseMetrics(r io.Reader, names ...string) (*Metrics, error) {
	at := time.Now()
	wanted := map[string]bool{startTimeMetric: true}
	for _, name := range names {
		wanted[name] = true
	}
	var kept bytes.Buffer
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		line := lines.Bytes()
		if end := bytes.IndexAny(line, "{ "); end > 0 && wanted[string(line[:end])] {
			kept.Write(line)
			kept.WriteByte('\n')
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("reading metrics: %w", err)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(&kept)
	if err != nil {
		return nil, fmt.Errorf("reading metrics: %w", err)
	}
	return &Metrics{At: at, families: families}, nil
}

// Sum adds up the series of a metric that have the labels. No such series is 0, since a counter appears
// with its first event; no such metric is an error.
func (m *Metrics) Sum(name string, labels Labels) (float64, error) {
	family, ok := m.families[name]
	if !ok {
		return 0, fmt.Errorf("the server has no metric %s", name)
	}
	var sum float64
	for _, series := range family.GetMetric() {
		matched := 0
		for _, pair := range series.GetLabel() {
			if value, ok := labels[pair.GetName()]; ok && value == pair.GetValue() {
				matched++
			}
		}
		if matched == len(labels) {
			// The TYPE lines were dropped, so every series is untyped.
			sum += series.GetUntyped().GetValue()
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
