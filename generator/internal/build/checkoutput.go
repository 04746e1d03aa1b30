package build

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// identity is one spelling for a path, however it is reached.
func (p *Plan) identity(name string) string {
	return filepath.Join(p.folderIdentity(path.Dir(name)), path.Base(name))
}

func (p *Plan) folderIdentity(folder string) string { return source.RealPath(p.Files.Path(folder)) }

// checkOutput keeps generate from writing over a person's file, and Prow from finding anything but jobs in its folder.
func (p *Plan) checkOutput() {
	if !p.checkFolders() {
		return
	}
	p.warnOfFilesLeftBehind()
	p.checkOwners()
	prowDir := path.Clean(p.Spec.Output.Prow.Value)
	dashboards := p.fileName(p.Spec.Output.TestGrid, "dashboards")
	byBase := map[string]*file{}
	for _, f := range p.files {
		if _, err := os.Lstat(p.Files.Path(f.name)); err == nil && !p.isMarked(f.name) {
			p.Problems.Add(diag.Error(f.pos, diag.CheckOutput, "%s exists, and lacks prowgrid's header", f.name).
				Hintf("move or delete that file, or set output.prefix"))
		}
		if f.name == dashboards {
			continue
		}
		// Some file systems ignore case.
		base := strings.ToLower(path.Base(f.name))
		if other := byBase[base]; other != nil {
			p.Problems.Add(diag.Error(f.pos, diag.CheckOutput, "%s would be written twice", f.name).
				Notef(other.pos, "this gives %s", other.name).Hintf("give the grid another name, or set its file"))
		}
		byBase[base] = f
	}
	root := p.Files.Path(prowDir)
	replaced := map[string]bool{}
	for _, name := range p.Generated() {
		replaced[name] = true
	}
	// A folder that cannot be read fails later, when it is written.
	_ = filepath.WalkDir(root, func(full string, entry fs.DirEntry, err error) error {
		relative, _ := filepath.Rel(root, full)
		name := path.Join(prowDir, filepath.ToSlash(relative))
		if err == nil && !entry.IsDir() && source.IsYAML(entry.Name()) && !replaced[name] {
			p.checkNeighbour(name, byBase)
		}
		return nil
	})
}

var jobFileKeys = []string{"periodics", "presubmits", "postsubmits", "presets", "decorate_all_jobs", "prow_ignored"}

// checkNeighbour looks at a file that Prow will load beside ours.
func (p *Plan) checkNeighbour(name string, ours map[string]*file) {
	if f := ours[strings.ToLower(path.Base(name))]; f != nil {
		if path.Dir(f.name) != path.Dir(name) {
			p.Problems.Add(diag.Error(f.pos, diag.CheckOutput, "%s has the base name of %s, and Prow refuses a repeated one", f.name, name).
				Hintf("rename that file, or set output.prefix"))
		}
		return
	}
	if p.isMarked(name) {
		return
	}
	// Its other faults are not the spec's.
	for _, entry := range tree.Load(p.Files, name, &diag.List{}).Map() {
		if !slices.Contains(jobFileKeys, entry.Key) {
			p.Problems.Add(diag.Error(entry.Pos, diag.CheckOutput,
				"Prow reads every YAML file in this folder as jobs, and %s is no key of a job file", entry.Key).
				Hintf("move the file out of %s", p.Spec.Output.Prow.Value))
			return
		}
	}
}

func (p *Plan) checkFolders() bool {
	out := p.Spec.Output
	before := p.Problems.Errors()
	const separator = string(filepath.Separator)
	prowDir := p.folderIdentity(out.Prow.Value) + separator
	for _, other := range []string{spec.MatrixDir, spec.TemplatesDir, out.TestGrid.Value} {
		if strings.HasPrefix(p.folderIdentity(other)+separator, prowDir) {
			pos := cmp.Or(out.Prow.Pos, out.TestGrid.Pos)
			p.Problems.Add(diag.Error(pos, diag.CheckOutput,
				"%s is inside the folder for jobs, where Prow reads every YAML file as jobs", other).
				Hintf("give output.prow a folder of its own"))
		}
	}
	for _, input := range []string{spec.MatrixDir, spec.TemplatesDir, pin.Dir} {
		for _, written := range []spec.Text{out.Prow, out.TestGrid} {
			if p.folderIdentity(written.Value) == p.folderIdentity(input) {
				p.Problems.Add(diag.Error(written.Pos, diag.CheckOutput, "generated files in %s would be read as input", input).
					Hintf("name another folder"))
			}
		}
	}
	return p.Problems.Errors() == before
}
