package artifacts

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// A LocalRun is a run on this machine, being recorded as Prow would record it.
type LocalRun struct {
	// Dir is ROOT/logs/JOB/BUILD.
	Dir string

	job prowJob
}

// Begin claims the job's next build number under root, and records the start.
func Begin(root, job, grid, kind string, axes map[string]string, argv []string) (*LocalRun, error) {
	jobDir := filepath.Join(root, periodicsDir, job)
	id, err := claimBuild(jobDir)
	if err != nil {
		return nil, err
	}
	run := &LocalRun{Dir: filepath.Join(jobDir, id)}
	run.job.Metadata.Annotations = map[string]string{axisPrefix + GridAxis: grid}
	for axis, value := range axes {
		run.job.Metadata.Annotations[axisPrefix+axis] = value
	}
	run.job.Spec.Job, run.job.Spec.Type, run.job.Spec.Agent = job, kind, localAgent
	run.job.Spec.PodSpec.Containers = []container{{Args: argv}}
	run.job.Status.StartTime, run.job.Status.State = time.Now().UTC().Truncate(time.Second), "pending"
	return run, errors.Join(
		os.Mkdir(run.Artifacts(), 0o755),
		writeRecord(run.Dir, startedFile, started{Timestamp: run.job.Status.StartTime.Unix()}),
		writeRecord(run.Dir, prowJobFile, run.job),
		result.WriteFile(filepath.Join(jobDir, "latest-build.txt"), []byte(id)),
	)
}

// claimBuild relies on Mkdir, so that two commands at once get different numbers.
func claimBuild(jobDir string) (string, error) {
	if err := os.MkdirAll(jobDir, 0o755); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(jobDir)
	if err != nil {
		return "", err
	}
	var last uint64
	for _, e := range entries {
		if number, err := strconv.ParseUint(e.Name(), 10, 63); err == nil {
			last = max(last, number)
		}
	}
	for {
		last++
		id := strconv.FormatUint(last, 10)
		if err := os.Mkdir(filepath.Join(jobDir, id), 0o755); !errors.Is(err, fs.ErrExist) {
			return id, err
		}
	}
}

// Artifacts is the run's $ARTIFACTS.
func (r *LocalRun) Artifacts() string { return filepath.Join(r.Dir, artifactsDir) }

// End records the outcome: Passed, Failed or Aborted.
func (r *LocalRun) End(outcome Outcome) error {
	end := finished{Timestamp: time.Now().Unix(), Passed: new(outcome == Passed)}
	switch outcome {
	case Passed:
		end.Result, r.job.Status.State = resultSuccess, "success"
	case Aborted:
		end.Result, r.job.Status.State = resultAborted, "aborted"
	default:
		end.Result, r.job.Status.State = resultFailure, "failure"
	}
	// Metadata is optional. If the file is damaged, the report says so.
	if data, err := os.ReadFile(filepath.Join(r.Artifacts(), result.MetadataName)); err == nil {
		_ = json.Unmarshal(data, &end.Metadata)
	}
	return errors.Join(writeRecord(r.Dir, finishedFile, end), writeRecord(r.Dir, prowJobFile, r.job))
}

func writeRecord[T any](dir, name string, record T) error {
	data, err := json.MarshalIndent(record, "", " ")
	if err != nil {
		return err
	}
	return result.WriteFile(filepath.Join(dir, name), append(data, '\n'))
}
