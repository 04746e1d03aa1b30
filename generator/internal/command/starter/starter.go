// Package starter holds the files of a new project.
package starter

import (
	"embed"
	"io/fs"
	"path"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/schema"
	"github.com/prowgrid/prowgrid/templates"
)

// Spec is the file that makes the folder a project.
const Spec = spec.MatrixDir + "/grid.yaml"

//go:embed matrix
var smallSpec embed.FS

//go:embed plain.yaml
var plainSpec []byte

// PlainFiles is the start for a team that runs no Kubernetes tests: one spec file, and the schemas.
func PlainFiles() map[string][]byte {
	files := schema.Files()
	files[Spec] = plainSpec
	return files
}

// Files maps each file's name in the project to its content: a small spec with its pins, the stock templates and the schemas.
func Files() (map[string][]byte, error) {
	files := schema.Files()
	for dir, embedded := range map[string]embed.FS{".": smallSpec, spec.TemplatesDir: templates.Files} {
		err := fs.WalkDir(embedded, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			files[path.Join(dir, name)], err = embedded.ReadFile(name)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
