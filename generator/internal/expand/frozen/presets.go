package frozen

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// Preset is what Prow adds to each job that has some labels.
type Preset struct {
	Labels map[string]string
	// Content is the same text for presets that add the same.
	Content string
	Pos     diag.Pos
}

// everyJob stands in the lock for the presets that have no labels.
const everyJob = "*"

func (p Preset) key() string {
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(p.Labels)) {
		labels = append(labels, name+"="+p.Labels[name])
	}
	return lock.Word(cmp.Or(strings.Join(labels, ","), everyJob))
}

// Selects is Prow's rule: the job has each of the preset's labels.
func (p Preset) Selects(j *job.Job) bool {
	for name, value := range p.Labels {
		if own := j.Labels().Get(name); own == nil || own.Text != value {
			return false
		}
	}
	return true
}

// usedPreset is all the presets of one key.
type usedPreset struct {
	contents []string
	pos      diag.Pos
	users    []*snapshot
}

func (u *usedPreset) hash() string {
	return hashOf([]byte(strings.Join(slices.Sorted(slices.Values(u.contents)), "\n")))
}

func (b *Branch) findPresets(presets []Preset) {
	b.presets = map[string]*usedPreset{}
	for _, preset := range presets {
		users := slices.DeleteFunc(slices.Clone(b.jobs), func(s *snapshot) bool { return !preset.Selects(s.Job) })
		if len(users) == 0 {
			continue
		}
		used := cmp.Or(b.presets[preset.key()], &usedPreset{users: users})
		used.contents = append(used.contents, preset.Content)
		used.pos = preset.Pos
		b.presets[preset.key()] = used
	}
}

// comparePresets leaves a preset that comes or goes with a change to the jobs to the report of that change.
func (c comparison) comparePresets(before map[string]string, now map[string]*usedPreset, sameJobs bool) {
	for key, used := range now {
		hash, known := before[key]
		for _, s := range used.users {
			if !known && sameJobs {
				c.reportPreset(used.pos, s.Name, "this adds "+presetName(key))
			} else if known && hash != lock.Disputed && hash != used.hash() {
				c.reportPreset(used.pos, s.Name, "this changes "+presetName(key))
			}
		}
	}
	for key, hash := range before {
		if now[key] == nil && hash != lock.Disputed && sameJobs {
			c.reportPreset(diag.Pos{File: lock.File}, "", "its jobs lose "+presetName(key))
		}
	}
}

func presetName(key string) string {
	if key == everyJob {
		return "a preset of every job"
	}
	return "the preset " + key
}

func (c comparison) reportPreset(pos diag.Pos, jobName, what string) {
	c.problems.Add(c.problem(pos, what).
		Hintf("keep the old preset and give the new one a label of its own, or run `prowgrid generate --thaw %s`", c.release).For(jobName))
}
