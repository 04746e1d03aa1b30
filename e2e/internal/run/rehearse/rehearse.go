// Package rehearse runs jobs as the pods that Prow would make of them.
package rehearse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"
	"sigs.k8s.io/prow/pkg/pod-utils/decorate"

	"github.com/prowgrid/prowgrid/internal/lists"
)

// A Job is one that Prow's loader has read, with its presets and defaults.
type Job struct {
	// ProwJob is as Prow would create it, but its main ref has no branch or commit yet.
	ProwJob prowapi.ProwJob
	// Branches are those that a presubmit or postsubmit is likely to be meant for, and RunsOn is Prow's own rule.
	Branches []string
	RunsOn   func(branch string) bool
	// Configured is false if the project names no prowConfig.
	Configured bool
	// HasUtilityImages is false if neither that nor the job names the images of Prow's utilities.
	HasUtilityImages bool
}

// Options say where and on what the jobs run.
type Options struct {
	// Out is the root of the artifact layout.
	Out string
	// Repos gives the folder of each ORG/NAME.
	Repos map[string]string
	// Pull is a revision to merge into a presubmit's Branch. For a repository that has no folder, it is a pull request's number.
	Pull, Branch string

	// Kubeconfig names the user's own cluster. If it is empty, jobs run offline on the local cluster.
	Kubeconfig, Namespace string
	// AllowPrivileged asks whether pods may have the run of their node.
	AllowPrivileged func(question string) bool

	// Image is a tarball to use offline in place of this machine's programs.
	Image string
	// StandIns is a folder of the user's own stand-ins, and Real names those of ours to leave out.
	StandIns string
	Real     []string
	// FullLoad keeps a tester's flags as they are.
	FullLoad bool

	// Log gets the jobs' own output, and Progress ours.
	Log, Progress io.Writer
}

func (o Options) say(format string, args ...any) {
	fmt.Fprintf(o.Progress, "rehearse: "+format+"\n", args...)
}

// Outcome is how far a job got.
type Outcome string

const (
	Passed Outcome = "passed"
	Failed Outcome = "failed"
	// ReachedStandIn is for a job that ended well, but whose work a stand-in only recorded.
	ReachedStandIn Outcome = "reached-stand-in"
)

// A Result is one job's rehearsal.
type Result struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Folder  string  `json:"folder"`
	Seconds float64 `json:"seconds"`
	// Reason says why it failed.
	Reason string `json:"reason,omitempty"`
	// WouldRun holds the commands that stand-ins recorded and did not run.
	WouldRun []string `json:"wouldRun,omitempty"`
	// Differences lists what was stood in for, shrunk or left out.
	Differences []string `json:"differences,omitempty"`
}

// A runner runs jobs' pods on one kind of cluster.
type runner interface {
	// check refuses, before any job starts, what cannot run here.
	check(ctx context.Context, runs []*jobRun) error
	// run runs the pod, and leaves what Prow's utilities wrote in the job's folder.
	// A job that fails is no error: the ending says so.
	run(ctx context.Context, j *jobRun, pod *corev1.Pod) (ending, error)
	close()
}

// A jobRun is one job on its way through a rehearsal.
type jobRun struct {
	Job
	Result
	// checkouts are the refs that come from folders.
	checkouts []checkout
	// testerRan is true once a load job's tester has really started.
	testerRan bool
}

func (j *jobRun) differs(format string, args ...any) {
	j.Differences = lists.AppendNew(j.Differences, fmt.Sprintf(format, args...))
}

// Run rehearses the jobs in turn. With an error, it gives the results so far.
func Run(ctx context.Context, jobs []Job, options Options) ([]Result, error) {
	runs, err := resolve(ctx, jobs, options)
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "prowgrid-rehearse-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	repos := mirrors{filepath.Join(scratch, "repos")}

	var where runner = &offlineRunner{Options: options, scratch: scratch, repos: repos}
	if options.Kubeconfig != "" {
		where = &ownRunner{Options: options, repos: repos}
	}
	defer where.close()
	if err := where.check(ctx, runs); err != nil {
		return nil, err
	}
	var results []Result
	for i, j := range runs {
		options.say("%s (%d of %d)", j.Name, i+1, len(runs))
		if err := repos.prepare(ctx, j.checkouts); err != nil {
			return results, err
		}
		if err := perform(ctx, where, j, options.Out); err != nil {
			return results, fmt.Errorf("%s: %w", j.Name, err)
		}
		results = append(results, j.Result)
	}
	return results, nil
}

// resolve finds every job's repositories, and reports all that are wrong at once.
func resolve(ctx context.Context, jobs []Job, options Options) ([]*jobRun, error) {
	var runs []*jobRun
	var problems []string
	for _, job := range jobs {
		j := &jobRun{Job: job, Result: Result{Name: job.ProwJob.Spec.Job}}
		j.ProwJob = *job.ProwJob.DeepCopy()
		if j.ProwJob.Spec.PodSpec == nil {
			problems = append(problems, fmt.Sprintf("%s runs on the agent %q, and has no pod to rehearse", j.Name, j.ProwJob.Spec.Agent))
			continue
		}
		if !job.Configured {
			j.differs("the spec names no prowConfig, so the presets and defaults of Prow's own configuration were not applied")
		}
		for _, err := range j.resolveRefs(ctx, options) {
			problems = lists.AppendNew(problems, err.Error())
		}
		runs = append(runs, j)
	}
	return runs, errors.Join(lists.Map(problems, errors.New)...)
}

// outputPlaceholder makes Prow's utilities write to a volume, and not to a bucket.
const outputPlaceholder = "/output"

func (j *jobRun) pod() (*corev1.Pod, error) {
	pod, err := decorate.ProwJobToPodLocal(j.ProwJob, outputPlaceholder)
	if err == nil && j.decorated() {
		setOutput(&pod.Spec, emptyDir())
	}
	return pod, err
}

func (j *jobRun) decorated() bool { return j.ProwJob.Spec.DecorationConfig != nil }

func perform(ctx context.Context, where runner, j *jobRun, out string) error {
	if err := j.begin(out); err != nil {
		return err
	}
	pod, err := j.pod()
	var end ending
	if err != nil {
		end = ending{state: prowapi.ErrorState, reason: "Prow cannot make its pod: " + err.Error()}
	} else {
		end, err = where.run(ctx, j, pod)
		if err != nil {
			end = ending{state: prowapi.ErrorState, reason: err.Error()}
		}
		if ctx.Err() != nil {
			end = ending{state: prowapi.AbortedState, reason: "the rehearsal was interrupted", log: end.log}
			err = context.Cause(ctx)
		}
		if err != nil {
			return errors.Join(err, j.finish(end))
		}
	}
	j.Outcome = j.outcome(end)
	j.Reason = end.reason
	return j.finish(end)
}

func (j *jobRun) outcome(end ending) Outcome {
	switch {
	case end.state != prowapi.SuccessState:
		return Failed
	case len(j.WouldRun) > 0 && !j.testerRan:
		return ReachedStandIn
	}
	return Passed
}
