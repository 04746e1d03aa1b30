package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const (
	maxChecks       = 200
	maxCheckMessage = 4000
)

type runPage struct {
	origin
	Run testerRunView `json:"run"`
}

// testerRunView is one tester's result.
type testerRunView struct {
	Verdict headline `json:"verdict"`
	Tester  string   `json:"tester"`
	Start   int64    `json:"start"`
	Seconds float64  `json:"seconds"`
	// Cluster says what it ran on.
	Cluster []string `json:"cluster"`
	// Notices say what may have disturbed it, and what is missing.
	Notices    []string     `json:"notices"`
	Checks     []checkView  `json:"checks"`
	Measured   measuredView `json:"measured"`
	Parameters [][2]string  `json:"parameters"`
}

type checkView struct {
	Name string `json:"name"`
	// State is the one whose look it borrows.
	State state  `json:"state"`
	Label string `json:"label"`
	Text  string `json:"text,omitempty"`
}

// RunPage is the page for one tester's result, with its verdict in a line.
func RunPage(source string, run *result.Result, now time.Time) (page []byte, verdict string, err error) {
	view := newTesterRunView(run)
	page, err = render(runAssets, runPage{origin{source, unix(now)}, view})
	return page, view.Verdict.Text, err
}

func newTesterRunView(run *result.Result) testerRunView {
	view := testerRunView{
		Verdict: runVerdict(run), Tester: run.Tester, Start: unix(run.Started), Seconds: run.Seconds,
		Cluster: describeCluster(run.Cluster), Notices: runNotices(run), Checks: []checkView{}, Parameters: [][2]string{},
		Measured: newMeasuredView(run.Pods, run.Histograms, run.Usage),
	}
	for _, c := range run.Cases[:min(len(run.Cases), maxChecks)] {
		view.Checks = append(view.Checks, newCheckView(c, run.Figures))
	}
	headlines := compare.HeadlinesOf(run.Gate)
	for _, figure := range run.Figures[:min(len(run.Figures), maxFiguresPerJob)] {
		shown := runFigure{Value: figure.Value, Absent: figure.Absent, Limit: figure.Limit}
		shown.Title, shown.Unit = inWords(figure)
		shown.Headline = slices.Contains(headlines, figure.Name)
		shown.Breached = figure.Breach() != nil
		view.Measured.Figures = append(view.Measured.Figures, shown)
	}
	for _, name := range slices.Sorted(maps.Keys(run.Parameters)) {
		view.Parameters = append(view.Parameters, [2]string{name, clip(run.Parameters[name])})
	}
	return view
}

func runVerdict(run *result.Result) headline {
	failures := run.Failures()
	switch {
	case run.Refused != "":
		return headline{"The run was refused, and applied no load", badTone}
	case !run.Finished:
		return headline{"The run did not finish", badTone}
	case run.Unjudged():
		return headline{"The machine was too busy to judge the run", plainTone}
	case len(failures) == 1:
		return headline{fmt.Sprintf("The run failed the check “%s”", clip(failures[0].Name)), badTone}
	case len(failures) > 1:
		return headline{fmt.Sprintf("The run failed %d of its %d checks", len(failures), len(run.Cases)), badTone}
	case !run.Passed:
		return headline{"The run failed", badTone}
	}
	if skipped := len(lists.Filter(run.Cases, func(c result.Case) bool { return c.Skipped != "" })); skipped > 0 {
		return headline{fmt.Sprintf("The run passed, with %s not judged", english.Count(skipped, "check")), goodTone}
	}
	return headline{"The run passed", goodTone}
}

func describeCluster(cluster result.Cluster) []string {
	facts := []string{}
	if cluster.KubernetesVersion != "" {
		facts = append(facts, "Kubernetes "+cluster.KubernetesVersion)
	}
	if len(cluster.Nodes) > 0 {
		facts = append(facts, english.Count(len(cluster.Nodes), "node"), cluster.Nodes[0].OSImage, cluster.Nodes[0].Runtime)
	}
	return facts
}

func runNotices(run *result.Result) []string {
	notices := []string{}
	busy := run.Busy()
	if busy != "" {
		notices = append(notices, capitalized(busy)+". That moves every time and CPU figure below.")
	}
	for _, warning := range run.Warnings {
		if busy == "" || !strings.Contains(warning, busy) {
			notices = append(notices, "The tester warned: "+clip(warning))
		}
	}
	if len(usageViews(run.Usage)) == 0 && run.Refused == "" {
		notices = append(notices, "CPU and memory over time are missing: the tester recorded no two readings of a component's metrics.")
	}
	return notices
}

func newCheckView(c result.Case, figures []result.Figure) checkView {
	view := checkView{Name: clip(c.Name), State: passing, Label: "passed"}
	switch {
	case c.Failure != "":
		view.State = failing
		view.Label = "failed"
		view.Text = clipTo(plainBreaches(c.Failure, figures), maxCheckMessage)
	case c.Skipped != "":
		view.State = unknown
		view.Label = "not judged"
		view.Text = clip(plainBreaches(c.Skipped, figures))
	default:
		var held []string
		for _, figure := range figures {
			if cmp.Or(figure.Case, result.EndCase) == c.Name && figure.Limit != nil && figure.Value != nil {
				held = append(held, againstLimit(figure))
			}
		}
		view.Text = sentences(held...)
	}
	return view
}
