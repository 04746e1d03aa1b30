package prow

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Presets are those that one Prow knows.
type Presets []Preset

// AsPreset gives one of the presets that ReadJobFile returns.
func (l Loaded) AsPreset() Preset { return l.value.Interface().(Preset) }

// Of gives the presets that apply to a job with these labels.
func (all Presets) Of(labels *tree.Node) Presets {
	return slices.DeleteFunc(slices.Clone(all), func(preset Preset) bool {
		for label, value := range preset.Labels {
			if labels.Get(label).String() != value {
				return true
			}
		}
		return false
	})
}

// Set reports whether the presets of a job with these labels set a variable.
func (all Presets) Set(labels *tree.Node, name string) bool {
	return slices.ContainsFunc(all.Of(labels), func(preset Preset) bool {
		return slices.ContainsFunc(preset.Env, func(variable corev1.EnvVar) bool { return variable.Name == name })
	})
}
