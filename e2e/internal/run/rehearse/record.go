package rehearse

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/GoogleCloudPlatform/testgrid/metadata"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// An ending is what plank would learn from a pod.
type ending struct {
	state  prowapi.ProwJobState
	reason string
	// exitStatus is that of a container that ended by itself.
	exitStatus int32
	// log is the containers' own output. It is the build log if Prow's sidecar wrote none.
	log []byte
}

// begin claims the run's folder, whose number is the build id.
func (j *jobRun) begin(out string) error {
	folder, err := artifacts.ClaimBuild(out, j.Name)
	if err != nil {
		return err
	}
	j.Folder = folder
	j.ProwJob.Status = prowapi.ProwJobStatus{StartTime: metav1.Now(), State: prowapi.PendingState, BuildID: filepath.Base(folder)}
	return nil
}

// finish writes what crier would: the ProwJob, and the records of a pod that never got as far as writing its own.
func (j *jobRun) finish(end ending) error {
	status := &j.ProwJob.Status
	j.ProwJob.SetComplete()
	status.State = end.state
	status.Description = cmp.Or(end.reason, "Job succeeded.")
	j.Seconds = time.Since(status.StartTime.Time).Round(100 * time.Millisecond).Seconds()
	if j.Outcome == ReachedStandIn {
		// Prow's records say that the pod succeeded, which a report must not take for a test that passed.
		metav1.SetMetaDataAnnotation(&j.ProwJob.ObjectMeta, contract.StandInAnnotation, j.WouldRun[len(j.WouldRun)-1])
	}
	started, startedErr := json.Marshal(metadata.Started{Timestamp: status.StartTime.Unix()})
	finished, finishedErr := json.Marshal(metadata.Finished{
		Timestamp: new(status.CompletionTime.Unix()),
		Passed:    new(end.state == prowapi.SuccessState),
		Result:    string(end.state),
	})
	prowJob, prowJobErr := json.MarshalIndent(j.ProwJob, "", " ")
	return errors.Join(startedErr, finishedErr, prowJobErr,
		j.writeIfMissing(prowapi.StartedStatusFile, started),
		j.writeIfMissing(prowapi.FinishedStatusFile, finished),
		j.writeIfMissing("build-log.txt", end.log),
		result.WriteFile(filepath.Join(j.Folder, prowapi.ProwJobFile), prowJob),
	)
}

func (j *jobRun) writeIfMissing(name string, content []byte) error {
	file := filepath.Join(j.Folder, name)
	if _, err := os.Stat(file); err == nil || len(content) == 0 {
		return nil
	}
	return result.WriteFile(file, content)
}
