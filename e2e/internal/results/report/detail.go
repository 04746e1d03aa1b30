package report

import (
	"cmp"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/report/series"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const maxFiguresPerJob = 200

// detail is what the page needs only once a job is opened.
type detail struct {
	Runs    []runView         `json:"runs"`
	Figures []figureView      `json:"figures"`
	Pins    []pinView         `json:"pins"`
	Turns   []changePointView `json:"turns"`
	// Gate has the gate's word on each figure that it did not find the same or worse.
	Gate []string `json:"gate,omitempty"`
}

type runView struct {
	ID      string `json:"id"`
	Start   int64  `json:"start"`
	Seconds int64  `json:"seconds,omitempty"`
	Outcome string `json:"outcome"`
	// Step is the kubetest2 step that failed, unless it was the test.
	Step     string              `json:"step,omitempty"`
	Note     string              `json:"note,omitempty"`
	Local    bool                `json:"local,omitempty"`
	URL      string              `json:"url,omitempty"`
	Log      string              `json:"log,omitempty"`
	Commit   string              `json:"commit,omitempty"`
	Build    string              `json:"build,omitempty"`
	Pull     string              `json:"pull,omitempty"`
	Cases    int                 `json:"cases,omitempty"`
	Failed   int                 `json:"failed,omitempty"`
	Failures []artifacts.Failure `json:"failures,omitempty"`
	Problems []string            `json:"problems,omitempty"`
	Warnings []string            `json:"warnings,omitempty"`
	// Moved is what differs from the runs before.
	Moved []move `json:"moved,omitempty"`
	// Breached names the figures that are past their limits.
	Breached []string     `json:"breached,omitempty"`
	Measured measuredView `json:"measured,omitzero"`
}

// A changePointView is a run at which the job began to fail, or at which figures changed.
type changePointView struct {
	State state  `json:"state"`
	Title string `json:"title"`
	// Figures are the names of those that changed.
	Figures []string `json:"figures"`
	Lines   []string `json:"lines"`
	Run     string   `json:"run"`
	Start   int64    `json:"start"`
	Changed changed  `json:"changed"`
	// Accept is what to add to the spec, for a regression that stands.
	Accept string `json:"accept,omitempty"`
}

// figureView has a value and a limit for each run, nil where there is none.
type figureView struct {
	Name     string     `json:"name"`
	Title    string     `json:"title"`
	Unit     string     `json:"unit,omitempty"`
	Headline bool       `json:"headline,omitempty"`
	Worse    bool       `json:"worse,omitempty"`
	Values   []*float64 `json:"values"`
	Limits   []*float64 `json:"limits,omitempty"`

	direction result.Direction
}

type pinView struct {
	Name  string `json:"name"`
	Image string `json:"image"`
}

func (r *Report) detail(j *job, figures []figureView) detail {
	d := detail{Runs: []runView{}, Figures: j.withTestCount(figures), Pins: []pinView{}, Turns: r.changePointViews(j)}
	for _, note := range j.gateNotes() {
		d.Gate = append(d.Gate, j.inPlainWords(note))
	}
	// A run that failed early records little, so each value is compared with the last run that had it.
	known := artifacts.ProwRun{Pins: artifacts.Pins{}}
	for _, run := range j.Runs {
		view := r.runView(run)
		view.Moved = movedBetween(known, run)
		d.Runs = append(d.Runs, view)
		maps.Copy(known.Pins, run.Pins)
		if len(run.Flags) > 0 {
			known.Flags = run.Flags
		}
		if len(run.Pod) > 0 {
			known.Pod = run.Pod
		}
		if run.Parameters != nil && !run.Partial {
			known.Parameters = run.Parameters
			known.Cluster = run.Cluster
			known.Kubernetes = run.Kubernetes
		}
	}
	if len(j.Runs) > 0 {
		last := j.Runs[len(j.Runs)-1].Pins
		for _, name := range slices.Sorted(maps.Keys(last)) {
			d.Pins = append(d.Pins, pinView{name, last[name]})
		}
	}
	return d
}

func (r *Report) runView(run artifacts.ProwRun) runView {
	view := runView{
		ID: run.ID, Start: unix(run.Started), Outcome: r.outcome(run), Local: run.Local, Note: run.Cause,
		URL: r.prowLink(run), Log: r.logLink(run),
		Commit: shortCommit(run.Commit.SHA), Build: run.Kubernetes, Pull: run.Commit.Pull,
		Cases: run.Cases, Failed: run.FailedCases, Problems: run.Problems, Warnings: run.Warnings,
	}
	if run.Ended.After(run.Started) {
		view.Seconds = int64(run.Ended.Sub(run.Started).Seconds())
	}
	if run.Outcome == artifacts.Failed && run.FailedStep != "Test" {
		view.Step = run.FailedStep
	}
	switch {
	case run.Outcome == artifacts.Unfinished && view.Outcome != "running":
		view.Note = "The run never recorded an end."
	case run.Outcome == artifacts.Failed && run.Cause == "" && (len(run.Failures) == 0 || run.SetupStage == artifacts.StageTester):
		view.Note = whyFailed(run)
	}
	for _, failure := range run.Failures {
		failure.Message = plainBreaches(failure.Message, run.Figures)
		view.Failures = append(view.Failures, failure)
	}
	for _, figure := range run.Figures {
		if figure.Breach() != nil {
			view.Breached = append(view.Breached, figure.Name)
		}
	}
	view.Measured = newMeasuredView(run.Pods, run.Histograms, run.Usage)
	return view
}

// webAddress lets only http and https through from a run's records: anything else could be a script.
func webAddress(text string) string {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || (u.Scheme != "https" && u.Scheme != "http") {
		return ""
	}
	return u.String()
}

func (r *Report) prowLink(run artifacts.ProwRun) string {
	if link := webAddress(run.URL); link != "" {
		return link
	}
	if scheme, key, remote := strings.Cut(run.Address, "://"); remote && r.in.Prow != "" {
		return strings.TrimSuffix(r.in.Prow, "/") + (&url.URL{Path: "/view/" + scheme + "/" + key}).EscapedPath()
	}
	return ""
}

// logLink is relative, so that a page and its runs can be moved together.
func (r *Report) logLink(run artifacts.ProwRun) string {
	if !run.HasLog || !filepath.IsAbs(run.Address) {
		return ""
	}
	relative, err := filepath.Rel(r.in.PageDir, filepath.Join(run.Address, artifacts.LogFile))
	if err != nil {
		return ""
	}
	return "./" + (&url.URL{Path: relative}).EscapedPath()
}

// figures gives the headline ones first. Runs are taken newest first, so that the cap drops figures that are gone.
func (j *job) figures() []figureView {
	views := []figureView{}
	index := map[string]int{}
	for i, run := range slices.Backward(j.Runs) {
		for _, figure := range run.Figures {
			at, known := index[figure.Name]
			if figure.Value == nil || (!known && len(views) == maxFiguresPerJob) {
				continue
			}
			if !known {
				at = len(views)
				index[figure.Name] = at
				views = append(views, j.newFigureView(figure))
			}
			views[at].set(i, figure)
		}
	}
	rank := func(view figureView) int {
		if view.Headline {
			return j.headlineIndex(view.Name)
		}
		return len(j.gate)
	}
	slices.SortStableFunc(views, func(a, b figureView) int { return cmp.Compare(rank(a), rank(b)) })
	return views
}

func (j *job) newFigureView(figure result.Figure) figureView {
	view := figureView{Name: figure.Name, Values: make([]*float64, len(j.Runs)), direction: figure.Worse}
	view.Title, view.Unit = inWords(figure)
	if i := j.headlineIndex(figure.Name); i >= 0 {
		view.Headline = true
		view.Worse = j.gate[i].Verdict == series.Worse
		view.direction = cmp.Or(figure.Worse, result.Higher)
	}
	return view
}

// rounded keeps the digits that the page shows. More would double its size.
func rounded(value float64) float64 { return withDigits(value, 4) }

func withDigits(value float64, digits int) float64 {
	short, err := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	if err != nil {
		return value
	}
	return short
}

func (v *figureView) set(run int, figure result.Figure) {
	v.Values[run] = new(rounded(*figure.Value))
	if figure.Limit != nil {
		if v.Limits == nil {
			v.Limits = make([]*float64, len(v.Values))
		}
		v.Limits[run] = figure.Limit
	}
}
