package diff

import (
	"context"
	"path"
	"slices"
	"strconv"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Waiver is a check that some jobs waive, and did not before.
type Waiver struct {
	Check  string   `json:"check"`
	Reason string   `json:"reason"`
	File   string   `json:"file"`
	Line   int      `json:"line"`
	Jobs   []string `json:"jobs"`
}

// Accepted is a regression that the spec takes as the new normal.
type Accepted struct {
	Job    string `json:"job"`
	Figure string `json:"figure"`
	Since  string `json:"since"`
	Reason string `json:"reason"`
}

// Problem is a failing check, or a warning.
type Problem struct {
	Check   string   `json:"check"`
	Warning bool     `json:"warning"`
	Message string   `json:"message"`
	File    string   `json:"file"`
	Line    int      `json:"line"`
	Jobs    []string `json:"jobs"`
}

// compareSpecs finds what a reviewer must see although no job shows it.
func (r *Report) compareSpecs(ctx context.Context, plan *build.Plan, at commit) error {
	r.Budgets = []Field{}
	r.Settings = []Field{}
	r.Waivers = []Waiver{}
	r.Accepted = []Accepted{}
	before, err := planAt(ctx, plan.Files, at)
	if err != nil {
		return err
	}
	switch {
	case before == nil:
		r.NotCompared = "the spec is not in the repository that holds the jobs"
	case before.Spec == nil:
		r.NotCompared = "the spec at that revision cannot be read"
	default:
		r.Budgets = append(r.Budgets, Fields(budgetsOf(before.Spec), budgetsOf(plan.Spec))...)
		r.Settings = append(r.Settings, Fields(settingsOf(before.Spec), settingsOf(plan.Spec))...)
		r.findNewWaivers(before, plan)
		r.findNewAccepted(before.Spec, plan.Spec)
	}
	return r.findProblems(before, plan)
}

// planAt makes the jobs of the spec as it was at a commit. It returns nil if the spec is outside the commit's repository.
func planAt(ctx context.Context, now source.Files, at commit) (*build.Plan, error) {
	if _, inside := at.locate(now.Path(spec.MatrixDir)); !inside {
		return nil, nil
	}
	then := source.Files{Dir: now.Dir, Overlay: map[string][]byte{lock.File: nil}}
	for _, dir := range []string{spec.MatrixDir, spec.PinsDir, spec.TemplatesDir} {
		if _, inside := at.locate(now.Path(dir)); !inside {
			continue
		}
		names, _ := now.YAML(dir) // the plan was made from them
		for _, name := range names {
			then.Overlay[name] = nil
		}
		files, err := at.read(ctx, now.Path(dir))
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			name := path.Join(dir, path.Base(f.name))
			then.Overlay[name] = f.content
			// A link is followed as it is today.
			if f.isLink {
				delete(then.Overlay, name)
			}
		}
	}
	if names, _ := then.YAML(spec.MatrixDir); len(names) == 0 {
		return &build.Plan{Spec: &spec.Spec{}, Problems: &diag.List{}}, nil
	}
	return build.Make(then, build.Options{}), nil
}

// budgetsOf maps "runsPerWeek of the jobs with cloud ec2" to the cap.
func budgetsOf(s *spec.Spec) *tree.Node {
	caps := tree.NewMap(diag.Pos{})
	for _, budget := range s.Budgets {
		whose := " of all jobs"
		if !budget.Where.PicksAll() {
			whose = " of the jobs with " + budget.Where.String()
		}
		add := func(key string, limit shape.Number) {
			if !limit.Set {
				return
			}
			// Of two caps on one thing, the lower counts.
			if other, err := strconv.ParseFloat(caps.Get(key+whose).String(), 64); err != nil || limit.Value < other {
				caps = caps.With(key+whose, tree.NewText(strconv.FormatFloat(limit.Value, 'f', -1, 64), limit.Pos))
			}
		}
		add("runsPerWeek", budget.RunsPerWeek)
		add("jobHoursPerWeek", budget.JobHoursPerWeek)
		add("vcpuHoursPerWeek", budget.VCPUHoursPerWeek)
		add("jobsAtOnce", budget.JobsAtOnce)
	}
	return caps
}

func settingsOf(s *spec.Spec) *tree.Node {
	settings := tree.NewMap(diag.Pos{})
	if s.Policy.Value != "" {
		settings = settings.With("policy", tree.NewText(s.Policy.Value, s.Policy.Pos))
	}
	if s.FrozenReleases.On() {
		settings = settings.With("frozenReleases", tree.NewText("true", s.FrozenReleases.Pos))
	}
	whose := func(where spec.Where) string {
		if where.PicksAll() {
			return ""
		}
		return " for the jobs with " + where.String()
	}
	for _, list := range s.TestLists {
		settings = settings.With("test list "+list.File.Value+whose(list.Where), tree.NewText("used", list.Pos))
	}
	for _, unrun := range s.Unrun {
		for _, tests := range unrun.Tests {
			settings = settings.With("unrun "+tests.Value+whose(unrun.Where), tree.NewText(unrun.Reason.Value, tests.Pos))
		}
	}
	return settings
}

func (r *Report) findNewWaivers(before, after *build.Plan) {
	type waived struct{ check, repo, job, release string }
	key := func(j *job.Job, check string) waived { return waived{check, j.Repo.String(), j.Name, j.Release()} }
	known := map[waived]bool{}
	for _, j := range before.AllJobs() {
		for _, entry := range j.Allow.Map() {
			known[key(j, entry.Key)] = true
		}
	}
	index := map[diag.Pos]int{}
	for _, j := range after.AllJobs() {
		for _, entry := range j.Allow.Map() {
			if known[key(j, entry.Key)] {
				continue
			}
			if _, listed := index[entry.Pos]; !listed {
				index[entry.Pos] = len(r.Waivers)
				added := Waiver{Check: entry.Key, Reason: entry.Value.Text, File: entry.Pos.File, Line: int(entry.Pos.Line)}
				r.Waivers = append(r.Waivers, added)
			}
			waiver := &r.Waivers[index[entry.Pos]]
			waiver.Jobs = append(waiver.Jobs, j.Name)
		}
	}
}

func (r *Report) findNewAccepted(before, after *spec.Spec) {
	export := func(a spec.Acceptance) Accepted {
		return Accepted{Job: a.Job.Value, Figure: a.Figure.Value, Since: a.Since.Value, Reason: a.Reason.Value}
	}
	for _, a := range after.Accept {
		if !slices.ContainsFunc(before.Accept, func(old spec.Acceptance) bool { return export(old) == export(a) }) {
			r.Accepted = append(r.Accepted, export(a))
		}
	}
}

// findProblems lists every error, since generate would refuse the change, but only the warnings that it brings. before may be nil.
func (r *Report) findProblems(before, after *build.Plan) error {
	if err := after.Check(); err != nil {
		return err
	}
	problems := after.Problems.Sorted()
	type warning struct{ check, message string }
	known := map[warning]bool{}
	if before != nil && slices.ContainsFunc(problems, func(p diag.Problem) bool { return p.Warning }) {
		if err := before.Check(); err != nil {
			return err
		}
		for _, p := range before.Problems.Sorted() {
			known[warning{p.Check, p.Message}] = true
		}
	}
	r.Problems = []Problem{}
	for _, p := range problems {
		if p.Warning && known[warning{p.Check, p.Message}] {
			continue
		}
		r.Problems = append(r.Problems, Problem{
			Check:   p.Check,
			Warning: p.Warning,
			Message: p.Message,
			File:    p.Pos.File,
			Line:    int(max(p.Pos.Line, 1)),
			Jobs:    append([]string{}, p.JobNames()...),
		})
	}
	return nil
}
