// Package pin reads matrix/pins/, which keeps each release on exact images. It works offline.
package pin

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/shape"
	"github.com/prowgrid/prowgrid/generator/internal/source"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
)

// Dir holds a file for each release.
const Dir = spec.PinsDir

// File is a release's pins as they are written.
type File struct {
	APIVersion shape.Text          `json:"apiVersion" doc:"prowgrid/v1"`
	Pins       shape.Ordered[*Pin] `json:"pins" doc:"Pins by name. A template's {{pin \"a\" \"b\"}} reads the pin a/b."`
}

// Pin holds one image.
type Pin struct {
	Pos    diag.Pos
	Name   string
	Image  shape.Text `json:"image" doc:"An exact image: one that never comes to mean another."`
	Source *Source    `json:"source" doc:"Where pin update looks for a newer image."`
	Reason shape.Text `json:"reason" doc:"Why the image was set by hand. pin update leaves such a pin alone."`
}

// Source says where newer images come from. Exactly one of its fields is set.
type Source struct {
	Pos      diag.Pos
	GCE      *GCE      `json:"gce" doc:"The newest image of a GCE family."`
	SSM      *SSM      `json:"ssm" doc:"What an AWS SSM parameter points to."`
	AMI      *AMI      `json:"ami" doc:"The newest AMI with a matching name."`
	Registry *Registry `json:"registry" doc:"The newest matching tag of a container image."`
}

// GCE is an image family.
type GCE struct {
	Project shape.Text `json:"project" doc:"Such as cos-cloud."`
	Family  shape.Text `json:"family" doc:"Such as cos-129-lts."`
	Filter  shape.Text `json:"filter" doc:"A regular expression that the name must match."`
	Exclude shape.Text `json:"exclude" doc:"A regular expression that the name must not match."`
}

// SSM is a parameter whose value is an AMI id.
type SSM struct {
	Parameter shape.Text `json:"parameter" doc:"The parameter's path."`
	Region    shape.Text `json:"region" doc:"Such as us-east-1."`
}

// AMI is a search by name and owner.
type AMI struct {
	Name         shape.Text `json:"name" doc:"A name, in which * and ? are wildcards."`
	Owner        shape.Text `json:"owner" doc:"The owner's account id."`
	Region       shape.Text `json:"region" doc:"Such as us-east-1."`
	Architecture shape.Text `json:"architecture" doc:"x86_64 or arm64."`
}

// Registry is a container repository.
type Registry struct {
	Repository shape.Text `json:"repository" doc:"Host and path, with no tag."`
	Tag        shape.Text `json:"tag" doc:"A regular expression that the tag must match."`
}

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
	set, shapes := Set{}, &shape.Builder{}
	for _, name := range names {
		release := &Release{Name: source.Stem(name), File: name, Pins: map[string]*Pin{}}
		if other := set[release.Name]; other != nil {
			problems.Add(diag.Error(diag.Pos{File: name}, diag.CheckPin, "%s also holds the pins of %s", other.File, release.Name).Hintf("keep one of the two"))
			continue
		}
		var file File
		release.Broken = !spec.Read(files, name, shapes, &file, problems)
		for _, entry := range file.Pins {
			pin := entry.Value
			pin.Name = entry.Name.Value
			release.Pins[pin.Name] = pin
			if strings.TrimSpace(pin.Image.Value) == "" {
				problems.Add(diag.Error(pin.Pos, diag.CheckPin, "the pin %s has no image", pin.Name).Hintf("add image: NAME"))
			}
			pin.checkSource(problems)
		}
		set[release.Name] = release
	}
	return set
}
