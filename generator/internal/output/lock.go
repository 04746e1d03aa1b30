package output

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/prowgrid/prowgrid/generator/internal/source"
)

const lockPatience = 2 * time.Minute

// Lock waits until no other command is at work on the project, and keeps others waiting until unlock is called.
// It locks the folder itself, so there is no file to leave behind, and a kill releases it.
func Lock(ctx context.Context, dir string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, lockPatience, fmt.Errorf("another prowgrid has been at work there for %v", lockPatience))
	defer cancel()
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 25*time.Millisecond); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, fmt.Errorf("cannot open the project in %s: %w", dir, source.Cause(err))
	}
	return func() { _ = lock.Close() }, nil
}
