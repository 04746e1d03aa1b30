package diff

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/git"
)

// commit is a commit of one repository.
type commit struct{ root, id string }

// nearestExisting is a folder itself, or the nearest one above it that exists.
func nearestExisting(folder string) string {
	if _, err := os.Stat(folder); err == nil || filepath.Dir(folder) == folder {
		return folder
	}
	return nearestExisting(filepath.Dir(folder))
}

// findCommit resolves a revision in the repository that holds a folder.
func findCommit(ctx context.Context, folder, revision string) (commit, error) {
	root, err := git.Run(ctx, nearestExisting(source.RealPath(folder)), "rev-parse", "--show-toplevel")
	if errors.Is(err, git.ErrMissing) {
		return commit{}, fmt.Errorf("cannot read the committed jobs: %w", err)
	} else if err != nil {
		return commit{}, fmt.Errorf("%s is not in a git repository, so there are no committed jobs to compare with (%w)", folder, err)
	}
	switch id, found := git.Commit(ctx, root, revision); {
	case found:
		return commit{root, id}, nil
	case ctx.Err() != nil:
		return commit{}, context.Cause(ctx)
	case revision == "HEAD":
		return commit{}, fmt.Errorf("unknown revision HEAD: the git repository at %s has no commit yet", root)
	}
	return commit{}, fmt.Errorf("unknown revision %q in the git repository at %s; "+
		"name one commit, branch or tag, and fetch it if the clone is shallow", revision, root)
}

type committedFile struct {
	name    string
	content []byte
	isLink  bool
}

// linkMode is how git marks a symbolic link.
const linkMode = "120000"

// locate gives a folder's path in the repository, and false if it is outside.
func (c commit) locate(folder string) (string, bool) {
	relative, err := filepath.Rel(c.root, source.RealPath(folder))
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// read gives the YAML files and the lock that the commit holds directly in some folders. A folder outside the repository holds none.
func (c commit) read(ctx context.Context, folders ...string) ([]committedFile, error) {
	var paths []string
	for _, folder := range folders {
		if relative, inside := c.locate(folder); inside {
			paths = append(paths, relative+"/")
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	listing, err := git.Pipe(ctx, c.root, "", append([]string{"ls-tree", "-z", c.id, "--"}, paths...)...)
	if err != nil {
		return nil, err
	}
	var files []committedFile
	var objects strings.Builder
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about)
		if len(fields) == 3 && fields[1] == "blob" && (source.IsYAML(name) || path.Base(name) == path.Base(lock.File)) {
			files = append(files, committedFile{name: name, isLink: fields[0] == linkMode})
			objects.WriteString(fields[2] + "\n")
		}
	}
	contents, err := git.Pipe(ctx, c.root, objects.String(), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	reader := bufio.NewReader(bytes.NewReader(contents))
	for i := range files {
		var size int
		_, err = fmt.Fscanln(reader, &size)
		if err == nil {
			files[i].content = make([]byte, size+1)
			_, err = io.ReadFull(reader, files[i].content)
			files[i].content = files[i].content[:size]
		}
		if err != nil {
			return nil, fmt.Errorf("git does not have the content of %s; fetch it", files[i].name)
		}
	}
	return files, nil
}
