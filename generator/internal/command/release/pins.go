package release

import (
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/command/pinedit"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/english"
)

func (c *cut) copyPins(pins pin.Set) error {
	name := pins.Path(c.release)
	trunk := c.trunk()
	master := pins[trunk]
	if pins[c.release] != nil {
		note(&c.Left, diag.Pos{File: name}, "these pins were there already, so %s's were not copied", trunk)
		return nil
	}
	if master == nil {
		return nil
	}
	forked := pinedit.Fork(master, c.release)
	maps.DeleteFunc(forked, func(name string, _ pinedit.State) bool { return !c.isBuiltForEachRelease(name, pins[c.older]) })
	content, err := pinedit.Rewrite(c.files, master, forked)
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

// isBuiltForEachRelease goes by the release before. etcd's 3.6 runs in kubekins-e2e:...-master, and there is no ...-3.7 to move to.
func (c *cut) isBuiltForEachRelease(name string, older *pin.Release) bool {
	hasOwnNumber := func(name string) bool { return strings.Contains(older.Pins[name].Image.Value, "-"+c.older) }
	switch {
	case older == nil:
		return true
	case older.Pins[name] == nil:
		return slices.ContainsFunc(older.Names(), hasOwnNumber)
	}
	return hasOwnNumber(name)
}

// borrowPins serves the jobs that only branches have: a pin that they read, and that master lacks, comes from the release before.
func (c *cut) borrowPins(pins pin.Set) error {
	older := pins[c.older]
	isLacking := func(name string) bool { return !slices.Contains(pins[c.trunk()].Names(), name) }
	if pins[c.release] != nil || !slices.ContainsFunc(older.Names(), isLacking) {
		return nil
	}
	name := pins.Path(c.release)
	files := c.files
	files.Overlay = maps.Clone(c.Files)
	if files.Overlay[name] == nil {
		files.Overlay[name] = []byte("apiVersion: " + spec.APIVersion + "\npins: {}\n")
	}
	plan := build.Make(files, build.Options{})
	problems := plan.Problems.Sorted()
	borrowed := map[string]pinedit.State{}
	for _, pinName := range older.Names() {
		isMissing := func(p diag.Problem) bool { return p.Fault == pin.Missing(c.release, pinName) }
		if p := older.Pins[pinName]; slices.ContainsFunc(problems, isMissing) {
			image := p.Image.Value
			if start, endsSo := strings.CutSuffix(image, "-"+c.older); endsSo {
				image = start + "-" + c.release
			}
			borrowed[pinName] = pinedit.State{Image: image}
			note(&c.Done, diag.Pos{File: name}, "%s is %s, after %s's, since %s has no such pin", pinName, image, c.older, c.trunk())
		}
	}
	if len(borrowed) == 0 {
		return nil
	}
	content, err := pinedit.Rewrite(files, plan.Pins[c.release], borrowed)
	c.put(name, content)
	return err
}

func (c *cut) trunk() string {
	if slices.Contains(c.order.Trunks, spec.Master) {
		return spec.Master
	}
	return c.order.Trunks[0]
}
