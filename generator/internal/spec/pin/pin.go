// Package pin reads matrix/pins/, which keeps each release on exact images. It works offline.
package pin

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin/provider"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// Dir holds a file for each release.
const Dir = spec.PinsDir

// File is a release's pins as they are written.
type File struct {
	APIVersion shape.Text          `json:"apiVersion" doc:"prowgrid/v1"`
	Pins       shape.Ordered[*Pin] `json:"pins" doc:"Pins by name. A template's {{pin \"a\" \"b\"}} reads the pin a/b."`
}

// Pin holds one image, one version of a program, or one commit.
type Pin struct {
	Pos           diag.Pos
	Name, Release string
	// Image also holds the value of a pin that is written with version or commit.
	Image   shape.Text       `json:"image" doc:"An exact image: one that never comes to mean another."`
	Version shape.Text       `json:"version" doc:"An exact version, such as a runtime's. It stands in place of image."`
	Commit  shape.Text       `json:"commit" doc:"The whole id of a git commit, for a ref's base_sha. It stands in place of image."`
	Source  *provider.Source `json:"source" doc:"Where pin update looks for a newer image."`
	Reason  shape.Text       `json:"reason" doc:"Why the image was set by hand. pin update leaves such a pin alone."`
}

// ValueKey is the key that holds the pin's value. A nil pin is one that is yet to be written, with this value.
func (p *Pin) ValueKey(value string) string {
	switch {
	case p == nil && provider.IsCommit(value), p != nil && p.Commit.Value != "":
		return "commit"
	case p != nil && p.Version.Value != "":
		return "version"
	}
	return "image"
}

// Pinned is what a provider is told of the pin.
func (p *Pin) Pinned() provider.Pinned {
	return provider.Pinned{Image: p.Image.Value, Release: p.Release}
}

// Missing is the Fault of the problem that a job reads a pin which its release lacks.
func Missing(release, name string) string { return "missing pin " + release + " " + name }

// Release is the pins of one release.
type Release struct {
	Name, File string
	Pins       map[string]*Pin
	// Broken is set if the file could not be read, so that what it seems to lack is no further problem.
	Broken bool
}

// Names lists the pins, sorted. A nil release has none.
func (r *Release) Names() []string {
	if r == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(r.Pins))
}

// Set maps releases to their pins.
type Set map[string]*Release

// Path is the file of a release's pins, or the one to make.
func (s Set) Path(release string) string {
	if r := s[release]; r != nil {
		return r.File
	}
	return path.Join(Dir, release+".yaml")
}

// Load reads every pin file.
func Load(files source.Files, problems *diag.List) Set {
	names, err := files.YAML(Dir)
	if err != nil {
		problems.Add(diag.Error(diag.Pos{File: Dir}, diag.CheckPin, "cannot read the folder: %v", err))
	}
	set := Set{}
	shapes := &shape.Builder{}
	for _, name := range names {
		release := &Release{Name: source.Stem(name), File: name, Pins: map[string]*Pin{}}
		if other := set[release.Name]; other != nil {
			problems.Add(diag.Error(diag.Pos{File: name}, diag.CheckPin, "%s also holds the pins of %s", other.File, release.Name).
				Hintf("keep one of the two"))
			continue
		}
		var file File
		release.Broken = !spec.Read(files, name, shapes, &file, problems)
		for _, entry := range file.Pins {
			pin := entry.Value
			pin.Name = entry.Name.Value
			pin.Release = release.Name
			pin.settle(problems)
			release.Pins[pin.Name] = pin
		}
		set[release.Name] = release
	}
	return set
}

// settle fills in Image, and reports what is wrong with the way that the pin is written.
func (p *Pin) settle(problems *diag.List) {
	for _, value := range []shape.Text{p.Version, p.Commit} {
		if value.Value == "" {
			continue
		}
		if p.Image.Value != "" {
			problems.Add(diag.Error(value.Pos, diag.CheckPin, "the pin %s has more than one of image, version and commit", p.Name).
				Hintf("keep one"))
		}
		p.Image = value
	}
	if p.Source != nil {
		p.Source.Validate(p.Name, problems)
	}
	isCommit := p.Commit.Value != ""
	switch {
	case strings.TrimSpace(p.Image.Value) == "":
		problems.Add(diag.Error(p.Pos, diag.CheckPin, "the pin %s has no image", p.Name).
			Hintf("add image: NAME, version: NUMBER or commit: ID"))
	case isCommit && !provider.IsCommit(p.Commit.Value):
		problems.Add(diag.Error(p.Commit.Pos, diag.CheckPin, "%q is not the whole id of a commit", p.Commit.Value).
			Hintf("write all 40 digits, as `git rev-parse` gives them: Prow cannot fetch a short id, and a branch moves"))
	case isCommit && p.Source != nil && !p.Source.GivesCommits():
		problems.Add(diag.Error(p.Source.Pos, diag.CheckPin, "the pin %s is a commit, and its source names no branch", p.Name).
			Hintf("write source: {git: {repository: URL, branch: NAME}}"))
	case !isCommit && p.Source.GivesCommits():
		problems.Add(diag.Error(p.Image.Pos, diag.CheckPin, "the source of %s is a branch, and the pin is no commit", p.Name).
			Hintf("write commit: ID"))
	}
}
