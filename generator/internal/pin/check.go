package pin

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/shape"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
)

func (p *Pin) checkSource(problems *diag.List) {
	s := p.Source
	if s == nil {
		return
	}
	need := func(kind, key string, value shape.Text) {
		if value.Value == "" {
			problems.Add(diag.Error(s.Pos, diag.CheckPin, "the %s source of %s has no %s", kind, p.Name, key).Hintf("add %s", key))
		}
	}
	pattern := func(value shape.Text) {
		if _, err := regexp.Compile(value.Value); err != nil {
			problems.Add(diag.Error(value.Pos, diag.CheckPin, "%v", err).Hintf("write a regular expression in Go's syntax"))
		}
	}
	kinds := 0
	if s.GCE != nil {
		kinds++
		need("gce", "project", s.GCE.Project)
		need("gce", "family", s.GCE.Family)
		pattern(s.GCE.Filter)
		pattern(s.GCE.Exclude)
	}
	if s.SSM != nil {
		kinds++
		need("ssm", "parameter", s.SSM.Parameter)
		need("ssm", "region", s.SSM.Region)
	}
	if s.AMI != nil {
		kinds++
		need("ami", "name", s.AMI.Name)
		need("ami", "owner", s.AMI.Owner)
		need("ami", "region", s.AMI.Region)
	}
	if s.Registry != nil {
		kinds++
		need("registry", "repository", s.Registry.Repository)
		need("registry", "tag", s.Registry.Tag)
		pattern(s.Registry.Tag)
	}
	if kinds != 1 {
		problems.Add(diag.Error(s.Pos, diag.CheckPin, "the source of %s names %d places to look", p.Name, kinds).Hintf("give one of gce, ssm, ami and registry"))
	}
}

var (
	movingWord = regexp.MustCompile(`(?:^|[/:_-])(latest|current|recommended|family)(?:$|[/_-])`)
	// A GCE family names a channel, where an image has a date or a build number.
	channelWord = regexp.MustCompile(`^pipeline-|-(lts|stable|beta|dev|testing|next)($|-)`)
	buildNumber = regexp.MustCompile(`\d{5}`)
	untagged    = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+(:\d+)?/[^:@]+$`)
	// SSM resolves PATH:VERSION to one value for good.
	parameterVersion = regexp.MustCompile(`^/.*:\d+$`)
)

// Moves says why the pin's image can come to mean another, or "" if it cannot.
func (p *Pin) Moves() string {
	image := p.Image.Value
	if strings.Contains(image, "@sha256:") || parameterVersion.MatchString(image) {
		return ""
	}
	if word := movingWord.FindStringSubmatch(image); word != nil {
		return "it says " + word[1]
	}
	switch {
	case p.Source != nil && p.Source.GCE != nil && p.Source.GCE.Family.Value == image,
		!strings.ContainsAny(image, "/:") && channelWord.MatchString(image) && !buildNumber.MatchString(image):
		return "it is an image family"
	case strings.ContainsAny(image, "*?"):
		return "it holds a wildcard"
	case untagged.MatchString(image):
		return "it has no tag"
	}
	return ""
}

// Check reports pins that can move, and files of releases that the spec does not have.
func (s Set) Check(releases []string, problems *diag.List) {
	for _, release := range s {
		if release.Name != spec.Master && !slices.Contains(releases, release.Name) {
			problems.Add(diag.Warning(diag.Pos{File: release.File}, diag.CheckPin, "these pins are for %s, which is not on the release axis", release.Name).
				Hintf("add the release, or remove the file"))
			continue
		}
		for _, pin := range release.Pins {
			if why := pin.Moves(); why != "" {
				problem := diag.Error(pin.Image.Pos, diag.CheckPin, "the pin %s can move: %s", pin.Name, why).
					Hintf("name one exact image, and put what moves under source")
				problem.Warning = release.Name == spec.Master
				problems.Add(problem)
			}
		}
	}
}
