// Package interrupt is the one list of signals on which prowgrid's programs stop and clean up.
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// Context ends on SIGINT, SIGTERM or SIGHUP. Repeats are caught too, until stop is called:
// under kubetest2 one Ctrl-C arrives twice, from the terminal and relayed.
func Context(parent context.Context) (ctx context.Context, stop context.CancelFunc) {
	signals := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	// nohup ignores SIGHUP, and catching it would undo that.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(parent, signals...)
}

// SurviveClosedPipes keeps a closed standard output, as after `| head`, from ending the program before it has cleaned up.
func SurviveClosedPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
