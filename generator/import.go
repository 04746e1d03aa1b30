package generator

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/importer"
	"github.com/prowgrid/prowgrid/generator/internal/output"
	"github.com/prowgrid/prowgrid/generator/internal/source"
)

// Imported is what Import added to a project.
type Imported struct {
	Written []string
	// Warnings list the drift that was waived, and what was left out.
	Warnings *Problems
	// Summary says, in a few lines, what was imported and what to do next.
	Summary string
}

// Import adds to the project in dir a spec that gives the same jobs as some hand-written files, or folders of them.
// It only adds files, and none unless Prow reads the same jobs from the spec's output as from the originals.
func Import(ctx context.Context, dir string, paths []string) (*Imported, error) {
	if len(paths) == 0 {
		return nil, errors.New("name the job files to import")
	}
	// A folder that is not there yet needs no lock, and is made only if there is something to write.
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		unlock, err := output.Lock(ctx, dir)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	result, err := importer.Import(ctx, dir, paths)
	if err != nil {
		return nil, err
	}
	warnings, err := outcome(result.Inputs, result.Problems)
	if err != nil {
		return nil, fmt.Errorf("%w; nothing was imported", err)
	}
	imported := &Imported{Written: slices.Sorted(maps.Keys(result.Spec)), Warnings: warnings, Summary: importSummary(result)}
	var changes []output.Change
	for _, name := range imported.Written {
		if _, err := os.Lstat(source.Files{Dir: dir}.Path(name)); err == nil {
			return nil, fmt.Errorf("%s exists, and import overwrites nothing; move it away", name)
		}
		changes = append(changes, output.Change{Name: name, New: result.Spec[name]})
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return imported, output.Apply(dir, changes)
}

func importSummary(r *importer.Result) string {
	c := r.Counts
	lines := []string{
		fmt.Sprintf("Imported %s and %s from %s as %s with axes, %s and %s.", diag.Count(c.Jobs, "job"), diag.Count(c.Presets, "preset"),
			diag.Count(c.Files, "file"), diag.Count(c.Grids, "grid"), diag.Count(c.SingleJobs, "single job"), diag.Count(c.Templates, "template")),
		fmt.Sprintf("The spec has %d characters for %d (%.0f%%), white space aside. Prow reads the same jobs from both.",
			c.Characters, c.CharactersRead, 100*float64(c.Characters)/float64(c.CharactersRead)),
	}
	var waived []string
	for _, check := range slices.Sorted(maps.Keys(r.Waived)) {
		waived = append(waived, fmt.Sprintf("%s (%s)", check, diag.Count(r.Waived[check], "job")))
	}
	if len(waived) > 0 {
		lines = append(lines, "Waived with allow: "+strings.Join(waived, ", ")+".")
	}
	if len(r.Declared) > 0 {
		lines = append(lines, fmt.Sprintf("generate will declare %s of these jobs, such as %q. If TestGrid has them already, set a dashboardGroup that they are not named after.",
			diag.Count(len(r.Declared), "dashboard"), r.Declared[0]))
	}
	return strings.Join(append(lines, "Next, run `prowgrid generate`, and delete the originals: Prow refuses a job that it finds twice."), "\n")
}
