package job

import (
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// SourceRoot is where Prow clones.
const SourceRoot = "/home/prow/go/src/"

// A Clone is a repository in a job's pod. The zero Clone is none.
type Clone struct {
	Repo string
	// Dir is below SourceRoot.
	Dir string
	// Branch is nil for the job's own repository, which is cloned at whichever branch starts the job.
	Branch *tree.Node
	// Commit is nil unless the job pins the clone.
	Commit    *tree.Node
	isWorkdir bool
}

// A Checkout is what a job clones, in Prow's order: its own repository, then extra_refs.
type Checkout []Clone

// Checkout is what the job clones.
func (j *Job) Checkout() Checkout { return CheckoutOf(j.Repo.String(), j.Body) }

// CheckoutOf reads a job as it is written. Its repo is "" for a periodic.
func CheckoutOf(repo string, body *tree.Node) Checkout {
	var c Checkout
	if repo != "" {
		// A job has the same keys for its own repository's folder as a ref has.
		c = append(c, Clone{Repo: repo, Dir: Ref{body}.Dir(repo)})
	}
	for _, ref := range each[Ref](body.Get("extra_refs")) {
		c = append(c, Clone{ref.OrgAndRepo(), ref.Dir(ref.OrgAndRepo()), ref.BaseRef(), ref.BaseSHA(), ref.Workdir().True()})
	}
	return c
}

// Of finds a repository's clone.
func (c Checkout) Of(repo string) Clone {
	for _, clone := range c {
		if clone.Repo == repo {
			return clone
		}
	}
	return Clone{}
}

// Workdir is the clone in which the job starts.
func (c Checkout) Workdir() Clone {
	if len(c) == 0 {
		return Clone{}
	}
	return c[max(0, slices.IndexFunc(c, func(clone Clone) bool { return clone.isWorkdir }))]
}

// Locate finds the clone that holds a path, and the path within it. If none does, it gives the whole path.
func (c Checkout) Locate(name string) (Clone, string) {
	if !path.IsAbs(name) && len(c) > 0 {
		name = path.Join(SourceRoot, c.Workdir().Dir, name)
	}
	name = path.Clean(name)
	for _, clone := range c {
		if rest, inside := strings.CutPrefix(name+"/", path.Join(SourceRoot, clone.Dir)+"/"); inside {
			return clone, strings.TrimSuffix(rest, "/")
		}
	}
	return Clone{}, name
}
