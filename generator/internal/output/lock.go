package output

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/prowgrid/prowgrid/internal/document/source"
)

const lockPatience = 2 * time.Minute

// Lock waits until no other command is at work on the project, and keeps others waiting until unlock is called.
// It locks the folder itself, so there is no file to leave behind, and a kill releases it.
// It then finishes what a killed command had begun to write.
func Lock(ctx context.Context, dir string) (unlock func(), err error) {
	ctx, cancel := withPatience(ctx)
	defer cancel()
	lock, err := lockFolder(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open the project in %s: %w", dir, source.Cause(err))
	}
	unlock = func() { _ = lock.Close() }
	if err := finishJournal(dir); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// LockNew is Lock for a folder that may not exist yet. It makes the folder, and unlock removes it again if it is still empty.
func LockNew(ctx context.Context, dir string) (unlock func(), err error) {
	ctx, cancel := withPatience(ctx)
	defer cancel()
	const mostAttempts = 100
	for attempt := 1; ; attempt++ {
		made := missingFolders(dir)
		if err := os.MkdirAll(dir, 0o755); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("cannot make the folder %s: %w", dir, source.Cause(err))
		}
		release, err := Lock(ctx, dir)
		// The command that we waited for wrote nothing, and took the folder away.
		if errors.Is(err, fs.ErrNotExist) && attempt < mostAttempts {
			continue
		}
		if err != nil {
			return nil, err
		}
		return func() {
			removeEmpty(made)
			release()
		}, nil
	}
}

func withPatience(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, lockPatience, fmt.Errorf("another prowgrid has been at work there for %v", lockPatience))
}

func lockFolder(ctx context.Context, dir string) (*flock.Flock, error) {
	for {
		lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
		if _, err := lock.TryLockContext(ctx, 25*time.Millisecond); err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
		// Between opening and locking, the folder may have been removed and made again.
		held, heldErr := lock.Stat()
		named, namedErr := os.Stat(dir)
		err := cmp.Or(heldErr, namedErr)
		if err == nil && os.SameFile(held, named) {
			return lock, nil
		}
		_ = lock.Close()
		if err != nil {
			return nil, err
		}
	}
}

// missingFolders lists dir and the folders above it that do not exist, outermost first.
func missingFolders(dir string) []string {
	dir = filepath.Clean(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(dir) == dir {
		return nil
	}
	return append(missingFolders(filepath.Dir(dir)), dir)
}

// removeEmpty takes folders outermost first, and leaves those that hold anything.
func removeEmpty(folders []string) {
	for _, folder := range slices.Backward(folders) {
		_ = os.Remove(folder)
	}
}
