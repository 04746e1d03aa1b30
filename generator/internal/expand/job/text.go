package job

import (
	"maps"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// AppendFile appends jobs in the form of Prow's job files: periodics, then the other kinds by repository.
func AppendFile(out []byte, jobs []*Job) []byte {
	for _, kind := range spec.Kinds {
		byRepo := map[string][]*Job{}
		for _, j := range jobs {
			if j.Kind() == kind {
				byRepo[j.Repo.String()] = append(byRepo[j.Repo.String()], j)
			}
		}
		if len(byRepo) > 0 {
			out = append(out, "\n"+kind+"s:\n"...)
		}
		for _, repo := range slices.Sorted(maps.Keys(byRepo)) {
			if repo != "" {
				out = append(tree.AppendString(append(out, "  "...), repo), ":\n"...)
			}
			for i, j := range byRepo[repo] {
				if i > 0 {
					out = append(out, '\n')
				}
				out = append(out, j.text()...)
			}
		}
	}
	return out
}

func (j *Job) render() []byte {
	const usualSize = 2 << 10
	indent := 0
	if j.Repo != nil {
		indent = 2
	}
	return tree.AppendItem(make([]byte, 0, usualSize), j.Body, indent)
}

// A Written is a job as one of Prow's files has it. A periodic has no Repo.
type Written struct {
	Kind       spec.Kind
	Repo, Body *tree.Node
}

// InFile lists the jobs of one of Prow's files.
func InFile(file *tree.Node) []Written {
	var jobs []Written
	for _, kind := range spec.Kinds {
		ofKind := file.Get(string(kind) + "s")
		for _, body := range ofKind.List() {
			jobs = append(jobs, Written{kind, nil, body})
		}
		for _, repo := range ofKind.Map() {
			for _, body := range repo.Value.List() {
				jobs = append(jobs, Written{kind, tree.NewText(repo.Key, repo.Pos), body})
			}
		}
	}
	return jobs
}
