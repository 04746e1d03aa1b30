// Package tests says which jobs run each test of a project's lists, and which tests run nowhere.
package tests

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// Input is what Find looks at.
type Input struct {
	Jobs   []*job.Job
	Reader selection.Reader
	Lists  *selection.Lists
	Unrun  []spec.Unrun
	// Pattern keeps to some tests, unless it is "".
	Pattern string
	// Narrowed is set if Jobs are only some of the spec's.
	Narrowed bool
}

// Report is the answer.
type Report struct {
	Tests []Test `json:"tests"`
	// Nowhere names the tests that no periodic runs, excused or not.
	Nowhere []string `json:"nowhere"`
	// Unsure names the tests that only a periodic in Unread may run.
	Unsure []string `json:"unsure"`
	// Jobs lacks those in Unread.
	Jobs     []Job    `json:"jobs"`
	Unread   []Unread `json:"unread"`
	Warnings []string `json:"warnings"`

	byName bool
}

// Test is a test, and where it runs.
type Test struct {
	Name string `json:"name"`
	*Place
	// Excuse says why it need not run, if no periodic is known to run it.
	Excuse string `json:"excuse,omitempty"`
}

// Job is a job's share of the tests.
type Job struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	Tests int    `json:"tests"`
	// Only counts those that no other periodic runs. For a presubmit or postsubmit it counts those that no other job runs.
	Only int `json:"only"`
}

// Unread is a job whose tests cannot be told.
type Unread struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Find applies each job's filters to its list.
func Find(in Input) (*Report, error) {
	r := &Report{Nowhere: []string{}, Unsure: []string{}, Jobs: []Job{}, Unread: []Unread{}, Warnings: []string{}, byName: in.Pattern != ""}
	lanes := r.findLanes(in)
	if len(lanes) == 0 {
		return nil, errors.New("no job has both a list and a Ginkgo filter; `prowgrid list` shows the jobs that a where matches")
	}
	rows := rowsOf(r.listsOf(in, lanes), selection.NewPattern(in.Pattern))
	if len(rows) == 0 {
		return nil, fmt.Errorf("no listed test matches %s", in.Pattern)
	}
	places := newPlaces(lanes)
	excuses := newExcuses(in.Unrun)
	for _, row := range rows {
		test := Test{Name: row.name, Place: places.of(row)}
		if test.periodics == 0 {
			test.Excuse = excuses.of(row, test.Place)
		}
		if test.isUnsure() {
			r.Unsure = append(r.Unsure, test.Name)
		} else if test.periodics == 0 {
			r.Nowhere = append(r.Nowhere, test.Name)
		}
		r.Tests = append(r.Tests, test)
	}
	r.countShares(lanes, places.all)
	if !in.Narrowed && in.Pattern == "" {
		r.Warnings = append(r.Warnings, excuses.unused()...)
	}
	return r, nil
}

// A lane is the jobs that select the same tests of one list, or whose tests of it cannot be told.
type lane struct {
	list *selection.List
	// picked is nil for those that cannot be told.
	picked          selection.Picked
	jobs, periodics []*job.Job
}

func (r *Report) findLanes(in Input) []*lane {
	// A list gives the same slice to each job with the same filter.
	type key struct {
		list  *selection.List
		first *bool
	}
	var lanes []*lane
	byKey := map[key]*lane{}
	const noList = "jobs that run Ginkgo are left out, since no item of testLists matches them"
	jobsBy := map[string][]string{}
	for _, j := range in.Jobs {
		reading := in.Reader.Job(j)
		selected := in.Lists.Select(j.Value, reading)
		if selected.List == nil && len(reading.Runs) > 0 {
			jobsBy[noList] = append(jobsBy[noList], j.Name)
		}
		if selected.List == nil {
			continue
		}
		k := key{list: selected.List}
		if selected.Picked == nil {
			r.Unread = append(r.Unread, Unread{j.Name, selected.Unread})
		} else {
			k.first = &selected.Picked[0]
		}
		if selected.Misfit != "" {
			jobsBy[selected.Misfit] = append(jobsBy[selected.Misfit], j.Name)
		}
		if byKey[k] == nil {
			byKey[k] = &lane{list: selected.List, picked: selected.Picked}
			lanes = append(lanes, byKey[k])
		}
		byKey[k].add(j)
	}
	for warning, jobs := range jobsBy {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s (%s, such as %s)", warning, english.Count(len(jobs), "job"), jobs[0]))
	}
	slices.Sort(r.Warnings)
	return lanes
}

func (l *lane) add(j *job.Job) {
	l.jobs = append(l.jobs, j)
	if j.Kind() == spec.KindPeriodic {
		l.periodics = append(l.periodics, j)
	}
}

// listsOf gives the lists whose tests are in question, and warns of what they cannot show.
func (r *Report) listsOf(in Input, lanes []*lane) []*selection.List {
	var lists []*selection.List
	for _, list := range in.Lists.All() {
		releases := releasesOf(list, lanes)
		switch {
		case len(releases) == 0 && in.Narrowed:
			continue
		case len(releases) == 0:
			r.Warnings = append(r.Warnings, "no job uses "+list.File)
		case len(releases) > 1:
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s stands for the releases %s, whose suites may differ", list.File, strings.Join(releases, ", ")))
		}
		if list.Lacks != "" {
			r.Warnings = append(r.Warnings, list.File+": "+list.Lacks)
		}
		lists = append(lists, list)
	}
	return lists
}

func releasesOf(list *selection.List, lanes []*lane) []string {
	var releases []string
	for _, l := range lanes {
		for _, j := range l.jobs {
			if l.list == list && !slices.Contains(releases, j.Release()) {
				releases = append(releases, j.Release())
			}
		}
	}
	return releases
}

// A row is one test, which the lists of several releases may hold.
type row struct {
	name    string
	pending bool
	places  []placeInList
}

type placeInList struct {
	list  *selection.List
	index int
}

func rowsOf(lists []*selection.List, pattern selection.Pattern) []*row {
	// Ginkgo lets two tests have one name. Kubernetes' two suites share some tests, which each must run.
	type key struct {
		name           string
		namesake       int
		isOfClusterE2E bool
	}
	var rows []*row
	byKey := map[key]*row{}
	for _, list := range lists {
		var k key
		for i, test := range list.Tests {
			if !pattern.Matches(test.Name) {
				continue
			}
			if test.Name == k.name {
				k.namesake++
			} else {
				k = key{name: test.Name}
			}
			k.isOfClusterE2E = test.Suite == selection.ClusterSuite
			if byKey[k] == nil {
				byKey[k] = &row{name: test.Name, pending: true}
				rows = append(rows, byKey[k])
			}
			byKey[k].pending = byKey[k].pending && test.Pending
			byKey[k].places = append(byKey[k].places, placeInList{list, i})
		}
	}
	slices.SortStableFunc(rows, func(a, b *row) int { return strings.Compare(a.name, b.name) })
	return rows
}

func (r *Report) countShares(lanes []*lane, places []*Place) {
	type share struct{ tests, onlyPeriodic, onlyJob int }
	shares := map[*lane]share{}
	for _, place := range places {
		for _, l := range place.running {
			s := shares[l]
			s.tests += place.tests
			if place.periodics == 1 {
				s.onlyPeriodic += place.tests
			}
			if place.periodics+place.others == 1 {
				s.onlyJob += place.tests
			}
			shares[l] = s
		}
	}
	for _, l := range lanes {
		for _, j := range l.jobs {
			only := shares[l].onlyJob
			if j.Kind() == spec.KindPeriodic {
				only = shares[l].onlyPeriodic
			}
			if l.picked != nil {
				r.Jobs = append(r.Jobs, Job{j.Name, string(j.Kind()), shares[l].tests, only})
			}
		}
	}
	slices.SortStableFunc(r.Jobs, func(a, b Job) int { return cmp.Or(strings.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name)) })
}

// Check fails unless a periodic is known to run each test, or the test is excused.
func (r *Report) Check() error {
	nowhere := len(r.those(Test.isLost))
	unsure := len(r.those(Test.mayBeLost))
	switch {
	case nowhere > 0:
		return fmt.Errorf("no periodic runs %s; select them in one, or give the reason under unrun in the spec", english.Count(nowhere, "test"))
	case unsure > 0:
		return fmt.Errorf("cannot tell whether a periodic runs %s, since the filters of some cannot be read", english.Count(unsure, "test"))
	}
	return nil
}

func (t Test) isLost() bool    { return t.periodics == 0 && !t.isUnsure() && t.Excuse == "" }
func (t Test) mayBeLost() bool { return t.isUnsure() && t.Excuse == "" }

func (r *Report) those(is func(Test) bool) []Test {
	return lists.Filter(r.Tests, is)
}
