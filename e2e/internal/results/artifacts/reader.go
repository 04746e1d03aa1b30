package artifacts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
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
}

// A method is one of the ways to read a run, which differ in how much they list.
type method func(r *runReader)

func readRun(ctx context.Context, s store, b build, read method) ProwRun {
	ctx, cancel := context.WithTimeout(ctx, 3*requestTimeout)
	defer cancel()
	r := runReader{ctx: ctx, store: s, sizes: map[string]int64{}}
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
	r.run.TopLevelOnly = len(r.sizes) > pageSize && r.job != nil && !r.hasNestedResults()
}

// like reads a run that is laid out as another of its job's. A run's logs can take many calls to list,
// so for one that passed it lists only artifacts/junit*.
func like(model ProwRun) method {
	if !model.TopLevelOnly {
		return whole
	}
	return func(r *runReader) {
		r.expect(startedFile, finishedFile, prowJobFile)
		r.readRecords()
		if r.run.Outcome != Passed || !r.listTopLevel(model.ResultFiles) {
			r.listAll()
		}
		r.readArtifacts()
		r.explain()
	}
}

// figuresLike reads only what the gate needs, from where a later run has it, and lists nothing.
func figuresLike(later ProwRun) method {
	return func(r *runReader) {
		r.expect(startedFile, finishedFile, prowJobFile)
		r.expect(later.ResultFiles...)
		r.readRecords()
		r.readArtifacts()
	}
}

func (r *runReader) expect(names ...string) {
	for _, name := range names {
		r.sizes[name] = 0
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

// listTopLevel reports whether it found a tester's JUnit.
func (r *runReader) listTopLevel(resultFiles []string) bool {
	files, err := r.store.children(r.ctx, path.Join(r.run.Key, artifactsDir), query{prefix: junitPrefix})
	isTesters := func(file entry) bool { return isJUnit(file.name) && file.name != runnerJUnit }
	if err != nil || !slices.ContainsFunc(files, isTesters) {
		return false
	}
	for _, file := range files {
		if !file.isDir {
			r.sizes[path.Join(artifactsDir, file.name)] = file.size
		}
	}
	r.expect(resultFiles...)
	return true
}

func (r *runReader) hasNestedResults() bool {
	for name := range r.sizes {
		_, isResult := SuiteOfResult(name)
		if (isResult || isJUnit(name)) && path.Dir(name) != artifactsDir && !isSideRun(name) {
			return true
		}
	}
	return false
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
	err := stream(r.ctx, r.store, path.Join(r.run.Key, name), limit, use)
	if errors.Is(err, fs.ErrNotExist) {
		delete(r.sizes, name)
	} else if err != nil {
		r.problem(name, err)
	}
	return err == nil
}

// readJSON gives nil for a file that is missing or damaged.
func readJSON[T any](r *runReader, name string) *T {
	var record T
	sound := r.read(name, maxRecordSize, func(content io.Reader) error {
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(data, &record); err != nil {
			return fmt.Errorf("cut short, or not what Prow writes: %w", err)
		}
		return nil
	})
	if !sound {
		return nil
	}
	return &record
}

// readResult gives nil for a file that is missing or damaged.
func (r *runReader) readResult(name string) *result.Run {
	var parsed *result.Run
	r.read(name, maxResultSize, func(content io.Reader) (err error) {
		parsed, err = parseResult(content)
		return err
	})
	return parsed
}
