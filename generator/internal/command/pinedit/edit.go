// Package pinedit moves pins: it asks their sources, and rewrites their files in place. It writes nothing to disk.
package pinedit

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin/provider"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/yamledit"
)

// State is what a command can change of a pin.
type State struct {
	Image, Reason string
	// Family is the part of the source that names a line of images: a family, parameter, name pattern, tag pattern, series or branch.
	Family string
}

// StateOf reads a pin. A nil pin has the zero state.
func StateOf(p *pin.Pin) State {
	if p == nil {
		return State{}
	}
	return State{Image: p.Image.Value, Reason: p.Reason.Value, Family: p.Source.Family().Text.Value}
}

// Rewrite returns a release's file with the named pins in their wanted states, and the others as they were.
func Rewrite(files source.Files, release *pin.Release, wanted map[string]State) ([]byte, error) {
	document := yamledit.Open(files, release.File)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		state := wanted[name]
		p := release.Pins[name]
		was := StateOf(p)
		if state.Image != was.Image {
			document.Set(state.Image, "pins", name, p.ValueKey(state.Image))
		}
		if state.Family != was.Family {
			document.Set(state.Family, "pins", name, "source", p.Source.Kind().Key(), p.Source.Family().Key)
		}
		if state.Reason == "" && was.Reason != "" {
			document.Unset("pins", name, "reason")
		} else if state.Reason != was.Reason {
			document.Set(state.Reason, "pins", name, "reason")
		}
	}
	content, err := document.Bytes()
	if err != nil {
		return nil, err
	}
	files.Overlay = map[string][]byte{release.File: content}
	result := pin.Load(files, &diag.List{})[release.Name]
	for _, name := range result.Names() {
		want, changed := wanted[name]
		if !changed {
			want = StateOf(release.Pins[name])
		}
		if StateOf(result.Pins[name]) != want {
			return nil, fmt.Errorf("%s: the pin %s shares a value with another through a YAML anchor, and they would now differ; "+
				"write each out in full", result.Pins[name].Pos, name)
		}
	}
	return content, nil
}

// Select lists the pins that match any of the patterns, or all if there are none.
// A pattern may hold wildcards, and also matches the pins below it: gce/cos matches gce/cos/arm64.
func Select(releases []*pin.Release, patterns []string) ([]*pin.Pin, error) {
	var all []*pin.Pin
	var names []string
	for _, release := range releases {
		for _, name := range release.Names() {
			all = append(all, release.Pins[name])
			names = append(names, name)
		}
	}
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, fmt.Errorf("cannot read the pattern %q: use *, ? and [a-z] as in a shell", pattern)
		}
		if !slices.ContainsFunc(names, func(name string) bool { return matches(pattern, name) }) {
			return nil, fmt.Errorf("no pin matches %q; %s", pattern, diag.Suggestion(pattern, names))
		}
	}
	return slices.DeleteFunc(all, func(p *pin.Pin) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, p.Name) })
	}), nil
}

// matches reports whether a glob matches a pin's name or its leading parts: gce/* matches gce/cos/amd64.
func matches(pattern, name string) bool {
	pattern = strings.TrimSuffix(pattern, "/")
	parts := strings.Split(name, "/")
	depth := min(len(parts), strings.Count(pattern, "/")+1)
	matched, _ := path.Match(pattern, strings.Join(parts[:depth], "/"))
	return matched
}

// Fork gives the pins of master that must differ in a release cut from it: a tag's -master becomes -RELEASE, in the source too.
func Fork(master *pin.Release, release string) map[string]State {
	forked := map[string]State{}
	for name, p := range master.Pins {
		state := StateOf(p)
		state.Image = provider.ForkTag(state.Image, release)
		if kind := p.Source.Kind(); kind != nil {
			state.Image, state.Family = kind.Fork(state.Image, state.Family, release)
		}
		if state != StateOf(p) {
			forked[name] = state
		}
	}
	return forked
}

// Lagging lists master's pins that follow the release's number, and are not at this release's yet.
func Lagging(master *pin.Release, release string) []*pin.Pin {
	var lagging []*pin.Pin
	for _, name := range master.Names() {
		p := master.Pins[name]
		kind := p.Source.Kind()
		if kind != nil && kind.FollowsRelease() && !strings.HasPrefix(strings.TrimPrefix(p.Image.Value, "v"), release+".") {
			lagging = append(lagging, p)
		}
	}
	return lagging
}
