// Package git is the one caller of the git program, which brings the user's credentials, proxies and mirrors.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// ErrMissing is returned if there is no git to call.
var ErrMissing = errors.New("git is not on PATH")

// Run runs git in a folder, and gives what it printed, without the last line's end.
func Run(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := Pipe(ctx, dir, "", args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// Pipe runs git in a folder with this input, and gives all that it printed. The error holds git's own words.
func Pipe(ctx context.Context, dir, input string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--literal-pathspecs", "-C", dir}, args...)...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), namesARepository), "GIT_TERMINAL_PROMPT=0")
	cmd.Stdin = strings.NewReader(input)
	// git's helper for HTTP outlives a killed git, and keeps its output open.
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	failure, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return nil, ErrMissing
	case failed && len(failure.Stderr) > 0:
		said := strings.TrimPrefix(string(failure.Stderr), "fatal: ")
		return nil, fmt.Errorf("git says: %s", strings.Join(strings.Fields(said), " "))
	}
	return nil, fmt.Errorf("git %s: %w", args[0], err)
}

// namesARepository is true of the variables that a git hook sets for its own repository, which would win over the folder.
func namesARepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}, name)
}

// Commit gives the full id of the commit that a revision names, if there is one.
func Commit(ctx context.Context, dir, revision string) (id string, found bool) {
	id, err := Run(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	// ^REVISION is answered too, with a ^ of its own.
	return id, err == nil && !strings.HasPrefix(id, "^")
}
