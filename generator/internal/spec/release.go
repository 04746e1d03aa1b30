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
	Main        = "main"
	// Newest and Oldest stand, in a selector, for a release branch by its place.
	Newest = "newest"
	Oldest = "oldest"
)

var releaseNumber = regexp.MustCompile(`^(0|[1-9]\d*)(\.(0|[1-9]\d*))*$`)

// IsNumbered is true of a release such as 1.37.
func IsNumbered(name string) bool { return releaseNumber.MatchString(name) }

// IsRelease is true of the names that need no axis to be put in order: master, and numbers.
func IsRelease(name string) bool { return name == Master || IsNumbered(name) }

// IsPlace is true of newest and oldest.
func IsPlace(name string) bool { return name == Newest || name == Oldest }

// IsTrunkName is true of master and main.
func IsTrunkName(name string) bool { return name == Master || name == Main }

// CompareReleases orders releases part by part, so that 1.9 is below 1.10, with master and main above the rest.
// Releases.Compare also knows a team's own names.
func CompareReleases(a, b string) int {
	switch {
	case IsTrunkName(a) && IsTrunkName(b):
		return cmp.Compare(a, b)
	case IsTrunkName(a):
		return 1
	case IsTrunkName(b):
		return -1
	}
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(x, y string) int {
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	})
}

// BranchName is the git branch of a release.
func (v *Value) BranchName() string {
	if IsNumbered(v.Name.Value) {
		return cmp.Or(v.Branch.Value, "release-"+v.Name.Value)
	}
	return cmp.Or(v.Branch.Value, v.Name.Value)
}

// IsTrunk tells the release that others are cut from: master, main, or a name whose branch is one of those.
func (v *Value) IsTrunk() bool {
	return IsTrunkName(v.Name.Value) || !IsNumbered(v.Name.Value) && IsTrunkName(v.Branch.Value)
}

// Releases are the values of a release axis in order.
type Releases struct {
	// Trunks are seldom more than one. Branches are the other releases, newest first.
	Trunks, Branches []string
}

// OrderReleases keeps names in the order listed, and sorts the numbers among them: [stable, 1.9, 1.10] gives stable, 1.10, 1.9.
func OrderReleases(axis *Axis) Releases {
	var order Releases
	if axis == nil {
		return order
	}
	var numbers []string
	for _, value := range axis.Values {
		name := value.Name.Value
		if value.IsTrunk() {
			order.Trunks = append(order.Trunks, name)
			continue
		}
		order.Branches = append(order.Branches, name)
		if IsNumbered(name) {
			numbers = append(numbers, name)
		}
	}
	slices.SortFunc(numbers, func(a, b string) int { return CompareReleases(b, a) })
	for i, name := range order.Branches {
		if IsNumbered(name) {
			order.Branches[i] = numbers[0]
			numbers = numbers[1:]
		}
	}
	return order
}

// Has reports whether a release is on the axis.
func (r Releases) Has(name string) bool {
	return slices.Contains(r.Trunks, name) || slices.Contains(r.Branches, name)
}

// CanPlace reports whether a name means something beside these releases.
func (r Releases) CanPlace(name string) bool {
	return r.Has(name) || IsTrunkName(name) || IsPlace(name) || IsNumbered(name)
}

// Resolve gives the release that newest or oldest stands for, if there is one. It leaves any other name as it is.
func (r Releases) Resolve(name string) string {
	switch {
	case len(r.Branches) == 0:
		return name
	case name == Newest:
		return r.Branches[0]
	case name == Oldest:
		return r.Branches[len(r.Branches)-1]
	}
	return name
}

// Compare is above zero if a is newer than b. A name that is not on the axis stands where a new release would.
func (r Releases) Compare(a, b string) int {
	a = r.Resolve(a)
	b = r.Resolve(b)
	if IsNumbered(a) && IsNumbered(b) {
		return CompareReleases(a, b)
	}
	return cmp.Compare(r.age(b), r.age(a))
}

// age is negative for a trunk, 1, 3, 5... for the branches, and even for a name that falls between two.
func (r Releases) age(name string) int {
	if i := slices.Index(r.Trunks, name); i >= 0 {
		return i - len(r.Trunks)
	}
	if IsTrunkName(name) {
		return -max(len(r.Trunks), 1)
	}
	if i := slices.Index(r.Branches, name); i >= 0 {
		return 2*i + 1
	}
	age := 0
	for i, branch := range r.Branches {
		if !IsNumbered(name) || !IsNumbered(branch) {
			continue
		}
		if CompareReleases(name, branch) > 0 {
			return 2 * i
		}
		age = 2*i + 2
	}
	return age
}

// IsRange tells a range such as ">=1.36" from a release's name.
func IsRange(text string) bool { return strings.IndexAny(text, "<>!") == 0 }

// bound is one part of a range, such as >=1.36.
type bound struct{ operator, release string }

var boundPattern = regexp.MustCompile(`^(<=|>=|<|>|!=)\s*([^\s,<>!]+)[\s,]*`)

// parseRange splits a range such as ">=1.35 <master". It returns nil for text that is not one.
func parseRange(text string) []bound {
	var bounds []bound
	for text != "" {
		match := boundPattern.FindStringSubmatch(text)
		if match == nil {
			return nil
		}
		bounds = append(bounds, bound{operator: match[1], release: match[2]})
		text = text[len(match[0]):]
	}
	return bounds
}

// allows takes the result of comparing a release with the bound.
func (b bound) allows(order int) bool {
	switch b.operator {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	}
	return order != 0
}

// InRange reports whether a release meets every bound of a range. It is false for text that is not a range.
func (r Releases) InRange(text, release string) bool {
	bounds := parseRange(text)
	for _, b := range bounds {
		if !r.CanPlace(b.release) || !b.allows(r.Compare(release, b.release)) {
			return false
		}
	}
	return len(bounds) > 0
}

// FollowsPlaces is true of newest, oldest and ranges that name them: what they select changes at each cut.
func FollowsPlaces(text string) bool {
	return IsPlace(text) || slices.ContainsFunc(parseRange(text), func(b bound) bool { return IsPlace(b.release) })
}

// Releases orders the shared release axis.
func (s *Spec) Releases() Releases { return OrderReleases(s.Axis(ReleaseAxis)) }

// Trunk names the release whose pins serve the grids that span no releases: master, unless the spec has main in its place.
func (s *Spec) Trunk() string { return s.trunk().Name.Value }

func (s *Spec) trunk() *Value {
	var values []*Value
	if shared := s.Axis(ReleaseAxis); shared != nil {
		values = slices.Clone(shared.Values)
	}
	for _, grid := range s.Grids {
		for _, own := range grid.OwnAxes {
			if own.Name.Value == ReleaseAxis {
				values = append(values, own.Value...)
			}
		}
	}
	if i := slices.IndexFunc(values, func(v *Value) bool { return v.Name.Value == Master }); i >= 0 {
		return values[i]
	}
	if i := slices.IndexFunc(values, (*Value).IsTrunk); i >= 0 {
		return values[i]
	}
	return &Value{Name: Text{Value: Master}}
}
