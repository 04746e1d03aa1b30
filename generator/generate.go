package generator

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/output"
	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// Update is what generate changes in a project.
type Update struct {
	// Summary counts the jobs and says what they cost.
	Summary  string
	Warnings *Problems
	// RepoNotes says what was looked for in each repository that Verify was given.
	RepoNotes []string

	changes []output.Change
}

// Files says of each changed file whether it is written or removed.
func (u *Update) Files() (written, removed []string) {
	for _, change := range u.changes {
		if change.New == nil {
			removed = append(removed, change.Name)
		} else {
			written = append(written, change.Name)
		}
	}
	return written, removed
}

// WriteDiff shows the changes as a unified diff.
func (u *Update) WriteDiff(w io.Writer) { output.WriteDiff(w, u.changes) }

// GenerateOptions change how Generate chooses.
type GenerateOptions struct {
	// Replan forgets the lock, so that pairwise cells and start times are chosen afresh.
	Replan bool
	// Thaw names the frozen releases whose jobs may change.
	Thaw []string
}

// Generate checks the project's jobs, then writes them and the lock, all or nothing.
func Generate(ctx context.Context, dir string, options GenerateOptions) (*Update, error) {
	unlock, err := output.Lock(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	plan := build.Make(source.Files{Dir: dir}, build.Options{Replan: options.Replan, Thaw: options.Thaw, FollowMaster: options.Thaw})
	if err := plan.CheckThaw(); err != nil {
		return nil, err
	}
	update, err := prepare(plan)
	if err != nil {
		return nil, err
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return update, output.Apply(dir, update.changes)
}

// Verify checks the project's jobs and returns what Generate would change.
// Repos maps ORG/NAME to a clone, in which the files that jobs name must exist on the jobs' branches.
func Verify(ctx context.Context, dir string, repos map[string]string) (*Update, error) {
	unlock, err := output.Lock(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	plan := build.Make(source.Files{Dir: dir}, build.Options{})
	plan.WarnOfOverduePauses(time.Now())
	plan.Repos, err = openRepos(ctx, plan, repos)
	if err != nil {
		return nil, err
	}
	update, err := prepare(plan)
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	update.RepoNotes = repoNotes(plan.Repos)
	update.changes = slices.DeleteFunc(update.changes, func(c output.Change) bool {
		return build.SaysTheSame(c.Name, c.Old, c.New)
	})
	return update, nil
}

// prepare checks a plan and compares its files with those on disk.
func prepare(plan *build.Plan) (*Update, error) {
	if err := plan.Check(); err != nil {
		return nil, err
	}
	warnings, err := outcome(plan.Files, plan.Problems)
	if err != nil {
		return nil, err
	}
	changes, err := output.Changes(plan.Files.Dir, plan.Output())
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, output.Change.OnlyLineEnds)
	// The lock goes first, so that after a kill the next generate makes the same choices.
	if i := slices.IndexFunc(changes, func(c output.Change) bool { return c.Name == lock.File }); i > 0 {
		changes = slices.Concat(changes[i:i+1], changes[:i], changes[i+1:])
	}
	return &Update{Summary: build.Summary(plan.Jobs), Warnings: warnings, changes: changes}, nil
}
