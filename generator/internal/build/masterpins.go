package build

import (
	"maps"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/expand/layer"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// heldMasterPins keeps a frozen release on what masterPin gave it when it was frozen, so that it does not follow master.
func (p *Plan) heldMasterPins() layer.HeldImage {
	if !p.Spec.FrozenReleases.On() {
		return nil
	}
	return func(release, name string) spec.Text {
		if slices.Contains(p.options.FollowMaster, release) {
			return spec.Text{}
		}
		return p.locked.MasterPins[lock.MasterPin{Release: release, Name: name}]
	}
}

func (p *Plan) lockMasterPins(jobs []*job.Job) {
	if !p.Spec.FrozenReleases.On() {
		return
	}
	for _, j := range jobs {
		for _, used := range j.Pins {
			if used.Release != j.Release() && !j.ReleaseValue().IsTrunk() {
				p.Lock.MasterPins[lock.MasterPin{Release: j.Release(), Name: used.Name}] = used.Image
			}
		}
	}
}

// LockWithMasterPins is the lock on disk with the lines that it lacks to hold frozen releases, before master's pins move.
// It is nil if it lacks none.
func (p *Plan) LockWithMasterPins() []byte {
	missing := maps.Clone(p.Lock.MasterPins)
	maps.DeleteFunc(missing, func(pin lock.MasterPin, _ spec.Text) bool { return p.locked.MasterPins[pin].Value != "" })
	if len(missing) == 0 {
		return nil
	}
	var lines []string
	for pin, image := range missing {
		lines = append(lines, pin.Line(image.Value))
	}
	slices.Sort(lines)
	// Make has reported a lock that cannot be read, and one that is missing starts here.
	old, _ := p.Files.Read(lock.File)
	content := append(source.Decode(old), '\n')
	for _, line := range lines {
		content = append(content, line...)
	}
	return content
}
