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
	// Outside is set on a preset of a file that the spec only names.
	Outside bool
}

// everyJob stands in the lock for the presets that have no labels.
const everyJob = "*"

func (p Preset) key() string {
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(p.Labels)) {
		labels = append(labels, name+"="+p.Labels[name])
	}
	if len(labels) == 0 && p.Outside {
		return everyJob + "outside"
	}
	return lock.Word(cmp.Or(strings.Join(labels, ","), everyJob))
}

// selects is Prow's rule: the job has each of the preset's labels.
func (p Preset) selects(j *job.Job) bool {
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
	last     Preset
	users    []*snapshot
}

func (u *usedPreset) hash() string {
	return hashOf([]byte(strings.Join(slices.Sorted(slices.Values(u.contents)), "\n")))
}

func (b *Branch) findPresets(presets []Preset) {
	b.presets = map[string]*usedPreset{}
	for _, preset := range presets {
		users := slices.DeleteFunc(slices.Clone(b.jobs), func(s *snapshot) bool { return !preset.selects(s.Job) })
		if len(users) == 0 {
			continue
		}
		used := cmp.Or(b.presets[preset.key()], &usedPreset{users: users})
		used.contents = append(used.contents, preset.Content)
		used.last = preset
		b.presets[preset.key()] = used
	}
}

// comparePresets leaves a preset that comes or goes with a change to the jobs to the report of that change.
func (c comparison) comparePresets(before map[string]string, now map[string]*usedPreset, sameJobs bool) {
	for key, used := range now {
		hash, known := before[key]
		var problem diag.Problem
		switch {
		case known && hash != lock.Disputed && hash != used.hash():
			problem = c.presetProblem(used.last.Pos, "this changes "+presetName(key))
		// The jobs had an outside preset before the spec named its file.
		case !known && sameJobs && !used.last.Outside:
			problem = c.presetProblem(used.last.Pos, "this adds "+presetName(key))
			// Jobs that ask for it by name most likely had it from another file.
			if strings.HasPrefix(key, "preset-") {
				problem.Warning = true
				problem = problem.Hintf("no job changes if it has only moved here from another of Prow's files")
			}
		default:
			continue
		}
		for _, s := range used.users {
			c.problems.Add(problem.For(s.Name))
		}
	}
	for key, hash := range before {
		if now[key] == nil && hash != lock.Disputed && sameJobs {
			c.problems.Add(c.problem(diag.Pos{File: lock.File}, "its jobs lose "+presetName(key)).
				Hintf("bring it back, or run `prowgrid generate --thaw %s`", c.release))
		}
	}
}

func presetName(key string) string {
	if strings.HasPrefix(key, everyJob) {
		return "a preset of every job"
	}
	return "the preset " + key
}

func (c comparison) presetProblem(pos diag.Pos, what string) diag.Problem {
	return c.problem(pos, what).
		Hintf("put the edit in a preset with a label of its own, or run `prowgrid generate --thaw %s`", c.release)
}
