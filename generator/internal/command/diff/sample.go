package diff

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
)

// A Sample is one job that stands for those which changed alike.
type Sample struct {
	Job   *job.Job
	Alike []*job.Job
}

// Samples picks among the jobs that were added or changed. Two are alike if they are of one grid and kind,
// and both are new or both got the same edits.
func (r *Report) Samples(jobs []*job.Job) []Sample {
	editsOf := map[string]string{}
	for _, title := range r.addedTitles {
		editsOf[title] = "added"
	}
	for _, change := range r.Changed {
		for _, field := range change.Fields {
			editsOf[change.title] += strings.Join(gist(field), "\n")
		}
	}
	var samples []Sample
	index := map[string]int{}
	for _, j := range jobs {
		edits, changed := editsOf[j.Name]
		if !changed {
			written := entry{kind: j.Kind(), repo: j.Repo.String(), body: j.Body}
			edits, changed = editsOf[j.Name+" ("+written.where()+")"]
		}
		if !changed && !r.changesPresetOf(j) {
			continue
		}
		key := strings.Join([]string{j.Grid.Name, string(j.Kind()), edits}, "\n")
		if i, seen := index[key]; seen {
			samples[i].Alike = append(samples[i].Alike, j)
			continue
		}
		index[key] = len(samples)
		samples = append(samples, Sample{Job: j})
	}
	return samples
}

// changesPresetOf is true if the job may use a preset that changed: its text is then the same, and its pod is not.
func (r *Report) changesPresetOf(j *job.Job) bool {
	return slices.ContainsFunc(r.Presets, func(field Field) bool {
		selector, _, _ := strings.Cut(strings.TrimPrefix(field.Path, "presets["), "]")
		for label := range strings.SplitSeq(selector, ",") {
			key, value, _ := strings.Cut(label, "=")
			if j.Body.Get("labels", key).String() != value {
				return false
			}
		}
		return true
	})
}
