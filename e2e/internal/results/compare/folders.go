package compare

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const (
	maxResultSize = 100 << 20
	runnerJUnit   = "junit_runner.xml"
)

var testers = []string{result.NodeDensity, result.WatchLoad}

// A Side is one folder of runs.
type Side struct {
	Dir  string `json:"dir"`
	Runs int    `json:"runs"`
	// Failed counts those of Runs that finished with a failing check.
	Failed  int       `json:"failed"`
	LeftOut []LeftOut `json:"leftOut"`

	runs []Run
}

// LeftOut is a run that was not counted.
type LeftOut struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Outcome is a comparison of two folders.
type Outcome struct {
	A Side `json:"a"`
	B Side `json:"b"`
	Comparison
}

// Folders compares the runs found at any depth under two folders.
func Folders(dirA, dirB string, leastChange float64) (*Outcome, error) {
	a, errA := load(dirA)
	b, errB := load(dirB)
	if err := errors.Join(errA, errB); err != nil {
		return nil, err
	}
	if inA, inB := a.testers(), b.testers(); !slices.ContainsFunc(inA, func(t string) bool { return slices.Contains(inB, t) }) {
		return nil, fmt.Errorf("%s holds runs of %s and %s of %s; compare runs of the same tester", dirA, inA[0], dirB, inB[0])
	}
	return &Outcome{A: a, B: b, Comparison: Runs(a.runs, b.runs, Options{LeastChange: leastChange})}, nil
}

func (s Side) testers() []string {
	return slices.DeleteFunc(slices.Clone(testers), func(tester string) bool {
		return !slices.ContainsFunc(s.runs, func(run Run) bool { return run.Tester == tester })
	})
}

func load(dir string) (Side, error) {
	side := Side{Dir: dir, LeftOut: []LeftOut{}}
	if info, err := os.Stat(dir); err != nil {
		return side, fmt.Errorf("%s: %w", dir, errors.Unwrap(err))
	} else if !info.IsDir() {
		return side, fmt.Errorf("%s is a file; give a folder of runs", dir)
	}
	side.walk(dir, map[string]bool{})
	if side.Runs = len(side.runs); side.Runs > 0 {
		return side, nil
	}
	var reasons strings.Builder
	for _, left := range side.LeftOut {
		fmt.Fprintf(&reasons, "\n  left out %s: %s", left.Path, left.Reason)
	}
	return side, fmt.Errorf("%s holds no finished run: expected %s or %s at any depth%s",
		dir, result.FileName(testers[0]), result.FileName(testers[1]), &reasons)
}

// walk follows links to folders, but enters each once: a link named "latest" must not count a run twice.
func (s *Side) walk(dir string, seen map[string]bool) {
	real, err := filepath.EvalSymlinks(dir)
	if err == nil {
		real, err = filepath.Abs(real)
	}
	if err != nil || seen[real] {
		return
	}
	seen[real] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		s.leaveOut(dir, errors.Unwrap(err))
	}
	begun, hasResult := false, false
	for _, entry := range entries {
		file := filepath.Join(dir, entry.Name())
		info, err := os.Stat(file)
		switch {
		case err != nil:
			// A link to nothing is no run.
		case info.IsDir():
			s.walk(file, seen)
		case slices.Contains(testers, strings.TrimSuffix(entry.Name(), ".json")) && path.Ext(file) == ".json":
			hasResult = true
			if err := s.add(file, info); err != nil {
				s.leaveOut(file, err)
			}
		case entry.Name() == runnerJUnit, slices.ContainsFunc(testers, func(t string) bool { return entry.Name() == result.JUnitName(t) }):
			begun = true
		}
	}
	if begun && !hasResult {
		s.leaveOut(dir, errors.New("the tester left no result"))
	}
}

func (s *Side) leaveOut(file string, reason error) {
	s.LeftOut = append(s.LeftOut, LeftOut{Path: file, Reason: reason.Error()})
}

func (s *Side) add(file string, info fs.FileInfo) error {
	if !info.Mode().IsRegular() || info.Size() > maxResultSize {
		return fmt.Errorf("not a plain file of at most %d MB", maxResultSize>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return errors.Unwrap(err)
	}
	run, err := result.Parse(data)
	if err != nil {
		return err
	}
	if !run.Finished {
		return errors.New("the run did not finish")
	}
	if !run.Passed {
		s.Failed++
	}
	s.runs = append(s.runs, Run{Tester: strings.TrimSuffix(info.Name(), ".json"), Figures: run.Figures, Parameters: withCluster(run)})
	return nil
}

// withCluster adds what the run was measured on to its parameters: a different kernel explains as much as a different flag.
func withCluster(run *result.Run) map[string]string {
	facts := map[string]string{"Kubernetes": run.Cluster.KubernetesVersion, "nodes": strconv.Itoa(len(run.Cluster.Nodes))}
	if len(run.Cluster.Nodes) > 0 {
		node := run.Cluster.Nodes[0]
		maps.Copy(facts, map[string]string{"node OS": node.OSImage, "node kernel": node.Kernel, "node architecture": node.Arch, "node runtime": node.Runtime})
	}
	if on, known := run.Value("apiserver_watch_cache"); known {
		facts["watch cache"] = strconv.FormatBool(on > 0)
	}
	maps.Copy(facts, run.Parameters)
	return facts
}
