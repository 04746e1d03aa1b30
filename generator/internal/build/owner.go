package build

import (
	"bufio"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Generated lists the files on disk that this project wrote. Only those are ever replaced or removed.
func (p *Plan) Generated() []string {
	ours, _ := p.byOwner()
	return ours
}

// Foreign lists the generated files in the project's folders that it did not write.
func (p *Plan) Foreign() []string {
	_, foreign := p.byOwner()
	return foreign
}

// findOwners goes by the lock's list of files, and by a file's content where that list is missing or may be a copy of another project's.
func (p *Plan) findOwners() (ours, foreign []string) {
	listed := map[string]bool{}
	for _, name := range p.locked.Files {
		listed[p.identity(name)] = true
	}
	planned := map[string]bool{}
	for _, f := range p.files {
		planned[p.identity(f.name)] = true
	}
	_, err := p.Files.Read(lock.File)
	lockHasNoList := err == nil && len(listed) == 0

	wrote := func(name string) bool {
		identity := p.identity(name)
		inProject := p.isInside(path.Dir(name), ".")
		switch {
		case listed[identity]:
			return inProject || p.hasPrefix(name) || p.hasOurContent(name)
		case lockHasNoList && (planned[identity] || inProject && p.hasPrefix(name)):
			return true
		case lockHasNoList && inProject, len(listed) == 0 && p.hasPrefix(name), planned[identity]:
			return p.hasOurContent(name)
		}
		return false
	}
	for _, name := range p.markedIn(p.Folders()) {
		if wrote(name) {
			ours = append(ours, name)
		} else {
			foreign = append(foreign, name)
		}
	}
	return ours, foreign
}

func (p *Plan) hasPrefix(name string) bool {
	return strings.HasPrefix(path.Base(name), p.Spec.Output.Prefix.Value)
}

// hasOurContent is true of a file that holds a job of this project's, or only dashboards or presets that it would write too.
func (p *Plan) hasOurContent(name string) bool {
	root := tree.Load(p.Files, name, &diag.List{})
	held := map[string]bool{}
	for _, j := range job.InFile(root) {
		held[j.Body.Get("name").String()] = true
	}
	if len(held) > 0 {
		return p.knowsAnyJob(held)
	}

	var ours []*tree.Node
	for _, f := range p.files {
		if len(f.jobs) == 0 {
			ours = append(ours, declarations(tree.Parse(f.name, f.body(nil), &diag.List{}))...)
		}
	}
	theirs := declarations(root)
	return len(theirs) > 0 && !slices.ContainsFunc(theirs, func(item *tree.Node) bool {
		return !slices.ContainsFunc(ours, func(own *tree.Node) bool { return tree.Equal(item, own) })
	})
}

func declarations(file *tree.Node) []*tree.Node {
	return slices.Concat(file.Get("dashboards").List(), file.Get("presets").List())
}

func (p *Plan) knowsAnyJob(names map[string]bool) bool {
	for name := range p.locked.Starts {
		if names[name] {
			return true
		}
	}
	for _, j := range p.AllJobs() {
		if names[j.Name] {
			return true
		}
	}
	return false
}

// checkOwners refuses to write over another project's file, and names one of ours that the lock may have lost.
func (p *Plan) checkOwners() {
	planned := map[string]*file{}
	for _, f := range p.files {
		planned[p.identity(f.name)] = f
	}
	for _, name := range p.Foreign() {
		if f := planned[p.identity(name)]; f != nil {
			p.Problems.Add(diag.Error(f.pos, diag.CheckOutput, "%s exists, and this project did not write it", f.name).
				Hintf("give each project that writes there an output.prefix of its own; or delete the file, if it is of none"))
		} else if p.hasPrefix(name) && p.isInside(path.Dir(name), ".") {
			p.Problems.Add(diag.Warning(diag.Pos{File: name}, diag.CheckOutput, "%s does not list this file, so it stays", lock.File).
				Hintf("delete it; or, if another project writes it, give that one another output.prefix"))
		}
	}
}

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
