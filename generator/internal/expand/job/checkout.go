package job

import (
	"path"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// sourceRoot is where Prow clones.
const sourceRoot = "/home/prow/go/src"

// A Clone is a repository in a job's pod. That of a presubmit or postsubmit has no Branch.
type Clone struct{ Repo, Branch, dir string }

// A Checkout is what a job clones.
type Checkout struct {
	repo string
	body *tree.Node
}

// CheckoutOf reads a job as it is written. Its repo is "" for a periodic.
func CheckoutOf(repo string, body *tree.Node) Checkout { return Checkout{repo, body} }

// clones lists the repositories in Prow's order, and gives the folder in which the job starts.
func (c Checkout) clones() (clones []Clone, workdir string) {
	add := func(repo, branch string, ref *tree.Node) {
		clones = append(clones, Clone{repo, branch, path.Join(sourceRoot, Ref{ref}.Dir(repo))})
	}
	if c.repo != "" {
		add(c.repo, "", c.body)
	}
	for _, ref := range c.body.Get("extra_refs").List() {
		add(RefRepo(ref), ref.Get("base_ref").String(), ref)
		if ref.Get("workdir").True() && workdir == "" {
			workdir = clones[len(clones)-1].dir
		}
	}
	if workdir == "" && len(clones) > 0 {
		workdir = clones[0].dir
	}
	return clones, workdir
}

// Of finds a repository's clone.
func (c Checkout) Of(repo string) (Clone, bool) {
	clones, _ := c.clones()
	for _, clone := range clones {
		if clone.Repo == repo {
			return clone, true
		}
	}
	return Clone{}, false
}

// Locate finds the clone that holds a path, and the path within it. The clone is empty if none does.
func (c Checkout) Locate(name string) (Clone, string) {
	clones, workdir := c.clones()
	if !path.IsAbs(name) {
		name = path.Join(workdir, name)
	}
	name = path.Clean(name)
	for _, clone := range clones {
		if rest, inside := strings.CutPrefix(name+"/", clone.dir+"/"); inside {
			return clone, strings.TrimSuffix(rest, "/")
		}
	}
	return Clone{}, name
}
