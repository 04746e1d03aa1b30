package main

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

//go:embed testdata/grid
var grid embed.FS

const jobsForEachOS = 100

// writeGrid lays out a project of that many jobs, with no lock and no output yet.
func writeGrid(dir string, jobs int) error {
	files, err := fs.Sub(grid, "testdata/grid")
	if err = errors.Join(err, os.RemoveAll(dir), os.CopyFS(dir, files), os.MkdirAll(filepath.Join(dir, "matrix/pins"), 0o755)); err != nil {
		return err
	}
	var names, pins []string
	for i := range jobs / jobsForEachOS {
		names = append(names, fmt.Sprintf("os%03d", i))
		for _, arch := range []string{"amd64", "arm64"} {
			pins = append(pins, fmt.Sprintf("  %s/%s: {image: made-up-%[1]s-%[2]s-v20260101}\n", names[i], arch))
		}
	}
	err = os.WriteFile(filepath.Join(dir, "matrix/os.yaml"), []byte("axes: {os: ["+strings.Join(names, ", ")+"]}\n"), 0o644)
	for _, release := range []string{"master", "1.37", "1.36", "1.35", "1.34"} {
		text := "pins:\n  runner: {image: example.test/runner:v20260101-abcdef-" + release + "}\n" + strings.Join(pins, "")
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, "matrix/pins", release+".yaml"), []byte(text), 0o644))
	}
	return err
}

func (b *bench) generate() error {
	const few, many = 2500, 25000
	dir := func(jobs int) string { return filepath.Join(b.scratch, strconv.Itoa(jobs)) }
	generate := func(jobs int) func() (usage, error) {
		return func() (usage, error) {
			if err := writeGrid(dir(jobs), jobs); err != nil {
				return usage{}, err
			}
			return measure(exec.Command(b.program("prowgrid"), "-C", dir(jobs), "generate"))
		}
	}
	loader := func() *exec.Cmd {
		return exec.Command(b.program("bench/loadonly"), filepath.Join(dir(few), "jobs/prow"))
	}
	taken, err := medians(5, generate(few), func() (usage, error) { return measure(loader()) }, generate(many))
	if err != nil {
		return err
	}
	if count, err := loader().Output(); err != nil || strings.TrimSpace(string(count)) != strconv.Itoa(few) {
		return errors.Join(err, fmt.Errorf("the loader found %s jobs, not %d", count, few))
	}
	ours, floor, large := taken[0], taken[1], taken[2]
	err = b.besideKops(ours)
	b.atMost("`generate`, 2,500 jobs: time", ours.wall, "Prow's strict loader alone", floor.wall, 1.35)
	b.atMost("the same: peak memory", ours.memory, "the loader", floor.memory, 2)
	b.atMost("`generate`, 25,000 jobs: time", large.wall, "2,500 jobs", ours.wall, 12)
	b.atMost("the same: peak memory", large.memory, "2,500 jobs", ours.memory, 12)
	return err
}

func (b *bench) besideKops(ours usage) error {
	const work, name = "`generate`, 2,500 jobs: time", "kops' `build_jobs.py`"
	python, err := peer("PYTHON", "python3")
	if os.Getenv("KOPS_JOBS") == "" || err != nil {
		b.missing(work, name, "set KOPS_JOBS to its folder, and PYTHON to a Python with jinja2 and yaml")
		return nil
	}
	// It writes beside itself, so it gets a copy.
	dir := filepath.Join(b.scratch, "kops")
	if err := os.CopyFS(dir, os.DirFS(os.Getenv("KOPS_JOBS"))); err != nil {
		return err
	}
	cmd := exec.Command(python, "build_jobs.py")
	cmd.Dir = dir
	theirs, err := measure(cmd)
	if err != nil {
		return err
	}
	written, _ := filepath.Glob(filepath.Join(dir, "*.yaml"))
	jobs := 0
	for _, file := range written {
		if text, err := os.ReadFile(file); err == nil && strings.Contains(string(text[:min(len(text), 100)]), "build_jobs.py") {
			jobs += strings.Count(string(text), " decorate: true\n")
		}
	}
	b.atMost(work, ours.wall, fmt.Sprintf("%s, %d jobs", name, jobs), theirs.wall, 1.0/25)
	return nil
}
