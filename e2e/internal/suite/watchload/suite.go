// Package watchload is the watch-load suite: it writes ConfigMaps at a steady rate, and checks that
// every watcher gets every event that it is owed, and how soon.
package watchload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"syscall"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/worker"
)

// Main runs the tester, or one of its workers, and returns the exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	if len(args) == 1 && args[0] == worker.Command {
		return serve(stderr)
	}
	opts := newOptions()
	return tester.Main(tester.Suite{
		Name:     result.WatchLoad,
		Summary:  "Loads the API server with watches, and checks that each event arrives, and how late.",
		Flags:    opts.flags,
		Needs:    opts.needs,
		Timeout:  15 * time.Minute,
		Validate: opts.validate,
		Run:      func(ctx context.Context, session *tester.Session) error { return execute(ctx, session, opts) },
	}, args, stdout, stderr)
}

func serve(stderr io.Writer) int {
	ctx, release := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer release()
	err := worker.Serve(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, err)
	if errors.Is(err, worker.ErrNotAWorker) {
		return 2
	}
	return 1
}
