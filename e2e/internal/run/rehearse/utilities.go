package rehearse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
)

const (
	prowModule = "sigs.k8s.io/prow"
	// UtilitiesVariable names a folder of Prow's programs that the user has built.
	UtilitiesVariable = "PROWGRID_PROW_BIN"
)

var utilities = []string{"clonerefs", "initupload", "entrypoint", "sidecar"}

// findUtilities gives a folder with Prow's four pod utilities. It builds them, once, at the version of Prow that this program has.
func findUtilities(ctx context.Context, progress io.Writer) (string, error) {
	if dir := os.Getenv(UtilitiesVariable); dir != "" {
		if missing := missingUtilities(dir); len(missing) > 0 {
			return "", fmt.Errorf("%s=%s lacks %s", UtilitiesVariable, dir, missing)
		}
		return filepath.Abs(dir)
	}
	version, err := prowVersion()
	if err != nil {
		return "", err
	}
	cache, err := parts.CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "prow", version)
	for _, name := range missingUtilities(dir) {
		fmt.Fprintf(progress, "rehearse: building Prow's %s in %s, once; all four take some minutes\n", name, dir)
		install := exec.CommandContext(ctx, "go", "install", "-ldflags=-s -w", prowModule+"/cmd/"+name+"@"+version)
		// The entrypoint is copied into the job's image, which may have another C library.
		install.Env = append(os.Environ(), "GOBIN="+dir, "CGO_ENABLED=0")
		if out, err := install.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%s: %w\n%s\nWithout Go, put %s in a folder and name it in %s", install, err, out, utilities, UtilitiesVariable)
		}
	}
	return dir, nil
}

func missingUtilities(dir string) []string {
	return slices.DeleteFunc(slices.Clone(utilities), func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

func prowVersion() (string, error) {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == prowModule {
				return module.Version, nil
			}
		}
	}
	return "", errors.New("this build does not know its version of Prow: name a folder of Prow's utilities in " + UtilitiesVariable)
}
