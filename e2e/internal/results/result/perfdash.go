package result

import (
	"path/filepath"
	"regexp"
	"slices"
)

type perfData struct {
	Version string     `json:"version"`
	Items   []perfItem `json:"dataItems"`
}

type perfItem struct {
	Data   map[string]float64 `json:"data"`
	Unit   string             `json:"unit"`
	Labels map[string]string  `json:"labels"`
}

var percentileName = regexp.MustCompile(`^(.+)_p(\d+)_[a-z]+$`)

// WritePerfDash writes the run's percentiles in perf-dash's format: startup_p50_ms and startup_p99_ms
// become Perc50 and Perc99 of the metric "startup", or of the one that rename gives for it.
// With no percentile measured, the file lists no items.
func (r *Result) WritePerfDash(dir, name string, rename map[string]string) error {
	out := perfData{Version: "1.0", Items: []perfItem{}}
	for _, f := range r.Figures {
		parts := percentileName.FindStringSubmatch(f.Name)
		// A component's own histogram gives only a coarse p99.
		if parts == nil || f.Value == nil || f.AtLeast != nil {
			continue
		}
		metric := parts[1]
		if renamed, ok := rename[metric]; ok {
			metric = renamed
		}
		i := slices.IndexFunc(out.Items, func(item perfItem) bool { return item.Labels["Metric"] == metric })
		if i < 0 {
			i = len(out.Items)
			labels := map[string]string{"Metric": metric}
			out.Items = append(out.Items, perfItem{Data: map[string]float64{}, Unit: f.Unit, Labels: labels})
		}
		out.Items[i].Data["Perc"+parts[2]] = *f.Value
	}
	return WriteJSON(filepath.Join(dir, name), out)
}
