package generator_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/prowgrid/prowgrid/generator"
	"github.com/prowgrid/prowgrid/internal/cloudtest"
)

const masterPins = "matrix/pins/master.yaml"

// pinnedProject has master and 1.37, cut from it, and a cloud that has moved on since. Its images are made up.
func pinnedProject(t *testing.T) (fixture, *cloudtest.Cloud) {
	cloud := &cloudtest.Cloud{}
	for i, name := range []string{"os-1-a", "os-1-b", "os-2-a", "os-arm64-1-a", "os-arm64-2-a"} {
		cloud.GCE = append(cloud.GCE, cloudtest.GCEImage{Project: "p", Family: name[:len(name)-2], Name: name,
			Created: time.Unix(int64(i), 0)})
	}
	cloud.Use(t)
	for _, tag := range []string{"v1-master", "v2-master", "v1-1.37", "v3-1.37"} {
		cloud.Push(t, "team/tool:"+tag, time.Unix(0, 0))
	}
	f := newFixture(t, strings.ReplaceAll(`axes:
  os: [amd64, arm64]
  release: [master]
grids:
  g: {use: base, periodic: {every: 8h}, vars: {note: '{{pin "gce/os" .os}}'}}
-- matrix/pins/master.yaml --
pins:
  gce/os/amd64:
    image: os-1-a  # see the release notes
    source: {gce: {project: p, family: os-1}}
  gce/os/arm64:
    image: "os-arm64-1-a"
    source: {gce: {project: p, family: os-arm64-1}}
  tool:
    image: HOST/team/tool:v1-master
    source: {registry: {repository: "HOST/team/tool", tag: -master$}}
  spare: {image: some-image-1}
`, "HOST", cloud.Host())+releaseTemplate)
	f.cut("1.37")
	f.generate()
	return f, cloud
}

func (f fixture) pinUpdate(release, family string, patterns ...string) func() (*generator.PinChanges, error) {
	return func() (*generator.PinChanges, error) {
		query := generator.PinQuery{Patterns: patterns, Release: release, Timeout: 5 * time.Minute}
		return generator.UpdatePins(f.t.Context(), f.dir, generator.PinUpdate{PinQuery: query, Family: family})
	}
}

func (f fixture) pinSet(release, name, image, reason string) func() (*generator.PinChanges, error) {
	return func() (*generator.PinChanges, error) {
		return generator.SetPin(f.t.Context(), f.dir, generator.Pin{Name: name, Release: release, Image: image, Reason: reason})
	}
}

// changesOnly holds that a command makes these replacements in one file, and no other change anywhere.
func (f fixture) changesOnly(command func() (*generator.PinChanges, error), file string, oldNew ...string) {
	f.t.Helper()
	want := f.snapshot(".")
	want[file] = strings.NewReplacer(oldNew...).Replace(want[file])
	_, err := command()
	f.must(err)
	assertSame(f.t, want, f.snapshot("."))
}

func TestUpdateMovesOnlyMasterUnlessAReleaseIsNamed(t *testing.T) {
	f, _ := pinnedProject(t)
	before := f.jobs()
	f.changesOnly(f.pinUpdate("", ""), masterPins, "os-1-a", "os-1-b", "v1-master", "v2-master")
	for name, job := range f.jobs() {
		if moved := !cmp.Equal(job, before[name]); moved != strings.HasSuffix(name, "-master") {
			t.Errorf("%s: moved is %v", name, moved)
		}
	}
	f.changesOnly(f.pinUpdate("1.37", "", "tool"), "matrix/pins/1.37.yaml", "v1-1.37", "v3-1.37")
}

func TestMovingAnOSLeavesAnOldReleaseOnItsFamily(t *testing.T) {
	f, _ := pinnedProject(t)
	f.changesOnly(f.pinUpdate("", "os-2", "gce/os"), masterPins, "os-1", "os-2", "os-arm64-1", "os-arm64-2")
	f.changesOnly(f.pinUpdate("1.37", "", "gce"), "matrix/pins/1.37.yaml", "os-1-a", "os-1-b")
}

func TestAPinSetByHandStays(t *testing.T) {
	f, _ := pinnedProject(t)
	const old, source = "matrix/pins/1.37.yaml", "family: os-1}}\n"
	failsWhole(f, f.pinSet("1.37", "gce/os/amd64", "os-1-z", " "), "needs a reason")
	f.changesOnly(f.pinSet("1.37", "gce/os/amd64", "os-1-z", "renamed: #1"), old, "os-1-a", "os-1-z", source,
		source+"    reason: 'renamed: #1'\n")
	f.changesOnly(f.pinUpdate("1.37", "", "gce"), old)
	failsWhole(f, f.pinUpdate("1.37", "os-2", "gce"), "was set by hand")

	// On master, setting it again without a reason lets it go.
	f.changesOnly(f.pinSet("", "gce/os/amd64", "os-1-a", "held"), masterPins, source, source+"    reason: held\n")
	f.changesOnly(f.pinUpdate("", "", "gce"), masterPins)
	f.changesOnly(f.pinSet("", "gce/os/amd64", "os-1-a", ""), masterPins, "    reason: held\n", "")
}

func TestSetAddsAPinThatAJobLacks(t *testing.T) {
	f, _ := pinnedProject(t)
	f.edit("matrix/grid.yaml", "arm64]", "arm64, riscv]")
	f.changesOnly(f.pinSet("", "gce/os/riscv", "os-r-1", ""), masterPins, "some-image-1}\n",
		"some-image-1}\n  gce/os/riscv:\n    image: os-r-1\n")
}

func TestRefusedPinCommandsChangeNothing(t *testing.T) {
	f, cloud := pinnedProject(t)
	failsWhole(f, f.pinSet("1.37", "gce/os/amd64", "os-1", "why"), "can move: it is an image family")
	failsWhole(f, f.pinSet("", "tools", "x", ""), `did you mean "tool"?`)
	failsWhole(f, f.pinSet("", "tool", "a\nb", ""), "cannot name an image")
	failsWhole(f, f.pinSet("1.3", "tool", "x", "why"), `the release "1.3" has no pins`)
	failsWhole(f, f.pinUpdate("", "", "ec2"), `no pin matches "ec2"`)
	failsWhole(f, f.pinUpdate("", "", "["), "cannot read the pattern")
	failsWhole(f, f.pinUpdate("", "os-2", "gce", "tool"), "differ in more than the architecture")
	failsWhole(f, f.pinUpdate("", "os-2", "spare"), "has no source")
	failsWhole(f, f.pinUpdate("", "os-3", "gce"), "master.yaml:4:5: cannot update gce/os/amd64: the family os-3 of p has no image",
		"os-arm64-3")

	// One failure keeps the other pins where they are too.
	cloud.GCE = cloud.GCE[:3]
	failsWhole(f, f.pinUpdate("", ""), "cannot update gce/os/arm64", "nothing was changed",
		"to move the other pins, add --skip gce/os/arm64")
	cloud.Refuse = 403
	failsWhole(f, f.pinUpdate("", ""), "master.yaml:10:5: cannot update tool: the registry", "Compute Engine denied access (403")

	f.edit(masterPins, "image: os-1-a", "image: &shared os-1-a")
	f.edit(masterPins, "some-image-1", "*shared")
	failsWhole(f, f.pinSet("", "gce/os/amd64", "os-1-b", ""), "the pin spare shares a value")
}

func TestCheckTellsGoneDeprecatedAndUnaskedApart(t *testing.T) {
	f, cloud := pinnedProject(t)
	check := func(allowDeprecated bool, patterns ...string) (map[string]string, error) {
		report, err := generator.CheckPins(t.Context(), f.dir, generator.PinQuery{Patterns: patterns, Timeout: 5 * time.Minute},
			allowDeprecated)
		statuses := map[string]string{}
		for _, pin := range report.Pins {
			statuses[pin.Name] = pin.Status
		}
		return statuses, err
	}
	asked := cloud.Requests()
	statuses, err := check(false)
	f.must(err)
	if got := slices.Sorted(maps.Values(statuses)); !slices.Equal(got,
		[]string{"no-source", "ok", "ok", "ok"}) || cloud.Requests()-asked != 4 {
		t.Errorf("got %v in %d requests, want each of four images asked about once", statuses, cloud.Requests()-asked)
	}

	cloud.GCE[0].State, cloud.GCE = "DEPRECATED", cloud.GCE[:3]
	failsWhole(f, func() (_ bool, err error) { statuses, err = check(false); return },
		"master.yaml:3:12: gce/os/amd64: os-1-a is deprecated", "1.37.yaml:6:12: gce/os/arm64: os-arm64-1-a is gone (404")
	if statuses["gce/os/amd64"] != "deprecated" || statuses["gce/os/arm64"] != "gone" {
		t.Errorf("got %v", statuses)
	}
	_, err = check(true, "gce/os/amd64")
	f.must(err)

	cloud.Refuse = 500
	failsWhole(f, func() (_ bool, err error) { statuses, err = check(true, "gce"); return },
		"could not ask about gce/os/amd64: Compute Engine answered with an error (500")
	if statuses["gce/os/arm64"] != "could-not-ask" {
		t.Errorf("got %v", statuses)
	}
}

func TestSkipMovesTheRestWhenAFamilyIsGone(t *testing.T) {
	f, cloud := pinnedProject(t)
	cloud.GCE = cloud.GCE[:3]
	f.changesOnly(func() (*generator.PinChanges, error) {
		update := generator.PinUpdate{PinQuery: generator.PinQuery{Timeout: 5 * time.Minute}, Skip: []string{"gce/os/arm64"}}
		return generator.UpdatePins(t.Context(), f.dir, update)
	}, masterPins, "os-1-a", "os-1-b", "v1-master", "v2-master")
}

func TestRuntimePinsFollowTheirProjectsTags(t *testing.T) {
	cloud := (&cloudtest.Cloud{Tags: map[string][]string{
		"own":      {"v2.1.9", "v2.1.10", "v2.1.11-rc.1", "v2.2.0", "v2.10.0", "api/v2.1.99"},
		"lockstep": {"v1.36.0", "v1.36.1", "v1.37.0-beta.0"},
	}}).Use(t)
	f := newFixture(t, strings.ReplaceAll(`axes:
  os: [own, lockstep]
  release: [master]
grids:
  g: {use: base, periodic: {every: 8h}, vars: {note: '{{pin .os}}'}}
-- matrix/pins/master.yaml --
pins:
  own: {version: 2.1.9, source: {git: {repository: "HOST/own", series: 2.1}}}
  lockstep: {version: v1.36.0, source: {git: {repository: "HOST/lockstep", series: release}}}
  tool: {image: "example.com/tool:v1-master"}
`, "HOST/", cloud.Repository(""))+releaseTemplate)
	check := func() (*generator.PinReport, error) {
		return generator.CheckPins(t.Context(), f.dir,
			generator.PinQuery{Patterns: []string{"own", "lockstep"}, Timeout: 5 * time.Minute}, false)
	}
	f.changesOnly(f.pinUpdate("", ""), masterPins, "2.1.9", "2.1.10", "v1.36.0", "v1.36.1")

	const branchPins = "matrix/pins/1.37.yaml"
	if left := strings.Join(f.cut("1.37").Left, "\n"); !strings.Contains(left, "prowgrid pin update lockstep --release 1.37") {
		t.Errorf("the cut does not point out the pin that lags: %s", left)
	}
	f.changesOnly(f.pinUpdate("1.37", ""), branchPins)
	_, err := check()
	f.must(err)

	cloud.Tags["lockstep"] = append(cloud.Tags["lockstep"], "v1.37.0", "v1.38.0")
	failsWhole(f, check, "1.37.yaml:3:23: lockstep: v1.36.1 is deprecated in favour of 1.37.0")
	f.changesOnly(f.pinUpdate("1.37", ""), branchPins, "v1.36.1", "v1.37.0")
	f.changesOnly(f.pinUpdate("", ""), masterPins, "v1.36.1", "v1.38.0")
	f.changesOnly(f.pinUpdate("", "2.2", "own"), masterPins, "2.1.10", "2.2.0", "series: 2.1", "series: 2.2")
	failsWhole(f, f.pinUpdate("", "3", "own"), "no tag is a final version of the series 3")
	failsWhole(f, f.pinSet("1.37", "own", "2.1", "why"), "it is not a whole version")

	cloud.Tags["own"] = nil
	failsWhole(f, check, "2.2.0 is gone")
	cloud.Refuse = 403
	failsWhole(f, check, "could not ask about own: git cannot list the tags of")
	f.edit(masterPins, cloud.Repository("own"), "cri-o/cri-o")
	f.refuses(`repository cannot be "cri-o/cri-o"`)
}
