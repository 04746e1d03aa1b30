package generator

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/command/starter"
	"github.com/prowgrid/prowgrid/generator/internal/output"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// Init writes a small working spec, the stock templates and the schemas into dir, which it makes if need be.
// It writes all or nothing, replaces no file, and returns the names of those that it wrote.
func Init(ctx context.Context, dir string) ([]string, error) {
	wanted, err := starter.Files()
	if err != nil {
		return nil, err
	}
	return writeStarter(ctx, dir, wanted)
}

// InitPlain is Init with a spec that runs `go test` on some versions and branches, and no Kubernetes templates.
func InitPlain(ctx context.Context, dir string) ([]string, error) {
	return writeStarter(ctx, dir, starter.PlainFiles())
}

func writeStarter(ctx context.Context, dir string, wanted map[string][]byte) ([]string, error) {
	unlock, err := output.LockNew(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if specs, _ := (source.Files{Dir: dir}).YAML(spec.MatrixDir); len(specs) > 0 {
		return nil, fmt.Errorf("there is a spec already, in %s; nothing was changed. "+
			"Run `prowgrid generate`, or name a new folder with -C", specs[0])
	}
	changes, err := newFiles(source.Files{Dir: dir}, wanted)
	if err != nil {
		return nil, err
	}
	// What the folder holds already, such as another tool's templates/, would be read with the new files.
	if _, err := prepare(build.Make(source.Files{Dir: dir, Overlay: wanted}, build.Options{})); err != nil {
		return nil, fmt.Errorf("with the files that are there, the project would have %w; nothing was changed. "+
			"Name a new folder with -C", err)
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	if err := output.Apply(dir, changes); err != nil {
		return nil, err
	}
	written, _ := (&Update{changes: changes}).Files()
	return written, nil
}

// newFiles lists what is still to be written, the spec last, so that a killed init can be run again.
func newFiles(files source.Files, wanted map[string][]byte) ([]output.Change, error) {
	var first, last []output.Change
	var taken []string
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		change := output.Change{Name: name, New: wanted[name]}
		if _, err := os.Lstat(files.Path(name)); err == nil {
			if there, _ := files.Read(name); !bytes.Equal(there, change.New) {
				taken = append(taken, name)
			}
		} else if name == starter.Spec {
			last = append(last, change)
		} else {
			first = append(first, change)
		}
	}
	if len(taken) > 0 {
		return nil, fmt.Errorf("init would replace %s; nothing was changed. "+
			"Move what is there, or name a new folder with -C", strings.Join(taken, ", "))
	}
	return append(first, last...), nil
}
