package diff

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/source"
)

// commit is a commit of one repository.
type commit struct{ root, id string }

func git(ctx context.Context, dir, input string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--literal-pathspecs", "-C", dir}, args...)...)
	// A git hook sets these for its own folder, and -C would make them mean another.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_DIR=") || strings.HasPrefix(v, "GIT_WORK_TREE=")
	})
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		said, _, _ := strings.Cut(strings.TrimPrefix(string(failure.Stderr), "fatal: "), "\n")
		return nil, fmt.Errorf("git says: %s", said)
	}
	return out, err
}

// realPath resolves the links in a path whose end may not exist. It also returns the part that does.
func realPath(path string) (full, existing string) {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved, resolved
	}
	if filepath.Dir(path) == path {
		return path, path
	}
	parent, existing := realPath(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), existing
}

// findCommit resolves a revision in the repository that holds a folder.
func findCommit(ctx context.Context, folder, revision string) (commit, error) {
	_, existing := realPath(folder)
	out, err := git(ctx, existing, "", "rev-parse", "--show-toplevel")
	if errors.Is(err, exec.ErrNotFound) {
		return commit{}, errors.New("diff reads the committed jobs with git, which is not on PATH")
	} else if err != nil {
		return commit{}, fmt.Errorf("%s is not in a git repository, so there are no committed jobs to compare with (%w)", folder, err)
	}
	root := strings.TrimSuffix(string(out), "\n")
	out, err = git(ctx, root, "", "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	switch id := strings.TrimSpace(string(out)); {
	case err == nil && !strings.HasPrefix(id, "^"):
		return commit{root, id}, nil
	case ctx.Err() != nil:
		return commit{}, context.Cause(ctx)
	case revision == "HEAD":
		return commit{}, fmt.Errorf("unknown revision HEAD: the git repository at %s has no commit yet", root)
	}
	return commit{}, fmt.Errorf("unknown revision %q in the git repository at %s; name one commit, branch or tag, and fetch it if the clone is shallow", revision, root)
}

type committedFile struct {
	name    string
	content []byte
}

// yaml reads the YAML files that the commit holds directly in a folder. A folder outside the repository holds none.
func (c commit) yaml(ctx context.Context, folder string) ([]committedFile, error) {
	full, _ := realPath(folder)
	relative, err := filepath.Rel(c.root, full)
	if err != nil || !filepath.IsLocal(relative) {
		return nil, nil
	}
	listing, err := git(ctx, c.root, "", "ls-tree", "-z", c.id, "--", filepath.ToSlash(relative)+"/")
	if err != nil {
		return nil, err
	}
	var files []committedFile
	var objects strings.Builder
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(about); len(fields) == 3 && fields[1] == "blob" && source.IsYAML(name) {
			files = append(files, committedFile{name: name})
			objects.WriteString(fields[2] + "\n")
		}
	}
	contents, err := git(ctx, c.root, objects.String(), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	reader := bufio.NewReader(bytes.NewReader(contents))
	for i := range files {
		var size int
		if _, err = fmt.Fscanln(reader, &size); err == nil {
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
