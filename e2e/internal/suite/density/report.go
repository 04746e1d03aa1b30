package density

import (
	"errors"
	"fmt"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

// report puts the pods so far into the result, and gives the progress line.
func (r *run) report(out *result.Run) string {
	lines := r.tracker.timelines(measured)
	out.Pods = out.Pods[:0]
	var behind []timeline
	for _, line := range lines {
		if !line.failed && line.reached(r.goal) {
			line.state = ""
			line.warning = ""
		} else {
			behind = append(behind, line)
		}
		out.Pods = append(out.Pods, line.sample(lines[0].at[sent]))
	}

	timed := len(spans(lines, sent, min(r.goal, started)))
	var missing error
	if unsent := r.Total - len(lines); unsent > 0 || len(behind) > 0 {
		missing = fmt.Errorf("%d of %d pods were measured, and %d never sent", timed, r.Total, unsent)
		if len(behind) > 0 {
			missing = errors.Join(missing, errors.New(describe(behind)))
		}
	}
	out.Check(podsCase, missing,
		result.Measured("pods_wanted", "", result.Neither, float64(r.Total)),
		result.Measured("pods_measured", "", result.Neither, float64(timed)),
		result.Measured("nodes", "", result.Neither, float64(len(r.Nodes))))

	judgeLatency(out, schedulingCase, "--scheduling-limit", r.latencies("scheduling", spans(lines, sent, scheduled), r.schedulingLimit))
	if r.goal == scheduled {
		const reason = "pods on nodes with no kubelet never start"
		out.Skip(startupCase, reason, measure.Latencies("startup", unmeasurable{errors.New(reason)}, 0)...)
	} else {
		figures := r.latencies("startup", spans(lines, sent, started), r.StartupLimit)
		figures = append(figures, r.latencies("launch", spans(lines, scheduled, started), 0)...)
		figures = append(figures, r.latencies("ready", spans(lines, sent, ready), 0)...)
		judgeLatency(out, startupCase, "--startup-limit", figures)
	}
	return r.progress(lines)
}

func (r *run) placed() []result.Pod {
	lines := r.tracker.timelines(measured)
	pods := make([]result.Pod, len(lines))
	for i, line := range lines {
		pods[i] = line.sample(lines[0].at[sent])
	}
	return pods
}

// latencies are absent unless every pod gave a sample: the missing ones are the slowest.
func (r *run) latencies(name string, samples measure.Samples, limit time.Duration) []result.Figure {
	if len(samples) < r.Total {
		return measure.Latencies(name, unmeasurable{fmt.Errorf("only %d of %d pods got that far", len(samples), r.Total)}, limit)
	}
	return measure.Latencies(name, samples, limit)
}

type unmeasurable struct{ why error }

func (u unmeasurable) Percentile(float64) (time.Duration, error) { return 0, u.why }

func (unmeasurable) Count() int64 { return 0 }

func judgeLatency(out *result.Run, name, limitFlag string, figures []result.Figure) {
	if figures[0].Value == nil && result.Breaches(figures...) == nil {
		out.Skip(name, figures[0].Absent, figures...)
		return
	}
	tester.CheckLimits(out, name, limitFlag, figures...)
}

func judgeRate(out *result.Run, pacing measure.Pacing) {
	figure := pacing.Figure()
	if figure.Limit == nil {
		out.Skip(rateCase, "reported, not judged: it takes a --rate and two pods", figure)
		return
	}
	out.Check(rateCase, pacing.Shortfall(), figure)
}

// spans are the times between two steps. A pod that failed never ran properly, so it gives none.
func spans(lines []timeline, from, to step) measure.Samples {
	samples := make(measure.Samples, 0, len(lines))
	for _, line := range lines {
		if line.reached(to) && !line.failed {
			samples = append(samples, line.at[to].Sub(line.at[from]))
		}
	}
	return samples
}

func (t *timeline) sample(firstSent time.Time) result.Pod {
	since := func(s step) *float64 {
		if !t.reached(s) {
			return nil
		}
		return new(measure.Milliseconds(t.at[s].Sub(t.at[sent])))
	}
	return result.Pod{
		Name:        t.name.Name,
		Namespace:   t.name.Namespace,
		Node:        t.node,
		SentMs:      measure.Milliseconds(t.at[sent].Sub(firstSent)),
		ScheduledMs: since(scheduled),
		StartedMs:   since(started),
		ReadyMs:     since(ready),
		Problem:     join(t.state, t.warning),
	}
}

func (r *run) progress(lines []timeline) string {
	if len(lines) == 0 {
		for _, line := range r.tracker.timelines(prePulling) {
			if !line.reached(started) {
				return "starting a first pod, to pull the images: " + describe([]timeline{line})
			}
		}
		return "preparing"
	}
	if cycle := r.cycle.Load(); cycle > 0 {
		return fmt.Sprintf("churn cycle %d of %d", cycle, r.churnCycles)
	}
	startups := spans(lines, sent, started)
	readied := len(spans(lines, sent, ready))
	if readied == r.Total {
		return fmt.Sprintf("all %d pods are ready; waiting for readings from the kubelets that are %s apart", r.Total, r.Hold)
	}
	text := fmt.Sprintf("of %d pods: %d sent, %d scheduled, %d started, %d ready",
		r.Total, len(lines), len(spans(lines, sent, scheduled)), len(startups), readied)
	if p99, err := startups.Percentile(99); err == nil {
		text += fmt.Sprintf("; p99 start-up so far %d ms", p99.Milliseconds())
	}
	return text
}
