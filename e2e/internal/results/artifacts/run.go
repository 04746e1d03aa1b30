package artifacts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const (
	maxRecordSize = 4 << 20
	maxResultSize = 100 << 20
	maxFailures   = 20
	maxProblems   = 20
	maxFigures    = 200
	// largeFile is the size from which files are read one at a time, so that memory does not grow with fetchers.
	largeFile = 4 << 20
	// lastTimestamp is in the year 2200. A later one is in milliseconds, or is damage.
	lastTimestamp = 7_258_118_400
)

// The two axes that every generated job has beside the spec's own.
const (
	GridAxis = "grid"
	KindAxis = "kind"
)

// Outcome is how a run ended.
type Outcome string

const (
	// Unfinished is a run that is still going, or whose end was never recorded.
	Unfinished Outcome = "unfinished"
	Passed     Outcome = "passed"
	Failed     Outcome = "failed"
	Aborted    Outcome = "aborted"
	// Unreadable is a run whose record of its end makes no sense.
	Unreadable Outcome = "unreadable"
)

// A Run is what one build left behind.
type Run struct {
	ID string
	// Address is the run's folder: a path, or a gs:// or s3:// URL.
	Address string
	HasLog  bool
	// URL is the run's page in Prow, as prowjob.json gives it.
	URL            string
	Started, Ended time.Time
	Outcome        Outcome
	// Description is Prow's word on a run that did not pass, such as "Pod pending timeout".
	Description string
	// Kind is periodic, presubmit, postsubmit or batch, if known.
	Kind string
	// Local is true of a run made by prowgrid run.
	Local bool
	// Axes has the job's prowgrid/ annotations, without the prefix.
	Axes map[string]string
	Pins Pins

	Cases, FailedCases int
	// Failures are the first few of FailedCases.
	Failures []Failure
	// FailedStep is the first of kubetest2's steps that failed: Build, Up, Test, Down and so on.
	FailedStep string

	Figures []result.Figure
	// Partial says that the tester broke off, so the figures describe only part of the work.
	Partial    bool
	Parameters map[string]string
	Pods       []result.Pod

	// Problems name the files that could not be read, and why.
	Problems []string
	// foreign is a folder that holds nothing of a run.
	foreign bool
}

// A Failure is a failing test case.
type Failure struct {
	Name    string `json:"name"`
	Message string `json:"message"`
}

var (
	// kubetest2 and kubetest give these classes to their own steps.
	runnerClasses = []string{"kubetest2", "e2e.go"}
	setupSteps    = []string{"Build", "Extract", "Up", "IsUp", "PreTestCmd"}
)

// FailedInSetup tells a cluster that never came up from a test that failed on one.
func (r Run) FailedInSetup() bool {
	return r.Outcome == Failed && slices.Contains(setupSteps, r.FailedStep)
}

var oneLargeFile sync.Mutex

// runReader gathers one run, file by file.
type runReader struct {
	ctx   context.Context
	store store
	dir   string
	sizes map[string]int64
	run   Run
}

func readRun(ctx context.Context, s store, b build) Run {
	ctx, cancel := context.WithTimeout(ctx, 3*requestTimeout)
	defer cancel()
	r := runReader{ctx: ctx, store: s, dir: b.key, sizes: map[string]int64{},
		run: Run{ID: b.id, Address: s.address(b.key), Outcome: Unreadable, Pins: Pins{}}}
	if b.pointer {
		var err error
		if r.dir, err = follow(ctx, s, b.key); err != nil {
			r.problem(path.Base(b.key), err)
			return r.run
		}
		r.run.Address = s.address(r.dir)
	}
	files, err := s.files(ctx, r.dir)
	if err != nil {
		r.problem("the run's folder", err)
		if len(files) == 0 {
			return r.run
		}
	}
	for _, file := range files {
		r.sizes[file.name] = file.size
	}
	r.run.HasLog = r.has(LogFile)
	r.run.foreign = !r.has(startedFile) && !r.has(finishedFile) && !r.has(prowJobFile)
	r.readRecords()
	r.readArtifacts(files)
	return r.run
}

func (r *runReader) has(name string) bool {
	_, ok := r.sizes[name]
	return ok
}

func (r *runReader) problem(name string, err error) {
	if len(r.run.Problems) < maxProblems {
		r.run.Problems = append(r.run.Problems, shorten(fmt.Sprintf("%s: %v", name, err), maxMessage))
	}
}

// read reports whether a file was there and sound.
func (r *runReader) read(name string, limit int64, use func(io.Reader) error) bool {
	size, ok := r.sizes[name]
	if !ok {
		return false
	}
	if size > limit {
		r.problem(name, tooLarge(limit))
		return false
	}
	if size > largeFile {
		oneLargeFile.Lock()
		defer oneLargeFile.Unlock()
	}
	err := stream(r.ctx, r.store, path.Join(r.dir, name), limit, use)
	if err != nil {
		r.problem(name, err)
	}
	return err == nil
}

func readJSON[T any](r *runReader, name string) (record T, ok bool) {
	ok = r.read(name, maxRecordSize, func(content io.Reader) error {
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(data, &record); err != nil {
			return fmt.Errorf("cut short, or not what Prow writes: %w", err)
		}
		return nil
	})
	return record, ok
}

func (r *runReader) timestamp(name string, seconds int64) time.Time {
	if seconds > 0 && seconds < lastTimestamp {
		return time.Unix(seconds, 0)
	}
	r.problem(name, errors.New(`its "timestamp" is not a time in Unix seconds`))
	return time.Time{}
}

func (r *runReader) readRecords() {
	run := &r.run
	if start, ok := readJSON[started](r, startedFile); ok {
		run.Started = r.timestamp(startedFile, start.Timestamp)
	} else if !r.has(startedFile) && !r.has(prowJobFile) {
		r.problem(startedFile, errors.New("missing"))
	}
	end, ended := readJSON[finished](r, finishedFile)
	if ended {
		run.Ended = r.timestamp(finishedFile, end.Timestamp)
		if run.Outcome = end.outcome(); run.Outcome == Unreadable {
			r.problem(finishedFile, errors.New(`it has neither "passed" nor "result"`))
		}
	} else if !r.has(finishedFile) && !run.foreign {
		run.Outcome = Unfinished
	}
	if job, ok := readJSON[prowJob](r, prowJobFile); ok {
		run.addProwJob(job)
	}
	if run.Started.IsZero() {
		run.Started = run.Ended
	}
	if len(end.Metadata) == 0 {
		end.Metadata, _ = readJSON[metadata](r, path.Join(artifactsDir, result.MetadataName))
	}
	run.Pins.addMetadata(end.Metadata.strings())
}

func (f finished) outcome() Outcome {
	switch word := strings.ToUpper(f.Result); {
	case word == resultAborted:
		return Aborted
	case f.Passed != nil && *f.Passed, f.Passed == nil && word == resultSuccess:
		return Passed
	case f.Passed != nil, word != "":
		return Failed
	}
	return Unreadable
}

var outcomeOfState = map[string]Outcome{"success": Passed, "failure": Failed, "error": Failed, "aborted": Aborted}

func (r *Run) addProwJob(job prowJob) {
	r.Kind, r.URL, r.Local = job.Spec.Type, job.Status.URL, job.Spec.Agent == localAgent
	if outcome, ended := outcomeOfState[job.Status.State]; ended && (r.Outcome == Unfinished || r.Outcome == Unreadable) {
		r.Outcome = outcome
	}
	if r.Outcome == Failed || r.Outcome == Aborted {
		r.Description = shorten(job.Status.Description, maxName)
	}
	if r.Started.IsZero() {
		r.Started = job.Status.StartTime
	}
	for key, value := range job.Metadata.Annotations {
		if axis, ok := strings.CutPrefix(key, axisPrefix); ok && axis != "" {
			if r.Axes == nil {
				r.Axes = map[string]string{}
			}
			r.Axes[shorten(axis, maxName)] = shorten(value, maxName)
		}
	}
	for _, c := range job.Spec.PodSpec.Containers {
		r.Pins.addContainer(c)
	}
}
