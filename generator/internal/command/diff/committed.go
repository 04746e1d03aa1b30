package diff

import (
	"bytes"
	"context"
	"fmt"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// side is the jobs and presets before a change, or after it.
type side struct {
	jobs    []*entry
	presets []*tree.Node
}

// committed reads the files that prowgrid had generated at a revision.
func committed(ctx context.Context, plan *build.Plan, at commit) (side, error) {
	folders, err := outputFolders(ctx, plan, at)
	if err != nil {
		return side{}, err
	}
	files, err := at.read(ctx, folders...)
	if err != nil {
		return side{}, err
	}
	foreign := map[string]bool{}
	for _, name := range plan.Foreign() {
		inRepository, _ := at.locate(plan.Files.Path(name))
		foreign[inRepository] = true
	}
	var before side
	for _, f := range files {
		if foreign[f.name] {
			continue
		}
		if err := before.read(f, plan); err != nil {
			return side{}, err
		}
	}
	return before, nil
}

// outputFolders lists where jobs go now and where they went at the commit, since a change may move them.
func outputFolders(ctx context.Context, plan *build.Plan, at commit) ([]string, error) {
	matrix, err := at.read(ctx, plan.Files.Path(spec.MatrixDir))
	folders := plan.Folders()
	for _, f := range matrix {
		if !source.IsYAML(f.name) {
			folders = append(folders, lock.Parse(f.content, &diag.List{}).AllFolders()...)
		} else if then := tree.Parse(f.name, f.content, &diag.List{}).Get("output", "prow").String(); then != "" {
			folders = append(folders, then)
		}
	}
	for i, folder := range folders {
		folders[i] = plan.Files.Path(folder)
	}
	return folders, err
}

func (s *side) read(f committedFile, plan *build.Plan) error {
	if !bytes.HasPrefix(source.Decode(f.content), []byte(build.Mark)) {
		return nil
	}
	var problems diag.List
	root := tree.Parse(f.name, f.content, &problems)
	if root == nil {
		first := problems.Sorted()[0]
		return fmt.Errorf("%s: %s", first.Pos, first.Message)
	}
	for _, j := range job.InFile(root) {
		s.jobs = append(s.jobs, &entry{j.Kind, j.Repo.String(), j.Body, plan.Prow.Timeout(&job.Job{Repo: j.Repo, Body: j.Body})})
	}
	s.presets = append(s.presets, root.Get("presets").List()...)
	return nil
}
