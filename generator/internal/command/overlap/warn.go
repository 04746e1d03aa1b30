package overlap

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/expand/cost"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// warnOfJob says how a job runs more often than those that cover it, and which of its roles they lack.
func warnOfJob(old *Written, by []*Written) []string {
	var warnings []string
	add := func(format string, args ...any) { warnings = lists.AppendNew(warnings, fmt.Sprintf(format, args...)) }
	rarest := slices.MinFunc(by, func(a, b *Written) int { return cmp.Compare(runsPerWeek(a), runsPerWeek(b)) })
	if runsPerWeek(old) > runsPerWeek(rarest) {
		add("it runs more often: %s times a week, and the spec's job %s", cost.Figure(runsPerWeek(old)), cost.Figure(runsPerWeek(rarest)))
	}
	for _, j := range by {
		if when := trigger(old); when != onRequest && trigger(j) != always && trigger(j) != when {
			add("it runs more often: %s, and the spec's job %s", when, trigger(j))
		}
		if blocksMerges(old) && !blocksMerges(j) {
			add("it blocks merges, and the spec's job does not")
		}
		for _, dashboard := range annotated(old, job.DashboardsAnnotation) {
			switch {
			case old.Kind == spec.KindPresubmit || slices.Contains(annotated(j, job.DashboardsAnnotation), dashboard):
			case strings.HasSuffix(dashboard, "-blocking"):
				add("it blocks a release: it is on %s, and the spec's job is not", dashboard)
			case strings.HasSuffix(dashboard, "-informing"):
				add("it informs a release: it is on %s, and the spec's job is not", dashboard)
			}
		}
		for _, address := range annotated(old, alertAnnotation) {
			if !slices.Contains(annotated(j, alertAnnotation), address) {
				add("it alerts %s, and the spec's job does not", address)
			}
		}
		if isCanary(old) && !isCanary(j) {
			add("it is a canary, where a change is tried before the other jobs get it; the spec's job is not")
		}
		if isForked(old) && !isForked(j) {
			add("config-forker copies it to each new release branch; see that the spec has it there too")
		}
	}
	return warnings
}

// warnOfWork says what differs between work and its cover, though it stops no test.
func warnOfWork(old *work, by []*work) []string {
	var warnings []string
	add := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	if len(by) == 1 && timeLimit(by[0]) < timeLimit(old) {
		add("its tests have %s, and those of the spec's job %s", english.Duration(timeLimit(old)), english.Duration(timeLimit(by[0])))
	}
	for _, w := range by {
		if w.misfit != "" {
			add("tests: %s", w.misfit)
		}
		for _, key := range slices.Sorted(maps.Keys(old.settings)) {
			if file := old.settings[key]; strings.HasPrefix(key, "boot file") && file.shown != w.settings[key].shown {
				add("%s: %s, which for now is the same as the spec's %s", key, file.shown, w.settings[key].shown)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(union(old.noted, w.noted))) {
			if old.noted[key] != w.noted[key] {
				add("%s: %s, and in the spec %s", key, cmp.Or(old.noted[key], "not given"), cmp.Or(w.noted[key], "not given"))
			}
		}
	}
	return warnings
}

func isForked(j *Written) bool { return j.Body.Get("annotations", "fork-per-release").True() }

func runsPerWeek(j *Written) float64 { return cost.OfBody(j.Body, 0).Rounded().RunsPerWeek }

const (
	always    = "on every change"
	onRequest = "only on request"
)

// trigger says when a presubmit or a postsubmit starts.
func trigger(j *Written) string {
	alwaysRun := j.Body.Get("always_run")
	switch {
	case j.Body.Get("run_if_changed").String() != "":
		return "on changes to " + j.Body.Get("run_if_changed").Text
	case j.Body.Get("skip_if_only_changed").String() != "":
		return "on changes outside " + j.Body.Get("skip_if_only_changed").Text
	case alwaysRun.True(), j.Kind == spec.KindPostsubmit && alwaysRun == nil:
		return always
	}
	return onRequest
}

func blocksMerges(j *Written) bool {
	starts := trigger(j) != onRequest || j.Body.Get("run_before_merge").True()
	return j.Kind == spec.KindPresubmit && starts && !j.Body.Get("optional").True() && !j.Body.Get("skip_report").True()
}

const alertAnnotation = "testgrid-alert-email"

// annotated reads an annotation that is a list.
func annotated(j *Written, key string) []string {
	return strings.Fields(strings.ReplaceAll(j.Body.Get("annotations", key).String(), ",", " "))
}

func isCanary(j *Written) bool { return strings.Contains(j.Name, "canary") }

// timeLimit is the suite's timeout or the job's, whichever ends first.
func timeLimit(w *work) time.Duration {
	const prowsDefault = 2 * time.Hour
	own, _ := time.ParseDuration(w.job.Body.Get("decoration_config", "timeout").String()) // none is 0
	ofJob := cmp.Or(own, prowsDefault)
	return min(ofJob, cmp.Or(w.timeout, ofJob))
}
