package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// What a selector can name besides axes.
const (
	KindKey = "kind"
	GridKey = "grid"
)

// Selector picks jobs: each of its terms must hold. With no terms it picks all.
type Selector struct {
	Pos   diag.Pos
	Terms []Term
}

// Term holds when an axis, the kind or the grid has one of some values.
type Term struct {
	Key Text
	// Written holds the values and ranges as they stand in the file.
	Written []Text
	// Accepts is the set of values that they stand for.
	Accepts map[string]bool
	// byGrid replaces Accepts for releases, since grids with release axes of their own each have their own newest.
	byGrid map[string]map[string]bool
}

// Shape implements shape.Custom.
func (*Selector) Shape(b *shape.Builder) *shape.Shape {
	return shape.For[map[string]shape.OneOrMore[string]](b)
}

// Decode implements shape.Decoder.
func (s *Selector) Decode(n *tree.Node) {
	s.Pos = n.Pos
	for _, entry := range n.Entries {
		var written shape.OneOrMore[Text]
		written.Decode(entry.Value)
		s.Terms = append(s.Terms, Term{Key: Text{Value: entry.Key, Pos: entry.Pos}, Written: written})
	}
}

// Matches reports whether every term accepts what value gives for its key. value gives "" for an axis that the job lacks.
func (s Selector) Matches(value func(key string) string) bool {
	for _, term := range s.Terms {
		if !term.AcceptsIn(value(GridKey))[value(term.Key.Value)] {
			return false
		}
	}
	return true
}

// Names reports whether the selector has a term for key.
func (s Selector) Names(key string) bool {
	return slices.ContainsFunc(s.Terms, func(t Term) bool { return t.Key.Value == key })
}

// AcceptsIn is the set of values that the term stands for in one grid.
func (t Term) AcceptsIn(grid string) map[string]bool {
	if own, ok := t.byGrid[grid]; ok {
		return own
	}
	return t.Accepts
}

// HasRange reports whether the term holds a range of releases, or names one by its place.
func (t Term) HasRange() bool {
	return t.Key.Value == ReleaseAxis && slices.ContainsFunc(t.Written, func(w Text) bool { return IsRange(w.Value) || IsPlace(w.Value) })
}

func (s Selector) String() string {
	terms := make([]string, len(s.Terms))
	for i, term := range s.Terms {
		values := make([]string, len(term.Written))
		for j, written := range term.Written {
			values[j] = written.Value
		}
		terms[i] = term.Key.Value + " " + strings.Join(values, " or ")
	}
	return strings.Join(terms, ", ")
}

// vocabulary is what selectors can name.
type vocabulary struct {
	// values maps each key to its values.
	values map[string][]string
	// releases orders the shared release axis, and ownReleases each that belongs to one grid.
	releases    Releases
	ownReleases map[string]Releases
}

// bind works out what each term accepts. It reports what it does not know, and then returns false.
func (s *Selector) bind(words vocabulary, problems *diag.List) bool {
	before := problems.Errors()
	for i := range s.Terms {
		term := &s.Terms[i]
		values, known := words.values[term.Key.Value]
		switch {
		case !known:
			problems.Add(diag.Error(term.Key.Pos, diag.CheckSelector, "unknown axis %q", term.Key.Value).
				Suggest(term.Key.Value, slices.Collect(maps.Keys(words.values))))
		case len(term.Written) == 0:
			problems.Add(diag.Error(term.Key.Pos, diag.CheckSelector, "%s is given no value", term.Key.Value).Suggest("", values))
		case term.Key.Value == ReleaseAxis:
			term.bindReleases(words, problems)
		default:
			term.bind(values, problems)
		}
	}
	return problems.Errors() == before
}

func (t *Term) bind(values []string, problems *diag.List) {
	t.Accepts = map[string]bool{}
	for _, written := range t.Written {
		name, isNegated := strings.CutPrefix(written.Value, "!=")
		if !slices.Contains(values, name) {
			problems.Add(diag.Error(written.Pos, diag.CheckSelector, "unknown %s %q", t.Key.Value, name).Suggest(name, values))
		}
		if !isNegated {
			t.Accepts[name] = true
			continue
		}
		for _, value := range values {
			t.Accepts[value] = t.Accepts[value] || value != name
		}
	}
}

func (t *Term) bindReleases(words vocabulary, problems *diag.List) {
	for _, written := range t.Written {
		checkRelease(written, words.values[ReleaseAxis], problems)
	}
	t.Accepts = t.releasesAmong(words.releases)
	t.byGrid = map[string]map[string]bool{}
	for grid, releases := range words.ownReleases {
		t.byGrid[grid] = t.releasesAmong(releases)
		maps.Copy(t.Accepts, t.byGrid[grid])
	}
}

func checkRelease(written Text, releases []string, problems *diag.List) {
	known := append(slices.Clone(releases), Newest, Oldest)
	if !IsRange(written.Value) {
		if !slices.Contains(known, written.Value) {
			problems.Add(diag.Error(written.Pos, diag.CheckSelector, "unknown release %q", written.Value).Suggest(written.Value, known))
		}
		return
	}
	bounds := parseRange(written.Value)
	unknown := func(b bound) bool { return !slices.Contains(known, b.release) && !(Releases{}).CanPlace(b.release) }
	if len(bounds) == 0 || slices.ContainsFunc(bounds, unknown) {
		problems.Add(diag.Error(written.Pos, diag.CheckSelector, "cannot read the range %q", written.Value).
			Hintf(`write bounds such as ">=1.36", "<master" or ">oldest <=1.36", with numbers or releases of the axis`))
	}
}

func (t *Term) releasesAmong(releases Releases) map[string]bool {
	accepts := map[string]bool{}
	for _, release := range slices.Concat(releases.Trunks, releases.Branches) {
		for _, written := range t.Written {
			if releases.Resolve(written.Value) == release || releases.InRange(written.Value, release) {
				accepts[release] = true
			}
		}
	}
	return accepts
}
