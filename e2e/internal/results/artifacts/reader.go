package artifacts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"sync"

	"github.com/GoogleCloudPlatform/testgrid/metadata"
)

const (
	maxRecordSize = 4 << 20
	maxResultSize = 100 << 20
	maxProblems   = 20
	// largeFile is the size from which files are read one at a time, so that memory does not grow with fetchers.
	largeFile = 4 << 20
)

var oneLargeFile sync.Mutex

// runReader gathers one run, file by file.
type runReader struct {
	ctx   context.Context
	store store
	// sizes has the run's files. One that is only expected has size 0, and is struck off if it is not there.
	sizes map[string]int64
	run   ProwRun
	records
	findings
}

// A method is one of the ways to read a run, which differ in how much they list.
type method func(r *runReader)

func readRun(ctx context.Context, s store, b build, read method) ProwRun {
	ctx, cancel := context.WithTimeout(ctx, 3*requestTimeout)
	defer cancel()
	r := runReader{ctx: ctx, store: s, sizes: map[string]int64{}}
	r.cases.byID = map[CaseID]*attempts{}
	r.run = ProwRun{ID: b.id, Key: b.key, Address: s.address(b.key), Outcome: Unreadable, Pins: Pins{}}
	if b.pointer {
		dir, err := follow(ctx, s, b.key)
		if err != nil {
			r.problem(path.Base(b.key), err)
			return r.run
		}
		r.run.Key = dir
		r.run.Address = s.address(dir)
	}
	r.run.Stamp = s.stamp(r.run.Key)
	read(&r)
	return r.run
}

// whole lists every file of the run, and reads those that matter.
func whole(r *runReader) {
	if !r.listAll() {
		return
	}
	r.readRecords()
	r.readArtifacts()
	r.explain()
}

// figuresIn reads only what the gate needs, from where a later run has it, and lists nothing.
func figuresIn(files []string) method {
	return func(r *runReader) {
		run := &r.run
		run.Outcome = Unfinished
		for _, name := range files {
			r.sizes[name] = 0
		}
		r.readArtifacts()
		if len(run.Figures) == 0 {
			return
		}
		run.Final = !run.Partial
		// The gate takes figures from runs that passed and runs that failed alike.
		run.Outcome = Passed
		if len(r.results) > 0 {
			run.Started = r.results[0].Started
		}
		if run.Started.IsZero() {
			r.sizes[startedFile] = 0
			if started := readJSON[metadata.Started](r, startedFile); started != nil {
				run.Started = r.timestamp(startedFile, &started.Timestamp)
			}
		}
	}
}

// listAll reports whether there is anything to read.
func (r *runReader) listAll() bool {
	files, err := r.store.files(r.ctx, r.run.Key)
	if err != nil {
		r.problem("the run's folder", err)
	}
	for _, file := range files {
		r.sizes[file.name] = file.size
	}
	r.run.HasLog = r.has(LogFile)
	return err == nil || len(files) > 0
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

// readFile also reports whether the file was there and sound.
func readFile[T any](r *runReader, name string, limit int64, parse func(io.Reader) (T, error)) (parsed T, sound bool) {
	size, ok := r.sizes[name]
	if !ok {
		return parsed, false
	}
	if size > limit {
		r.problem(name, tooLarge(limit))
		return parsed, false
	}
	if size > largeFile {
		oneLargeFile.Lock()
		defer oneLargeFile.Unlock()
	}
	parsed, err := stream(r.ctx, r.store, path.Join(r.run.Key, name), limit, parse)
	if errors.Is(err, fs.ErrNotExist) {
		delete(r.sizes, name)
	} else if err != nil {
		r.problem(name, err)
	}
	return parsed, err == nil
}

// readJSON gives nil for a file that is missing or damaged.
func readJSON[T any](r *runReader, name string) *T {
	data, sound := readFile(r, name, maxRecordSize, io.ReadAll)
	if !sound {
		return nil
	}
	var record T
	if err := json.Unmarshal(data, &record); err != nil {
		r.problem(name, fmt.Errorf("cut short, or not what Prow writes: %w", err))
		return nil
	}
	return &record
}
