package artifacts

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/GoogleCloudPlatform/testgrid/metadata"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// A LocalRun is a run on this machine, being recorded as Prow would record it.
type LocalRun struct {
	// Dir is ROOT/logs/JOB/BUILD.
	Dir string

	job prowapi.ProwJob
}

// Begin claims the job's next build number under root, and records the start.
func Begin(root, job, grid, kind string, axes map[string]string, argv []string) (*LocalRun, error) {
	dir, err := ClaimBuild(root, job)
	if err != nil {
		return nil, err
	}
	run := &LocalRun{Dir: dir}
	run.job.Annotations = map[string]string{contract.AxisPrefix + GridAxis: grid}
	for axis, value := range axes {
		run.job.Annotations[contract.AxisPrefix+axis] = value
	}
	run.job.Spec = prowapi.ProwJobSpec{
		Job:     job,
		Type:    prowapi.ProwJobType(kind),
		Agent:   localAgent,
		PodSpec: &corev1.PodSpec{Containers: []corev1.Container{{Args: argv}}},
	}
	run.job.Status = prowapi.ProwJobStatus{StartTime: metav1.Now(), State: prowapi.PendingState}
	return run, errors.Join(
		os.Mkdir(run.Artifacts(), 0o755),
		result.WriteJSON(filepath.Join(run.Dir, startedFile), metadata.Started{Timestamp: run.job.Status.StartTime.Unix()}),
		result.WriteJSON(filepath.Join(run.Dir, prowJobFile), run.job),
		result.WriteFile(filepath.Join(filepath.Dir(dir), latestFile), []byte(filepath.Base(dir))),
	)
}

// ClaimBuild makes the folder of a job's next run under root.
func ClaimBuild(root, job string) (string, error) {
	jobDir := filepath.Join(root, periodicsDir, job)
	entries, err := os.ReadDir(jobDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	var last uint64
	for _, e := range entries {
		if number, err := strconv.ParseUint(e.Name(), 10, 63); err == nil {
			last = max(last, number)
		}
	}
	return ClaimFolder(jobDir, last+1)
}

// ClaimFolder makes the first of parent/N, parent/N+1... that is free. It relies on Mkdir, so that two commands at once get different numbers.
func ClaimFolder(parent string, n uint64) (string, error) {
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	for ; ; n++ {
		dir := filepath.Join(parent, strconv.FormatUint(n, 10))
		if err := os.Mkdir(dir, 0o755); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// Artifacts is the run's $ARTIFACTS.
func (r *LocalRun) Artifacts() string { return filepath.Join(r.Dir, artifactsDir) }

// End records the outcome: Passed, Failed or Aborted.
func (r *LocalRun) End(outcome Outcome) error {
	end := metadata.Finished{Timestamp: new(time.Now().Unix()), Passed: new(outcome == Passed)}
	switch outcome {
	case Passed:
		end.Result = resultSuccess
		r.job.Status.State = prowapi.SuccessState
	case Aborted:
		end.Result = resultAborted
		r.job.Status.State = prowapi.AbortedState
	default:
		end.Result = resultFailure
		r.job.Status.State = prowapi.FailureState
	}
	// Metadata is optional. If the file is damaged, the report says so.
	if data, err := os.ReadFile(filepath.Join(r.Artifacts(), result.MetadataName)); err == nil {
		_ = json.Unmarshal(data, &end.Metadata)
	}
	return errors.Join(result.WriteJSON(filepath.Join(r.Dir, finishedFile), end), result.WriteJSON(filepath.Join(r.Dir, prowJobFile), r.job))
}
