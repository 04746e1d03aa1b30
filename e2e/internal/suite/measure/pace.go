package measure

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// Pacing is how a paced load went.
type Pacing struct {
	// Wanted is the rate asked for, a second.
	Wanted float64
	// Sent counts the calls begun, and Accepted those that returned nil.
	Sent, Accepted int
	// Span is the time from the first call to the last, or from the first acceptance to the last if that is longer.
	Span time.Duration
	// MaxLag is the most that a call began behind its time. It is the tester's own delay, not the server's.
	MaxLag time.Duration
}

// Pace calls send(0) to send(n-1), each in a goroutine of its own, rate times a second; a rate of 0 means
// all at once. It never waits for one call before the next, so a slow server cannot lower the load, and a
// late call does not move the later ones. It begins no more once ctx ends, and returns when all have returned.
func Pace(ctx context.Context, n int, rate float64, send func(i int) error) Pacing {
	pacing := Pacing{Wanted: rate}
	var (
		calls                 sync.WaitGroup
		mu                    sync.Mutex
		firstReply, lastReply time.Time
	)
	start := time.Now()
	for i := range n {
		due := start
		if rate > 0 {
			due = start.Add(time.Duration(float64(i) / rate * float64(time.Second)))
		}
		if Sleep(ctx, time.Until(due)) != nil {
			break
		}
		pacing.Sent++
		pacing.Span = time.Since(start)
		pacing.MaxLag = max(pacing.MaxLag, time.Since(due))
		calls.Go(func() {
			if send(i) != nil {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			lastReply = time.Now()
			if pacing.Accepted == 0 {
				firstReply = lastReply
			}
			pacing.Accepted++
		})
	}
	calls.Wait()
	pacing.Span = max(pacing.Span, lastReply.Sub(firstReply))
	return pacing
}

// Rate is the rate at which the server accepted the calls, a second.
func (p Pacing) Rate() (float64, error) {
	if p.Accepted < 2 || p.Span <= 0 {
		return 0, errors.New("a rate needs two accepted requests")
	}
	return float64(p.Accepted-1) / p.Span.Seconds(), nil
}

// Figure is achieved_rate. If a rate was asked for, its limit is 90% of it, with a second's grace over
// the whole load so that one slow reply does not fail a short run.
func (p Pacing) Figure() result.Figure {
	rate, err := p.Rate()
	f := result.MeasuredUnless(err, "achieved_rate", "1/s", result.Lower, rate)
	if p.Wanted <= 0 || p.Sent < 2 {
		return f
	}
	gaps := float64(p.Sent - 1)
	return f.WithLimit(gaps / (gaps/(0.9*p.Wanted) + 1))
}

// Shortfall says how the load fell below Figure's limit, or is nil.
func (p Pacing) Shortfall() error {
	if err := p.Figure().Breach(); err != nil {
		return fmt.Errorf("%w: %s a second were asked for, "+
			"the server accepted %d of %d requests, and the tester was at most %s late in sending",
			err, result.FormatValue(p.Wanted), p.Accepted, p.Sent, p.MaxLag.Round(time.Millisecond))
	}
	return nil
}

// Sleep waits for d, or until ctx ends, and then gives the cause.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
