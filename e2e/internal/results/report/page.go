package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"text/template"

	"golang.org/x/sync/errgroup"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
)

const (
	// dataBudget keeps the page, with its script, under 5 MB. What the overview leaves of it goes to the jobs' details.
	dataBudget  = 4_700_000
	historyRuns = 20
)

//go:embed assets
var assets embed.FS

// The script's files share one scope, in this order.
var scripts = []string{
	"base.js", "navigate.js", "filter.js", "changes.js", "matrix.js", "figures.js", "cases.js", "overview.js",
	"charts.js", "job.js", "main.js",
}

// pageData is what the script reads. A job's or a cell's At has its value on each of Axes, or "".
type pageData struct {
	Source   string        `json:"source"`
	Written  int64         `json:"written"`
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
	MoreCases int `json:"moreCases"`
}

type jobView struct {
	Name  string   `json:"name"`
	At    []string `json:"at"`
	State state    `json:"state"`
	Why   string   `json:"why,omitempty"`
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
	// Marshal writes < > and & as escapes, so nothing in the data can end its element. It is the only part that is not ours.
	encoded, err := json.Marshal(data)
	if err != nil {
		return nil, err
	}
	style := asset("uplot/uPlot.min.css") + asset("page.css") + asset("job.css")
	script := "/*! uPlot\n" + asset("uplot/LICENSE") + "\n*/\n" + asset("uplot/uPlot.iife.min.js") + "\n(() => {\n'use strict';\n"
	for _, name := range scripts {
		script += asset(name)
	}
	script += "})();\n"
	policy := fmt.Sprintf("default-src 'none'; img-src data:; base-uri 'none'; style-src %s; script-src %s",
		hashSource(style), hashSource(script))

	var page bytes.Buffer
	err = template.Must(template.New("page").Parse(asset("page.html"))).Execute(&page,
		struct{ Policy, Style, Data, Script string }{policy, style, string(encoded), script})
	return page.Bytes(), err
}

// asset gives line ends as a browser will see them, or a checkout with CRLF would spoil the policy's hashes.
func asset(name string) string {
	content, _ := assets.ReadFile("assets/" + name) // The names are constants, and the browser's tests need every one.
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

func hashSource(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (r *Report) pageData() (pageData, error) {
	data := pageData{
		Source: r.in.Source, Written: unix(r.in.Now), Newest: unix(r.newest), Recent: r.in.Gate.Recent,
		Axes: r.axes, Jobs: []jobView{}, Omitted: r.omittedViews(), Findings: append([]finding{}, r.findings...),
	}
	data.Cases, data.MoreCases = r.caseViews()
	figures := make([][]figureView, len(r.jobs))
	for i, j := range r.jobs {
		figures[i] = j.figures()
	}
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
	for _, cell := range r.in.Omitted {
		i := slices.IndexFunc(views, func(view omittedView) bool { return view.Reason == cell.Reason })
		if i < 0 {
			i = len(views)
			views = append(views, omittedView{Reason: cell.Reason})
		}
		views[i].Cells = append(views[i].Cells, r.at(cell.Axes))
	}
	return views
}

func (r *Report) jobView(j *job) jobView {
	view := jobView{Name: j.name, At: r.at(j.axes), State: j.state, Why: j.why,
		Marked: len(filter(j.runs, func(run artifacts.ProwRun) bool { return len(run.Problems) > 0 }))}
	for _, run := range j.runs[max(0, len(j.runs)-historyRuns):] {
		view.History += r.outcome(run)[:1]
		view.Last = max(view.Last, unix(run.Started))
		view.Local = run.Local
	}
	return view
}

func (r *Report) at(axes map[string]string) []string {
	values := make([]string, len(r.axes))
	for i, a := range r.axes {
		values[i] = axes[a.Name]
	}
	return values
}
