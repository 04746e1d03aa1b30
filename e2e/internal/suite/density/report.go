package density

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

// report puts the run so far into the result, and gives the progress line.
func (r *run) report(out *result.Result) string {
	ofObjects := r.maker.report(out)
	lines := r.tracker.timelines(measured)
	if len(lines) > 0 || r.Total > 0 || r.StartupLimit > 0 || r.schedulingLimit > 0 {
		r.reportPods(out, lines)
	}
	return cmp.Or(ofObjects, r.progress(lines))
}

func (r *run) reportPods(out *result.Result, lines []timeline) {
	// Some objects do not say beforehand how many pods they will have.
	total := max(r.Total, len(lines))
	latencies := func(name string, from, to step, limit time.Duration) []result.Figure {
		return measure.Latencies(name, spans(lines, from, to).OutOf(total, "pods"), limit)
	}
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
	if unsent := total - len(lines); unsent > 0 || len(behind) > 0 {
		missing = fmt.Errorf("%d of %d pods were measured, and %d never sent", timed, total, unsent)
		if len(behind) > 0 {
			missing = errors.Join(missing, errors.New(describe(behind)))
		}
	}
	out.Check(podsCase, missing,
		result.Measured("pods_wanted", "", result.Neither, float64(total)),
		result.Measured("pods_measured", "", result.Neither, float64(timed)),
		result.MeasuredUnless(r.whyNoNodes(), "nodes", "", result.Neither, float64(len(r.Nodes))))

	judgeLatency(out, schedulingCase, "--scheduling-limit", latencies("scheduling", sent, scheduled, r.schedulingLimit))
	if r.goal == scheduled {
		const reason = "pods on nodes with no kubelet never start"
		out.Skip(startupCase, reason, measure.Latencies("startup", measure.Unmeasurable{Why: errors.New(reason)}, 0)...)
		return
	}
	judgeLatency(out, startupCase, "--startup-limit", slices.Concat(
		latencies("startup", sent, started, r.StartupLimit),
		latencies("launch", scheduled, started, 0),
		latencies("ready", sent, ready, 0)))
}

func (r *run) whyNoNodes() error {
	if r.nodesHidden {
		return errors.New("this user may not list nodes")
	}
	return nil
}

func (r *run) placed() []result.Pod {
	lines := r.tracker.timelines(measured)
	pods := make([]result.Pod, len(lines))
	for i, line := range lines {
		pods[i] = line.sample(lines[0].at[sent])
	}
	return pods
}

func judgeLatency(out *result.Result, name, limitFlag string, figures []result.Figure) {
	if figures[0].Value == nil && result.Breaches(figures...) == nil {
		out.Skip(name, figures[0].Absent, figures...)
		return
	}
	tester.CheckLimits(out, name, limitFlag, figures...)
}

func judgeRate(out *result.Result, pacing measure.Pacing) {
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
	total := max(r.Total, len(lines))
	if readied == total && r.Hold > 0 {
		return fmt.Sprintf("all %d pods are ready; waiting for readings from the kubelets that are %s apart", total, r.Hold)
	}
	text := fmt.Sprintf("of %d pods: %d sent, %d scheduled, %d started, %d ready",
		total, len(lines), len(spans(lines, sent, scheduled)), len(startups), readied)
	if p99, err := startups.Percentile(99); err == nil {
		text += fmt.Sprintf("; p99 start-up so far %d ms", p99.Milliseconds())
	}
	return text
}
