package testgrid

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/GoogleCloudPlatform/testgrid/config"
	configpb "github.com/GoogleCloudPlatform/testgrid/pb/config"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Check names these problems. A job can waive it, since a test group may be declared by hand elsewhere.
const Check = "testgrid"

type validation struct {
	group      spec.Text
	config     *configpb.Configuration
	groups     map[string]*job.Job
	dashboards map[string]*configpb.Dashboard
	// uses finds the jobs behind an entity that TestGrid names.
	uses     map[entity][]use
	problems *diag.List
}

// entity is a test group, dashboard or tab, by its name as TestGrid compares it.
type entity struct{ kind, name string }

type use struct {
	job  *job.Job
	node *tree.Node
}

// Validate reports what TestGrid would refuse. A job on no dashboard is none of its concern.
func Validate(group spec.Text, all []*job.Job, problems *diag.List) {
	validate(group, all, problems)
	markUsedWaivers(group, all, problems)
}

// markUsedWaivers validates the jobs again as if none waived the check, since validate leaves out those that do.
func markUsedWaivers(group spec.Text, all []*job.Job, problems *diag.List) {
	waives := func(j *job.Job) bool { return j.Allow.Get(Check) != nil }
	if !slices.ContainsFunc(all, waives) {
		return
	}
	strict := make([]*job.Job, len(all))
	for i, j := range all {
		copied := *j
		copied.Allow = nil
		strict[i] = &copied
	}
	var found diag.List
	validate(group, strict, &found)
	// Either job of a clash can waive it, so any error shows that the waivers are needed.
	for _, j := range all {
		if waives(j) && found.Errors() > 0 {
			problems.Waive(j.Allow.Entry(Check).Pos)
		}
	}
}

func validate(group spec.Text, all []*job.Job, problems *diag.List) {
	v := validation{group, &configpb.Configuration{}, map[string]*job.Job{}, map[string]*configpb.Dashboard{}, nil, problems}
	var jobs []*job.Job
	for _, j := range all {
		checkAnnotations(j, problems)
		if len(j.Dashboards) > 0 && j.Allow.Get(Check) == nil {
			v.addJob(j)
			jobs = append(jobs, j)
		}
	}
	if len(jobs) == 0 {
		return
	}
	if group.Value != ImportedGroup && len(Declared(group.Value, all)) == 0 {
		problems.Add(diag.Warning(group.Pos, Check, "no dashboard is named %s-SOMETHING, so none is declared", group.Value).
			Notef(jobs[0].Dashboards[0].Pos, "%s is taken to exist", jobs[0].Dashboards[0].Text).
			Hintf("start your dashboards' names with the group's"))
	}
	if declared := Declared(group.Value, jobs); group.Value != "" {
		v.config.DashboardGroups = []*configpb.DashboardGroup{{Name: group.Value, DashboardNames: declared}}
	}
	err := config.Validate(v.config)
	if err == nil {
		return
	}
	v.index(jobs)
	refusals := []error{err}
	if several, ok := errors.AsType[multiError](err); ok {
		refusals = several.WrappedErrors()
	}
	for _, refusal := range refusals {
		v.report(refusal, jobs[0])
	}
}

type multiError interface {
	error
	WrappedErrors() []error
}

func checkAnnotations(j *job.Job, problems *diag.List) {
	hasNoGroup := len(j.Dashboards) == 0 && j.Kind() == spec.KindPresubmit && !j.Annotation(CreateGroup).True()
	for _, entry := range j.Annotations().Map() {
		kind, known := annotations[entry.Key]
		switch {
		case !known && strings.HasPrefix(entry.Key, "testgrid"):
			j.Report(problems, diag.Error(entry.Pos, Check, "TestGrid reads no annotation %q", entry.Key).
				Suggest(entry.Key, slices.Collect(maps.Keys(annotations))))
		case !fits(kind, entry.Value.Text):
			j.Report(problems, entry.Value.Cite(diag.Error(entry.Value.Pos, Check, "%s cannot be %q", entry.Key, entry.Value.Text).
				Hintf("write %s", kind)))
		case known && entry.Key != CreateGroup && hasNoGroup:
			j.Report(problems, diag.Error(entry.Pos, Check, "a presubmit on no dashboard has no test group for %s to act on", entry.Key).
				Hintf("add dashboards: [NAME]"))
		}
	}
}

func (v *validation) index(jobs []*job.Job) {
	v.uses = map[entity][]use{}
	add := func(kind string, j *job.Job, node *tree.Node) {
		key := entity{kind, config.Normalize(node.Text)}
		v.uses[key] = append(v.uses[key], use{j, node})
	}
	for _, j := range jobs {
		add("TestGroup", j, j.WrittenName())
		add("DashboardTab", j, tabOf(j))
		for _, dashboard := range j.Dashboards {
			add("Dashboard", j, dashboard)
		}
	}
}

func (v *validation) report(refusal error, anyJob *job.Job) {
	if duplicate, ok := errors.AsType[config.DuplicateNameError](refusal); ok {
		v.reportDuplicate(duplicate)
		return
	}
	invalid, ok := errors.AsType[*config.ValidationError](refusal)
	if !ok {
		v.problems.Add(diag.Error(anyJob.Pos(), Check, "TestGrid refuses the dashboards: %v", refusal))
		return
	}
	// TestGrid flattens its causes into one string, so only their words can say which annotation is at fault.
	message := strings.Join(strings.Fields(invalid.Message), " ")
	if _, cause, listed := strings.Cut(message, "occurred: * "); listed {
		message = cause
	}
	if invalid.Entity == "DashboardGroup" {
		v.problems.Add(diag.Error(v.group.Pos, Check, "TestGrid refuses the group's name: %s", message))
	}
	for _, u := range v.uses[entity{invalid.Entity, config.Normalize(invalid.Name)}] {
		if u.node.Text != invalid.Name {
			continue
		}
		node := u.node
		for clue, key := range annotationByClue {
			if strings.HasPrefix(message, clue) && u.job.Annotation(key) != nil {
				node = u.job.Annotation(key)
			}
		}
		u.job.Report(v.problems, node.Cite(diag.Error(node.Pos, Check, "TestGrid refuses %q: %s", node.Text, message).As(message)))
	}
}

var annotationByClue = map[string]string{"bad emails": AlertEmail, "days_of_results": DaysOfResults, "num_columns_recent": ColumnsRecent}

var entityNouns = map[string]string{"TestGroup": "jobs", "DashboardTab": "tabs", "Dashboard": "dashboards"}

func (v *validation) reportDuplicate(duplicate config.DuplicateNameError) {
	if duplicate.Entity == "Dashboard/DashboardGroup" && config.Normalize(v.group.Value) == duplicate.Name {
		for _, u := range v.uses[entity{"Dashboard", duplicate.Name}] {
			u.job.Report(v.problems, diag.Error(u.node.Pos, Check, "the dashboard %s has the name of its group", u.node.Text).
				Notef(v.group.Pos, "the group is named here").Hintf("name it %s-SOMETHING", v.group.Value))
		}
	}
	key := entity{duplicate.Entity, duplicate.Name}
	uses := v.uses[key]
	delete(v.uses, key) // TestGrid repeats itself for each further namesake
	for i, second := range uses {
		at := slices.IndexFunc(uses[:i], func(first use) bool { return clash(duplicate.Entity, first, second) })
		if at < 0 {
			continue
		}
		first := uses[at]
		const message = "to TestGrid, which ignores case and punctuation, the %s %s (%s) and %s (%s) have one name"
		second.job.Report(v.problems, diag.Error(second.node.Pos, Check, message,
			entityNouns[duplicate.Entity], first.node.Text, first.job.Cell, second.node.Text, second.job.Cell).
			Notef(first.node.Pos, "the first is named here").Hintf("make them differ in a letter or a digit").As("duplicate"))
	}
	for _, u := range uses {
		names := tree.NewList(u.node.Pos, u.job.Dashboards...).Strings()
		if len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
			u.job.Report(v.problems, diag.Error(u.job.Dashboards[0].Pos, Check, "the annotation lists a dashboard twice").
				Hintf("list each once"))
		}
	}
}

// clash is true of two uses that TestGrid cannot tell apart: tabs on one dashboard, or two spellings of anything else.
func clash(kind string, first, second use) bool {
	if kind != "DashboardTab" {
		return first.node.Text != second.node.Text
	}
	return slices.ContainsFunc(first.job.Dashboards, func(a *tree.Node) bool {
		return slices.ContainsFunc(second.job.Dashboards, func(b *tree.Node) bool { return a.Text == b.Text })
	})
}
