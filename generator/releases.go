package generator

import (
	"context"
	"fmt"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/command/release"
	"github.com/prowgrid/prowgrid/generator/internal/output"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// ReleaseChange is what cutting or retiring a release does to a project.
type ReleaseChange struct {
	// Done says what changed in the spec and pins, and Left what a person should look at. Each begins with its place.
	Done, Left []string
	// Added and Removed count jobs.
	Added, Removed int
	// Comparison is set by a cut.
	release.Comparison
	// Update is the change to the generated files.
	*Update
}

// CutRelease adds a release with master's settings and pins. It leaves the jobs to Generate, so that the pins can be adjusted first.
func CutRelease(ctx context.Context, dir, name string) (*ReleaseChange, error) {
	return changeRelease(ctx, dir, name, release.Cut, false)
}

// RetireRelease removes a release from the spec, with its pins, jobs and lock lines.
func RetireRelease(ctx context.Context, dir, name string) (*ReleaseChange, error) {
	return changeRelease(ctx, dir, name, release.Retire, true)
}

type releaseEditor func(source.Files, *spec.Spec, pin.Set, string) (*release.Edit, error)

// changeRelease makes an edit only if Generate would accept the result.
func changeRelease(ctx context.Context, dir, name string, editor releaseEditor, writeJobs bool) (*ReleaseChange, error) {
	unlock, err := output.Lock(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	before := build.Make(source.Files{Dir: dir}, build.Options{})
	// The edit thaws every release, since newest and oldest move on. Nothing else may pass with it.
	if before.Spec != nil && before.Problems.Errors() == 0 {
		before.CheckFrozen()
	}
	// A misspelt selector would pass for one that names only what is retired. A missing pin does no such harm.
	stopsEdit := func(p diag.Problem) bool { return !p.Warning && p.Check != diag.CheckPin }
	if before.Spec == nil || slices.ContainsFunc(before.Problems.Sorted(), stopsEdit) {
		_, err := outcome(before.Files, before.Problems)
		return nil, unchanged(err)
	}
	edit, err := editor(before.Files, before.Spec, before.Pins, name)
	if err != nil {
		return nil, err
	}
	after := build.Make(source.Files{Dir: dir, Overlay: edit.Files}, build.Options{Thaw: before.Releases()})
	update, err := prepare(after)
	if err != nil {
		return nil, unchanged(fmt.Errorf("the result would have %w", err))
	}
	var generated []output.Change
	if writeJobs {
		generated = update.changes
	} else if refrozen := after.Refrozen(); refrozen != nil {
		generated, err = output.Changes(dir, map[string][]byte{lock.File: refrozen})
		if err != nil {
			return nil, unchanged(err)
		}
		edit.Done = append(edit.Done, diag.Note{Pos: diag.Pos{File: lock.File}, Message: "froze the older releases in their new places"})
	}
	change := &ReleaseChange{
		Done:    placed(edit.Done),
		Left:    placed(edit.Left),
		Added:   jobsOnlyIn(after, before),
		Removed: jobsOnlyIn(before, after),
		Update:  update,
	}
	if !writeJobs {
		change.Comparison = release.Compare(after, name)
	}
	return change, applyInOrder(ctx, dir, edit.Files, edit.Order, generated)
}

func placed(notes []diag.Note) (lines []string) {
	for _, note := range notes {
		place := note.Pos.File
		if note.Pos.Line > 0 {
			place += fmt.Sprintf(":%d", note.Pos.Line)
		}
		lines = append(lines, place+": "+note.Message)
	}
	return lines
}

func jobsOnlyIn(plan, other *build.Plan) int {
	slots := map[string]bool{}
	for _, j := range plan.Jobs {
		slots[j.String()+" "+string(j.Kind())] = true
	}
	for _, j := range other.Jobs {
		delete(slots, j.String()+" "+string(j.Kind()))
	}
	return len(slots)
}
