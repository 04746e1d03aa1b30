package build

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/generator/internal/expand/cell"
	"github.com/prowgrid/prowgrid/generator/internal/expand/frozen"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// CheckFrozen refuses a change to a frozen release's jobs, and puts each release branch in the new lock.
func (p *Plan) CheckFrozen() {
	if !p.Spec.FrozenReleases.On() {
		return
	}
	var slots []cell.Slot
	for _, grid := range p.Grids {
		for _, slot := range grid.Slots {
			if release := slot.On(spec.ReleaseAxis); release != nil && !release.IsTrunk() {
				slots = append(slots, slot)
			}
		}
	}
	branches := frozen.Branches(slots, p.AllJobs(), p.Pins, p.Presets(), prow.Shapes().Jobs)
	inFiles := sync.OnceValue(p.writtenJobs)
	written := func(id lock.JobID) []*tree.Node { return inFiles()[id] }
	for _, release := range p.Releases() {
		branch := branches[release]
		if branch == nil {
			branch = &frozen.Branch{Release: release}
		}
		p.Lock.Frozen[release] = branch.Record()
		if before := p.locked.Frozen[release]; before != nil && !slices.Contains(p.options.Thaw, release) {
			branch.Compare(before, p.Grids, written, p.Problems)
		}
	}
}

// Presets lists those that the spec holds or names.
func (p *Plan) Presets() []frozen.Preset {
	if p.Prow == nil {
		return nil
	}
	var presets []frozen.Preset
	for i, preset := range p.Prow.Presets() {
		// What Prow has read always encodes.
		content, _ := json.Marshal(preset)
		pos := p.Prow.PresetPos(i, p.Spec)
		isOwn := slices.ContainsFunc(p.Spec.Presets, func(own *tree.Node) bool { return own.Pos == pos })
		presets = append(presets, frozen.Preset{Labels: preset.Labels, Content: string(content), Pos: pos, Outside: !isOwn})
	}
	return presets
}

// writtenJobs reads back the generated files. Several presubmits may have one name.
func (p *Plan) writtenJobs() map[lock.JobID][]*tree.Node {
	jobs := map[lock.JobID][]*tree.Node{}
	for _, file := range p.Generated() {
		for _, j := range job.InFile(tree.Load(p.Files, file, &diag.List{})) {
			id := frozen.IDOf(j.Kind, j.Repo.String(), j.Body.Get("name").String())
			jobs[id] = append(jobs[id], j.Body)
		}
	}
	return jobs
}

// CheckThaw refuses to thaw what is not frozen, which would pass for a thaw of the release that was meant.
func (p *Plan) CheckThaw() error {
	if p.Spec == nil || len(p.options.Thaw) == 0 {
		return nil
	}
	if !p.Spec.FrozenReleases.On() {
		return errors.New("there is nothing to thaw: the spec does not set frozenReleases: true")
	}
	var branches []string
	for _, grid := range p.Spec.Grids {
		branches = append(branches, grid.Releases.Branches...)
	}
	for _, release := range p.options.Thaw {
		if !slices.Contains(branches, release) {
			return fmt.Errorf("cannot thaw %q, which is not a release branch; %s", release, diag.Suggestion(release, branches))
		}
	}
	return nil
}

// Refrozen is the lock as it was read, with its frozen releases as they are now. It is nil if none has changed.
func (p *Plan) Refrozen() []byte {
	refrozen := *p.locked
	refrozen.Frozen = map[string]*lock.Frozen{}
	for release := range p.locked.Frozen {
		if now := p.Lock.Frozen[release]; now != nil {
			refrozen.Frozen[release] = now
		}
	}
	if bytes.Equal(refrozen.Bytes(), p.locked.Bytes()) {
		return nil
	}
	refrozen.GridOf = p.Lock.GridOf
	return refrozen.Bytes()
}
