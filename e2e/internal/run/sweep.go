package run

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/e2e/internal/run/plan"
	"github.com/prowgrid/prowgrid/e2e/internal/run/search"
)

// refusedCheck stands for a check in the answer of a limit that no load reached.
const refusedCheck = "refused"

func newSweep(call trials.Call) (experiment, error) {
	vary, err := search.ParseVary(call.Vary, call.Find != "")
	if err != nil {
		return experiment{}, fmt.Errorf("%w: --vary=%s: %w", plan.ErrFlags, result.WithoutSecrets(call.Vary), err)
	}
	e := experiment{checked: len(vary.Values), sweep: &trials.Sweep{Flag: vary.Flag, Headlines: []string{}, Steps: []trials.Step{}}}
	for i := range vary.Values {
		arg := vary.Arg(i)
		shown := result.WithoutSecrets(arg)
		e.sides = append(e.sides, side{name: shown, args: []string{arg}})
		// From here on, values are only shown.
		vary.Values[i].Text = strings.TrimPrefix(shown, "--"+vary.Flag+"=")
		e.recorded = append(e.recorded, trials.Side{Value: vary.Values[i].Text, Flags: []string{shown}, Dir: fmt.Sprintf("value-%d", i+1)})
	}
	switch call.Find {
	case trials.FindLimit:
		if !vary.Values.Rising() {
			return e, fmt.Errorf("%w: --vary=%s: the list runs backwards; a limit is looked for from the smallest value up", plan.ErrFlags, call.Vary)
		}
		// A later value that is refused is a limit.
		e.checked = 2
		e.conduct = func(l *loop) error { return l.findLimit(vary.Values) }
	case trials.FindChange:
		e.conduct = func(l *loop) error { return l.findChange(vary.Values) }
	default:
		e.conduct = (*loop).runEach
	}
	return e, nil
}

// conclude ends a sweep that has no answer.
func (l *loop) conclude(conclusive bool, reason string) {
	l.record.Sweep.Conclusive = conclusive
	l.record.Sweep.Reason = reason
	l.record.Summary = reason
}

// cannotTell ends a search that an error or a busy machine cut short, and reports whether one did.
func (l *loop) cannotTell(err error, busy, known string) bool {
	switch {
	case err != nil:
		l.conclude(false, "The search broke off. So far, unconfirmed, "+known+".")
	case busy != "":
		l.conclude(false, fmt.Sprintf("The runs cannot tell: in %d running, %s. So far, unconfirmed, %s.", mostBusyTries, busy, known))
	}
	return err != nil || busy != ""
}

func (l *loop) runEach() error {
	busy, err := search.Each(l, len(l.sides), l.record.Call.Runs)
	l.record.Tabulate()
	sweep := l.record.Sweep
	sweep.Reason = "nothing was searched for: see --find"
	sweep.Conclusive = err == nil && busy == "" && !slices.ContainsFunc(sweep.Steps, func(step trials.Step) bool { return step.Runs == 0 })
	l.record.Summary = sweep.Trend()
	if busy != "" {
		l.record.Summary += " It stopped early, because " + busy + "."
	}
	return err
}

func (l *loop) findLimit(values search.Values) error {
	limit, err := search.FindLimit(l, values)
	flag := "--" + l.record.Sweep.Flag
	switch {
	case l.cannotTell(err, limit.Busy, limit.Ends(values)):
		return err
	case limit.Breaks == search.None:
		l.conclude(true, fmt.Sprintf("%s holds at %s, the highest value: its limit is not in the range.", flag, values[limit.Holds].Text))
		return nil
	case limit.Holds == search.None:
		l.conclude(false, fmt.Sprintf("%s does not hold even at %s, the lowest value: %s.", flag, values[0].Text, whyItBreaks(limit.Failure)))
		return nil
	}
	answer := &trials.Limit{
		Holds:   values[limit.Holds].Text,
		Breaks:  values[limit.Breaks].Text,
		Check:   cmp.Or(limit.Failure.Check, string(limit.Failure.Status)),
		Failure: limit.Failure.Reason,
		Refused: limit.Failure.Status == trials.Refused,
	}
	breaks := fmt.Sprintf("breaks at %s in %d of %d runs", answer.Breaks, limit.Failed, limit.Runs)
	if answer.Refused {
		answer.Check = refusedCheck
		breaks = answer.Breaks + " is refused outright, so this limit is a setting's and not the load's"
	}
	l.answer(trials.Answer{Limit: answer}, fmt.Sprintf("%s holds at %s, and %s: %s.", flag, answer.Holds, breaks, whyItBreaks(limit.Failure)))
	return nil
}

func (l *loop) answer(answer trials.Answer, summary string) {
	l.record.Sweep.Answer = &answer
	l.record.Sweep.Conclusive = true
	l.record.Summary = summary
}

// whyItBreaks reads "startup_p99_ms is 5600, above the limit of 5000, and the time goes to making sandboxes".
func whyItBreaks(run search.Sample) string {
	reason := strings.TrimSuffix(run.Reason, ".")
	tooSlow := func(figure result.Figure) bool { return figure.Unit == "ms" && figure.Breach() != nil }
	switch step := run.Measured.SlowestStep(); {
	case run.Status == trials.DidNotStart, run.Status == trials.BrokeOff:
		return "the run " + run.Status.Phrase() + ": " + reason
	case step != "" && slices.ContainsFunc(run.Measured.Figures, tooSlow):
		return reason + ", and the time goes to " + step
	}
	return reason
}

func (l *loop) findChange(values search.Values) error {
	change, err := search.FindChange(l, values, l.schedule())
	if change.Stage != search.Halving && len(change.Pairs.Runs[0]) > 0 {
		l.record.Comparison = l.outcome(change.Pairs)
	}
	good, bad := values[change.LastGood].Text, values[change.FirstBad].Text
	verdict := change.Pairs.Summary()
	switch {
	case l.cannotTell(err, change.Busy, change.Ends(values)):
	case change.Found():
		l.explain(change.Pairs)
		l.answerChange(change, values)
	case change.LastGood == change.FirstBad:
		l.conclude(false, "The runs cannot tell: no two values gave anything to compare.")
	case change.Stage == search.Confirming:
		l.conclude(false, fmt.Sprintf("The runs cannot tell. The last value is worse than the first, and the change seemed to lie after %s, "+
			"but %s is not shown to be worse than that: it may have come in small steps.", good, bad))
	case change.Pairs.RulesOutWorse():
		lastStarted := change.FirstBad == len(values)-1
		l.conclude(lastStarted, fmt.Sprintf("%s is not worse than %s, so there is no change to look for between them.", bad, good))
	default:
		l.conclude(false, fmt.Sprintf("The runs cannot tell whether %s, as B, is worse than %s. %s", bad, good, verdict))
	}
	for _, side := range slices.Sorted(maps.Keys(change.Untold)) {
		l.record.Summary += fmt.Sprintf(" %s %s.", l.sides[side].name, change.Untold[side])
	}
	return l.withLog(err)
}

func (l *loop) answerChange(change search.Change, values search.Values) {
	outcome := l.record.Comparison
	answer := &trials.Change{LastGood: values[change.LastGood].Text, FirstBad: values[change.FirstBad].Text, Untold: []string{}, Why: outcome.Why}
	for _, value := range values[change.LastGood+1 : change.FirstBad] {
		answer.Untold = append(answer.Untold, value.Text)
	}
	where := fmt.Sprintf("at %s, after %s", answer.FirstBad, answer.LastGood)
	if len(answer.Untold) > 0 {
		where = fmt.Sprintf("after %s, and no later than %s", answer.LastGood, answer.FirstBad)
	}
	var symptoms []string
	for _, figure := range outcome.Headlines(compare.Worse) {
		from, to := result.FormatValue(*figure.A), result.FormatValue(*figure.B)
		symptoms = append(symptoms, fmt.Sprintf("%s %s → %s", figure.Name, from, to))
	}
	for _, check := range outcome.BrokenChecks {
		symptoms = append(symptoms, fmt.Sprintf("%q fails in %d of %d runs", check.Name, check.Failed, check.Runs))
	}
	summary := fmt.Sprintf("--%s turns worse %s: %s.", l.record.Sweep.Flag, where, strings.Join(symptoms, ", "))
	if cause := outcome.ChiefCause(); cause != "" {
		summary += " What grew most is " + cause + "."
	}
	l.answer(trials.Answer{Change: answer}, summary)
}
