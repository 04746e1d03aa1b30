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

// Pin holds one image, or one version of a program.
type Pin struct {
	Pos           diag.Pos
	Name, Release string
	// Image also holds the value of a pin that is written with version.
	Image   shape.Text       `json:"image" doc:"An exact image: one that never comes to mean another."`
	Version shape.Text       `json:"version" doc:"An exact version, such as a runtime's. It stands in place of image."`
	Source  *provider.Source `json:"source" doc:"Where pin update looks for a newer image."`
	Reason  shape.Text       `json:"reason" doc:"Why the image was set by hand. pin update leaves such a pin alone."`
}

// ValueKey is the key that holds the pin's value. A nil pin is one that is yet to be written.
func (p *Pin) ValueKey() string {
	if p != nil && p.Version.Value != "" {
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
	if p.Version.Value != "" {
		if p.Image.Value != "" {
			problems.Add(diag.Error(p.Version.Pos, diag.CheckPin, "the pin %s has both an image and a version", p.Name).
				Hintf("keep one of the two"))
		}
		p.Image = p.Version
	}
	if strings.TrimSpace(p.Image.Value) == "" {
		problems.Add(diag.Error(p.Pos, diag.CheckPin, "the pin %s has no image", p.Name).Hintf("add image: NAME, or version: NUMBER"))
	}
	if p.Source != nil {
		p.Source.Validate(p.Name, problems)
	}
}
