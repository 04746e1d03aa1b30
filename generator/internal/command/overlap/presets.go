package overlap

import (
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// preferring gives the presets that one side sees: its own, and those of the other side whose labels it does not define.
func preferring(own, other prow.Presets) prow.Presets {
	isDefined := func(preset prow.Preset) bool {
		return slices.ContainsFunc(own, func(known prow.Preset) bool { return maps.Equal(known.Labels, preset.Labels) })
	}
	return slices.Concat(own, slices.DeleteFunc(slices.Clone(other), isDefined))
}

// presetLabels lists the job's labels that may pick presets, as LABEL=VALUE. Any can, whatever its name, but for Prow's own.
func presetLabels(body *tree.Node) []string {
	var labels []string
	for _, label := range body.Get("labels").Map() {
		if !strings.HasPrefix(label.Key, "prow.k8s.io/") {
			labels = append(labels, label.Key+"="+label.Value.Text)
		}
	}
	return labels
}

// readPresets compares a job's presets by their labels and, where a file defines them, by what they hold.
func (w *work) readPresets(harmlessLabels, harmlessVariables []string) {
	for _, label := range presetLabels(w.job.Body) {
		if !slices.Contains(harmlessLabels, label) {
			w.set("label "+label, "set")
		}
	}
	for _, preset := range w.job.presets.Of(w.job.Body.Get("labels")) {
		for _, variable := range preset.Env {
			if slices.Contains(harmlessVariables, variable.Name) {
				continue
			}
			if variable.ValueFrom != nil {
				variable.Value = variable.ValueFrom.String()
			}
			w.add("a preset's env "+variable.Name, variable.Value)
		}
		// The machine under test sees no volume of a node job's pod.
		if w.suite == nodeSuite {
			continue
		}
		for _, volume := range preset.Volumes {
			w.settings["a preset's volume "+volume.Name] = setting{shown: "as defined there", identity: volume.String()}
		}
		for _, mount := range preset.VolumeMounts {
			w.add("a preset's mount "+mount.MountPath, mount.Name)
		}
	}
}
