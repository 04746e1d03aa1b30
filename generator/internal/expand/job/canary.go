package job

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

var (
	alertAnnotations = []string{"testgrid-alert-email", "testgrid-num-failures-to-alert", "testgrid-alert-stale-results-hours"}
	// gatingDashboard matches those that a release or a merge waits for, as sig-release-1.37-blocking and -informing.
	gatingDashboard = regexp.MustCompile(`(^|-)(blocking|informing)(-|$)`)
)

// quietCanary takes from a canary whatever would alert or block. It comes after every layer, so that none brings those back.
func (d *draft) quietCanary() {
	if d.Canary == nil {
		return
	}
	if d.Kind() == spec.KindPresubmit {
		d.Body = d.Body.With("optional", &tree.Node{Kind: tree.Scalar, Bare: true, Text: "true", Pos: d.Canary.Pos})
	}
	// Prow's own settings may send a job to Slack that does not ask for it.
	noSlack := tree.NewMap(d.Canary.Pos).With("job_states_to_report", tree.NewList(d.Canary.Pos))
	d.Body = d.Body.With("reporter_config", tree.NewMap(d.Canary.Pos).With("slack", noSlack))

	d.Dashboards = slices.DeleteFunc(d.Dashboards, isGating)
	annotations := d.Annotations()
	if annotations == nil {
		return
	}
	for _, key := range alertAnnotations {
		annotations = annotations.Without(key)
	}
	if len(d.Dashboards) == 0 {
		annotations = annotations.Without(DashboardsAnnotation)
	} else {
		annotations = annotations.With(DashboardsAnnotation, d.dashboardNames())
	}
	d.Body = d.Body.With("annotations", annotations)
}

func isGating(dashboard *tree.Node) bool {
	return gatingDashboard.MatchString(strings.ReplaceAll(dashboard.Text, "non-blocking", "nonblocking"))
}
