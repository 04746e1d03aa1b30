package release

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/pin"
	"github.com/prowgrid/prowgrid/generator/internal/pinedit"
	"github.com/prowgrid/prowgrid/generator/internal/source"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/yamledit"
)

type cut struct {
	Edit
	release string
	// older and newer are the releases on either side of it. older is "" if there is none.
	older, newer string
	copies       map[diag.Pos]yamledit.Copy
}

// Cut adds a release to each release axis that has master, and gives it master's pins.
func Cut(files source.Files, s *spec.Spec, pins pin.Set, release string) (*Edit, error) {
	if !spec.IsRelease(release) || release == spec.Master {
		return nil, fmt.Errorf("%q cannot name a new release; use a number such as 1.38", release)
	}
	c := &cut{release: release, copies: map[diag.Pos]yamledit.Copy{}}
	var existing []string
	for _, axis := range releaseAxes(s) {
		if i := slices.Index(axis.Names(), release); i >= 0 {
			return nil, fmt.Errorf("%s: the release %s exists already", axis.Values[i].Name.Pos, release)
		}
		if existing = append(existing, axis.Names()...); slices.Contains(axis.Names(), spec.Master) {
			c.addToAxis(axis)
		}
	}
	if len(c.copies) == 0 {
		return nil, errors.New("there is no master to cut a release from; add `release: [master]` under axes")
	}
	if err := checkForm(release, existing); err != nil {
		return nil, err
	}
	// The axis goes first, since nothing may name a release that it lacks.
	onAxes := slices.SortedFunc(maps.Keys(c.copies), diag.Pos.Compare)
	c.older, c.newer = neighbours(existing, release)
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

// checkForm refuses 1.38.0 or 138 beside 1.37, since its jobs would follow a branch that is never made.
func checkForm(release string, existing []string) error {
	numbered := slices.DeleteFunc(slices.Clone(existing), func(name string) bool { return name == spec.Master })
	if len(numbered) == 0 || slices.ContainsFunc(numbered, func(name string) bool { return strings.Count(name, ".") == strings.Count(release, ".") }) {
		return nil
	}
	return fmt.Errorf("%q cannot name a new release; give it as many parts as %s has", release, slices.MaxFunc(numbered, spec.CompareReleases))
}

func neighbours(releases []string, release string) (older, newer string) {
	for _, other := range slices.SortedFunc(slices.Values(releases), spec.CompareReleases) {
		if spec.CompareReleases(other, release) > 0 {
			return older, other
		}
		older = other
	}
	return older, ""
}

// copyBeside models the release on its nearest neighbour among names, and keeps their order, be it up or down.
func (c *cut) copyBeside(names []spec.Text) (yamledit.Copy, string) {
	var releases []string
	for _, name := range names {
		releases = append(releases, name.Value)
	}
	model, newer := neighbours(releases, c.release)
	downwards := spec.CompareReleases(releases[0], releases[len(releases)-1]) >= 0
	before := downwards
	if model == "" {
		model, before = newer, !downwards
	}
	return yamledit.Copy{Of: names[slices.Index(releases, model)].Pos, Name: c.release, Before: before, Rewrite: renumber(model, c.release)}, model
}

// renumber rewrites one release's number, as in 1.37 and 1-37, to another's.
func renumber(from, to string) func(string) string {
	parts := strings.Split(from, ".")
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
		if term.Key.Value != spec.ReleaseAxis || !term.Accepts[c.older] || slices.ContainsFunc(term.Written, func(w spec.Text) bool { return inRange(w, c.release) }) {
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

func inRange(written spec.Text, release string) bool {
	inside, _ := spec.InRange(written.Value, release)
	return inside
}

func (c *cut) copyPins(files source.Files, pins pin.Set) error {
	name, master := pins.Path(c.release), pins[spec.Master]
	if pins[c.release] != nil {
		note(&c.Left, diag.Pos{File: name}, "these pins were there already, so master's were not copied")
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
	note(&c.Done, diag.Pos{File: name}, "copied master's %s", diag.Count(len(master.Pins), "pin"))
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
