package testgrid

import (
	"cmp"
	"strconv"

	configpb "github.com/GoogleCloudPlatform/testgrid/pb/config"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// The annotations that TestGrid's configurator reads.
const (
	TabName       = "testgrid-tab-name"
	AlertEmail    = "testgrid-alert-email"
	ColumnsRecent = "testgrid-num-columns-recent"
	DaysOfResults = "testgrid-days-of-results"
	CreateGroup   = "testgrid-create-test-group"
)

// annotations maps each to the type of its value.
var annotations = map[string]string{
	job.DashboardsAnnotation: "", TabName: "", AlertEmail: "", "testgrid-in-cell-metric": "", "testgrid-base-options": "",
	ColumnsRecent: "a whole number", DaysOfResults: "a whole number",
	"testgrid-num-failures-to-alert": "a whole number", "testgrid-alert-stale-results-hours": "a whole number",
	"testgrid-broken-column-threshold": "a number",
	CreateGroup:                        "true or false", "testgrid-disable-prowjob-analysis": "true or false",
}

func fits(kind, text string) bool {
	var err error
	switch kind {
	case "a whole number":
		_, err = strconv.ParseInt(text, 10, 32)
	case "a number":
		_, err = strconv.ParseFloat(text, 32)
	case "true or false":
		_, err = strconv.ParseBool(text)
	}
	return err == nil
}

// tabOf is the node that names a job's tab.
func tabOf(j *job.Job) *tree.Node { return cmp.Or(j.Annotation(TabName), j.WrittenName()) }

// addJob adds the test group and tabs that the configurator would, with its usual defaults.
func (v *validation) addJob(j *job.Job) {
	number := func(key string, fallback int32) int32 {
		if n, err := strconv.ParseInt(j.Annotation(key).String(), 10, 32); err == nil {
			return int32(n)
		}
		return fallback
	}
	if first := v.groups[j.Name]; first == nil {
		v.groups[j.Name] = j
		v.config.TestGroups = append(v.config.TestGroups, &configpb.TestGroup{
			Name: j.Name, GcsPrefix: "bucket/logs/" + j.Name,
			DaysOfResults: number(DaysOfResults, 15), NumColumnsRecent: number(ColumnsRecent, 10),
		})
	} else if create := j.Annotation(CreateGroup); create.True() {
		j.Report(v.problems, diag.Error(create.Pos, Check, "another job of this name has made the test group already").
			Hintf("remove the annotation"))
	}
	for i, named := range j.Dashboards {
		tab := &configpb.DashboardTab{Name: tabOf(j).Text, TestGroupName: j.Name}
		if email := j.Annotation(AlertEmail); email != nil && i == 0 {
			tab.AlertOptions = &configpb.DashboardTabAlertOptions{AlertMailToAddresses: email.Text}
		}
		dashboard := v.dashboards[named.Text]
		if dashboard == nil {
			dashboard = &configpb.Dashboard{Name: named.Text}
			v.dashboards[named.Text] = dashboard
			v.config.Dashboards = append(v.config.Dashboards, dashboard)
		}
		dashboard.DashboardTab = append(dashboard.DashboardTab, tab)
	}
}
