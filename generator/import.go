package generator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/command/importer"
	"github.com/prowgrid/prowgrid/generator/internal/output"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// Imported is what Import added to a project.
type Imported struct {
	Written []string
	// Warnings list the drift that was waived, and what was left out.
	Warnings *Problems
	// Skipped has a line for each covered job, and Changes one for each field that Every or Kubetest2 changed.
	Skipped, Changes []string
	// Summary says, in a few lines, what was imported and what to do next.
	Summary string
}

// ImportOptions change what is imported, and how.
type ImportOptions = importer.Options

var importAxis = regexp.MustCompile(`^([A-Za-z](?:\w*[A-Za-z0-9])?)=(\w[\w.+-]*(?:, *\w[\w.+-]*)*)$`)

// ParseImportAxes reads texts of the form NAME=V1,V2.
func ParseImportAxes(texts []string) ([]importer.Axis, error) {
	var axes []importer.Axis
	for _, text := range texts {
		match := importAxis.FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("cannot read %q; write NAME=V1,V2, such as cni=calico,cilium, with no dash in the name", text)
		}
		axis := importer.Axis{Name: match[1], Values: strings.Fields(strings.ReplaceAll(match[2], ",", " "))}
		switch {
		case slices.Contains(spec.Builtins, axis.Name) || axis.Name == "name":
			return nil, fmt.Errorf("%s is built in, and cannot name an axis", axis.Name)
		case slices.ContainsFunc(axes, func(other importer.Axis) bool { return other.Name == axis.Name }):
			return nil, fmt.Errorf("%s is given twice; list all its values once", axis.Name)
		}
		axes = append(axes, axis)
	}
	return axes, nil
}

// Import adds to the project in dir a spec that gives the same jobs as some hand-written files, or folders of them.
// It only adds files and pins, and none unless Prow reads the same jobs from the spec's output as from the originals.
func Import(ctx context.Context, dir string, paths []string, options ImportOptions) (*Imported, error) {
	if len(paths) == 0 {
		return nil, errors.New("name the job files to import")
	}
	unlock, err := output.LockNew(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if options.SkipCovered && !HasSpec(dir) {
		return nil, errors.New("--skip-covered needs a project whose jobs could cover these, and this one has no spec; name one with -C")
	}
	result, err := importer.Import(ctx, dir, paths, options)
	if err != nil {
		return nil, err
	}
	warnings, err := outcome(result.Inputs, result.Problems)
	if err != nil {
		return nil, fmt.Errorf("%w; nothing was imported", err)
	}
	imported := &Imported{
		Written:  slices.Sorted(maps.Keys(result.Spec)),
		Warnings: warnings,
		Skipped:  printableLines(result.Skipped),
		Changes:  printableLines(result.Changes),
		Summary:  importSummary(result),
	}
	changes, err := output.Changes(dir, result.Spec)
	if err != nil {
		return nil, err
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return imported, output.Apply(dir, changes)
}

func printableLines(lines []string) []string {
	for i, line := range lines {
		lines[i] = plaintext.Blanked(line)
	}
	return lines
}

func importSummary(r *importer.Result) string {
	var lines []string
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	c := r.Counts
	say("Imported %s and %s from %s as %s, in %s of spec.", english.Count(c.Jobs, "job"), english.Count(c.Presets, "preset"),
		english.Count(c.Files, "file"), english.Count(c.Grids, "grid"), english.Count(c.Lines, "line"))
	say("Pinned %s, for each release apart.", english.Count(c.Pinned, "image"))
	if c.Moving > 0 {
		say("Left %s unpinned, whose tags can move; `prowgrid pin list --floating` shows them.", english.Count(c.Moving, "image"))
	}
	if len(r.Skipped) > 0 {
		say("Left out %s that the spec covers already.", english.Count(len(r.Skipped), "job"))
	}
	for _, axis := range r.Axes {
		say("The axis %s has %s.", axis.Name, strings.Join(axis.Values, ", "))
	}
	if len(r.Changes) > 0 {
		say("Prow reads the same jobs from both, but for the %s above.", english.Count(len(r.Changes), "change"))
	} else {
		say("Prow reads the same jobs from both.")
	}
	var waived []string
	for _, check := range slices.Sorted(maps.Keys(r.Waived)) {
		waived = append(waived, fmt.Sprintf("%s (%s)", check, english.Count(r.Waived[check], "job")))
	}
	if len(waived) > 0 {
		say("Waived with allow: %s.", strings.Join(waived, ", "))
	}
	if len(r.Declared) > 0 {
		say("generate will declare %s of these jobs, such as %q. If TestGrid has them already, "+
			"set a dashboardGroup that they are not named after.", english.Count(len(r.Declared), "dashboard"), r.Declared[0])
	}
	if c.Forked > 0 {
		say("test-infra's config-forker copies %s that have fork-per-release, and so would `prowgrid release cut`. Keep one way to fork: "+
			"import release-branch-jobs with them and delete the annotations, or keep the annotations and cut no release.",
			english.Count(c.Forked, "job"))
	}
	say("Next, run `prowgrid generate`, and delete the originals: Prow refuses a job that it finds twice.")
	return strings.Join(lines, "\n")
}
