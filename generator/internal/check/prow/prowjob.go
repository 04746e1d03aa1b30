package prow

import (
	"fmt"
	"strings"

	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"
	"sigs.k8s.io/prow/pkg/config"
	"sigs.k8s.io/prow/pkg/pjutil"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
)

// assumed is what the stand-in configuration gives for an image that only the real one could name.
const assumed = "assumed"

// A Triggered is a job as Prow would start it.
type Triggered struct {
	// ProwJob has its presets and defaults. Its main ref has no branch or commit.
	ProwJob prowapi.ProwJob
	// RunsOn is Prow's rule for the branches of a presubmit or postsubmit.
	RunsOn func(branch string) bool
}

// HasUtilityImages is false if neither Prow's configuration nor the job names the images of Prow's utilities.
func (t Triggered) HasUtilityImages() bool {
	decoration := t.ProwJob.Spec.DecorationConfig
	if decoration == nil || decoration.UtilityImages == nil {
		return false
	}
	images := decoration.UtilityImages
	return images.CloneRefs != assumed && images.InitUpload != assumed && images.Entrypoint != assumed && images.Sidecar != assumed
}

// Trigger loads a job with Prow's loader, and makes its ProwJob with Prow's library.
func (in *Instance) Trigger(j *job.Job) (Triggered, error) {
	loaded, err := in.loadAlone(j)
	if err != nil {
		return Triggered{}, fmt.Errorf("%s does not load in Prow; `prowgrid verify` shows where: %w", j.Name, err)
	}
	repo := j.Repo.String()
	org, name, _ := strings.Cut(repo, "/")
	refs := prowapi.Refs{Org: org, Repo: name}
	switch j.Kind() {
	case spec.KindPresubmit:
		p := last(loaded.PresubmitsStatic[repo])
		return Triggered{pjutil.NewProwJob(pjutil.PresubmitSpec(p, refs), p.Labels, p.Annotations), p.CouldRun}, nil
	case spec.KindPostsubmit:
		p := last(loaded.PostsubmitsStatic[repo])
		return Triggered{pjutil.NewProwJob(pjutil.PostsubmitSpec(p, refs), p.Labels, p.Annotations), p.CouldRun}, nil
	}
	p := last(loaded.Periodics)
	return Triggered{ProwJob: pjutil.NewProwJob(pjutil.PeriodicSpec(p), p.Labels, p.Annotations)}, nil
}

func (in *Instance) loadAlone(j *job.Job) (*config.Config, error) {
	jobs := []*job.Job{j}
	l, err := in.newLoader(jobs)
	if err != nil {
		return nil, err
	}
	defer l.close()
	path, err := l.write(job.AppendFile(nil, jobs))
	if err != nil {
		return nil, err
	}
	return config.LoadStrict(l.config, append(l.presets, path), nil, "")
}

// last is ours: jobs that config.yaml itself holds come first.
func last[Job any](jobs []Job) Job { return jobs[len(jobs)-1] }
