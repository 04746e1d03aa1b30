package profiles

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// mostProfiles is how many of a side's profiles of one kind are read.
const mostProfiles = 12

// A Key names a component's profiles of one kind.
type Key struct{ Component, Kind string }

// A Set is those profiles on each side, with the first one's file, and why some other is missing.
type Set struct {
	Sides    [2][]*Summary
	Files    [2]string
	Problems [2]error
}

// Sets are the profiles of two sides' runs.
type Sets map[Key]Set

// Add reads a profile that a result in dir names.
func (s Sets) Add(side int, dir string, profile result.Profile) {
	key := Key{profile.Component, profile.Kind}
	set := s[key]
	if len(set.Sides[side]) == mostProfiles {
		return
	}
	if summary, err := read(dir, profile); err != nil {
		set.Problems[side] = err
	} else {
		set.Sides[side] = append(set.Sides[side], summary)
		set.Files[side] = cmp.Or(set.Files[side], filepath.Join(dir, profile.File))
	}
	s[key] = set
}

// Keys are in the order of their kinds, and then of their components.
func (s Sets) Keys() []Key {
	return slices.SortedFunc(maps.Keys(s), func(a, b Key) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Component, b.Component)) })
}

// Lack says why a side has no profile, or is nil if both have one. unasked is the reason if none failed to be read.
func (s Set) Lack(unasked string) error {
	for side, summaries := range s.Sides {
		if len(summaries) == 0 {
			return cmp.Or(s.Problems[side], errors.New(unasked))
		}
	}
	return nil
}

// A Cause is a function that grew in a component.
type Cause struct {
	Component string `json:"component"`
	Growth
}

// Causes gives those that grew most over all the components, the largest growth first. The sets must be of one kind.
func (s Sets) Causes(most int) []Cause {
	causes := []Cause{}
	for _, key := range s.Keys() {
		for _, growth := range Grew(s[key].Sides[0], s[key].Sides[1]) {
			causes = append(causes, Cause{key.Component, growth})
		}
	}
	slices.SortStableFunc(causes, func(x, y Cause) int { return cmp.Compare(y.B-y.A, x.B-x.A) })
	return causes[:min(len(causes), most)]
}

func read(dir string, profile result.Profile) (*Summary, error) {
	if profile.Absent != "" {
		return nil, errors.New(profile.Absent)
	}
	name := filepath.Join(dir, profile.File)
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(profile.File) {
		return nil, fmt.Errorf("%s is not a file in %s", profile.File, dir)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	summary, err := Summarize(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return summary, nil
}
