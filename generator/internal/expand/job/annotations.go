package job

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

func (d *draft) fillAnnotations() {
	if d.Merged.Get("job", "annotations").Is(tree.Null) {
		return
	}
	own := d.Body.Get("annotations")
	filled := tree.NewMap(own.PosOr(d.Pos()), make([]tree.Entry, 0, len(d.Values)+2+len(own.Map()))...)
	fill := func(key, text string, pos diag.Pos) {
		if !d.written("annotations", key) {
			filled.Entries = append(filled.Entries, tree.Entry{Key: key, Pos: pos, Value: tree.NewText(text, pos)})
		}
	}
	fill(AnnotationPrefix+spec.GridKey, d.Grid.Name, d.Grid.Pos)
	for i, value := range d.Values {
		fill(AnnotationPrefix+d.Grid.Axes[i].Name.Value, value.Name.Value, value.Name.Pos)
	}
	if d.Canary != nil {
		fill(AnnotationPrefix+spec.CanaryKey, d.Canary.Name.Value, d.Canary.Name.Pos)
	}
	if d.annotatePins {
		for _, used := range sortedPins(d.Job.Pins) {
			// Two names can give one key, as a/b and a.b do.
			if key := contract.PinAnnotation(used.Name); filled.Entry(key) == nil {
				fill(key, used.Image.Value, used.Image.Pos)
			}
		}
	}
	d.findDashboards()
	if len(d.Dashboards) > 0 {
		fill(DashboardsAnnotation, d.dashboardNames().Text, d.Dashboards[0].Pos)
	}
	filled.Entries = append(filled.Entries, own.Map()...)
	if len(filled.Entries) > 0 {
		d.Body = d.Body.With("annotations", filled)
	}
}

// dashboardNames is the text of the annotation, for a job that has dashboards.
func (d *draft) dashboardNames() *tree.Node {
	names := tree.NewList(d.Pos(), d.Dashboards...).Strings()
	return tree.NewText(strings.Join(names, ", "), d.Dashboards[0].Pos)
}

func sortedPins(pins []*pin.Pin) []*pin.Pin {
	return slices.SortedFunc(slices.Values(pins), func(a, b *pin.Pin) int { return strings.Compare(a.Name, b.Name) })
}

func (d *draft) findDashboards() {
	byHand := d.written("annotations", DashboardsAnnotation)
	lists := d.Rendered.Get("dashboards").List()
	if byHand {
		lists = nil
		if d.Annotation(DashboardsAnnotation) != nil {
			lists = []*tree.Node{d.Annotation(DashboardsAnnotation)}
		}
	}
	for _, list := range lists {
		for name := range strings.SplitSeq(list.Text, ",") {
			dashboard := tree.NewText(strings.TrimSpace(name), list.Pos)
			// A repeat in a hand-set annotation stays, for TestGrid to refuse.
			if byHand || !slices.ContainsFunc(d.Dashboards, func(n *tree.Node) bool { return n.Text == dashboard.Text }) {
				d.Dashboards = append(d.Dashboards, dashboard)
			}
		}
	}
}
