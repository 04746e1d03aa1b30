// Package diff compares the jobs that a spec gives with those committed at a revision, for the reviewer of a change.
package diff

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/expand/cost"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Report is what a change does.
type Report struct {
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	Changed []Change `json:"changed"`
	// Renamed pairs jobs of Removed with jobs of Added.
	Renamed []Rename `json:"renamed"`
	Presets []Field  `json:"presets"`
	// Budgets are the caps that change, and Settings the switches that decide what is checked.
	Budgets  []Field `json:"budgets"`
	Settings []Field `json:"settings"`
	// Waivers are those that are new to some jobs, and Accepted the regressions that are newly taken as normal.
	Waivers  []Waiver   `json:"waivers"`
	Accepted []Accepted `json:"accepted"`
	// Problems are the checks that fail now, and the warnings that are new.
	Problems []Problem `json:"problems"`
	// NotCompared says why budgets, settings and waivers could not be compared, if they could not.
	NotCompared string `json:"notCompared,omitempty"`
	Cost        struct {
		Before Spending `json:"before"`
		After  Spending `json:"after"`
		// UnknownSizes names what either side's vCPU-hours leave out.
		UnknownSizes []string `json:"unknownSizes,omitempty"`
	} `json:"cost"`
	// Tests is nil for a project with no test list.
	Tests *TestChanges `json:"tests,omitempty"`

	revision string
	// pairs holds each job that is added, removed or changed.
	pairs []pair
	// addedTitles and removedTitles follow Added and Removed.
	addedTitles, removedTitles []string
}

// Spending is what one side's periodics cost.
type Spending struct {
	cost.Cost
	cost.Compute
}

// Change is a job that stays, and how it differs.
type Change struct {
	Name     string   `json:"name"`
	Kind     string   `json:"kind"`
	Repo     string   `json:"repo,omitempty"`
	Branches []string `json:"branches,omitempty"`
	Fields   []Field  `json:"fields"`

	title string
}

// entry is a job as it is written.
type entry struct {
	kind    spec.Kind
	repo    string
	body    *tree.Node
	timeout time.Duration
}

func (e *entry) name() string { return e.body.Get("name").String() }

// where tells a job from its namesakes.
func (e *entry) where() string {
	words := append([]string{string(e.kind), e.repo}, e.body.Get("branches").Strings()...)
	if skipped := e.body.Get("skip_branches").Strings(); len(skipped) > 0 {
		words = append(append(words, "but not"), skipped...)
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// Against compares a plan's jobs with those committed at a revision.
func Against(ctx context.Context, plan *build.Plan, revision string) (*Report, error) {
	at, err := findCommit(ctx, plan.Files.Path(plan.Spec.Output.Prow.Value), revision)
	if err != nil {
		return nil, err
	}
	before, err := committed(ctx, plan, at)
	if err != nil {
		return nil, fmt.Errorf("cannot read the jobs at %s: %w", revision, err)
	}
	after := side{presets: plan.Spec.Presets}
	for _, j := range plan.Jobs {
		after.jobs = append(after.jobs, &entry{j.Kind(), j.Repo.String(), j.Body, j.Timeout})
	}
	r := &Report{Added: []string{}, Removed: []string{}, Changed: []Change{}, revision: revision}
	r.Cost.Before = before.cost()
	r.Cost.After = after.cost()
	r.Cost.UnknownSizes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Cost.Before.Unknown, r.Cost.After.Unknown))))
	r.Presets = append([]Field{}, Fields(before.presetsByLabel(), after.presetsByLabel())...)
	r.compareJobs(before.byName(), after.byName())
	r.notePauses(plan.Paused)
	r.compareTests(plan, after)
	if err := r.compareSpecs(ctx, plan, at); err != nil {
		return nil, err
	}
	return r, nil
}

// notePauses tells a paused job from one that is gone for good.
func (r *Report) notePauses(paused []*job.Job) {
	reasons := map[string]string{}
	for _, j := range paused {
		reasons[j.Name] = j.Pause().Reason.Value
	}
	for i, name := range r.Removed {
		if reason, isPaused := reasons[name]; isPaused {
			r.removedTitles[i] += " (paused: " + strings.TrimSpace(reason) + ")"
		}
	}
}

func (s side) cost() Spending {
	var total Spending
	for _, e := range s.jobs {
		own := cost.OfBody(e.body, e.timeout)
		total.Cost = total.Plus(own)
		total.Add(e.body, own.JobHoursPerWeek)
	}
	return Spending{total.Cost.Rounded(), total.Compute.Rounded()}
}

func (s side) byName() map[string][]*entry {
	jobs := map[string][]*entry{}
	for _, e := range s.jobs {
		jobs[e.name()] = append(jobs[e.name()], e)
	}
	return jobs
}

func (s side) presetsByLabel() *tree.Node {
	all := tree.NewMap(diag.Pos{})
	for _, preset := range s.presets {
		var labels []string
		for _, label := range preset.Get("labels").Map() {
			labels = append(labels, label.Key+"="+label.Value.Text)
		}
		key := "presets[" + strings.Join(slices.Sorted(slices.Values(labels)), ",") + "]"
		for all.Entry(key) != nil { // only presets with no labels can be alike
			key += "'"
		}
		all = all.With(key, preset)
	}
	return all
}

func (r *Report) compareJobs(before, after map[string][]*entry) {
	var names []string
	for _, jobs := range []map[string][]*entry{before, after} {
		for name := range jobs {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	var gone, fresh []*entry
	for _, name := range slices.Compact(names) {
		old := slices.Clone(before[name])
		now := after[name]
		// A lone job is the same job wherever it now runs. Namesakes are told apart by their branches.
		lone := len(old) <= 1 && len(now) <= 1
		title := func(e *entry) string {
			if lone {
				return name
			}
			return name + " (" + e.where() + ")"
		}
		for _, e := range now {
			if i := slices.IndexFunc(old, func(o *entry) bool { return lone && o.kind == e.kind || o.where() == e.where() }); i >= 0 {
				r.addChange(old[i], e, title(e))
				old = slices.Delete(old, i, i+1)
				continue
			}
			r.pairs = append(r.pairs, pair{now: e, title: title(e)})
			r.Added = append(r.Added, name)
			r.addedTitles = append(r.addedTitles, title(e))
			if len(before[name]) == 0 {
				fresh = append(fresh, e)
			}
		}
		for _, e := range old {
			r.pairs = append(r.pairs, pair{old: e, title: title(e)})
			r.Removed = append(r.Removed, name)
			r.removedTitles = append(r.removedTitles, title(e))
			if len(now) == 0 {
				gone = append(gone, e)
			}
		}
	}
	r.Renamed = renames(gone, fresh)
}

func (r *Report) addChange(old, now *entry, title string) {
	fields := Fields(old.body, now.body)
	if old.repo != now.repo {
		fields = append(fields, Field{"repo", &old.repo, &now.repo})
	}
	if len(fields) > 0 {
		r.pairs = append(r.pairs, pair{old, now, title})
		r.Changed = append(r.Changed, Change{now.name(), string(now.kind), now.repo, now.body.Get("branches").Strings(), fields, title})
	}
}
