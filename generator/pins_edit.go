package generator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/command/pinedit"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/output"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// PinMove is a change to one pin.
type PinMove struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
	// FromFamily and ToFamily are set if the source changes too.
	FromFamily string `json:"fromFamily,omitempty"`
	ToFamily   string `json:"toFamily,omitempty"`
	// Jobs counts the jobs that use the pin.
	Jobs int `json:"jobs"`
}

// PinChanges is what a command changes in one release's pins.
type PinChanges struct {
	Release string    `json:"release"`
	File    string    `json:"file"`
	Moved   []PinMove `json:"moved"`
	// Skipped holds the pins that were set by hand, which have a reason, and those with no source.
	Skipped []Pin `json:"skipped"`
	// Held names the frozen releases that read a moved pin through masterPin, and keep its old image.
	Held     []string  `json:"held,omitempty"`
	Warnings *Problems `json:"-"`
}

// PinUpdate asks for pins to move to the newest images of their sources. The release defaults to master.
type PinUpdate struct {
	PinQuery
	// Family, if set, is followed from now on, each pin taking its own architecture's.
	Family string
	// Skip holds patterns of pins to leave where they are.
	Skip   []string
	DryRun bool
}

// UpdatePins moves pins, all or none. It changes the release's pin file and nothing else.
func UpdatePins(ctx context.Context, dir string, update PinUpdate) (*PinChanges, error) {
	var skipped []Pin
	changes, err := editPins(ctx, dir, update.Release, update.DryRun, func(release *pin.Release) (map[string]pinedit.State, error) {
		pins, err := update.pick(release)
		if err != nil {
			return nil, err
		}
		asking, cancel := context.WithTimeout(ctx, update.Timeout)
		defer cancel()
		problems := &diag.List{}
		states, err := pinedit.Newest(asking, pins, update.Family, problems)
		if err != nil {
			return nil, err
		}
		if _, err := outcome(source.Files{Dir: dir}, problems); err != nil {
			return nil, unchanged(err)
		}
		for _, p := range pins {
			if _, asked := states[p.Name]; !asked {
				skipped = append(skipped, exportPin(p))
			}
		}
		return states, nil
	})
	if err == nil {
		changes.Skipped = append(changes.Skipped, skipped...)
	}
	return changes, err
}

// pick lists the pins that match a pattern and are not skipped.
func (u PinUpdate) pick(release *pin.Release) ([]*pin.Pin, error) {
	pins, err := pinedit.Select([]*pin.Release{release}, u.Patterns)
	if err != nil || len(u.Skip) == 0 {
		return pins, err
	}
	skipped, err := pinedit.Select([]*pin.Release{release}, u.Skip)
	return slices.DeleteFunc(pins, func(p *pin.Pin) bool { return slices.Contains(skipped, p) }), err
}

// ErrNeedsReason refuses to set a pin of a frozen release without saying why.
var ErrNeedsReason = errors.New("a release is frozen, so setting one of its pins needs a reason")

// SetPin gives a pin an image. With a reason, UpdatePins leaves the pin alone from then on; only master may go without one.
func SetPin(ctx context.Context, dir string, set Pin) (*PinChanges, error) {
	set.Reason = strings.TrimSpace(set.Reason)
	if set.Reason == "" && !spec.IsTrunkName(cmp.Or(set.Release, Master)) {
		return nil, ErrNeedsReason
	}
	if set.Image == "" || strings.ContainsFunc(set.Image, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }) {
		return nil, fmt.Errorf("%q cannot name an image", set.Image)
	}
	return editPins(ctx, dir, set.Release, false, func(release *pin.Release) (map[string]pinedit.State, error) {
		if release.Pins[set.Name] == nil && !isMissingPin(dir, release.Name, set.Name) {
			hint := diag.Suggestion(set.Name, release.Names())
			return nil, fmt.Errorf("%s has no pin %q, and no job asks for one; %s", release.File, set.Name, hint)
		}
		state := pinedit.StateOf(release.Pins[set.Name])
		state.Image = set.Image
		state.Reason = set.Reason
		return map[string]pinedit.State{set.Name: state}, nil
	})
}

// isMissingPin tells a pin that a job lacks from a misspelt name.
func isMissingPin(dir, release, name string) bool {
	return slices.ContainsFunc(build.Make(source.Files{Dir: dir}, build.Options{}).Problems.Sorted(), func(p diag.Problem) bool {
		return p.Fault == pin.Missing(release, name)
	})
}

func unchanged(err error) error { return fmt.Errorf("%w; nothing was changed", err) }

// A pinChooser says which states a release's pins should have.
type pinChooser func(*pin.Release) (map[string]pinedit.State, error)

// editPins brings a release's pins into the states that choose gives, once the jobs that result have passed their checks.
func editPins(ctx context.Context, dir, name string, dryRun bool, choose pinChooser) (*PinChanges, error) {
	unlock, err := output.Lock(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	files := source.Files{Dir: dir}
	releases, err := loadPins(files, cmp.Or(name, Master))
	if err != nil {
		return nil, err
	}
	release := releases[0]
	states, err := choose(release)
	if err != nil {
		return nil, err
	}
	// Look-ups take a while, and an editor does not honour the lock.
	releases, err = loadPins(files, release.Name)
	if err != nil {
		return nil, err
	}
	for name := range states {
		if pinedit.StateOf(releases[0].Pins[name]) != pinedit.StateOf(release.Pins[name]) {
			return nil, unchanged(fmt.Errorf("the pin %s was edited while the command ran", name))
		}
	}
	content, err := pinedit.Rewrite(files, releases[0], states)
	if err != nil {
		return nil, unchanged(err)
	}
	edited := map[string][]byte{release.File: content}
	if held := build.Make(files, build.Options{}).LockWithMasterPins(); held != nil {
		edited[lock.File] = held
	}
	plan := build.Make(source.Files{Dir: dir, Overlay: edited}, build.Options{})
	changes := &PinChanges{Release: release.Name, File: release.File, Moved: pinMoves(release, states, plan), Skipped: []Pin{}}
	if len(changes.Moved) == 0 {
		return changes, nil
	}
	changes.Held = heldReleases(plan, changes)
	changes.Warnings, err = checkPinEdit(plan, release.File)
	if err != nil {
		return nil, unchanged(err)
	}
	if dryRun {
		return changes, nil
	}
	return changes, applyInOrder(ctx, dir, plan.Files.Overlay, []string{lock.File, release.File}, nil)
}

func pinMoves(release *pin.Release, states map[string]pinedit.State, plan *build.Plan) []PinMove {
	moves := []PinMove{}
	for name, to := range states {
		from := pinedit.StateOf(release.Pins[name])
		if from == to {
			continue
		}
		move := PinMove{Name: name, From: from.Image, To: to.Image}
		if from.Family != to.Family {
			move.FromFamily, move.ToFamily = from.Family, to.Family
		}
		moved := plan.Pins[release.Name].Pins[name]
		move.Jobs = len(slices.DeleteFunc(slices.Clone(plan.Jobs), func(j *job.Job) bool { return !slices.Contains(j.Pins, moved) }))
		moves = append(moves, move)
	}
	slices.SortFunc(moves, func(a, b PinMove) int { return cmp.Compare(a.Name, b.Name) })
	return moves
}

func heldReleases(plan *build.Plan, changes *PinChanges) []string {
	var releases []string
	for held, image := range plan.Lock.MasterPins {
		staysBehind := func(move PinMove) bool { return move.Name == held.Name && move.To != image.Value }
		if changes.Release == plan.Spec.Trunk() && slices.ContainsFunc(changes.Moved, staysBehind) {
			releases = append(releases, held.Release)
		}
	}
	slices.SortFunc(releases, spec.CompareReleases)
	return slices.Compact(releases)
}

// checkPinEdit refuses an edit that breaks a project. In one that is broken already, a pin may be part of the cure,
// so only new faults in the edited file count. It returns that file's warnings.
func checkPinEdit(after *build.Plan, file string) (*Problems, error) {
	if err := after.Check(); err != nil {
		return nil, err
	}
	var known []diag.Problem
	if after.Problems.Errors() > 0 {
		before := build.Make(source.Files{Dir: after.Files.Dir}, build.Options{})
		if err := before.Check(); err != nil {
			return nil, err
		}
		known = slices.DeleteFunc(before.Problems.Sorted(), func(p diag.Problem) bool { return p.Warning })
	}
	problems := &diag.List{}
	for _, p := range after.Problems.Sorted() {
		isNew := !slices.ContainsFunc(known, func(k diag.Problem) bool { return k.Pos.File == p.Pos.File && k.Message == p.Message })
		if isNew && (p.Pos.File == file || len(known) == 0 && !p.Warning) {
			problems.Add(p)
		}
	}
	return outcome(after.Files, problems)
}

// applyInOrder writes edited input files in the order given, then generated ones, all or nothing.
func applyInOrder(ctx context.Context, dir string, inputs map[string][]byte, order []string, generated []output.Change) error {
	changes, err := output.Changes(dir, inputs)
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return unchanged(err)
	}
	slices.SortFunc(changes, func(a, b output.Change) int { return slices.Index(order, a.Name) - slices.Index(order, b.Name) })
	return output.Apply(dir, append(changes, generated...))
}
