package pinedit

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
)

// An architecture's word comes with the separator before it.
var architecture = regexp.MustCompile(`[-/_](amd64|x86[_-]64|arm64|aarch64)\b`)

func withoutArchitecture(family string) string { return architecture.ReplaceAllString(family, "") }

func isArm(word string) bool { return strings.Contains(word, "arm") || strings.Contains(word, "aarch") }

// familyFor spells a family for the architecture of an old one. A family that names none is taken to be amd64's.
func familyFor(old, family string) string {
	oldWord := architecture.FindString(old)
	word := architecture.FindString(family)
	switch {
	case word != "" && isArm(word) == isArm(oldWord), word == "" && oldWord == "":
		return family
	case word != "":
		return strings.Replace(family, word, oldWord, 1)
	case strings.HasSuffix(old, oldWord):
		return family + oldWord
	}
	// The word goes after as many parts as it did before: cos-arm64-129-lts leads to cos-arm64-133-lts.
	separator := oldWord[:1]
	before, _, _ := strings.Cut(old, oldWord)
	parts := strings.SplitN(family, separator, strings.Count(before, separator)+2)
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], separator) + oldWord + separator + parts[last]
	}
	return family + oldWord
}

// checkOneFamily refuses to give one family to pins of different systems, which a loose pattern would otherwise do.
func checkOneFamily(pins []*pin.Pin) error {
	first := pins[0]
	firstFamily := StateOf(first).Family
	for _, p := range pins {
		family := StateOf(p).Family
		switch {
		case family == "":
			return fmt.Errorf("%s: the pin %s has no source whose family could change; add one, or narrow the pattern", p.Pos, p.Name)
		case p.Reason.Value != "":
			return fmt.Errorf("%s: the pin %s was set by hand (%s), and would be left behind; remove its reason, or narrow the pattern",
				p.Reason.Pos, p.Name, p.Reason.Value)
		case p.Source.Kind().Key() != first.Source.Kind().Key() || withoutArchitecture(family) != withoutArchitecture(firstFamily):
			return fmt.Errorf("%s follows %s and %s follows %s, which differ in more than the architecture; move them one at a time",
				first.Name, firstFamily, p.Name, family)
		}
	}
	return nil
}
