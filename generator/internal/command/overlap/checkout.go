package overlap

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// sourceRoot is where Prow clones.
const sourceRoot = "/home/prow/go/src"

// clone is a repository in a job's pod. That of a presubmit or postsubmit has no branch.
type clone struct{ repo, branch, dir string }

// checkout is what a job clones.
type checkout struct {
	clones  []clone
	workdir string
}

func checkoutOf(j *Written) checkout {
	var c checkout
	add := func(repo, branch string, alias *tree.Node) string {
		dir := path.Join(sourceRoot, cmp.Or(alias.String(), "github.com/"+repo))
		c.clones = append(c.clones, clone{repo, branch, dir})
		c.workdir = cmp.Or(c.workdir, dir)
		return dir
	}
	if j.Repo != "" {
		add(j.Repo, "", j.Body.Get("path_alias"))
	}
	chosen := ""
	for _, ref := range j.Body.Get("extra_refs").List() {
		dir := add(job.RefRepo(ref), ref.Get("base_ref").String(), ref.Get("path_alias"))
		if ref.Get("workdir").True() {
			chosen = cmp.Or(chosen, dir)
		}
	}
	c.workdir = cmp.Or(chosen, c.workdir)
	return c
}

func (c checkout) of(repo string) (clone, bool) {
	for _, cloned := range c.clones {
		if cloned.repo == repo {
			return cloned, true
		}
	}
	return clone{}, false
}

// locate finds the clone that holds a path, and the path within it. The clone is empty if none does.
func (c checkout) locate(name string) (clone, string) {
	if !path.IsAbs(name) {
		name = path.Join(c.workdir, name)
	}
	name = path.Clean(name)
	for _, cloned := range c.clones {
		if rest, inside := strings.CutPrefix(name+"/", cloned.dir+"/"); inside {
			return cloned, strings.TrimSuffix(rest, "/")
		}
	}
	return clone{}, name
}

type fileContent struct {
	bytes []byte
	err   error
}

// readFile reads a file of a job's pod from the user's checkout, which is taken to be of the default branch.
func (r *reader) readFile(c checkout, name string) ([]byte, error) {
	cloned, rest := c.locate(name)
	switch {
	case cloned.repo == "":
		return nil, fmt.Errorf("%s is in no repository that the job clones", rest)
	case r.repos[cloned.repo] == "":
		return nil, fmt.Errorf("it is named in %s; pass --repo %s=DIR", rest, cloned.repo)
	case cloned.branch != "" && cloned.branch != "master" && cloned.branch != "main":
		return nil, fmt.Errorf("it is named in %s on the branch %s, and --repo gives only the default branch", rest, cloned.branch)
	}
	key := cloned.repo + "/" + rest
	content, known := r.files[key]
	if !known {
		content.bytes, content.err = source.Files{Dir: r.repos[cloned.repo]}.Read(rest)
		if content.err != nil {
			content.err = fmt.Errorf("cannot read %s of %s: %w", rest, cloned.repo, content.err)
		}
		r.files[key] = content
	}
	return content.bytes, content.err
}

// bootFile identifies a file by its content if that can be read, since copies abound, and else by where it is.
func (r *reader) bootFile(c checkout, name string) setting {
	cloned, rest := c.locate(name)
	file := setting{shown: rest, identity: cloned.repo + "@" + cloned.branch + ":" + rest, ofMachine: true}
	if content, err := r.readFile(c, name); err == nil {
		file.identity = fmt.Sprintf("%x", sha256.Sum256(content))
	} else if cloned.branch != "" {
		file.shown = file.identity
	}
	return file
}
