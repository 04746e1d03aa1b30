package check

import (
	_ "embed"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

const preset = "preset"

const presetPrefix = "preset-"

//go:embed presets.yaml
var upstreamPresets []byte

// presetTable is the format of presets.yaml.
type presetTable struct {
	EveryJob []string                   `json:"everyJob"`
	Presets  shape.Ordered[presetNames] `json:"presets"`
	Others   []string                   `json:"others"`
}

// presetNames are the names that a preset takes in a pod.
type presetNames struct {
	Env     []string `json:"env"`
	Volumes []string `json:"volumes"`
}

// presets is what is known of the presets of the project's Prow.
type presets struct {
	// complete is set if a label that values lacks selects nothing.
	complete bool
	// values maps each label to the values that select a preset.
	values map[string][]string
	// loaded holds the presets that Prow's loader is given, and so checks.
	loaded []prow.Preset
	// recorded holds, by label, those that only presets.yaml describes. The label "" selects every job.
	recorded map[string]presetNames
	// opaque holds the labels of those that presets.yaml only names.
	opaque map[string]bool
}

func loadPresets(p *project) presets {
	known := presets{
		complete: p.kubernetes || p.Prow.Configured(), loaded: p.Prow.Presets(),
		values: map[string][]string{}, recorded: map[string]presetNames{}, opaque: map[string]bool{},
	}
	for _, loaded := range known.loaded {
		for label, value := range loaded.Labels {
			known.values[label] = append(known.values[label], value)
		}
	}
	if !p.kubernetes {
		return known
	}
	const name = "built-in presets"
	var table presetTable
	spec.Read(source.Files{Overlay: map[string][]byte{name: upstreamPresets}}, name, &shape.Builder{}, &table, p.problems)
	known.recorded[""] = presetNames{Env: slices.DeleteFunc(table.EveryJob, func(name string) bool {
		return slices.ContainsFunc(known.loaded, func(loaded prow.Preset) bool { return len(loaded.Labels) == 0 && sets(loaded, name) })
	})}
	for _, described := range table.Presets {
		if label := described.Name.Value; known.values[label] == nil {
			known.values[label] = []string{"true"}
			known.recorded[label] = described.Value
		}
	}
	for _, label := range table.Others {
		if known.values[label] == nil {
			known.values[label] = []string{"true"}
			known.opaque[label] = true
		}
	}
	return known
}

func sets(preset prow.Preset, name string) bool {
	return slices.ContainsFunc(preset.Env, func(variable corev1.EnvVar) bool { return variable.Name == name })
}

// maySet is false only if no preset of the job is known or suspected to set the variable.
func (p presets) maySet(j *job.Job, name string) bool {
	labels := j.Labels()
	for _, label := range labels.Map() {
		unknown := p.values[label.Key] == nil && strings.HasPrefix(label.Key, presetPrefix)
		if unknown || p.opaque[label.Key] || slices.Contains(p.recorded[label.Key].Env, name) {
			return true
		}
	}
	return slices.Contains(p.recorded[""].Env, name) || slices.ContainsFunc(p.loaded, func(loaded prow.Preset) bool {
		for label, value := range loaded.Labels {
			if labels.Get(label).String() != value {
				return false
			}
		}
		return sets(loaded, name)
	})
}

func checkPresetsExist(s *subject) {
	known := s.project.presets
	if !known.complete {
		return
	}
	for _, label := range s.Labels().Map() {
		values := known.values[label.Key]
		switch {
		case !strings.HasPrefix(label.Key, presetPrefix) || slices.Contains(values, label.Value.Text):
		case values == nil:
			problem := diag.Error(label.Pos, preset, "nothing defines the preset %s", label.Key).
				Hintf("remove the label, define the preset under presets, or name the file that does under presetsFrom")
			if nearest, ok := diag.Nearest(strings.TrimPrefix(label.Key, presetPrefix), known.shortNames()); ok {
				problem = problem.Hintf("did you mean %q?", presetPrefix+nearest)
			}
			s.report(nil, problem)
		case label.Value.Text != "false": // a common way to turn one off
			s.report(label.Value, diag.Error(label.Value.Pos, preset, "%s: %q selects no preset", label.Key, label.Value.Text).
				Hintf("write %q", values[0]))
		}
	}
}

// shortNames lists the labels without their common start, which would make any two look alike.
func (p presets) shortNames() (names []string) {
	for label := range p.values {
		if name, ok := strings.CutPrefix(label, presetPrefix); ok {
			names = append(names, name)
		}
	}
	return names
}
