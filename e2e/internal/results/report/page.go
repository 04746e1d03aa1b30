package report

import (
	"encoding/json"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const (
	// dataBudget keeps the page, with its script, under 5 MB. What the overview leaves of it goes to the jobs' details.
	dataBudget  = 4_700_000
	historyRuns = 20
	maxSearched = 2000
)

// pageData is what the script reads. A job's or a cell's At has its value on each of Axes, or "".
type pageData struct {
	origin
	Headline headline      `json:"headline"`
	Newest   int64         `json:"newest"`
	Axes     []axis        `json:"axes"`
	Jobs     []jobView     `json:"jobs"`
	Omitted  []omittedView `json:"omitted"`
	Findings []finding     `json:"findings"`
	Figures  []figureName  `json:"figures"`
	// Recent is how many runs a cell's figure is the median of.
	Recent int        `json:"recent"`
	Cases  []caseView `json:"cases"`
	// MoreCases counts those that there was no room for.
	MoreCases int     `json:"moreCases"`
	Ran       ranView `json:"ran"`
}

type jobView struct {
	Name  string   `json:"name"`
	At    []string `json:"at"`
	State state    `json:"state"`
	Why   string   `json:"why,omitempty"`
	// Failures has the names and messages of a failing job's last run, for the search.
	Failures string `json:"failures,omitempty"`
	// History has the first letter of each recent run's outcome.
	History string `json:"history"`
	Last    int64  `json:"last,omitempty"`
	Local   bool   `json:"local,omitempty"`
	// Marked counts the runs with a file that could not be read.
	Marked int `json:"marked,omitempty"`
	// Figures are by their place in the page's figures.
	Figures map[int]cellFigure `json:"figures"`
	// Detail is a detail, as gzipped JSON.
	Detail []byte `json:"detail"`
}

type omittedView struct {
	Reason string     `json:"reason"`
	Cells  [][]string `json:"cells"`
}

// Page is the report as one HTML file that fetches nothing.
func (r *Report) Page() ([]byte, error) {
	data, err := r.pageData()
	if err != nil {
		return nil, err
	}
	return render(gridAssets, data)
}

func (r *Report) pageData() (pageData, error) {
	data := pageData{
		origin: origin{r.in.Source, unix(r.in.Now)}, Headline: r.headline(), Newest: unix(r.newest), Recent: r.in.Gate.Recent,
		Axes: r.axes, Jobs: []jobView{}, Omitted: r.omittedViews(), Findings: append([]finding{}, r.findings...),
	}
	data.Cases, data.MoreCases = r.caseViews()
	var err error
	data.Ran, err = r.ranView()
	if err != nil {
		return data, err
	}
	figures := lists.Map(r.jobs, (*job).figures)
	data.Figures = nameFigures(figures)
	for i, j := range r.jobs {
		view := r.jobView(j)
		view.Figures = r.cellFigures(j, figures[i], data.Figures)
		data.Jobs = append(data.Jobs, view)
	}

	overview, err := json.Marshal(data)
	if err != nil {
		return data, err
	}
	// Base64 makes three bytes into four.
	budget := (dataBudget - len(overview)) * 3 / 4 / max(1, len(r.in.Jobs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, j := range r.jobs {
		group.Go(func() (err error) {
			data.Jobs[i].Detail, err = r.detail(j, figures[i]).pack(budget)
			return err
		})
	}
	err = group.Wait()
	return data, err
}

func (r *Report) omittedViews() []omittedView {
	views := []omittedView{}
	for _, cells := range lists.GroupBy(r.in.Omitted, func(cell Omitted) string { return cell.Reason }) {
		at := lists.Map(cells, func(cell Omitted) []string { return r.at(cell.Axes) })
		views = append(views, omittedView{Reason: cells[0].Reason, Cells: at})
	}
	return views
}

func (r *Report) jobView(j *job) jobView {
	view := jobView{Name: j.Name, At: r.at(j.axes), State: j.state, Why: j.inPlainWords(j.why),
		Marked: len(lists.Filter(j.Runs, func(run artifacts.ProwRun) bool { return len(run.Problems) > 0 }))}
	if j.state == failing || j.state == setup {
		var texts []string
		for _, failure := range j.lastSettled().Failures {
			texts = append(texts, failure.Name, failure.Message)
		}
		view.Failures = clipTo(strings.Join(texts, "\n"), maxSearched)
	}
	for _, run := range j.Runs[max(0, len(j.Runs)-historyRuns):] {
		view.History += r.outcome(run)[:1]
		view.Last = max(view.Last, unix(run.Started))
		view.Local = run.Local
	}
	return view
}

func (r *Report) at(axes map[string]string) []string {
	return lists.Map(r.axes, func(a axis) string { return axes[a.Name] })
}
