package generator

import (
	"context"
	"strings"

	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"

	"github.com/prowgrid/prowgrid/generator/internal/command/diff"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
)

// A TriggeredJob is a job as Prow would start it.
type TriggeredJob struct {
	// ProwJob has the job's presets and defaults. Its main ref has no branch or commit yet.
	ProwJob prowapi.ProwJob
	// Branches are those that a presubmit or postsubmit is likely to be meant for, and RunsOn is Prow's own rule.
	Branches []string
	RunsOn   func(branch string) bool
	// Configured is false if the project names no prowConfig.
	Configured bool
	// HasUtilityImages is false if neither that nor the job names the images of Prow's utilities.
	HasUtilityImages bool
}

// Trigger gives the ProwJob that Prow would make of a job.
func (p *Project) Trigger(name string) (TriggeredJob, error) {
	j, err := p.find(name)
	if err != nil {
		return TriggeredJob{}, err
	}
	return p.trigger(j)
}

// regexMarks are what people put around a branch's name in `branches`.
var regexMarks = strings.NewReplacer("^", "", "$", "", `\`, "")

func (p *Project) trigger(j *job.Job) (TriggeredJob, error) {
	made, err := p.plan.Prow.Trigger(j)
	if err != nil {
		return TriggeredJob{}, err
	}
	triggered := TriggeredJob{
		ProwJob:          made.ProwJob,
		RunsOn:           made.RunsOn,
		Configured:       p.plan.Prow.Configured(),
		HasUtilityImages: made.HasUtilityImages(),
	}
	for _, pattern := range j.Body.Get("branches").Strings() {
		triggered.Branches = append(triggered.Branches, regexMarks.Replace(pattern))
	}
	triggered.Branches = append(triggered.Branches, "master", "main")
	return triggered, nil
}

// A ChangedJob stands for itself and for the jobs that changed alike.
type ChangedJob struct {
	TriggeredJob
	Alike []string
}

// TriggerChanged gives one of each kind of job that was added or changed since a git revision.
func (p *Project) TriggerChanged(ctx context.Context, revision string) ([]ChangedJob, error) {
	report, err := diff.Against(ctx, p.plan, revision)
	if err != nil {
		return nil, err
	}
	var changed []ChangedJob
	for _, sample := range report.Samples(p.plan.Jobs) {
		triggered, err := p.trigger(sample.Job)
		if err != nil {
			return nil, err
		}
		one := ChangedJob{TriggeredJob: triggered}
		for _, alike := range sample.Alike {
			one.Alike = append(one.Alike, alike.Name)
		}
		changed = append(changed, one)
	}
	return changed, nil
}
