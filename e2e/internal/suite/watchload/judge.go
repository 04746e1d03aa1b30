package watchload

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/usage"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
)

// The cases of every scenario. TestGrid keys a row's history by its name.
const (
	writesCase   = "Writes kept their pace"
	missedCase   = "No event was missed"
	orderCase    = "Events came once and in order"
	stateCase    = "Watchers ended in the right state"
	deliveryCase = "Delivery was in time"
	serverCase   = "API server was measured"
)

// Past either of these, the tester's own delays are likely to be in the figures.
const (
	tooBusy = 0.8
	tooLate = 250 * time.Millisecond
)

// slowDelivery is a hundred times the median of a server at ease.
const slowDelivery = time.Second

const mebibyte = 1 << 20

func count[N int | int64 | uint64](name string, worse result.Direction, n N) result.Figure {
	return result.Measured(name, "", worse, float64(n))
}

func (r *run) check(name string, err error, figures ...result.Figure) {
	r.session.Record(func(out *result.Result) { out.Check(name, err, figures...) })
}

// checkLimits fails the case if a figure is past its limit.
func (r *run) checkLimits(name string, figures ...result.Figure) {
	r.check(name, result.Breaches(figures...), figures...)
}

func (r *run) skip(name, reason string, figures ...result.Figure) {
	r.session.Record(func(out *result.Result) { out.Skip(name, reason, figures...) })
}

func (r *run) note(figures ...result.Figure) {
	r.session.Record(func(out *result.Result) { out.SetFigures(figures...) })
}

func (r *run) judgeWrites(pacing measure.Pacing) {
	figures := append([]result.Figure{pacing.Figure(), count("writes_failed", result.Higher, r.writer.failed)},
		measure.Latencies("write", &r.writer.latency, 0)...)
	if r.kind.stopsEtcd {
		figures[0].Limit = nil
		r.skip(writesCase, "writes are meant to fail while etcd is stopped", figures...)
		return
	}
	r.check(writesCase, r.writer.shortfall(pacing), figures...)
}

// shortfall says how the writes fell short of the load asked for, or is nil.
func (w *writer) shortfall(pacing measure.Pacing) error {
	if w.failed > 0 {
		return fmt.Errorf("%d of %d writes failed; the first: %w", w.failed, pacing.Sent, w.firstFailure)
	}
	return pacing.Shortfall()
}

func (r *run) judgeEvents(tally watcher.Tally) {
	missed := count("events_missed", result.Higher, tally.Missed)
	silently := count("events_missed_silently", result.Higher, tally.MissedSilently).WithLimit(0)
	// A server that lost etcd may rightly tell its watchers to list again.
	if !r.kind.stopsEtcd {
		missed = missed.WithLimit(0)
	}
	figures := []result.Figure{
		count("events_expected", result.Neither, tally.Expected), missed, silently,
		count("relists", result.Higher, tally.Relists),
		count("watches_ended", result.Higher, tally.Ended),
		count("connections", result.Neither, tally.Traffic.Connections),
		count("received_bytes", result.Higher, tally.Traffic.Bytes),
	}
	err := result.Breaches(figures...)
	if tally.Expected == 0 {
		err = errors.New("no watcher was owed an event")
	}
	r.check(missedCase, explain(err, tally), figures...)
	r.checkLimits(orderCase,
		count("events_repeated", result.Higher, tally.Repeated).WithLimit(0),
		count("events_reordered", result.Higher, tally.Reordered).WithLimit(0))
	r.checkLimits(stateCase, count("watchers_in_wrong_state", result.Higher, tally.WrongState).WithLimit(0))

	delivery := tally.Delivery()
	figures = append(measure.Latencies("delivery", delivery, r.deliveryLimit), count("events_delivered", result.Neither, delivery.Count()))
	r.session.Record(func(out *result.Result) {
		out.SetHistogram(delivery.Result("delivery"))
		if delivery.Count() == 0 {
			out.Check(deliveryCase, errors.New("no event was delivered"), figures...)
		} else {
			tester.CheckLimits(out, deliveryCase, "--delivery-limit", figures...)
		}
	})
	if !r.kind.stopsEtcd {
		r.warnOfStruggle(tally.Ended, delivery)
	}
}

// warnOfStruggle names the signs of a server that got every event through, but only just.
func (r *run) warnOfStruggle(ended uint64, delivery *measure.Histogram) {
	if ended > 0 {
		r.session.Warnf("watches were ended %d times among %d watchers, as happens when the server cannot keep up with them", ended,
			r.watchers)
	}
	median, _ := delivery.Percentile(50)
	if median > slowDelivery && r.deliveryLimit == 0 {
		r.session.Warnf("half the events took over %s to arrive; --delivery-limit makes slow delivery fail", median.Round(time.Millisecond))
	}
}

// explain adds to a failure the last error that a watcher met.
func explain(err error, tally watcher.Tally) error {
	if err == nil || tally.LastError == "" {
		return err
	}
	return fmt.Errorf("%w\nthe last error that a watcher met: %s", err, tally.LastError)
}

func (r *run) judgeTester(own usage.Usage, pacing measure.Pacing) {
	r.note(
		result.Measured("tester_cpu_seconds", "s", result.Neither, own.CPU.Seconds()),
		result.Measured("tester_memory_mib", "MiB", result.Neither, float64(own.PeakBytes)/mebibyte),
	)
	if signs := strain(own, pacing.MaxLag); signs != "" {
		r.session.Warnf("the tester was itself a bottleneck (%s), so its own delay is in the figures: "+
			"give it more CPU, lower the load, or use --workers", signs)
	}
}

// strain is the sign that a process could not keep up, if there is one.
func strain(used usage.Usage, lag time.Duration) string {
	switch {
	case used.Busy() > tooBusy:
		return fmt.Sprintf("it used %.0f%% of its %d cores", 100*used.Busy(), used.Cores)
	case lag > tooLate:
		return fmt.Sprintf("it sent a write %s late", lag.Round(time.Millisecond))
	}
	return ""
}

func (r *run) judgeWorkers(ctx context.Context) error {
	var cpu time.Duration
	for index, used := range r.team.Usage() {
		cpu += used.CPU
		if signs := strain(used, 0); signs != "" {
			r.session.Warnf("worker %d was itself a bottleneck (%s), so its own delay is in the figures: raise --workers", index, signs)
		}
	}
	clockError, err := r.team.ClockError(ctx)
	r.note(
		result.Measured("workers_cpu_seconds", "s", result.Neither, cpu.Seconds()),
		result.MeasuredUnless(err, "clock_error_ms", "ms", result.Neither, measure.Milliseconds(clockError)),
	)
	return err
}
