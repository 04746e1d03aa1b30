// Package floating finds what a release's jobs still take from a moving place.
package floating

import (
	"cmp"
	"maps"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
)

// Input is one thing that can change under one release.
type Input struct {
	Release string   `json:"release"`
	What    string   `json:"what"`
	Reason  string   `json:"reason"`
	Jobs    []string `json:"jobs"`
}

// reasons maps what floats in one job to why.
type reasons map[string]string

// Find looks at the jobs of every release but the trunk, which is meant to move.
func Find(plan *build.Plan) []Input {
	f := finder{presets: plan.Presets(), frozen: plan.Spec.FrozenReleases.On()}
	type key struct{ release, what, reason string }
	jobs := map[key][]string{}
	add := func(release *spec.Value, j *job.Job, found reasons) {
		if release.IsTrunk() {
			return
		}
		for what, reason := range found {
			k := key{release.Name.Value, what, reason}
			jobs[k] = append(jobs[k], j.Name)
		}
	}
	for _, j := range plan.Jobs {
		if !j.ReleaseValue().IsTrunk() {
			add(j.ReleaseValue(), j, f.inJob(j))
		}
		for _, release := range j.RunsOn {
			add(release, j, reasons{"a job that it shares with master": "one job runs on several branches, with master's settings and pins"})
		}
	}
	keys := slices.SortedFunc(maps.Keys(jobs), func(a, b key) int {
		return cmp.Or(cmp.Compare(a.what, b.what), cmp.Compare(a.reason, b.reason), spec.CompareReleases(b.release, a.release))
	})
	inputs := []Input{}
	for _, k := range keys {
		inputs = append(inputs, Input{Release: k.release, What: k.what, Reason: k.reason, Jobs: jobs[k]})
	}
	return inputs
}
