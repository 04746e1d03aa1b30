package prow

import (
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"sigs.k8s.io/prow/pkg/config"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// DefaultTimeout is how long Prow lets a job run if nothing says otherwise.
const DefaultTimeout = 2 * time.Hour

// Preset is a preset as Prow reads it.
type Preset = config.Preset

// Instance is the Prow that the jobs are for.
type Instance struct {
	// path and config are unset if the spec names no configuration.
	path   string
	config *config.Config
	// besides holds the presets of job files and of the spec.
	besides    []Preset
	presetsPos diag.Pos
	ownPresets []*tree.Node
}

// quiet keeps Prow's notes about its own settings out of our messages.
var quiet = sync.OnceFunc(func() { logrus.SetOutput(io.Discard) })

// Open reads the Prow configuration and the presets that a spec names. It returns nil, having said why, if it cannot.
func Open(files source.Files, s *spec.Spec, problems *diag.List) *Instance {
	quiet()
	before := problems.Errors()
	in := &Instance{ownPresets: s.Presets}
	if named := s.ProwConfig; named.Value != "" && tree.WithinLimits(files, named.Value, problems) {
		var err error
		in.path = files.Path(named.Value)
		in.config, err = config.LoadStrict(in.path, nil, nil, "")
		if err != nil {
			problems.Add(diag.Error(named.Pos, diag.CheckProw, "Prow cannot load its configuration: %v", err).
				Hintf("name Prow's config.yaml, relative to the project"))
		}
	}
	for _, node := range s.Presets {
		var preset Preset
		if err := yaml.UnmarshalStrict(tree.AppendMap(nil, node, 0), &preset); err != nil {
			problems.Add(diag.Error(node.Pos, diag.CheckProw, "Prow cannot read the preset: %v", err))
		}
		in.besides = append(in.besides, preset)
		in.presetsPos = node.Pos
	}
	for _, named := range s.PresetsFrom {
		if !withinLimits(files, named.Value, problems) {
			continue
		}
		read, err := config.ReadJobConfigs([]string{files.Path(named.Value)})
		if err != nil {
			problems.Add(diag.Error(named.Pos, diag.CheckProw, "Prow cannot read presets from there: %v", err).
				Hintf("name a job file or folder, relative to the project"))
		}
		// The folder may hold the file that the spec's own presets were written to.
		in.besides = append(in.besides, slices.DeleteFunc(read.Presets, in.defines)...)
		in.presetsPos = named.Pos
	}
	if problems.Errors() > before {
		return nil
	}
	return in
}

// withinLimits looks at a job file or a folder of them before Prow does, since Prow expands aliases to any size.
func withinLimits(files source.Files, name string, problems *diag.List) bool {
	within := true
	root := source.RealPath(files.Path(name))
	// Prow reports what cannot be read.
	_ = filepath.WalkDir(root, func(full string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && (full == root || source.IsYAML(full)) {
			relative, _ := filepath.Rel(root, full)
			within = tree.WithinLimits(files, path.Join(name, filepath.ToSlash(relative)), problems) && within
		}
		return nil
	})
	return within
}

func (in *Instance) defines(preset Preset) bool {
	return slices.ContainsFunc(in.besides, func(known Preset) bool {
		for label, value := range preset.Labels {
			if known.Labels[label] == value {
				return true
			}
		}
		return false
	})
}

// Configured is true if the spec names Prow's configuration, so that a preset not in Presets does not exist.
func (in *Instance) Configured() bool { return in.config != nil }

// Presets lists those of the configuration, of presetsFrom and of the spec.
func (in *Instance) Presets() []Preset {
	if in.config == nil {
		return in.besides
	}
	return slices.Concat(in.config.Presets, in.besides)
}

// DecoratesAll is true if jobs are decorated unless they say otherwise.
func (in *Instance) DecoratesAll() bool { return in.config != nil && in.config.DecorateAllJobs }

// Timeout is when Prow ends the job.
func (in *Instance) Timeout(j *job.Job) time.Duration {
	if own, err := time.ParseDuration(j.WrittenTimeout().String()); err == nil && own > 0 {
		return own
	}
	if in != nil && in.config != nil {
		if timeout := in.config.Plank.GuessDefaultDecorationConfig(j.MainRepo(), j.Cluster()).Timeout.Get(); timeout > 0 {
			return timeout
		}
	}
	return DefaultTimeout
}
