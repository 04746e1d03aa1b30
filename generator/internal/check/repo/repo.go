// Package repo tells which files a local clone of a repository has on each branch. It fetches nothing.
package repo

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec/pin/provider"
	"github.com/prowgrid/prowgrid/internal/git"
)

// A Checkout is a clone, or a plain folder that stands for every branch. It is not safe for concurrent use.
type Checkout struct {
	Dir string
	// IsClone is false for a plain folder.
	IsClone bool
	// Asked counts the different files that were looked for, on each branch.
	Asked int

	git      func(args ...string) (string, error)
	branches map[string]*Branch
}

// Open fails on a folder that has a .git which git cannot read.
func Open(ctx context.Context, dir string) (*Checkout, error) {
	c := &Checkout{Dir: dir, branches: map[string]*Branch{}}
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	c.git = func(args ...string) (string, error) {
		out, err := git.Run(ctx, dir, args...)
		if err != nil {
			return "", fmt.Errorf("cannot read %s: %w", dir, err)
		}
		return out, nil
	}
	isBare := exists(filepath.Join(dir, "HEAD")) && exists(filepath.Join(dir, "objects"))
	c.IsClone = isBare || exists(filepath.Join(dir, ".git"))
	if !c.IsClone {
		return c, nil
	}
	_, err := c.git("rev-parse", "--git-dir")
	return c, err
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// InFolder reports whether the folder holds a file now, whichever branch it has checked out.
func (c *Checkout) InFolder(name string) bool {
	return exists(filepath.Join(c.Dir, filepath.FromSlash(name)))
}

// A Branch is the files of one branch.
type Branch struct {
	checkout *Checkout
	// entries maps each path to whether anything may lie below it, as below a link or a submodule. It is nil for a plain folder.
	entries map[string]bool
	asked   map[string]bool
}

// Branch reads a local branch, or else a remote's, or a tag, or a commit. An empty name is what is checked out. It is nil if there is none.
func (c *Checkout) Branch(name string) *Branch {
	if branch, known := c.branches[name]; known {
		return branch
	}
	c.branches[name] = c.read(name)
	return c.branches[name]
}

func (c *Checkout) read(name string) *Branch {
	branch := &Branch{checkout: c, asked: map[string]bool{}}
	if !c.IsClone {
		return branch
	}
	refs := []string{"refs/heads/" + name, "refs/remotes/upstream/" + name, "refs/remotes/origin/" + name, "refs/tags/" + name}
	if name == "" {
		refs = []string{"HEAD"}
	}
	if provider.IsCommit(name) {
		refs = []string{name}
	}
	for _, ref := range refs {
		listing, err := c.git("ls-tree", "-r", "-t", "-z", ref)
		if err == nil {
			branch.entries = parseTree(listing)
			return branch
		}
	}
	return nil
}

// parseTree reads lines of MODE TYPE ID, a tab and a path.
func parseTree(listing string) map[string]bool {
	const link, submodule = "120000", "160000"
	entries := map[string]bool{".": false}
	for line := range strings.SplitSeq(listing, "\x00") {
		if about, name, ok := strings.Cut(line, "\t"); ok {
			entries[name] = strings.HasPrefix(about, link) || strings.HasPrefix(about, submodule)
		}
	}
	return entries
}

// Has reports whether a file or folder is on the branch. The name is clean, and relative to the repository's root.
func (b *Branch) Has(name string) bool {
	if !b.asked[name] {
		b.asked[name] = true
		b.checkout.Asked++
	}
	if b.entries == nil {
		return b.checkout.InFolder(name)
	}
	if _, found := b.entries[name]; found {
		return true
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if b.entries[dir] {
			return true
		}
	}
	return false
}

// Alike lists the files that a missing one may have become: those in its folder, and those of its name in any other.
func (b *Branch) Alike(name string) (neighbours, namesakes []string) {
	for other := range b.entries {
		if path.Dir(other) == path.Dir(name) {
			neighbours = append(neighbours, path.Base(other))
		} else if path.Base(other) == path.Base(name) {
			namesakes = append(namesakes, other)
		}
	}
	return neighbours, namesakes
}
