package measure

import (
	"bytes"
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	"pgregory.net/rapid"
)

// scrape has Prometheus' own client write the page.
func scrape(t *rapid.T, registry *prometheus.Registry, first *Metrics) *Metrics {
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var page bytes.Buffer
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&page, family); err != nil {
			t.Fatal(err)
		}
	}
	metrics, err := ScrapeSince(&page, Wanted{Series: []string{"level"}, Histograms: []string{"took"}}, first)
	if err != nil {
		t.Fatal(err)
	}
	return metrics
}

func TestWhatPrometheusWritesIsReadBack(t *testing.T) {
	awkward := rapid.SampledFrom([]string{"", "a", " ", "{", "}", `"`, `\`, "\n", "\t", ",", `,le="`, ",le=", "+Inf", "é"})
	text := rapid.Map(rapid.SliceOfN(awkward, 0, 4), func(parts []string) string { return strings.Join(parts, "") })
	bounds := []float64{0.005, 1, 1e6, math.Inf(1)}
	rapid.Check(t, func(t *rapid.T) {
		level := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "level", Help: "{a} b"}, []string{"handle", "path"})
		took := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "took", Buckets: bounds}, []string{"role"})
		registry := prometheus.NewRegistry()
		registry.MustRegister(level, took)
		labels := Labels{"handle": text.Draw(t, "handle"), "path": text.Draw(t, "path")}
		value := rapid.Float64().Draw(t, "value")
		level.With(prometheus.Labels(labels)).Set(value)
		observe := func() map[string]Buckets {
			observed := map[string]Buckets{}
			for role, samples := range rapid.MapOfN(text, rapid.SliceOfN(rapid.Float64Range(0, 2e6), 1, 3), 0, 3).Draw(t, "samples") {
				observed[role] = Buckets{}
				for _, sample := range samples {
					took.WithLabelValues(role).Observe(sample)
					observed[role].Merge(bucketsOf(sample, bounds))
				}
			}
			return observed
		}

		observe()
		first := scrape(t, registry, nil)
		want := observe()
		last := scrape(t, registry, first)

		if got := last.samples["level"]; len(got) != 1 || !maps.Equal(got[0].labels, labels) || got[0].value != value {
			t.Fatalf("got %+v", got)
		}
		got := map[string]Buckets{}
		for _, added := range last.Added("took") {
			got[added.Labels["role"]] = added.Buckets
		}
		if !maps.EqualFunc(got, want, maps.Equal) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func bucketsOf(sample float64, bounds []float64) Buckets {
	buckets := Buckets{}
	for _, bound := range bounds {
		buckets[bound] = 0
		if sample <= bound {
			buckets[bound] = 1
		}
	}
	return buckets
}

func TestLabelsAsPeopleTypeThem(t *testing.T) {
	for _, text := range []string{`{verb="GET",code="200"}`, `{ verb = "GET" , code="200", }`} {
		if got, err := ParseLabels(text); err != nil || !maps.Equal(got, Labels{"verb": "GET", "code": "200"}) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{
		`{verb=GET}`, `{verb='G'}`, `{verb!="GET"}`, `{verb=~"GET"}`, `{verb}`, `{,}`, `{verb="GET" code="200"}`, `{verb="GET",verb="PUT"}`,
	} {
		if got, err := ParseLabels(text); err == nil {
			t.Errorf("%s was read as %v", text, got)
		}
	}
}
