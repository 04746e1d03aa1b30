package observe

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// A metric is one of a component's own Prometheus series, which the user wants as a figure.
type metric struct {
	typed             string
	figure, component string
	series            string
	labels            measure.Labels
}

// Metrics is the value of --metric.
type Metrics []metric

var metricForm = regexp.MustCompile(`^([A-Za-z]\w*)=(\w+):([A-Za-z_:][\w:]*)(\{.*\})?$`)

// Set implements pflag.Value. An empty value takes back the earlier ones.
func (m *Metrics) Set(text string) error {
	if text == "" {
		*m = nil
		return nil
	}
	parts := metricForm.FindStringSubmatch(text)
	if parts == nil {
		return errors.New(`write it as NAME=COMPONENT:SERIES, such as gets=apiserver:apiserver_request_total{verb="GET"}`)
	}
	added := metric{typed: text, figure: parts[1], component: parts[2], series: parts[3]}
	if err := checkComponent(added.component); err != nil {
		return err
	}
	if m.Has(added.figure) {
		return fmt.Errorf("another --metric is named %s", added.figure)
	}
	var err error
	added.labels, err = measure.ParseLabels(parts[4])
	if err != nil {
		return errors.New(`write its labels as {name="value",name="value"}, with the quotes kept from the shell; only = is known`)
	}
	*m = append(*m, added)
	return nil
}

func (m *Metrics) String() string {
	var typed []string
	for _, each := range *m {
		typed = append(typed, each.typed)
	}
	return "[" + strings.Join(typed, ",") + "]"
}

// Type implements pflag.Value.
func (m *Metrics) Type() string { return "stringArray" }

// Has tells whether one of the metrics gives that figure.
func (m *Metrics) Has(figure string) bool {
	return slices.ContainsFunc(*m, func(each metric) bool { return each.figure == figure })
}

// Reads tells whether one of the metrics is that component's.
func (m *Metrics) Reads(component string) bool {
	return slices.ContainsFunc(*m, func(each metric) bool { return each.component == component })
}

// wantedOf asks for each series both as it is and as a histogram, since only the server knows which it is.
func (m *Metrics) wantedOf(component string) measure.Wanted {
	var wanted measure.Wanted
	for _, each := range *m {
		if each.component == component {
			wanted.Series = append(wanted.Series, each.series, each.series+"_count")
			wanted.Histograms = append(wanted.Histograms, each.series)
		}
	}
	return wanted
}

// figureOf is a counter's growth, a gauge's last value, or the p99 of what a histogram gained.
// Several kubelets give their mean, or one histogram.
func (m metric) figureOf(servers []*usage) result.Figure {
	if len(servers) == 0 {
		return result.Unmeasured(m.figure, "", result.Higher, "this load starts no pods on a node that the tester can see")
	}
	pooled := measure.Buckets{}
	isHistogram := false
	mean, err := meanOf(servers, func(u *usage) (float64, error) {
		if _, err := u.offered(m.series); err != nil {
			return 0, err
		}
		switch u.last.Type(m.series) {
		case "histogram":
			isHistogram = true
			for _, added := range u.last.Added(m.series) {
				if m.labels.Match(added.Labels) {
					pooled.Merge(added.Buckets)
				}
			}
			return 0, m.checkLabels(u, m.series+"_count")
		case "counter":
			grown, err := u.increase(m.series, m.labels)
			return grown, errors.Join(err, m.checkLabels(u, m.series))
		case "summary":
			return 0, fmt.Errorf("%s is a summary, which cannot be cut to the run; its _sum and _count can", m.series)
		}
		value, _ := u.last.Sum(m.series, m.labels)
		return value, m.checkLabels(u, m.series)
	})
	if err == nil && isHistogram {
		return pooled.P99(m.figure, "", 1)
	}
	return result.MeasuredUnless(err, m.figure, "", result.Higher, mean)
}

// checkLabels keeps a misspelt label from reading as 0.
func (m metric) checkLabels(u *usage, series string) error {
	var names []string
	for labels := range u.last.Series(series) {
		if m.labels.Match(labels) {
			return nil
		}
		names = slices.AppendSeq(names, maps.Keys(labels))
	}
	for _, label := range slices.Sorted(maps.Keys(m.labels)) {
		values := u.last.LabelValues(series, label)
		if len(values) == 0 {
			return fmt.Errorf("%s has no label %s: %s", m.series, label, diag.Suggestion(label, names))
		}
		if !slices.Contains(values, m.labels[label]) {
			return fmt.Errorf("%s has no series with %s=%q: %s", m.series, label, m.labels[label], diag.Suggestion(m.labels[label], values))
		}
	}
	return fmt.Errorf("%s has no series with all of those labels", m.series)
}

func (u *usage) lacks(series string) error {
	if nearest, ok := diag.Nearest(series, u.last.Names()); ok {
		return fmt.Errorf("the %s has no series %s; the nearest is %s", u.server.name, series, nearest)
	}
	return fmt.Errorf("the %s has no series %s, nor one like it", u.server.name, series)
}
