package prow

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/prow/pkg/config"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Prow compares every pair of a repository's presubmits, so small batches are far quicker than one load.
// What only shows between two jobs is left to clashes.
const (
	batchSize = 64
	// A batch that fails is split in this many parts, until the jobs at fault stand alone.
	partsOfBatch = 8
)

// standIn takes the place of a configuration that the spec does not name. What only that file could define is taken to exist.
const standIn = `plank:
  default_decoration_config_entries:
  - config:
      utility_images: {clonerefs: assumed, initupload: assumed, entrypoint: assumed, sidecar: assumed}
      gcs_configuration: {bucket: assumed, path_strategy: explicit}
  job_queue_capacities:
`

// Check loads the jobs with Prow's strict loader, checks the pods that Prow would make,
// and reports each refusal at the spec's own line.
func (in *Instance) Check(jobs []*job.Job, problems *diag.List) error {
	l, err := in.newLoader(jobs)
	if err != nil {
		return fmt.Errorf("cannot write the files that Prow's loader is to check (is TMPDIR writable?): %w", err)
	}
	defer l.close()
	if len(in.besides) > 0 {
		if _, err := config.LoadStrict(l.config, l.presets, nil, ""); err != nil {
			problems.Add(diag.Error(in.presetsPos, diag.CheckProw, "Prow refuses the presets: %v", err).Hintf("define each preset once"))
			return nil
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for batch := range slices.Chunk(withoutClashes(jobs, problems), batchSize) {
		group.Go(func() error {
			_, err := l.check(batch, problems)
			return err
		})
	}
	return group.Wait()
}

type loader struct {
	dir, config string
	presets     []string
	// ownPresets are the spec's, in which a fault of a pod may lie.
	ownPresets []*tree.Node
	files      atomic.Int64
	// soundShapes holds the podShape of each pod that passed.
	soundShapes sync.Map
}

func (in *Instance) newLoader(jobs []*job.Job) (*loader, error) {
	dir, err := os.MkdirTemp("", "prowgrid-")
	if err != nil {
		return nil, err
	}
	l := &loader{dir: dir, config: in.path, ownPresets: in.ownPresets}
	if l.config == "" {
		queues := tree.NewMap(diag.Pos{})
		for _, j := range jobs {
			if queue := j.Queue(); queue != nil && queues.Get(queue.Text) == nil {
				queues = queues.With(queue.Text, &tree.Node{Kind: tree.Scalar, Text: "1", Bare: true})
			}
		}
		l.config, err = l.write(tree.AppendMap([]byte(standIn), queues, 4))
	}
	if err == nil && len(in.besides) > 0 {
		err = l.writePresets(in.besides)
	}
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *loader) writePresets(presets []Preset) error {
	content, err := yaml.Marshal(config.JobConfig{Presets: presets})
	if err != nil {
		return err
	}
	path, err := l.write(content)
	l.presets = []string{path}
	return err
}

// close leaves nothing that matters if it fails: the folder is a temporary one.
func (l *loader) close() { _ = os.RemoveAll(l.dir) }

func (l *loader) write(content []byte) (string, error) {
	path := filepath.Join(l.dir, fmt.Sprintf("%d.yaml", l.files.Add(1)))
	return path, os.WriteFile(path, content, 0o600)
}

// check reports whether Prow accepts the jobs. An error is a failure to ask.
func (l *loader) check(jobs []*job.Job, problems *diag.List) (accepted bool, err error) {
	path, err := l.write(job.AppendFile(make([]byte, 0, len(jobs)<<11), jobs))
	if err != nil {
		return false, fmt.Errorf("cannot write the jobs for Prow's loader to check: %w", err)
	}
	loaded, refusal := config.LoadStrict(l.config, append(slices.Clone(l.presets), path), nil, "")
	if err := os.Remove(path); err != nil {
		return false, err
	}
	if refusal == nil {
		l.checkPods(loaded, jobs, problems)
		return true, nil
	}
	explained := false
	if len(jobs) > 1 {
		for part := range slices.Chunk(jobs, (len(jobs)+partsOfBatch-1)/partsOfBatch) {
			accepted, partErr := l.check(part, problems)
			explained = explained || !accepted
			err = errors.Join(err, partErr)
		}
	}
	if !explained {
		for _, problem := range locate(jobs[0], refusal, path) {
			jobs[0].Report(problems, problem)
		}
	}
	return false, err
}

// CountJobs loads a folder in one piece, as Prow does, with no configuration but the stand-in.
func CountJobs(folder string) (int, error) {
	l, err := (&Instance{}).newLoader(nil)
	if err != nil {
		return 0, err
	}
	defer l.close()
	loaded, err := config.LoadStrict(l.config, []string{folder}, nil, "")
	if err != nil {
		return 0, err
	}
	count := len(loaded.Periodics)
	for _, jobs := range loaded.PresubmitsStatic {
		count += len(jobs)
	}
	for _, jobs := range loaded.PostsubmitsStatic {
		count += len(jobs)
	}
	return count, nil
}
