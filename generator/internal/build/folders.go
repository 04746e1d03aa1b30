package build

import (
	"bufio"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

var defaultFolders = []string{spec.DefaultProwDir, spec.DefaultTestGridDir}

// Folders lists where this project's generated files may be: where they go now, and where they may have moved from.
// It never looks below a folder, which another project may write to.
func (p *Plan) Folders() []string {
	folders := slices.Concat(defaultFolders, p.outputFolders(), p.usedFolders())
	for _, folder := range p.locked.Folders {
		if p.owns(folder) {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func (p *Plan) outputFolders() []string {
	return []string{path.Clean(p.Spec.Output.Prow.Value), path.Clean(p.Spec.Output.TestGrid.Value)}
}

func (p *Plan) usedFolders() []string {
	var folders []string
	for _, f := range p.files() {
		folders = append(folders, path.Dir(f.name))
	}
	return folders
}

// owns is true of a folder inside the project or its output. Any other that the lock names may belong to
// the project that this one was copied from.
func (p *Plan) owns(folder string) bool {
	for _, root := range append(p.outputFolders(), ".") {
		inside, err := filepath.Rel(p.folderIdentity(root), p.folderIdentity(folder))
		if err == nil && filepath.IsLocal(inside) {
			return true
		}
	}
	return false
}

// leftBehind lists the generated files in folders that the project wrote to, and no longer owns.
func (p *Plan) leftBehind() []string {
	return p.markedIn(slices.DeleteFunc(slices.Clone(p.locked.Folders), p.owns))
}

func (p *Plan) warnOfFilesLeftBehind() {
	for _, name := range p.leftBehind() {
		p.Problems.Add(diag.Warning(diag.Pos{File: name}, diag.CheckOutput,
			"the output has moved, and this file stays outside the project").
			Hintf("delete it; or, if another project writes it, delete the line `folder %s` from %s", lock.Word(path.Dir(name)), lock.File))
	}
}

func (p *Plan) foldersToLock() []string {
	folders := p.usedFolders()
	for _, name := range p.leftBehind() {
		folders = append(folders, path.Dir(name))
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return slices.Contains(defaultFolders, folder) })
}

// Generated lists the files on disk that carry the mark.
func (p *Plan) Generated() []string { return p.markedIn(p.Folders()) }

func (p *Plan) markedIn(folders []string) []string {
	var marked []string
	for _, dir := range folders {
		names, _ := source.Files{Dir: p.Files.Dir}.YAML(dir) // what cannot be listed cannot be written either, and fails there
		marked = append(marked, slices.DeleteFunc(names, func(name string) bool { return !p.isMarked(name) })...)
	}
	return marked
}

func (p *Plan) isMarked(name string) bool {
	if info, err := os.Stat(p.Files.Path(name)); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(p.Files.Path(name))
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := bufio.NewReader(f).Peek(4 * len(Mark))
	return strings.HasPrefix(string(source.Decode(start)), Mark)
}
