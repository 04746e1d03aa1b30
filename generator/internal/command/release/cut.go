package release

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/yamledit"
)

type cut struct {
	Edit
	files   source.Files
	release string
	order   spec.Releases
	// older and newer are the releases on either side of it. older is "" if there is none.
	older, newer string
	copies       map[diag.Pos]yamledit.Copy
}

// Cut adds a release to each release axis that has a trunk, and gives it the trunk's settings and pins.
func Cut(files source.Files, s *spec.Spec, pins pin.Set, release string) (*Edit, error) {
	c := &cut{files: files, release: release, order: order(s), copies: map[diag.Pos]yamledit.Copy{}}
	// In [dev, stable], the first is the one that moves.
	if branches := c.order.Branches; len(c.order.Trunks) == 0 && len(branches) > 0 && !strings.ContainsAny(branches[0], "0123456789") {
		c.order = spec.Releases{Trunks: branches[:1], Branches: branches[1:]}
	}
	var existing []string
	for _, axis := range releaseAxes(s) {
		if i := slices.Index(axis.Names(), release); i >= 0 && release != spec.Master {
			return nil, fmt.Errorf("%s: the release %s exists already", axis.Values[i].Name.Pos, release)
		}
		existing = append(existing, axis.Names()...)
	}
	if err := c.checkForm(); err != nil {
		return nil, err
	}
	for _, axis := range releaseAxes(s) {
		isTrunk := func(value *spec.Value) bool { return slices.Contains(c.order.Trunks, value.Name.Value) }
		if i := slices.IndexFunc(axis.Values, isTrunk); i >= 0 {
			c.addToAxis(axis, axis.Values[i])
		}
	}
	if len(c.copies) == 0 {
		return nil, errors.New("there is no master to cut a release from; " +
			"add `release: [master]` under axes, and release to the over of each grid that a branch needs")
	}
	// The axis goes first, since nothing may name a release that it lacks.
	onAxes := slices.SortedFunc(maps.Keys(c.copies), diag.Pos.Compare)
	c.older, c.newer = neighbours(c.order, existing, release)
	visitor{selector: c.addToSelector, layer: c.addToBranches}.walk(s)
	if err := c.copyPins(pins); err != nil {
		return nil, err
	}
	// From the end, so that the positions of the rest stay true.
	positions := slices.SortedFunc(maps.Keys(c.copies), func(a, b diag.Pos) int { return b.Compare(a) })
	err := c.editEach(files, append(onAxes, positions...), func(file string, d *yamledit.Document) {
		for _, pos := range positions {
			if pos.File == file {
				d.Duplicate(c.copies[pos])
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return &c.Edit, c.borrowPins(pins)
}

// checkForm refuses a name unlike the others, such as 1.38.0, 138 or v1.38 beside 1.37: its jobs would follow a branch that is never made.
func (c *cut) checkForm() error {
	name := c.release
	numbered := slices.DeleteFunc(slices.Clone(c.order.Branches), func(other string) bool { return !spec.IsNumbered(other) })
	if spec.IsNumbered(name) {
		hasSameParts := func(other string) bool { return strings.Count(other, ".") == strings.Count(name, ".") }
		if len(numbered) == 0 || slices.ContainsFunc(numbered, hasSameParts) {
			return nil
		}
		return fmt.Errorf("%q cannot name a new release; give it as many parts as %s has", name, numbered[0])
	}
	usesNames := len(numbered) < len(c.order.Branches) || len(numbered) == 0 && !slices.Contains(c.order.Trunks, spec.Master)
	if !usesNames || c.order.CanPlace(name) || !spec.IsFileName(name) || strings.Contains(name, "/") {
		return fmt.Errorf("%q cannot name a new release; use a number such as 1.38", name)
	}
	return nil
}

// copyBeside puts the release beside its nearest neighbour among names, and keeps their order, be it up or down.
func (c *cut) copyBeside(names []spec.Text) (yamledit.Copy, string) {
	var releases []string
	for _, name := range names {
		releases = append(releases, name.Value)
	}
	model, newer := neighbours(c.order, releases, c.release)
	downwards := c.order.Compare(releases[0], releases[len(releases)-1]) >= 0
	before := downwards
	if model == "" {
		model = newer
		before = !downwards
	}
	pos := names[slices.Index(releases, model)].Pos
	return yamledit.Copy{Of: pos, Name: c.release, Before: before}, model
}

func (c *cut) addToAxis(axis *spec.Axis, master *spec.Value) {
	var names []spec.Text
	for _, value := range axis.Values {
		names = append(names, value.Name)
	}
	added, modelName := c.copyBeside(names)
	added.Value = c.settings(master, axis.Values[slices.Index(axis.Names(), modelName)])
	c.copies[added.Of] = added
	if len(added.Value.Map()) == 0 {
		note(&c.Done, added.Of, "added %s to the release axis", c.release)
	} else {
		note(&c.Done, added.Of, "added %s to the release axis, with the settings of %s", c.release, master.Name.Value)
	}
}

// addToSelector adds the release to a list that has those on both sides of it: what held before it and holds after it holds for it too.
func (c *cut) addToSelector(s spec.Selector, part string, _ diag.Pos) bool {
	for _, term := range s.Terms {
		if term.Key.Value != spec.ReleaseAxis || !term.Accepts[c.older] || slices.ContainsFunc(term.Written, c.needsNoEdit) {
			continue
		}
		names := slices.DeleteFunc(slices.Clone(term.Written), func(w spec.Text) bool { return spec.IsRange(w.Value) })
		// A range that ends at the release before is meant to.
		namesOlder := slices.ContainsFunc(names, func(name spec.Text) bool { return name.Value == c.older })
		if !namesOlder && term.Accepts[c.newer] {
			continue
		}
		if !term.Accepts[c.newer] {
			note(&c.Left, term.Key.Pos, "this %s is for %s and not for %s", part, c.older, c.release)
			continue
		}
		added, _ := c.copyBeside(names)
		if _, shared := c.copies[added.Of]; !shared {
			c.copies[added.Of] = added
			note(&c.Done, added.Of, "added %s to this %s, which is for both %s and %s", c.release, part, c.older, c.newer)
		}
	}
	return true
}

// needsNoEdit is true of a range that holds the new release, and of a place, which moves on by itself.
func (c *cut) needsNoEdit(written spec.Text) bool {
	return spec.FollowsPlaces(written.Value) || c.order.InRange(written.Value, c.release)
}
