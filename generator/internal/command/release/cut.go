package release

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/command/pinedit"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/yamledit"
	"github.com/prowgrid/prowgrid/internal/english"
)

type cut struct {
	Edit
	release string
	order   spec.Releases
	// older and newer are the releases on either side of it. older is "" if there is none.
	older, newer string
	copies       map[diag.Pos]yamledit.Copy
}

// Cut adds a release to each release axis that has a trunk, and gives it the trunk's pins.
func Cut(files source.Files, s *spec.Spec, pins pin.Set, release string) (*Edit, error) {
	c := &cut{release: release, order: order(s), copies: map[diag.Pos]yamledit.Copy{}}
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
		if slices.ContainsFunc(axis.Names(), func(name string) bool { return slices.Contains(c.order.Trunks, name) }) {
			c.addToAxis(axis)
		}
	}
	if len(c.copies) == 0 {
		return nil, errors.New("there is no master to cut a release from; add `release: [master]` under axes")
	}
	// The axis goes first, since nothing may name a release that it lacks.
	onAxes := slices.SortedFunc(maps.Keys(c.copies), diag.Pos.Compare)
	c.older, c.newer = neighbours(c.order, existing, release)
	visitor{selector: c.addToSelector}.walk(s)
	if err := c.copyPins(files, pins); err != nil {
		return nil, err
	}
	// From the end, so that the positions of the rest stay true.
	positions := slices.SortedFunc(maps.Keys(c.copies), func(a, b diag.Pos) int { return b.Compare(a) })
	return &c.Edit, c.editEach(files, append(onAxes, positions...), func(file string, d *yamledit.Document) {
		for _, pos := range positions {
			if pos.File == file {
				d.Duplicate(c.copies[pos])
			}
		}
	})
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

// copyBeside models the release on its nearest neighbour among names, and keeps their order, be it up or down.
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
	return yamledit.Copy{Of: pos, Name: c.release, Before: before, Rewrite: renumber(model, c.release)}, model
}

// renumber rewrites one release's number, as in 1.37 and 1-37, to another's.
func renumber(from, to string) func(string) string {
	parts := strings.Split(regexp.QuoteMeta(from), `\.`)
	number := regexp.MustCompile(`(^|[^\d.])` + strings.Join(parts, `(\\?\.|-)`) + `\b`)
	return func(text string) string {
		// A lone number, or master, could stand for anything.
		if len(parts) == 1 {
			return text
		}
		return number.ReplaceAllStringFunc(text, func(found string) string {
			match := number.FindStringSubmatch(found)
			return match[1] + strings.ReplaceAll(to, ".", match[2])
		})
	}
}

func (c *cut) addToAxis(axis *spec.Axis) {
	var names []spec.Text
	for _, value := range axis.Values {
		names = append(names, value.Name)
	}
	added, modelName := c.copyBeside(names)
	model := axis.Values[slices.Index(axis.Names(), modelName)]
	if branch := model.Branch.Value; branch != "" && added.Rewrite(branch) == branch {
		added.Without = "branch"
	}
	c.copies[added.Of] = added
	if len(model.Body.Map())+len(model.Use)+len(model.Rules)+len(model.Only) == 0 {
		note(&c.Done, added.Of, "added %s to the release axis", c.release)
	} else {
		note(&c.Done, added.Of, "added %s to the release axis, with the settings of %s", c.release, modelName)
	}
}

// addToSelector adds the release to a list that has those on both sides of it: what held before it and holds after it holds for it too.
func (c *cut) addToSelector(s spec.Selector, part string, _ diag.Pos) bool {
	for _, term := range s.Terms {
		if term.Key.Value != spec.ReleaseAxis || !term.Accepts[c.older] || slices.ContainsFunc(term.Written, c.needsNoEdit) {
			continue
		}
		names := slices.DeleteFunc(slices.Clone(term.Written), func(w spec.Text) bool { return spec.IsRange(w.Value) })
		if !term.Accepts[c.newer] || len(names) == 0 {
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

func (c *cut) copyPins(files source.Files, pins pin.Set) error {
	name := pins.Path(c.release)
	trunk := c.order.Trunks[0]
	if slices.Contains(c.order.Trunks, spec.Master) {
		trunk = spec.Master
	}
	master := pins[trunk]
	if pins[c.release] != nil {
		note(&c.Left, diag.Pos{File: name}, "these pins were there already, so %s's were not copied", trunk)
		return nil
	}
	if master == nil {
		return nil
	}
	forked := pinedit.Fork(master, c.release)
	content, err := pinedit.Rewrite(files, master, forked)
	if err != nil {
		return err
	}
	c.put(name, content)
	note(&c.Done, diag.Pos{File: name}, "copied %s's %s", trunk, english.Count(len(master.Pins), "pin"))
	for pinName, state := range forked {
		pos := master.Pins[pinName].Image.Pos
		pos.File = name
		note(&c.Done, pos, "%s is %s", pinName, state.Image)
	}
	for _, lagging := range pinedit.Lagging(master, c.release) {
		pos := lagging.Image.Pos
		pos.File = name
		note(&c.Left, pos, "%s is still %s; once it has a version %s, run `prowgrid pin update %[1]s --release %[3]s`",
			lagging.Name, lagging.Image.Value, c.release)
	}
	return nil
}
