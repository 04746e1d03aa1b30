package provider

import (
	"regexp"
	"strings"
)

var (
	movingWord = regexp.MustCompile(`(?:^|[/:_-])(latest|current|recommended|family)(?:$|[/_-])`)
	// A GCE family names a channel, where an image has a date or a build number.
	channelWord = regexp.MustCompile(`^pipeline-|-(lts|stable|beta|dev|testing|next)($|-)`)
	buildNumber = regexp.MustCompile(`\d{5}`)
	// hostAndPath is a container reference that names its registry, and has no tag.
	hostAndPath = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+(:\d+)?/[^:@]+$`)
	// pathAlone may be one too, such as library/golang.
	pathAlone = regexp.MustCompile(`^[a-z0-9][\w.-]*(:\d+)?(/[\w.-]+)+$`)
	// wordTag is a tag with no number, such as golang:alpine, or the label of an SSM parameter.
	wordTag = regexp.MustCompile(`:([A-Za-z][A-Za-z_.-]*)$`)
)

// canMove is the doubt about an image that can come to mean another.
func canMove(why string, certain bool) Doubt {
	return Doubt{Message: "can move: " + why, Hint: "name one exact image, and put what moves under source", Certain: certain}
}

// Doubt says offline what is wrong with a pin, by the form of its image and by its source, which may be nil.
func (s *Source) Doubt(pin Pinned) Doubt {
	image := pin.Image
	if strings.Contains(image, "@sha256:") || parameterVersion.MatchString(image) {
		return Doubt{}
	}
	word := movingWord.FindStringSubmatch(image)
	switch {
	case word != nil:
		return canMove("it says "+word[1], true)
	case !strings.ContainsAny(image, "/:") && looksLikeFamily(image):
		return canMove("it is an image family", true)
	case strings.ContainsAny(image, "*?"):
		return canMove("it holds a wildcard", true)
	case hostAndPath.MatchString(image):
		return canMove("it has no tag", true)
	case wordTag.MatchString(image):
		return canMove(wordTag.FindStringSubmatch(image)[1]+" has no number", false)
	case s.Kind() != nil:
		return s.Kind().Doubt(pin)
	case pathAlone.MatchString(image) && !buildNumber.MatchString(image) && Guess(image) == nil:
		return canMove("it has no tag or build number", false)
	}
	return Doubt{}
}

func looksLikeFamily(name string) bool {
	return channelWord.MatchString(name) && !buildNumber.MatchString(name)
}
