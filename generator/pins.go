package generator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/command/pinedit"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// Master is the release that follows the main branch. All others are frozen.
const Master = spec.Master

// Pin is one release's pin.
type Pin struct {
	Name    string `json:"name"`
	Release string `json:"release"`
	Image   string `json:"image"`
	// Reason is why the image was set by hand.
	Reason string `json:"reason,omitempty"`
	File   string `json:"file"`
	Line   int    `json:"line"`
}

func exportPin(p *pin.Pin) Pin {
	return Pin{p.Name, p.Release, p.Image.Value, p.Reason.Value, p.Pos.File, int(p.Image.Pos.Line)}
}

// UsedPin is a pin with the jobs that use it.
type UsedPin struct {
	Pin
	Jobs []string `json:"jobs"`
}

// PinListing is every pin. Releases are newest first, and Pins follow them, each release's by name.
type PinListing struct {
	Releases []string  `json:"releases"`
	Pins     []UsedPin `json:"pins"`
}

// Pins lists the pins that match any of the patterns, or all.
func (p *Project) Pins(patterns []string) (PinListing, error) {
	listing := PinListing{Releases: []string{}, Pins: []UsedPin{}}
	releases := newestFirst(p.plan.Pins)
	pins, err := pinedit.Select(releases, patterns)
	if err != nil {
		return listing, err
	}
	users := map[*pin.Pin][]string{}
	for _, j := range p.plan.Jobs {
		for _, used := range j.Pins {
			users[used] = append(users[used], j.Name)
		}
	}
	for _, release := range releases {
		listing.Releases = append(listing.Releases, release.Name)
	}
	for _, each := range pins {
		listing.Pins = append(listing.Pins, UsedPin{exportPin(each), append([]string{}, users[each]...)})
	}
	return listing, nil
}

func newestFirst(set pin.Set) []*pin.Release {
	return slices.SortedFunc(maps.Values(set), func(a, b *pin.Release) int { return spec.CompareReleases(b.Name, a.Name) })
}

// PinQuery picks pins to ask their sources about.
type PinQuery struct {
	// Patterns match names, with wildcards, or the start of names up to a slash. None picks every pin.
	Patterns []string
	Release  string
	// Timeout bounds all the look-ups together.
	Timeout time.Duration
}

// loadPins reads the pins of one release, or of all if it is "".
func loadPins(files source.Files, release string) ([]*pin.Release, error) {
	problems := &diag.List{}
	set := pin.Load(files, problems)
	if _, err := outcome(files, problems); err != nil {
		return nil, err
	}
	if release == spec.Master && set[release] == nil && set[spec.Main] != nil {
		release = spec.Main
	}
	switch {
	case len(set) == 0:
		return nil, fmt.Errorf("there are no pins in %s", files.Path(pin.Dir))
	case release == "":
		return newestFirst(set), nil
	case set[release] == nil:
		return nil, fmt.Errorf("the release %q has no pins; these have: %s", release, strings.Join(slices.Sorted(maps.Keys(set)), ", "))
	}
	return []*pin.Release{set[release]}, nil
}

// CheckedPin is a pin with what its provider says of its image.
type CheckedPin struct {
	Pin
	// Status is ok, gone, deprecated, could-not-ask or no-source.
	Status string `json:"status"`
	Detail string `json:"detail,omitempty"`
}

// PinReport is the outcome of CheckPins.
type PinReport struct {
	Pins     []CheckedPin `json:"pins"`
	Warnings *Problems    `json:"-"`
}

// CheckPins asks whether each image is still there, in every release unless the query names one.
// Pins that fail give both a report and an error. With allowDeprecated, a deprecated image is only a warning.
func CheckPins(ctx context.Context, dir string, query PinQuery, allowDeprecated bool) (*PinReport, error) {
	files := source.Files{Dir: dir}
	releases, err := loadPins(files, query.Release)
	if err != nil {
		return nil, err
	}
	pins, err := pinedit.Select(releases, query.Patterns)
	if err != nil {
		return nil, err
	}
	asking, cancel := context.WithTimeout(ctx, query.Timeout)
	defer cancel()
	report := &PinReport{Pins: []CheckedPin{}}
	problems := &diag.List{}
	for i, standing := range pinedit.Check(asking, pins) {
		p := pins[i]
		report.Pins = append(report.Pins, CheckedPin{exportPin(p), string(standing.Status), standing.Detail})
		problem := diag.Error(p.Image.Pos, diag.CheckPin, "%s: %s", p.Name, standing.Detail)
		switch standing.Status {
		case pinedit.OK:
			continue
		case pinedit.Unasked, pinedit.NoSource:
			problem.Message = fmt.Sprintf("could not ask about %s: %s", p.Name, standing.Detail)
			problem.Warning = standing.Status == pinedit.NoSource
		case pinedit.Gone, pinedit.Deprecated:
			problem = problem.Hintf("move it with `prowgrid pin update %s --release %s`, or with pin set", p.Name, p.Release)
			problem.Warning = allowDeprecated && standing.Status == pinedit.Deprecated
		}
		problems.Add(problem)
	}
	if ctx.Err() != nil {
		return nil, errors.New("the look-ups were interrupted")
	}
	report.Warnings, err = outcome(files, problems)
	return report, err
}
