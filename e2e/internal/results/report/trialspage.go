package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// runsBudget is how many bytes the runs' own screens may take. With flamesBudget it keeps an A/B's page under 2 MB.
const runsBudget = 600_000

// TrialsInput is what the page of an A/B or a sweep is made from.
type TrialsInput struct {
	Source string
	Record *trials.Record
	// History has the job's own runs, if they are kept beside the trials.
	History []artifacts.ProwRun
	Now     time.Time
}

type trialsPage struct {
	origin
	Verdict headline `json:"verdict"`
	// Lines go on from the verdict, and Facts say what ran where.
	Lines   []string `json:"lines"`
	Facts   []string `json:"facts"`
	Notices []string `json:"notices"`
	Resume  string   `json:"resume,omitempty"`
	// Sides are the names that Runs point to.
	Sides      []string        `json:"sides"`
	Figures    []figureName    `json:"figures"`
	Runs       []trialRunView  `json:"runs"`
	Comparison *comparisonView `json:"comparison,omitempty"`
	Sweep      *sweepView      `json:"sweep,omitempty"`
}

type trialRunView struct {
	Side int `json:"side"`
	// State is the one whose look it borrows.
	State  state  `json:"state"`
	Label  string `json:"label"`
	Reason string `json:"reason,omitempty"`
	// Counts says that its figures are believed, and were not taken only for a profile.
	Counts   bool `json:"counts"`
	Profiled bool `json:"profiled,omitempty"`
	// Values and Limits are by the places of the page's figures.
	Values map[int]float64 `json:"values"`
	Limits map[int]float64 `json:"limits"`
	// Detail is a testerRunView, as gzipped JSON. It is empty if the run left no result.
	Detail []byte `json:"detail,omitempty"`
}

type sweepView struct {
	Flag string `json:"flag"`
	// Answer has the two sides between which the answer lies.
	Answer []answerEnd `json:"answer"`
}

type answerEnd struct {
	Side  int    `json:"side"`
	Label string `json:"label"`
}

// trialResults is a record with what its runs measured.
type trialResults struct {
	*trials.Record
	// results are by the places of Runs, and nil where there is none.
	results []*result.Result
	// figures has each one once, the headlines first, and then each again for every run that took it past its limit.
	figures   []result.Figure
	distinct  int
	headlines []string
	notices   []string
}

// TrialsPage is the page for a folder of ab or sweep, with its verdict in a line.
func TrialsPage(in TrialsInput) (page []byte, verdict string, err error) {
	t := readResults(in.Record)
	data := trialsPage{origin: origin{in.Source, unix(in.Now)}, Facts: t.facts(), Resume: t.Resume, Figures: t.figureNames()}
	for _, side := range t.Sides {
		data.Sides = append(data.Sides, clip(side.Value))
	}
	data.Runs, err = t.runViews()
	if err != nil {
		return nil, "", err
	}
	if sides, found := t.comparedSides(); found {
		data.Comparison = t.comparisonView(sides, in.History)
	}
	if t.Sweep == nil {
		data.Verdict, data.Lines = t.abVerdict()
	} else {
		data.Sweep = t.sweepView()
		data.Verdict, data.Lines = t.sweepVerdict()
	}
	data.Notices = t.notices
	page, err = render(trialsAssets, data)
	return page, data.Verdict.Text, err
}

func readResults(record *trials.Record) *trialResults {
	t := &trialResults{Record: record, results: make([]*result.Result, len(record.Runs)), notices: []string{}}
	if !record.Finished {
		t.notices = append(t.notices, fmt.Sprintf("It has not finished: it is still going, or was stopped after %s. prowgrid %s --resume=FOLDER goes on from there.",
			english.Count(len(record.Runs), "run"), record.Call.Command))
	}
	var breached []result.Figure
	var unread []string
	for i, run := range record.Runs {
		measured, err := record.Result(run)
		if err != nil {
			if run.Status.Counts() {
				unread = append(unread, fmt.Sprintf("run %d (%v)", i+1, err))
			}
			continue
		}
		t.results[i] = measured
		t.headlines = append(t.headlines, compare.HeadlinesOf(measured.Gate)...)
		for _, figure := range measured.Figures {
			if t.figureIndex(figure.Name) < 0 && len(t.figures) < maxFiguresPerJob {
				t.figures = append(t.figures, figure)
			}
			if figure.Breach() != nil {
				breached = append(breached, figure)
				t.headlines = append(t.headlines, figure.Name)
			}
		}
	}
	if len(unread) > 0 {
		t.notices = append(t.notices, clip("A result that cannot be read is missing from the charts: "+listed(unread)+"."))
	}
	t.figures = slices.Concat(lists.Filter(t.figures, t.isHeadline), slices.DeleteFunc(slices.Clone(t.figures), t.isHeadline))
	t.distinct = len(t.figures)
	t.figures = append(t.figures, breached...)
	return t
}

func (t *trialResults) isHeadline(figure result.Figure) bool {
	return slices.Contains(t.headlines, figure.Name)
}

func (t *trialResults) figureIndex(name string) int {
	return slices.IndexFunc(t.figures, func(figure result.Figure) bool { return figure.Name == name })
}

// figureNamed makes do with the name alone if no result has the figure.
func (t *trialResults) figureNamed(name string) result.Figure {
	if at := t.figureIndex(name); at >= 0 {
		return t.figures[at]
	}
	return result.Figure{Name: name}
}

func (t *trialResults) figureNames() []figureName {
	names := []figureName{}
	for _, figure := range t.figures[:t.distinct] {
		name := figureName{Name: figure.Name, Worse: figure.Worse, Headline: t.isHeadline(figure)}
		name.Title, name.Unit = inWords(figure)
		names = append(names, name)
	}
	return names
}

func (t *trialResults) facts() []string {
	facts := []string{t.Job, english.Count(len(t.Runs), "run")}
	if len(t.Runs) > 0 && !t.Runs[0].Started.IsZero() {
		last := t.Runs[len(t.Runs)-1]
		took := last.Started.Sub(t.Runs[0].Started) + time.Duration(last.Seconds)*time.Second
		facts[1] += fmt.Sprintf(" in %.0f min", max(1, took.Minutes()))
	}
	if t.Machine != "" {
		facts = append(facts, "on "+t.Machine)
	}
	return facts
}

var statusLooks = map[trials.Status]state{trials.Passed: passing, trials.Failed: failing, trials.Busy: unknown}

func (t *trialResults) runViews() ([]trialRunView, error) {
	views := []trialRunView{}
	for i, run := range t.Runs {
		view := trialRunView{
			Side: run.Side, State: cmp.Or(statusLooks[run.Status], setup), Label: run.Status.Phrase(),
			Reason: clip(plainNames(run.Reason, t.figures)), Counts: run.Status.Counts() && !run.Profiled, Profiled: run.Profiled,
			Values: map[int]float64{}, Limits: map[int]float64{},
		}
		if measured := t.results[i]; measured != nil {
			for _, figure := range measured.Figures {
				at := t.figureIndex(figure.Name)
				if figure.Value != nil && at >= 0 {
					view.Values[at] = rounded(*figure.Value)
				}
				if figure.Limit != nil && at >= 0 {
					view.Limits[at] = rounded(*figure.Limit)
				}
			}
			var err error
			if view.Detail, err = packRun(newTesterRunView(measured), runsBudget/len(t.Runs)); err != nil {
				return nil, err
			}
		}
		views = append(views, view)
	}
	return views, nil
}

func packRun(view testerRunView, budget int) ([]byte, error) {
	packed, err := compressed(view)
	if err != nil || len(packed) <= budget {
		return packed, err
	}
	view.Measured = measuredView{Figures: view.Measured.Figures}
	view.Notices = append(view.Notices, "This page had no room for the run's pods and charts. Give prowgrid report the run's own folder to see them.")
	return compressed(view)
}

func (t *trialResults) sideOf(value string) int {
	return slices.IndexFunc(t.Sides, func(side trials.Side) bool { return side.Value == value })
}

func (t *trialResults) sweepView() *sweepView {
	view := &sweepView{Flag: t.Sweep.Flag, Answer: []answerEnd{}}
	switch answer := t.Sweep.Answer; {
	case answer != nil && answer.Limit != nil:
		view.Answer = []answerEnd{{t.sideOf(answer.Holds), "holds"}, {t.sideOf(answer.Breaks), "breaks"}}
	case answer != nil && answer.Change != nil && len(answer.Untold) > 0:
		view.Answer = []answerEnd{{t.sideOf(answer.LastGood), "last good"}, {t.sideOf(answer.FirstBad), "bad by here"}}
	case answer != nil && answer.Change != nil:
		view.Answer = []answerEnd{{t.sideOf(answer.LastGood), "last good"}, {t.sideOf(answer.FirstBad), "first bad"}}
	}
	return view
}

var firstClause = regexp.MustCompile(`(?s)^(.*?)(?:[:.] (.*)|\.?)$`)

// sweepVerdict is the sweep's own sentence, with its first clause as the headline.
func (t *trialResults) sweepVerdict() (headline, []string) {
	summary := plainNames(t.Summary, t.figures)
	if !t.Finished {
		return headline{fmt.Sprintf("The sweep of --%s has no answer yet", t.Sweep.Flag), plainTone}, []string{summary}
	}
	if t.Call.Find == "" {
		return headline{fmt.Sprintf("--%s, over %s", t.Sweep.Flag, english.Count(len(t.Sides), "value")), plainTone}, []string{summary}
	}
	parts := firstClause.FindStringSubmatch(summary)
	verdict := headline{parts[1], plainTone}
	if t.Sweep.Answer != nil && t.Sweep.Answer.Change != nil {
		verdict.Tone = badTone
	}
	return verdict, []string{capitalized(parts[2])}
}
