package build

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// Folders lists where this project's generated files may be: where they go now, and where they may have moved from.
// It never looks below a folder.
func (p *Plan) Folders() []string {
	folders := append(p.outputFolders(), spec.DefaultProwDir, spec.DefaultTestGridDir)
	for _, f := range p.files {
		folders = append(folders, path.Dir(f.name))
	}
	for _, folder := range p.locked.AllFolders() {
		if p.reaches(folder) {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func (p *Plan) outputFolders() []string {
	return []string{path.Clean(p.Spec.Output.Prow.Value), path.Clean(p.Spec.Output.TestGrid.Value)}
}

// reaches is true of a folder inside the project or its output. Any other that the lock names may belong to
// the project that this one was copied from.
func (p *Plan) reaches(folder string) bool {
	return slices.ContainsFunc(append(p.outputFolders(), "."), func(root string) bool { return p.isInside(folder, root) })
}

func (p *Plan) isInside(folder, root string) bool {
	relative, err := filepath.Rel(p.folderIdentity(root), p.folderIdentity(folder))
	return err == nil && filepath.IsLocal(relative)
}

// leftBehind lists the files that the project wrote to folders which it no longer reaches.
func (p *Plan) leftBehind() []string {
	marked := p.markedIn(slices.DeleteFunc(p.locked.AllFolders(), p.reaches))
	if len(p.locked.Files) == 0 {
		return slices.DeleteFunc(marked, func(name string) bool { return !p.hasPrefix(name) })
	}
	return slices.DeleteFunc(marked, func(name string) bool { return !slices.Contains(p.locked.Files, name) })
}

func (p *Plan) warnOfFilesLeftBehind() {
	for _, name := range p.leftBehind() {
		p.Problems.Add(diag.Warning(diag.Pos{File: name}, diag.CheckOutput,
			"the output has moved, and this file stays outside the project").
			Hintf("delete it; or, if another project writes it, delete the line `file %s` from %s", lock.Word(name), lock.File))
	}
}
