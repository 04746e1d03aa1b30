package artifacts

import (
	"errors"
	"path"
	"strings"
	"time"

	"github.com/GoogleCloudPlatform/testgrid/metadata"
	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"
	"sigs.k8s.io/prow/pkg/pod-utils/clone"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// The values of a finished.json's "result", as the pod's sidecar writes them.
const (
	resultSuccess = "SUCCESS"
	resultFailure = "FAILURE"
	resultAborted = "ABORTED"
)

const (
	// localAgent stands in a local run where Prow writes "kubernetes".
	localAgent prowapi.ProwJobAgent = "prowgrid-run"
	// lastTimestamp is in the year 2200. A later one is in milliseconds, or is damage.
	lastTimestamp = 7_258_118_400
	// settlingTime is how long after a run's end Prow's reporters may still be writing to it.
	settlingTime = time.Hour
)

// records are Prow's own files about a run. Each is nil if it is missing or damaged.
type records struct {
	started  *metadata.Started
	finished *metadata.Finished
	job      *prowapi.ProwJob
	// clones is nil until it is asked for.
	clones *[]clone.Record
}

func (r *runReader) readRecords() {
	r.started = readJSON[metadata.Started](r, startedFile)
	r.finished = readJSON[metadata.Finished](r, finishedFile)
	r.job = readJSON[prowapi.ProwJob](r, prowJobFile)

	run := &r.run
	run.foreign = !r.has(startedFile) && !r.has(finishedFile) && !r.has(prowJobFile)
	if r.started != nil {
		run.Started = r.timestamp(startedFile, &r.started.Timestamp)
	} else if !r.has(startedFile) && !r.has(prowJobFile) {
		r.problem(startedFile, errors.New("missing"))
	}
	if r.finished != nil {
		run.Ended = r.timestamp(finishedFile, r.finished.Timestamp)
		run.Outcome = outcomeOf(*r.finished)
		if run.Outcome == Unreadable {
			r.problem(finishedFile, errors.New(`it has neither "passed" nor "result"`))
		}
	} else if !r.has(finishedFile) && !run.foreign {
		run.Outcome = Unfinished
	}
	if r.job != nil {
		run.addProwJob(*r.job)
	}
	if run.Started.IsZero() {
		run.Started = run.Ended
	}
	r.readCommits()
	run.Final = r.isFinal()
	r.readMetadata()
}

func (r *runReader) timestamp(name string, seconds *int64) time.Time {
	if seconds != nil && *seconds > 0 && *seconds < lastTimestamp {
		return time.Unix(*seconds, 0)
	}
	r.problem(name, errors.New(`its "timestamp" is not a time in Unix seconds`))
	return time.Time{}
}

func outcomeOf(end metadata.Finished) Outcome {
	word := strings.ToUpper(end.Result)
	switch {
	case word == resultAborted:
		return Aborted
	case end.Passed != nil && *end.Passed, end.Passed == nil && word == resultSuccess:
		return Passed
	case end.Passed != nil, word != "":
		return Failed
	}
	return Unreadable
}

var outcomeOfState = map[prowapi.ProwJobState]Outcome{
	prowapi.SuccessState: Passed,
	prowapi.FailureState: Failed,
	prowapi.ErrorState:   Failed,
	prowapi.AbortedState: Aborted,
}

func (r *ProwRun) addProwJob(job prowapi.ProwJob) {
	r.Kind = string(job.Spec.Type)
	r.URL = job.Status.URL
	r.Local = job.Spec.Agent == localAgent
	// Prow's word that a run failed wins. A pod that is killed for memory is deleted afterwards, and its sidecar then writes ABORTED.
	outcome, ended := outcomeOfState[job.Status.State]
	if ended && (outcome == Failed || r.Outcome == Unfinished || r.Outcome == Unreadable) {
		r.Outcome = outcome
	}
	if r.Started.IsZero() {
		r.Started = job.Status.StartTime.Time
	}
	if config := job.Spec.DecorationConfig; config != nil && config.Timeout != nil {
		r.Timeout = config.Timeout.Get()
		r.Deadline = config.Timeout.Get() + config.GracePeriod.Get()
	}
	r.Axes = annotated(job, contract.AxisPrefix)
	r.addPod(job)
	r.Pins = pinsOf(job, r.Command)
}

// annotated gives the annotations that have a prefix, without it, or nil.
func annotated(job prowapi.ProwJob, prefix string) map[string]string {
	var found map[string]string
	for key, value := range job.Annotations {
		name, ok := strings.CutPrefix(key, prefix)
		if !ok || name == "" {
			continue
		}
		if found == nil {
			found = map[string]string{}
		}
		found[shorten(name, maxName)] = shorten(value, maxName)
	}
	return found
}

func (r *runReader) isFinal() bool {
	if r.finished == nil {
		return false
	}
	if r.job != nil && outcomeOfState[r.job.Status.State] == Passed {
		return true
	}
	return time.Since(r.run.Ended) > settlingTime
}

// readMetadata takes what kubetest2 recorded. Prow copies it into finished.json, unless the pod was lost.
func (r *runReader) readMetadata() {
	var keys *metadata.Metadata
	if r.finished != nil && len(r.finished.Metadata) > 0 {
		keys = &r.finished.Metadata
	} else {
		keys = readJSON[metadata.Metadata](r, path.Join(artifactsDir, result.MetadataName))
	}
	if keys == nil {
		return
	}
	texts := keys.Strings()
	for key, value := range texts {
		r.run.Pins.addImage(key, value)
	}
	r.run.Kubernetes = shorten(texts[metadata.JobVersion], maxName)
}
