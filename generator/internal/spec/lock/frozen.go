package lock

import (
	"cmp"
	"fmt"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
)

// Frozen is what the lock remembers of a release branch. The jobs' hashes show that something changed, and the fields' what.
//
//	frozen 1.37 job ci-e2e-1-37 3fa1b2c4d5e6 periodic e2e release=1.37
//	frozen 1.37 field decoration_config.timeout 9a8b7c6d5e4f
type Frozen struct {
	Jobs map[JobID]FrozenJob
	// Fields maps a field's path, as a Word, to a hash of its value in every job.
	Fields map[string]string
}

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
func NewFrozen() *Frozen { return &Frozen{Jobs: map[JobID]FrozenJob{}, Fields: map[string]string{}} }

func (l *Lock) addFrozen(release string, words []string) bool {
	if l.Frozen[release] == nil {
		l.Frozen[release] = NewFrozen()
	}
	frozen := l.Frozen[release]
	name := words[1]
	hash := words[2]
	switch {
	case words[0] == "field" && len(words) == 3:
		frozen.Fields[name] = cmp.Or(frozen.Fields[name], hash)
		return true
	case words[0] == "job" && len(words) >= 5:
		id := JobID{Kind: spec.Kind(words[3]), Name: name}
		axes, ok := parseAxes(words[5:])
		if _, known := frozen.Jobs[id]; ok && !known {
			frozen.Jobs[id] = FrozenJob{Hash: hash, Grid: words[4], Axes: axes}
		}
		return ok
	}
	return false
}

func (f *Frozen) lines(release string) []string {
	var lines []string
	for id, job := range f.Jobs {
		cell := job.Grid + formatAxes(job.Axes)
		lines = append(lines, fmt.Sprintf("frozen %s job %s %s %s %s\n", release, id.Name, job.Hash, id.Kind, cell))
	}
	for path, hash := range f.Fields {
		lines = append(lines, fmt.Sprintf("frozen %s field %s %s\n", release, path, hash))
	}
	return lines
}
