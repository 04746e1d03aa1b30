package spec

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Names with a meaning of their own.
const (
	ReleaseAxis = "release"
	Master      = "master"
)

var releaseNumber = regexp.MustCompile(`^(0|[1-9]\d*)(\.(0|[1-9]\d*))*$`)

// IsRelease is true of master and of numbers such as 1.37.
func IsRelease(name string) bool { return name == Master || releaseNumber.MatchString(name) }

// CompareReleases orders releases part by part, so that 1.9 is below 1.10, with master above every number.
func CompareReleases(a, b string) int {
	switch {
	case a == b:
		return 0
	case a == Master:
		return 1
	case b == Master:
		return -1
	}
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(x, y string) int {
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	})
}

// BranchName is the git branch of a release.
func (v *Value) BranchName() string {
	if v.Name.Value == Master {
		return cmp.Or(v.Branch.Value, Master)
	}
	return cmp.Or(v.Branch.Value, "release-"+v.Name.Value)
}

// IsRange tells a range such as ">=1.36" from a release's name.
func IsRange(text string) bool { return strings.IndexAny(text, "<>!") == 0 }

var rangeBound = regexp.MustCompile(`^(<=|>=|<|>|!=)\s*([^\s,<>!]+)[\s,]*`)

// InRange reports whether a release meets every bound of a range such as ">=1.35 <master", and whether the range can be read.
func InRange(text, release string) (inside, valid bool) {
	inside = true
	for text != "" {
		bound := rangeBound.FindStringSubmatch(text)
		if bound == nil || !IsRelease(bound[2]) {
			return false, false
		}
		switch order, operator := CompareReleases(release, bound[2]), bound[1]; {
		case operator == "!=":
			inside = inside && order != 0
		case order == 0:
			inside = inside && strings.HasSuffix(operator, "=")
		default:
			inside = inside && (order < 0) == (operator[0] == '<')
		}
		text = text[len(bound[0]):]
	}
	return inside, true
}
