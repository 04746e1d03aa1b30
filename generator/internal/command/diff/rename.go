package diff

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Rename is a job that likely lives on under another name. TestGrid keeps results by name, so it starts with no history.
type Rename struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Fields are what else changes with the name.
	Fields []Field `json:"fields"`
}

const gridAnnotation = job.AnnotationPrefix + spec.GridKey

// A job that keeps its axis values can change this many fields in a new grid, and still be the same job.
const fewFields = 2

// renames pairs jobs whose names are gone with jobs whose names are new, by the surest sign first.
func renames(gone, fresh []*entry) []Rename {
	found := []Rename{}
	for _, sign := range []struct {
		key     func(*entry) string
		mayFail bool
	}{
		{key: func(e *entry) string { return e.body.Get("annotations", gridAnnotation).String() + " " + e.cell() }},
		{key: (*entry).work},
		{key: (*entry).cell, mayFail: true},
	} {
		waiting := map[string][]*entry{}
		key := func(e *entry) string { return string(e.kind) + " " + e.repo + " " + sign.key(e) }
		for _, e := range fresh {
			waiting[key(e)] = append(waiting[key(e)], e)
		}
		taken := map[*entry]bool{}
		for _, old := range gone {
			// Without the generator's annotations, a job has no cell.
			i := slices.IndexFunc(waiting[key(old)], func(now *entry) bool {
				sure := !sign.mayFail && (now.body.Get("annotations", gridAnnotation) != nil || old.work() == now.work())
				return !taken[now] && (sure || len(besidesName(old, now)) <= fewFields)
			})
			if i >= 0 {
				now := waiting[key(old)][i]
				taken[old] = true
				taken[now] = true
				found = append(found, Rename{old.name(), now.name(), besidesName(old, now)})
			}
		}
		isTaken := func(e *entry) bool { return taken[e] }
		gone = slices.DeleteFunc(gone, isTaken)
		fresh = slices.DeleteFunc(fresh, isTaken)
	}
	slices.SortStableFunc(found, func(a, b Rename) int { return strings.Compare(a.From, b.From) })
	// A name that is used on several branches is renamed once.
	return slices.CompactFunc(found, func(a, b Rename) bool { return a.From == b.From && a.To == b.To })
}

// cell lists the job's axis values.
func (e *entry) cell() string {
	var values []string
	for _, annotation := range e.body.Get("annotations").Map() {
		if strings.HasPrefix(annotation.Key, job.AnnotationPrefix) && annotation.Key != gridAnnotation {
			values = append(values, annotation.Key+"="+annotation.Value.Text)
		}
	}
	return strings.Join(slices.Sorted(slices.Values(values)), " ")
}

// work is the same for jobs that differ only in what they are called, how they are described and when they start.
func (e *entry) work() string {
	var leaves []string
	e.body.Without("annotations").Without("cron").Leaves("", func(path string, leaf *tree.Node) {
		leaves = append(leaves, path+"="+strings.ReplaceAll(leaf.Text, e.name(), ""))
	})
	return strings.Join(slices.Sorted(slices.Values(leaves)), "\x00")
}

// besidesName leaves out what follows from a new name, which takes a new start time too.
func besidesName(old, now *entry) []Field {
	return append([]Field{}, slices.DeleteFunc(Fields(old.body, now.body), func(f Field) bool {
		if key, isAnnotation := strings.CutPrefix(f.Path, "annotations."); isAnnotation && job.IsOwnAnnotation(key) {
			return true
		}
		return f.From != nil && f.To != nil && (strings.ReplaceAll(*f.From, old.name(), now.name()) == *f.To ||
			f.Path == "cron" && runsPerWeek(*f.From) == runsPerWeek(*f.To))
	})...)
}
