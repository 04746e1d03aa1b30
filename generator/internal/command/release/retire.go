package release

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/yamledit"
	"github.com/prowgrid/prowgrid/internal/english"
)

type retirement struct {
	Edit
	release string
	order   spec.Releases
	// left holds what a selector can still name once the release has gone.
	left map[string][]string
	// known holds what a selector could name before. An unused template may name anything else.
	known map[string][]string
	// removals are the positions of what goes. headed are those among them whose comment above goes too.
	removals, headed []diag.Pos
	// err is what only a person can settle.
	err error
}

// Retire removes a release, its pins, and whatever in the spec was for it alone.
func Retire(files source.Files, s *spec.Spec, pins pin.Set, release string) (*Edit, error) {
	if release == spec.Master || slices.Contains(order(s).Trunks, release) {
		return nil, fmt.Errorf("%s cannot be retired", release)
	}
	var known []string
	var onAxes []diag.Pos
	for _, axis := range releaseAxes(s) {
		known = append(known, axis.Names()...)
		if i := slices.Index(axis.Names(), release); i >= 0 {
			onAxes = append(onAxes, axis.Values[i].Name.Pos)
		}
	}
	if len(onAxes) == 0 && pins[release] == nil {
		slices.Sort(known)
		return nil, fmt.Errorf("there is no release %q; the spec has: %s", release, strings.Join(slices.Compact(known), ", "))
	}
	r := &retirement{release: release, order: order(s), known: vocabulary(s)}
	r.settle(s)
	for _, axis := range s.Axes {
		if len(r.left[axis.Name.Value]) == 0 {
			return nil, fmt.Errorf("%s: without %s, the axis %s would have no values", axis.Name.Pos, release, axis.Name.Value)
		}
	}
	visitor{selector: r.visitSelector, where: r.visitWhere, value: r.visitValue, grid: r.visitGrid, layer: r.removeFromBranches}.walk(s)
	if r.err != nil {
		return nil, r.err
	}
	// The axis goes last, since nothing may name a release that it lacks.
	positions := slices.DeleteFunc(slices.Clone(r.removals), func(pos diag.Pos) bool {
		return slices.ContainsFunc(onAxes, func(axis diag.Pos) bool { return axis.File == pos.File })
	})
	err := r.editEach(files, append(positions, onAxes...), func(_ string, d *yamledit.Document) { d.Remove(r.removals, r.headed) })
	if err != nil {
		return nil, err
	}
	if gone := pins[release]; gone != nil {
		r.put(gone.File, nil)
		note(&r.Done, diag.Pos{File: gone.File}, "removed, with its %s", english.Count(len(gone.Pins), "pin"))
	}
	files.Overlay = r.Files
	r.noteMentions(files, s.Files)
	return &r.Edit, nil
}

func vocabulary(s *spec.Spec) map[string][]string {
	known := map[string][]string{}
	axes := slices.Clone(s.Axes)
	for _, grid := range s.Grids {
		known[spec.GridKey] = append(known[spec.GridKey], grid.Name)
		axes = append(axes, ownAxes(grid)...)
	}
	for _, axis := range axes {
		known[axis.Name.Value] = append(known[axis.Name.Value], axis.Names()...)
	}
	return known
}

// settle finds what is left. A value or a grid that was only for the release goes, and then what was only for that, and so on.
func (r *retirement) settle(s *spec.Spec) {
	for {
		left := r.survivors(s)
		if maps.EqualFunc(left, r.left, slices.Equal) && r.left != nil {
			return
		}
		r.left = left
	}
}

// survivors lists the values and grids that stay, given what is known to go so far.
func (r *retirement) survivors(s *spec.Spec) map[string][]string {
	left := map[string][]string{}
	visitor{
		selector: func(spec.Selector, string, diag.Pos) bool { return false },
		value: func(axis *spec.Axis, value *spec.Value) bool {
			if !r.valueGoes(axis, value) {
				left[axis.Name.Value] = append(left[axis.Name.Value], value.Name.Value)
			}
			return false
		},
		grid: func(grid *spec.Grid) bool {
			if r.gridGoes(grid) {
				return false
			}
			left[spec.GridKey] = append(left[spec.GridKey], grid.Name)
			return true
		},
	}.walk(s)
	return left
}

// wordGoes reports whether a value or range in a selector can never match again.
func (r *retirement) wordGoes(key string, word spec.Text) bool {
	left := r.left[key]
	switch {
	case key == spec.ReleaseAxis && spec.FollowsPlaces(word.Value), key != spec.ReleaseAxis && spec.IsRange(word.Value):
		return false
	case r.left == nil, len(r.known[key]) == 0, !spec.IsRange(word.Value) && !slices.Contains(r.known[key], word.Value):
		return false
	case key != spec.ReleaseAxis || !spec.IsRange(word.Value) || len(left) == 0:
		return !slices.Contains(left, word.Value)
	}
	// A range that held the newest release, such as "<master", waits for the next.
	_, newer := neighbours(r.order, left, r.release)
	inRange := func(release string) bool { return r.order.InRange(word.Value, release) }
	return inRange(r.release) && slices.Contains(r.order.Branches, newer) && !slices.ContainsFunc(left, inRange)
}

func every[T any](items []T, test func(T) bool) bool {
	return len(items) > 0 && !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

func (r *retirement) selectorGoes(s spec.Selector) bool {
	return slices.ContainsFunc(s.Terms, func(term spec.Term) bool {
		return every(term.Written, func(word spec.Text) bool { return r.wordGoes(term.Key.Value, word) })
	})
}

func (r *retirement) whereGoes(w spec.Where) bool { return every(w.Selectors, r.selectorGoes) }

func (r *retirement) isRelease(axis *spec.Axis, value *spec.Value) bool {
	return axis.Name.Value == spec.ReleaseAxis && value.Name.Value == r.release
}

func (r *retirement) valueGoes(axis *spec.Axis, value *spec.Value) bool {
	return r.isRelease(axis, value) || every(value.Only, r.selectorGoes)
}

func (r *retirement) gridGoes(grid *spec.Grid) bool {
	return r.whereGoes(grid.Where) ||
		every(grid.Kinds, func(kind *spec.KindLayer) bool { return r.whereGoes(kind.Where) }) ||
		slices.ContainsFunc(ownAxes(grid), func(axis *spec.Axis) bool {
			return every(axis.Values, func(value *spec.Value) bool { return r.valueGoes(axis, value) })
		})
}

func (r *retirement) remove(pos diag.Pos, format string, args ...any) {
	r.removals = append(r.removals, pos)
	note(&r.Done, pos, "removed "+format, args...)
}

func (r *retirement) visitWhere(w spec.Where, part string, pos diag.Pos) bool {
	goes := r.whereGoes(w)
	if goes {
		r.remove(pos, "the %s for %s", part, w)
		r.headed = append(r.headed, pos)
	}
	return !goes
}

func (r *retirement) visitSelector(s spec.Selector, part string, pos diag.Pos) bool {
	if r.selectorGoes(s) && part == liveReleases {
		r.err = fmt.Errorf("%s: without %s, this job would have no branch to run on; remove the job first", pos, r.release)
		return false
	}
	if r.selectorGoes(s) {
		r.remove(pos, "the %s for %s", part, s)
		r.headed = append(r.headed, pos)
		return false
	}
	for _, term := range s.Terms {
		for _, word := range term.Written {
			if r.wordGoes(term.Key.Value, word) {
				r.remove(word.Pos, "%s from this %s", word.Value, part)
			}
		}
	}
	return true
}

func (r *retirement) visitValue(axis *spec.Axis, value *spec.Value) bool {
	switch {
	case r.isRelease(axis, value):
		r.remove(value.Name.Pos, "%s from the release axis", r.release)
	case r.valueGoes(axis, value):
		r.remove(value.Name.Pos, "the %s %s, which was only for %s", axis.Name.Value, value.Name.Value, r.release)
		r.headed = append(r.headed, value.Name.Pos)
	default:
		return true
	}
	return false
}

func (r *retirement) visitGrid(grid *spec.Grid) bool {
	goes := r.gridGoes(grid)
	if goes {
		r.remove(grid.Pos, "the grid %s, which was only for %s", grid.Name, r.release)
		r.headed = append(r.headed, grid.Pos)
	}
	return !goes
}

// noteMentions points to what no selector governs, such as a comment or a template's own comparison. A range's bound needs no release.
func (r *retirement) noteMentions(files source.Files, names []string) {
	mention := regexp.MustCompile(`(^|[^\d.<>=])` + regexp.QuoteMeta(r.release) + `\b`)
	for _, name := range names {
		for i, line := range strings.Split(files.Text(name), "\n") {
			if mention.MatchString(line) {
				note(&r.Left, diag.Pos{File: name, Line: int32(i + 1)}, "this line still mentions %s", r.release)
			}
		}
	}
}
