package profiles

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// Read opens a profile that a result in dir names.
func Read(dir string, profile result.Profile) (*Summary, error) {
	if profile.Absent != "" {
		return nil, errors.New(profile.Absent)
	}
	name := filepath.Join(dir, profile.File)
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(profile.File) {
		return nil, fmt.Errorf("%s is not a file in %s", profile.File, dir)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	summary, err := Summarize(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return summary, nil
}
