package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/english"
)

// TestChanges is what a change does to the tests that jobs run. Both sides are applied to today's lists.
type TestChanges struct {
	Gained []TestChange `json:"gained"`
	Lost   []TestChange `json:"lost"`
	// Nowhere names the lost tests that a periodic ran, and that none is known to run now.
	Nowhere []string `json:"nowhere"`
	// Unread are the jobs that change, and whose tests cannot be told on one side.
	Unread []UnreadJob `json:"unread"`

	// byJobs holds the same, by what jobs have in common.
	byJobs []*testEdit
}

// TestChange is a test, and the jobs that gain it or lose it.
type TestChange struct {
	Name string   `json:"name"`
	Jobs []string `json:"jobs"`
}

// UnreadJob is a job whose tests were not compared.
type UnreadJob struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

type testEdit struct {
	lost, gained, jobs []string
}

// A pair is a job before and after. One side is nil if the job is added or removed.
type pair struct {
	old, now *entry
	title    string
}

// value reads a job's cell from its annotations.
func (e *entry) value(key string) string {
	if key == spec.KindKey {
		return string(e.kind)
	}
	return e.body.Get("annotations", job.AnnotationPrefix+key).String()
}

func (e *entry) asJob() *job.Job {
	return &job.Job{Repo: tree.NewText(e.repo, e.body.Pos), Body: e.body}
}

// compareTests looks at each job that differs. It leaves Tests nil for a project with no list.
func (r *Report) compareTests(plan *build.Plan, after side) {
	lists := plan.TestLists()
	if lists.Empty() {
		return
	}
	reader := plan.TestReader()
	t := &TestChanges{Nowhere: []string{}, Unread: []UnreadJob{}}
	r.Tests = t
	edits := map[string]*testEdit{}
	lostByPeriodic := map[string]bool{}
	for _, p := range r.withRenames() {
		lost, gained, unread := p.compare(lists, reader)
		if unread != "" {
			t.Unread = append(t.Unread, UnreadJob{p.title, unread})
		}
		if len(lost)+len(gained) == 0 {
			continue
		}
		key := strings.Join(lost, "\n") + "\x00" + strings.Join(gained, "\n")
		if edits[key] == nil {
			edits[key] = &testEdit{lost: lost, gained: gained}
			t.byJobs = append(t.byJobs, edits[key])
		}
		edits[key].jobs = append(edits[key].jobs, p.title)
		for _, name := range lost {
			lostByPeriodic[name] = lostByPeriodic[name] || p.old.kind == spec.KindPeriodic
		}
	}
	t.Lost = t.byTest(func(e *testEdit) []string { return e.lost })
	t.Gained = t.byTest(func(e *testEdit) []string { return e.gained })
	stillRun := runByPeriodics(after, lists, reader)
	for _, test := range t.Lost {
		if lostByPeriodic[test.Name] && !stillRun[test.Name] {
			t.Nowhere = append(t.Nowhere, test.Name)
		}
	}
}

// withRenames joins the two halves of each rename, so that a new name loses no test.
func (r *Report) withRenames() []pair {
	pairs := slices.Clone(r.pairs)
	for _, rename := range r.Renamed {
		from := slices.IndexFunc(pairs, func(p pair) bool { return p.now == nil && p.old.name() == rename.From })
		to := slices.IndexFunc(pairs, func(p pair) bool { return p.old == nil && p.now.name() == rename.To })
		if from >= 0 && to >= 0 {
			pairs[to].old = pairs[from].old
			pairs = slices.Delete(pairs, from, from+1)
		}
	}
	return pairs
}

func (p pair) compare(lists *selection.Lists, reader selection.Reader) (lost, gained []string, unread string) {
	cell := cmp.Or(p.now, p.old).value
	var sides [2]selection.Selection
	showsGinkgo := false
	for i, e := range []*entry{p.old, p.now} {
		if e != nil {
			reading := reader.Job(e.asJob())
			showsGinkgo = showsGinkgo || len(reading.Runs) > 0
			sides[i] = lists.Select(cell, reading)
		}
	}
	before, after := sides[0], sides[1]
	switch unread := cmp.Or(after.Unread, before.Unread); {
	case unread != "":
		return nil, nil, unread
	case showsGinkgo && before.List == nil && after.List == nil:
		return nil, nil, "no test list is for it"
	// A job that showed a filter, and now shows none, may run any tests.
	case p.old != nil && p.now != nil && (before.List == nil) != (after.List == nil):
		return nil, nil, "it shows a Ginkgo filter on one side only"
	case before.List != nil && before.List == after.List:
		return before.List.Names(before.Picked.Without(after.Picked)), after.List.Names(after.Picked.Without(before.Picked)), ""
	}
	return before.Names(), after.Names(), ""
}

func (t *TestChanges) byTest(namesOf func(*testEdit) []string) []TestChange {
	jobs := map[string][]string{}
	for _, edit := range t.byJobs {
		for _, name := range namesOf(edit) {
			jobs[name] = append(jobs[name], edit.jobs...)
		}
	}
	changes := []TestChange{}
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		changes = append(changes, TestChange{name, slices.Compact(slices.Sorted(slices.Values(jobs[name])))})
	}
	return changes
}

func runByPeriodics(jobs side, lists *selection.Lists, reader selection.Reader) map[string]bool {
	picked := map[*selection.List]selection.Picked{}
	for _, list := range lists.All() {
		picked[list] = list.None()
	}
	for _, e := range jobs.jobs {
		if e.kind != spec.KindPeriodic {
			continue
		}
		if selected := lists.Select(e.value, reader.Job(e.asJob())); selected.Picked != nil {
			picked[selected.List] = picked[selected.List].Or(selected.Picked)
		}
	}
	names := map[string]bool{}
	for list, tests := range picked {
		for _, name := range list.Names(tests) {
			names[name] = true
		}
	}
	return names
}

// So many tests are named in a section, before the rest are counted.
const testsShown = 20

func (t *TestChanges) sections() []section {
	if t == nil {
		return nil
	}
	var all []section
	if len(t.Nowhere) > 0 {
		heading := "Tests that no periodic runs any more"
		all = append(all, section{heading: heading, lines: testLines("- ", t.Nowhere)})
	}
	for _, edit := range t.byJobs {
		heading := fmt.Sprintf("%s lost and %d gained in %s",
			english.Count(len(edit.lost), "test"), len(edit.gained), english.Count(len(edit.jobs), "job"))
		all = append(all, section{heading, append(testLines("- ", edit.lost), testLines("+ ", edit.gained)...), edit.jobs})
	}
	jobsBy := map[string][]string{}
	for _, unread := range t.Unread {
		jobsBy[unread.Reason] = append(jobsBy[unread.Reason], unread.Name)
	}
	for _, reason := range slices.Sorted(maps.Keys(jobsBy)) {
		all = append(all, section{"Tests not compared in " + english.Count(len(jobsBy[reason]), "job"), []string{"  " + reason}, jobsBy[reason]})
	}
	return all
}

func testLines(mark string, names []string) []string {
	var lines []string
	for _, name := range names[:min(len(names), testsShown)] {
		lines = append(lines, mark+name)
	}
	if more := len(names) - testsShown; more > 0 {
		lines = append(lines, fmt.Sprintf("%sand %d more, which -o json lists", mark, more))
	}
	return lines
}
