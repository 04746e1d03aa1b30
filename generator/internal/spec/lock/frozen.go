package lock

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// Frozen is what the lock remembers of a release branch. No line is of several jobs, so that edits to two of them merge.
//
//	frozen 1.37 job ci-e2e-1-37 3fa1b2c4d5e6 periodic e2e release=1.37
//	frozen 1.37 preset preset-go=true 9a8b7c6d5e4f
type Frozen struct {
	Jobs map[JobID]FrozenJob
	// Presets maps the labels of each preset that the jobs use, as a Word, to a hash of what it holds.
	Presets map[string]string
	// PresetsUnknown is set for a lock from before presets were frozen.
	PresetsUnknown bool
}

// Disputed stands for the hash of a job or preset on which the two sides of a git conflict differ.
// One side or both had thawed it, so it is frozen as the merge leaves it.
const Disputed = "disputed"

// JobID tells the jobs of one release apart. Name is a Word: NAME, or ORG/REPO:NAME for a job that has a repository.
type JobID struct {
	Kind spec.Kind
	Name string
}

// FrozenJob is a job's hash, and its cell, by which the line that removes it is found.
type FrozenJob struct {
	Hash, Grid string
	Axes       map[string]string
}

// NewFrozen returns a release with no jobs.
func NewFrozen() *Frozen { return &Frozen{Jobs: map[JobID]FrozenJob{}, Presets: map[string]string{}} }

// MasterPin is a pin of master that a frozen release's jobs read.
//
//	frozen 1.37 masterPin golang golang:1.27.3
type MasterPin struct{ Release, Name string }

// Line is the lock's line that holds the pin at an image.
func (p MasterPin) Line(image string) string {
	return fmt.Sprintf("frozen %s masterPin %s %s\n", p.Release, Word(p.Name), Word(image))
}

func (l *Lock) addFrozen(release string, words []string, pos diag.Pos, disputed bool) bool {
	what, name, value := words[0], words[1], words[2]
	if what == "masterPin" && len(words) == 3 {
		return disputed || l.addMasterPin(release, name, value, pos)
	}
	if l.Frozen[release] == nil {
		l.Frozen[release] = NewFrozen()
	}
	frozen := l.Frozen[release]
	if disputed {
		value = Disputed
	}
	switch {
	case what == "field" && len(words) == 3: // only locks with no presets have these
		frozen.PresetsUnknown = true
		return true
	case what == "preset" && len(words) == 3:
		frozen.Presets[name] = eitherHash(frozen.Presets[name], value)
		return true
	case what == "job" && len(words) >= 5:
		id := JobID{Kind: spec.Kind(words[3]), Name: name}
		axes, ok := parseAxes(words[5:])
		frozen.Jobs[id] = FrozenJob{Hash: eitherHash(frozen.Jobs[id].Hash, value), Grid: words[4], Axes: axes}
		return ok
	}
	return false
}

// eitherHash serves a conflict that was resolved by keeping both sides' lines.
func eitherHash(earlier, later string) string {
	if earlier != "" && earlier != later {
		return Disputed
	}
	return later
}

func (l *Lock) addMasterPin(release, nameWord, imageWord string, pos diag.Pos) bool {
	name, nameErr := url.PathUnescape(nameWord)
	image, imageErr := url.PathUnescape(imageWord)
	if nameErr != nil || imageErr != nil {
		return false
	}
	l.MasterPins[MasterPin{Release: release, Name: name}] = spec.Text{Value: image, Pos: pos}
	return true
}

func (f *Frozen) lines(release string) []line {
	var lines []line
	for id, job := range f.Jobs {
		text := fmt.Sprintf("frozen %s job %s %s %s %s%s\n", release, id.Name, job.Hash, id.Kind, job.Grid, formatAxes(job.Axes))
		// Presubmits of several releases may share a name.
		about := id.Name
		if strings.Contains(about, ":") {
			about += " " + release
		}
		lines = append(lines, line{grid: job.Grid, about: about, text: text})
	}
	for labels, hash := range f.Presets {
		lines = append(lines, line{about: release + " " + labels, text: fmt.Sprintf("frozen %s preset %s %s\n", release, labels, hash)})
	}
	return lines
}
