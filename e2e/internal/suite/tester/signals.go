package tester

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// One Ctrl-C can arrive several times: from the terminal, and relayed by kubetest2 and the deployer.
const signalEcho = time.Second

// watchSignals ends interrupted on the first signal, and abandoned on a later one.
func watchSignals(logf func(string, ...any)) (interrupted, abandoned context.Context, release func()) {
	interrupted, interrupt := context.WithCancelCause(context.Background())
	abandoned, abandon := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	// kubetest2 exits on a signal without waiting. A closed output must not kill us before the clean-up.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	go func() {
		var first time.Time
		for sig := range signals {
			switch {
			case first.IsZero():
				first = time.Now()
				interrupt(fmt.Errorf("stopped by a signal (%s)", sig))
				logf("%s: stopping and cleaning up; signal again to leave at once", sig)
			case time.Since(first) > signalEcho:
				abandon(errors.New("a second signal cut the clean-up short"))
			}
		}
	}()
	return interrupted, abandoned, func() {
		signal.Stop(signals)
		signal.Stop(brokenPipes)
		close(signals)
	}
}
