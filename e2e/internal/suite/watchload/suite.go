// Package watchload is the watch-load suite: it writes objects at a steady rate, and checks that
// every watcher gets every event that it is owed, and how soon.
package watchload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/controller"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/worker"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// Main runs the tester, one of its workers or its controller, and returns the exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	switch {
	case len(args) == 1 && args[0] == worker.Command:
		return serve(worker.Serve, stderr)
	case len(args) > 0 && args[0] == controller.Command:
		return serve(func(ctx context.Context) error { return controller.Run(ctx, args[1:], stderr) }, stderr)
	}
	opts := newOptions()
	return tester.Main(tester.Suite{
		Name:     contract.WatchLoad,
		Summary:  "Loads the API server with watches, and checks that each event arrives, and how late.",
		Flags:    opts.flags,
		Needs:    opts.needs,
		Access:   opts.access,
		Gate:     func() []string { return slices.Clone(opts.kind.gate) },
		Timeout:  15 * time.Minute,
		Validate: opts.validate,
		Run:      func(ctx context.Context, session *tester.Session) error { return execute(ctx, session, opts) },
	}, args, stdout, stderr)
}

// serve runs a subcommand until a signal comes.
func serve(work func(context.Context) error, stderr io.Writer) int {
	ctx, release := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer release()
	err := work(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, err)
	if errors.Is(err, worker.ErrNotAWorker) || errors.Is(err, controller.ErrUsage) {
		return 2
	}
	return 1
}
