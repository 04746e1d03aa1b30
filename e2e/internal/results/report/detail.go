package report

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"maps"
	"math"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const maxFiguresPerJob = 200

// detail is what the page needs only once a job is opened.
type detail struct {
	Runs    []runView    `json:"runs"`
	Figures []figureView `json:"figures"`
	Pins    []pinView    `json:"pins"`
}

type runView struct {
	ID      string `json:"id"`
	Start   int64  `json:"start"`
	Seconds int64  `json:"seconds,omitempty"`
	Outcome string `json:"outcome"`
	// Step is the kubetest2 step that failed, unless it was the test.
	Step     string                `json:"step,omitempty"`
	Note     string                `json:"note,omitempty"`
	Local    bool                  `json:"local,omitempty"`
	URL      string                `json:"url,omitempty"`
	Log      string                `json:"log,omitempty"`
	Cases    int                   `json:"cases,omitempty"`
	Failed   int                   `json:"failed,omitempty"`
	Failures []artifacts.Failure   `json:"failures,omitempty"`
	Problems []string              `json:"problems,omitempty"`
	Pins     []artifacts.PinChange `json:"pins,omitempty"`
	Pods     []podView             `json:"pods,omitempty"`
}

// podView has its times in milliseconds. Startup is nil for a pod that never started.
type podView struct {
	Name    string   `json:"name"`
	Created float64  `json:"created"`
	Startup *float64 `json:"startup"`
}

// figureView has a value and a limit for each run, nil where there is none.
type figureView struct {
	Name     string     `json:"name"`
	Headline bool       `json:"headline,omitempty"`
	Worse    bool       `json:"worse,omitempty"`
	Values   []*float64 `json:"values"`
	Limits   []*float64 `json:"limits,omitempty"`
}

type pinView struct {
	Name  string `json:"name"`
	Image string `json:"image"`
}

func (r *Report) detail(j *job) detail {
	d := detail{Runs: []runView{}, Figures: j.figures(), Pins: []pinView{}}
	// A run that failed early records few pins, so each is compared with the last run that had it.
	pins := artifacts.Pins{}
	for _, run := range j.runs {
		view := r.runView(run)
		view.Pins = run.Pins.Changes(pins)
		maps.Copy(pins, run.Pins)
		d.Runs = append(d.Runs, view)
	}
	if len(j.runs) > 0 {
		last := j.runs[len(j.runs)-1].Pins
		for _, name := range slices.Sorted(maps.Keys(last)) {
			d.Pins = append(d.Pins, pinView{name, last[name]})
		}
	}
	return d
}

func (r *Report) runView(run artifacts.Run) runView {
	view := runView{ID: run.ID, Start: unix(run.Started), Outcome: r.outcome(run), Local: run.Local, URL: r.prowLink(run), Log: r.logLink(run),
		Cases: run.Cases, Failed: run.FailedCases, Failures: run.Failures, Problems: run.Problems}
	if run.Ended.After(run.Started) {
		view.Seconds = int64(run.Ended.Sub(run.Started).Seconds())
	}
	if run.Outcome == artifacts.Failed && run.FailedStep != "Test" {
		view.Step = run.FailedStep
	}
	switch {
	case run.Outcome == artifacts.Unfinished && view.Outcome != "running":
		view.Note = "The run never recorded an end."
	case run.Outcome == artifacts.Failed && len(run.Failures) == 0:
		view.Note = whyFailed(run)
	case run.Outcome == artifacts.Aborted:
		view.Note = run.Description
	}
	for _, pod := range run.Pods {
		p := podView{Name: pod.Name, Created: math.Round(max(0, pod.SentMs))}
		if pod.StartedMs != nil {
			p.Startup = new(math.Round(max(0, *pod.StartedMs)))
		}
		view.Pods = append(view.Pods, p)
	}
	slices.SortStableFunc(view.Pods, func(a, b podView) int { return cmp.Compare(a.Created, b.Created) })
	return view
}

// prowLink takes only a web address from a run's record: anything else could be a script.
func (r *Report) prowLink(run artifacts.Run) string {
	if u, err := url.Parse(run.URL); err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" {
		return u.String()
	}
	if scheme, key, remote := strings.Cut(run.Address, "://"); remote && r.in.Prow != "" {
		return strings.TrimSuffix(r.in.Prow, "/") + (&url.URL{Path: "/view/" + scheme + "/" + key}).EscapedPath()
	}
	return ""
}

// logLink is relative, so that a page and its runs can be moved together.
func (r *Report) logLink(run artifacts.Run) string {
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
	for i, run := range slices.Backward(j.runs) {
		for _, figure := range run.Figures {
			at, known := index[figure.Name]
			if figure.Value == nil || (!known && len(views) == maxFiguresPerJob) {
				continue
			}
			if !known {
				at, index[figure.Name] = len(views), len(views)
				views = append(views, figureView{Name: figure.Name, Headline: compare.IsHeadline(figure.Name), Values: make([]*float64, len(j.runs)),
					Worse: slices.ContainsFunc(j.gate.Headlines(compare.Worse), func(m compare.Metric) bool { return m.Name == figure.Name })})
			}
			views[at].set(i, figure)
		}
	}
	slices.SortStableFunc(views, func(a, b figureView) int { return cmp.Compare(compare.Rank(a.Name), compare.Rank(b.Name)) })
	return views
}

func (v *figureView) set(run int, figure result.Figure) {
	// More digits than the page shows would double its size.
	if rounded, err := strconv.ParseFloat(strconv.FormatFloat(*figure.Value, 'g', 4, 64), 64); err == nil {
		v.Values[run] = &rounded
	}
	if figure.Limit != nil {
		if v.Limits == nil {
			v.Limits = make([]*float64, len(v.Values))
		}
		v.Limits[run] = figure.Limit
	}
}

// pack compresses a job's detail. While that is over budget, it halves the number of runs that keep their messages and pods.
// The last settled run always keeps its own.
func (d detail) pack(budget int) ([]byte, error) {
	last := len(d.Runs) - 1
	for last > 0 && !slices.Contains([]string{"passed", "failed", "setup"}, d.Runs[last].Outcome) {
		last--
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	for keep := last; ; keep /= 2 {
		for i := range last - keep {
			d.Runs[i].Failures, d.Runs[i].Pods = nil, nil
		}
		packed.Reset()
		zipper.Reset(&packed)
		if err := json.NewEncoder(zipper).Encode(d); err != nil {
			return nil, err
		}
		if err := zipper.Close(); err != nil || packed.Len() <= budget || keep <= 0 {
			return packed.Bytes(), err
		}
	}
}
