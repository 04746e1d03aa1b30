package overlap

import (
	"os"
	"path/filepath"

	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

const check = "overlap"

// Read gives the hand-written jobs and the presets of files and folders, each file once. It leaves out the jobs that prowgrid generated.
func Read(paths []string, problems *diag.List) (written []Written, presets prow.Presets) {
	jobsIn := map[string]int{}
	for _, path := range paths {
		before := problems.Errors()
		holdsJobs := false
		for _, name := range jobFiles(path, problems) {
			full, _ := filepath.Abs(name) // without a current folder, reading fails and says so
			if _, seen := jobsIn[full]; !seen {
				loaded, defined := readJobs(name, problems)
				jobsIn[full] = len(loaded) + len(defined)
				for _, preset := range defined {
					presets = append(presets, preset.AsPreset())
				}
				written = append(written, handWritten(name, loaded)...)
			}
			holdsJobs = holdsJobs || jobsIn[full] > 0
		}
		if !holdsJobs && problems.Errors() == before {
			problems.Add(diag.Error(diag.Pos{File: path}, check, "it holds no job").
				Hintf("name files of periodics, presubmits or postsubmits, or their folder"))
		}
	}
	return written, presets
}

func jobFiles(path string, problems *diag.List) []string {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}
	}
	names, err := prow.JobFiles(path)
	if err != nil {
		problems.Add(diag.Error(diag.Pos{File: path}, check, "cannot read the folder: %v", err))
	}
	return names
}

func readJobs(name string, problems *diag.List) (jobs []prow.LoadedJob, presets []prow.Loaded) {
	start := diag.Pos{File: name}
	content, err := source.Files{}.Read(name)
	if err != nil {
		problems.Add(diag.Error(start, check, "cannot read the file: %v", err))
		return nil, nil
	}
	if !tree.WithinLimits(source.Files{}, name, problems) {
		return nil, nil
	}
	jobs, presets, err = prow.ReadJobFile(content)
	if err != nil {
		before := problems.Errors()
		// Our parser finds the line of a fault in the YAML.
		tree.Parse(name, content, problems)
		if problems.Errors() == before {
			problems.Add(diag.Error(start, check, "not job configuration that Prow can read: %v", err))
		}
	}
	return jobs, presets
}

func handWritten(file string, loaded []prow.LoadedJob) []Written {
	var written []Written
	for _, j := range loaded {
		if j.Grid == "" {
			written = append(written, Written{Kind: j.Kind, Repo: j.Repo, Name: j.Name, Pos: diag.Pos{File: file}, Body: j.Tree()})
		}
	}
	return written
}
