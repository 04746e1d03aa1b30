package prow

import (
	"fmt"
	"slices"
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
	triggered := trigger(loaded, []*job.Job{j})[j]
	made := triggered.ProwJob
	triggered.ProwJob = pjutil.NewProwJob(made.Spec, made.Labels, made.Annotations)
	return triggered, nil
}

// trigger pairs each job with what Prow's loader made of it. The ProwJobs lack the name, time and labels that a run is given.
func trigger(loaded *config.Config, jobs []*job.Job) map[*job.Job]Triggered {
	type key struct {
		kind       spec.Kind
		repo, name string
	}
	byKey := map[key][]Triggered{}
	add := func(repo string, base config.JobBase, made prowapi.ProwJobSpec, runsOn func(string) bool) {
		run := prowapi.ProwJob{Spec: made}
		run.Labels = base.Labels
		run.Annotations = base.Annotations
		k := key{spec.Kind(made.Type), repo, base.Name}
		byKey[k] = append(byKey[k], Triggered{run, runsOn})
	}
	for _, p := range loaded.Periodics {
		add("", p.JobBase, pjutil.PeriodicSpec(p), nil)
	}
	for repo, list := range loaded.PresubmitsStatic {
		for _, p := range list {
			add(repo, p.JobBase, pjutil.PresubmitSpec(p, refsOf(repo)), p.CouldRun)
		}
	}
	for repo, list := range loaded.PostsubmitsStatic {
		for _, p := range list {
			add(repo, p.JobBase, pjutil.PostsubmitSpec(p, refsOf(repo)), p.CouldRun)
		}
	}

	// The loader keeps the order of each list, and puts the jobs that config.yaml itself holds before ours.
	paired := map[*job.Job]Triggered{}
	for _, j := range slices.Backward(jobs) {
		k := key{j.Kind(), j.Repo.String(), j.Name}
		if last := len(byKey[k]) - 1; last >= 0 {
			paired[j] = byKey[k][last]
			byKey[k] = byKey[k][:last]
		}
	}
	return paired
}

func refsOf(repo string) prowapi.Refs {
	org, name, _ := strings.Cut(repo, "/")
	return prowapi.Refs{Org: org, Repo: name}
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
