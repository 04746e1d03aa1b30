package rehearse

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/prowgrid/prowgrid/internal/git"
)

// mirrors are bare copies of the user's repositories, in which branches and pulls have the names that Prow fetches.
// The user's own are never written to, and their working trees never reach a pod.
type mirrors struct{ dir string }

func (m mirrors) prepare(ctx context.Context, checkouts []checkout) error {
	if err := os.MkdirAll(m.dir, 0o755); err != nil {
		return err
	}
	for _, c := range checkouts {
		if err := m.update(ctx, c); err != nil {
			return fmt.Errorf("copying %s from %s: %w", c.repo, c.dir, err)
		}
	}
	return nil
}

func (m mirrors) update(ctx context.Context, c checkout) error {
	mirror := filepath.Join(m.dir, c.repo)
	if _, err := os.Stat(mirror); err != nil {
		// On one disk the objects are hard links. Prow's configuration may ask for a blobless fetch of one commit.
		_, err := git.Run(ctx, m.dir, "clone", "--quiet", "--bare", "--dissociate",
			"--config=uploadpack.allowFilter=true", "--config=uploadpack.allowAnySHA1InWant=true", "--", c.dir, mirror)
		if err != nil {
			return err
		}
		// The address of a folder of this machine is of no use in a pod.
		if _, err := git.Run(ctx, mirror, "remote", "remove", "origin"); err != nil {
			return err
		}
	}
	fetch := []string{"fetch", "--quiet", "--no-tags", "--update-shallow", "--", c.dir}
	for ref, commit := range c.commits {
		fetch = append(fetch, "+"+commit+":"+ref)
	}
	_, err := git.Run(ctx, mirror, fetch...)
	return err
}
