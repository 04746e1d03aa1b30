package provider

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/prowgrid/prowgrid/internal/git"
)

// gitBranch is a git source that names a branch. Its pins are commits.
type gitBranch struct{ Git }

var (
	// Prow fetches base_sha by name, which a host does only for a whole id.
	commitForm = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	branchForm = regexp.MustCompile(`^\w[\w./+@-]*$`)
	// unknownCommit is how git and its hosts refuse to send a commit.
	unknownCommit = regexp.MustCompile(`not our ref|unadvertised object|remote ref`)
)

// IsCommit is true of the whole id of a git commit.
func IsCommit(text string) bool { return commitForm.MatchString(text) }

// GivesCommits is true of a source that follows a branch.
func (s *Source) GivesCommits() bool {
	_, followsBranch := s.Kind().(gitBranch)
	return followsBranch
}

// Fields implements Kind.
func (b gitBranch) Fields() []Field {
	return []Field{b.repositoryField(), {Key: "branch", Text: b.Branch, IsFamily: true, Form: branchForm, Example: "a name such as main"}}
}

// Following implements Kind.
func (b gitBranch) Following(branch string) Kind {
	b.Branch.Value = branch
	return b
}

// Doubt implements Kind.
func (gitBranch) Doubt(Pinned) Doubt { return Doubt{} }

// Newest implements Kind.
func (b gitBranch) Newest(ctx context.Context, _ *Client, _ Pinned) (string, error) {
	tip, err := b.tip(ctx)
	if err == nil && tip == "" {
		return "", fmt.Errorf("%s has no branch %s", b.Repository.Value, b.Branch.Value)
	}
	return tip, err
}

// Check implements Kind. A commit that has left its branch is deprecated, since the host may drop it on any day.
func (b gitBranch) Check(ctx context.Context, _ *Client, pin Pinned) error {
	tip, err := b.tip(ctx)
	if err != nil || tip == pin.Image {
		return err
	}
	if tip != "" {
		history, err := b.history(ctx, tip)
		if err != nil || strings.Contains(history, pin.Image) {
			return err
		}
	}
	_, err = b.history(ctx, pin.Image, "--depth=1")
	switch {
	case err == nil:
		return fmt.Errorf("%s %w: it is not on %s of %s, which may drop it", pin.Image, ErrDeprecated, b.Branch.Value, b.Repository.Value)
	case unknownCommit.MatchString(err.Error()):
		return fmt.Errorf("%s %w: %s has no such commit", pin.Image, ErrGone, b.Repository.Value)
	}
	return err
}

// tip is "" if there is no such branch.
func (b gitBranch) tip(ctx context.Context) (string, error) {
	ref := "refs/heads/" + b.Branch.Value
	out, err := git.Run(ctx, ".", "ls-remote", "--", b.Repository.Value, ref)
	if err != nil {
		return "", b.failure(ctx, "list the branches", err)
	}
	for line := range strings.SplitSeq(out, "\n") {
		if id, found := strings.CutSuffix(line, "\t"+ref); found {
			return id, nil
		}
	}
	return "", nil
}

// history lists a commit and its ancestors. It fetches them without their files, into a folder that it then removes.
func (b gitBranch) history(ctx context.Context, commit string, options ...string) (string, error) {
	dir, err := os.MkdirTemp("", "prowgrid-commits-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	fetch := append([]string{"fetch", "--quiet", "--no-tags", "--no-auto-gc", "--filter=tree:0"}, options...)
	var out string
	for _, args := range [][]string{{"init", "--quiet", "--bare"}, append(fetch, "--", b.Repository.Value, commit), {"rev-list", commit}} {
		out, err = git.Run(ctx, dir, args...)
		if err != nil {
			return "", b.failure(ctx, "fetch the commits", err)
		}
	}
	return out, nil
}
