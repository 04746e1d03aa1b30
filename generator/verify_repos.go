package generator

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/check/repo"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/english"
)

// openRepos refuses a repository that no job clones, since a misspelt one would be checked for nothing.
func openRepos(ctx context.Context, plan *build.Plan, folders map[string]string) (map[string]*repo.Checkout, error) {
	if len(folders) == 0 {
		return nil, nil
	}
	cloned := map[string]bool{}
	for _, j := range plan.AllJobs() {
		cloned[j.MainRepo()] = true
		for _, ref := range j.ExtraRefs() {
			cloned[ref.OrgAndRepo()] = true
		}
	}
	delete(cloned, "")
	repos := map[string]*repo.Checkout{}
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		if !cloned[name] && plan.Problems.Errors() == 0 {
			return nil, fmt.Errorf("no job clones %s; %s", name, diag.Suggestion(name, slices.Collect(maps.Keys(cloned))))
		}
		checkout, err := repo.Open(ctx, folders[name])
		if err != nil {
			return nil, err
		}
		repos[name] = checkout
	}
	return repos, nil
}

func repoNotes(repos map[string]*repo.Checkout) []string {
	var notes []string
	for _, name := range slices.Sorted(maps.Keys(repos)) {
		note := fmt.Sprintf("Looked for %s in %s.", english.Count(repos[name].Asked, "file"), name)
		if !repos[name].IsClone {
			note += fmt.Sprintf(" %s is no git clone, so it stood for every branch.", repos[name].Dir)
		}
		notes = append(notes, note)
	}
	return notes
}
