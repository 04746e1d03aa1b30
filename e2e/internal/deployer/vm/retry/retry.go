// Package retry is how kubetest2-vm waits for clouds and machines.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// For calls try until it succeeds, returns a Final error, or patience has run out. It gives try's last error, or why ctx ended.
func For(ctx context.Context, patience time.Duration, try func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = 100 * time.Millisecond
	pauses.MaxInterval = min(5*time.Second, patience/4)
	once := func() (struct{}, error) { return struct{}{}, try() }
	// To the library, no time at all means no limit.
	_, err := backoff.Retry(ctx, once, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(max(patience, 1)))
	return err
}

// Final marks an error that another try would not cure. It keeps nil as nil.
func Final(err error) error { return backoff.Permanent(err) }
