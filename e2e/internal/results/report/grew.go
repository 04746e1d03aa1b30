package report

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const (
	// maxExplained bounds how many profiles one report fetches.
	maxExplained = 20
	maxGrown     = 3
)

// An explanation is what the profiles on the two sides of a regression show.
type explanation struct {
	grew, notes []string
}

// explainRegressions compares the profiles around each regression that stands, where runs on both sides have them.
func (r *Report) explainRegressions() {
	r.explanations = map[*artifacts.ProwRun]explanation{}
	if r.in.CPUProfile == nil {
		return
	}
	for _, j := range r.jobs {
		for _, s := range j.regressions() {
			before, after := components(s.before), components(s.after)
			shared := lists.Filter(before, func(component string) bool { return slices.Contains(after, component) })
			if len(shared) > 0 && len(r.explanations) < maxExplained {
				r.explanations[s.after[0]] = r.explain(s, shared)
			}
		}
	}
}

func (r *Report) explanationOf(t changePoint) explanation {
	if len(t.before) == 0 {
		return explanation{}
	}
	return r.explanations[t.after[0]]
}

func components(runs []*artifacts.ProwRun) []string {
	found := map[string]string{}
	for _, run := range runs {
		maps.Copy(found, run.CPUProfiles)
	}
	return slices.Sorted(maps.Keys(found))
}

func (r *Report) explain(t changePoint, components []string) explanation {
	var unread error
	summaries := func(runs []*artifacts.ProwRun, component string) (read []*profiles.Summary) {
		for _, run := range runs {
			if run.CPUProfiles[component] == "" {
				continue
			}
			summary, err := r.in.CPUProfile(run, component)
			if err != nil {
				unread = err
				continue
			}
			read = append(read, summary)
		}
		return read
	}
	sets := profiles.Sets{}
	for _, component := range components {
		sides := [2][]*profiles.Summary{summaries(t.before, component), summaries(t.after, component)}
		sets[profiles.Key{Component: component, Kind: result.CPUProfile}] = profiles.Set{Sides: sides}
	}

	var e explanation
	for _, g := range sets.Causes(maxGrown) {
		from, to := result.FormatValue(g.A), result.FormatValue(g.B)
		e.grew = append(e.grew, clip(fmt.Sprintf("%s: %s, %s → %s s of CPU", g.Component, path.Base(g.Function), from, to)))
	}
	if unread != nil {
		e.notes = append(e.notes, clip("A profile could not be read: "+unread.Error()))
	} else if len(e.grew) == 0 {
		e.notes = append(e.notes, "No function's CPU time grew beyond noise.")
	}
	return e
}
