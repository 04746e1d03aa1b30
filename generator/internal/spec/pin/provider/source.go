// Package provider holds the kinds of pin source, a file each: its YAML, its offline checks and its look-up.
// No other part of the generator uses the network.
package provider

import (
	"context"
	"regexp"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
)

// Source says where newer images come from. Exactly one of its fields is set.
type Source struct {
	Pos      diag.Pos
	GCE      *GCE      `json:"gce" doc:"The newest image of a GCE family."`
	SSM      *SSM      `json:"ssm" doc:"What an AWS SSM parameter points to."`
	AMI      *AMI      `json:"ami" doc:"The newest AMI with a matching name."`
	Registry *Registry `json:"registry" doc:"The newest matching tag of a container image."`
	Git      *Git      `json:"git" doc:"The highest version among a git repository's tags, such as a runtime's; or the newest commit of a branch."`
}

// written lists the kinds whose field is set.
func (s *Source) written() []Kind {
	var kinds []Kind
	add := func(kind Kind, isSet bool) {
		if isSet {
			kinds = append(kinds, kind)
		}
	}
	add(s.GCE, s.GCE != nil)
	add(s.SSM, s.SSM != nil)
	add(s.AMI, s.AMI != nil)
	add(s.Registry, s.Registry != nil)
	add(s.Git.kind(), s.Git != nil)
	return kinds
}

// A Kind is one place where images are published. It embeds defaults, and replaces the methods that it has more to say in.
type Kind interface {
	// Key is the kind's key under source.
	Key() string
	// Fields describes the keys under that.
	Fields() []Field
	// Following returns a copy that follows another family.
	Following(family string) Kind
	// Newest returns the newest image, in the form that the pin has now: a name for a name, an id for an id.
	Newest(ctx context.Context, c *Client, pin Pinned) (string, error)
	// Check returns nil if the pin's image is there and in good standing.
	Check(ctx context.Context, c *Client, pin Pinned) error

	// FollowsRelease is true if the answers depend on the pin's release.
	FollowsRelease() bool
	// Doubt says offline what is wrong with a pin of this kind.
	Doubt(pin Pinned) Doubt
	// Fork gives the image and the family for a release that is cut from master.
	Fork(image, family, release string) (newImage, newFamily string)
}

// Pinned is the pin that a question is about.
type Pinned struct {
	Image, Release string
}

// A Field is a key of a source.
type Field struct {
	Key      string
	Text     shape.Text
	Required bool
	// IsPattern is set on a regular expression.
	IsPattern bool
	// IsFamily is set on the one key that names a line of images, which --family replaces.
	IsFamily bool
	// Form, if set, is what the value must match, and Example is a value that does.
	Form    *regexp.Regexp
	Example string
}

// A Doubt is what seems wrong with a pin. The zero value means that nothing does.
type Doubt struct {
	// Message follows the pin's name.
	Message, Hint string
	// Certain makes the doubt an error on a release. Otherwise it is a warning.
	Certain bool
}

type defaults struct{}

func (defaults) FollowsRelease() bool { return false }

func (defaults) Doubt(Pinned) Doubt { return Doubt{} }

func (defaults) Fork(image, family, _ string) (newImage, newFamily string) { return image, family }

// Kind returns the kind that the source names. It is nil for a nil or empty source.
func (s *Source) Kind() Kind {
	if s == nil || len(s.written()) == 0 {
		return nil
	}
	return s.written()[0]
}

// Fields lists the keys of the source's kind.
func (s *Source) Fields() []Field {
	if s.Kind() == nil {
		return nil
	}
	return s.Kind().Fields()
}

// Family is the key that names a line of images. It is the zero Field for a nil source.
func (s *Source) Family() Field {
	for _, field := range s.Fields() {
		if field.IsFamily {
			return field
		}
	}
	return Field{}
}

// Validate reports what is wrong with the way that the named pin's source is written.
func (s *Source) Validate(pin string, problems *diag.List) {
	kinds := s.written()
	if len(kinds) != 1 {
		problems.Add(diag.Error(s.Pos, diag.CheckPin, "the source of %s names %d places to look", pin, len(kinds)).
			Hintf("give one of gce, ssm, ami, registry and git"))
	}
	s.Git.validate(pin, s.Pos, problems)
	for _, kind := range kinds {
		for _, field := range kind.Fields() {
			if field.Required && field.Text.Value == "" {
				problems.Add(diag.Error(s.Pos, diag.CheckPin, "the %s source of %s has no %s", kind.Key(), pin, field.Key).
					Hintf("add %s", field.Key))
			} else {
				field.validate(problems)
			}
		}
	}
}

func (f Field) validate(problems *diag.List) {
	text := f.Text
	if f.Form != nil && text.Value != "" && !f.Form.MatchString(text.Value) {
		problems.Add(diag.Error(text.Pos, diag.CheckPin, "%s cannot be %q", f.Key, text.Value).Hintf("write %s", f.Example))
	}
	if !f.IsPattern {
		return
	}
	if _, err := regexp.Compile(text.Value); err != nil {
		problems.Add(diag.Error(text.Pos, diag.CheckPin, "%v", err).Hintf("write a regular expression in Go's syntax"))
	}
}

// Identity is the same for two sources that say the same, wherever they are written.
func Identity(kind Kind) string {
	parts := []string{kind.Key()}
	for _, field := range kind.Fields() {
		parts = append(parts, field.Text.Value)
	}
	return strings.Join(parts, "\x00")
}

// Guess gives the kind that can check an image whose form says where it lives, or nil.
func Guess(image string) Kind {
	switch {
	case formOf(image) != byName:
		return SSM{}
	case parseGCEImage(image).project != "" && strings.Contains(image, "projects/"):
		return GCE{}
	case isFullReference(image):
		return Registry{}
	}
	return nil
}
