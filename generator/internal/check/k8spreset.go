package check

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const k8sPreset = "k8s-preset"

const dindPreset = "preset-dind-enabled"

func startK8sPresets(p *project) func(*subject) {
	for _, defined := range p.Spec.Presets {
		for _, label := range defined.Get("labels").Map() {
			if !strings.HasPrefix(label.Key, presetPrefix) {
				p.problems.Add(diag.Error(label.Pos, k8sPreset, "test-infra wants a preset's label to start with %s", presetPrefix).
					Hintf("write %s%s", presetPrefix, label.Key))
			}
		}
	}
	return func(s *subject) {
		checkPresetClashes(s)
		checkDocker(s)
	}
}

// checkPresetClashes does for the presets on record what Prow's loader does for those that it is given.
func checkPresetClashes(s *subject) {
	recorded := s.project.presets.recorded
	labels := s.Labels().Map()
	checkClashWithPod(s, "a preset that test-infra gives every job", recorded[""])
	for i, label := range labels {
		own, known := recorded[label.Key]
		if !known || !label.Value.True() {
			continue
		}
		checkClashWithPod(s, label.Key, own)
		for _, earlier := range labels[:i] {
			at := slices.IndexFunc(own.Env, func(name string) bool { return slices.Contains(recorded[earlier.Key].Env, name) })
			if at >= 0 && earlier.Value.True() {
				s.report(nil, diag.Error(label.Pos, k8sPreset,
					"%s and %s both set %s, which Prow refuses", earlier.Key, label.Key, own.Env[at]).
					Notef(earlier.Pos, "the other is set here").Hintf("keep one of the two"))
			}
		}
	}
}

func checkClashWithPod(s *subject, preset string, taken presetNames) {
	look := func(list job.NamedList, names []string) {
		for _, item := range list {
			if name := item.Name(); slices.Contains(names, name.String()) {
				s.report(name, diag.Error(name.Pos, k8sPreset, "%s is also set by %s, which Prow refuses", name.Text, preset).
					Hintf("remove it here"))
			}
		}
	}
	look(s.Volumes(), taken.Volumes)
	for _, c := range s.containers {
		look(c.Env(), taken.Env)
	}
}

func checkDocker(s *subject) {
	label := s.Labels().Entry(dindPreset)
	if label != nil && label.Value.True() {
		for _, c := range s.containers {
			// It is runner.sh that starts Docker.
			if slices.Contains(c.Entrypoint().Strings(), "runner.sh") && !c.Privileged().True() {
				s.report(nil, diag.Warning(label.Pos, k8sPreset, "Docker cannot start in a container that is not privileged").
					Hintf("add securityContext: {privileged: true}"))
			}
		}
		return
	}
	for _, run := range s.runs {
		if run.Tester.Has("use-dockerized-build") {
			flag := run.Tester.Flag("use-dockerized-build")
			s.report(nil, diag.Warning(flag.Pos, k8sPreset, "the build needs Docker, which this job does not start").
				Hintf(`add the label %s: "true"`, dindPreset))
		}
	}
}
