package frozen

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/cell"
	"github.com/prowgrid/prowgrid/generator/internal/expand/layer"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Written gives the jobs that the generated files hold under a name. It is asked only about jobs that have changed.
type Written func(lock.JobID) []*tree.Node

// Compare reports how the branch differs from the lock's record, each time at the line of the spec that causes it.
func (b *Branch) Compare(before *lock.Frozen, grids []*cell.Expansion, written Written, problems *diag.List) {
	c := comparison{release: b.Release, had: map[string]bool{}, problems: problems}
	for _, old := range before.Jobs {
		for axis, value := range old.Axes {
			c.had[axis+"="+value] = true
		}
	}
	gone := maps.Clone(before.Jobs)
	var changed, added []*snapshot
	for _, s := range b.jobs {
		old, known := before.Jobs[s.id]
		delete(gone, s.id)
		if !known {
			added = append(added, s)
		} else if old.Hash != s.hash && old.Hash != lock.Disputed {
			changed = append(changed, s)
		}
	}
	maps.DeleteFunc(gone, func(_ lock.JobID, old lock.FrozenJob) bool { return old.Hash == lock.Disputed })
	if !before.PresetsUnknown {
		c.comparePresets(before.Presets, b.presets, len(changed)+len(added)+len(gone) == 0)
	}
	for _, s := range changed {
		c.reportChanged(s, changesSince(written(IDOf(s.Kind(), s.Repo.String(), s.Name)), s.Job))
	}
	for _, s := range added {
		c.reportAdded(s, gone)
	}
	for id, old := range gone {
		c.problems.Add(c.problem(removalPos(id, old, grids), "this removes a job").
			Hintf("keep the job on this release, or run `prowgrid generate --thaw %s`", c.release).For(id.Name))
	}
}

type comparison struct {
	release string
	// had holds each AXIS=VALUE of the old jobs.
	had      map[string]bool
	problems *diag.List
}

func (c comparison) problem(pos diag.Pos, what string) diag.Problem {
	return diag.Error(pos, diag.CheckFrozen, "release %s is frozen, and %s", c.release, what)
}

// report cites the vars that went into value, which may be nil.
func (c comparison) report(pos diag.Pos, value *tree.Node, s *snapshot, what string) {
	// A range, unlike master, also takes in the releases that are yet to be cut.
	later := ">" + s.Grid.Releases.Resolve(spec.Newest)
	problem := c.problem(pos, what).
		Hintf("keep the edit off this release with where: {release: %q}, or run `prowgrid generate --thaw %s`", later, c.release)
	c.problems.Add(value.Cite(problem).For(s.Name))
}

func (c comparison) reportChanged(s *snapshot, changes []change) {
	for _, changed := range changes {
		if changed.value == nil {
			c.report(s.removalOf(changed.path), nil, s, "this removes "+changed.path)
		} else {
			c.report(changed.value.Pos, changed.value, s, "this changes "+changed.path)
		}
	}
	if len(changes) == 0 {
		c.report(s.Pos(), nil, s, "a job of this grid changes; `prowgrid diff` shows how")
	}
}

// removalOf finds the null or the deletion that takes a field away.
// Where the field's own line was deleted, it gives the nearest line that is left.
func (s *snapshot) removalOf(path string) diag.Pos {
	for _, applied := range slices.Backward(layer.Layers(s.Slot)) {
		var found diag.Pos
		layer.Root.Fields("", applied.Body, func(own string, value *tree.Node) {
			item, deletes := strings.CutSuffix(own, "."+shape.PatchKey)
			if (deletes || value.Kind == tree.Null) && removes(item, path) {
				found = value.Pos
			}
		})
		if found.File != "" {
			return found
		}
	}
	nearest := s.Pos()
	longest := 0
	fields := fieldsOf(s.Body)
	for _, other := range slices.Sorted(maps.Keys(fields)) {
		if shared := sharedParts(other, path); shared > longest {
			nearest = fields[other].Pos
			longest = shared
		}
	}
	return nearest
}

// removes reports whether deleting a layer's key takes away a job's field.
func removes(key, path string) bool {
	for _, flags := range []string{"kubetest2.flags.", "kubetest2.testerFlags."} {
		if flag, isFlag := strings.CutPrefix(key, flags); isFlag && strings.HasSuffix(path, "[--"+flag+"]") {
			return true
		}
	}
	rest, inside := strings.CutPrefix(path, strings.TrimPrefix(key, "job."))
	return inside && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// sharedParts counts the keys and items that two paths start with.
func sharedParts(a, b string) int {
	count := 0
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == '.' || a[i] == '[' {
			count++
		}
	}
	return count
}

// reportAdded takes a job from gone if the new one has its cell.
func (c comparison) reportAdded(s *snapshot, gone map[lock.JobID]lock.FrozenJob) {
	for id, old := range gone {
		if id.Kind == s.Kind() && old.Grid == s.Grid.Name && maps.Equal(old.Axes, s.Axes()) {
			delete(gone, id)
			c.report(s.NamePos(), s.Body.Get("name"), s, "this changes name")
			return
		}
	}
	c.report(c.additionPos(s), nil, s, "this adds a job")
}

// additionPos is the line of an axis value that the release has not had, or else of what lets the cell in.
func (c comparison) additionPos(s *snapshot) diag.Pos {
	if s.Canary != nil {
		return s.Canary.Pos
	}
	for i, value := range s.Values {
		axis := s.Grid.Axes[i].Name.Value
		if !c.had[axis+"="+value.Name.Value] {
			return value.Name.Pos
		}
	}
	return cmp.Or(s.Layer.Where.Pos, s.Grid.Where.Pos, s.Pos())
}

func removalPos(id lock.JobID, old lock.FrozenJob, grids []*cell.Expansion) diag.Pos {
	for _, grid := range grids {
		if grid.Grid.Name == old.Grid {
			return grid.WhyAbsent(old.Axes, id.Kind)
		}
	}
	// The whole grid is gone.
	return diag.Pos{File: lock.File}
}
