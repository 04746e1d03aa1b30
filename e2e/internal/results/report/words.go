package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// figureWords has what a figure measures, by its name without the percentile and the unit.
var figureWords = map[string]string{
	"startup":            "pod start-up",
	"scheduling":         "pod scheduling",
	"launch":             "pod launch on its node",
	"ready":              "time until a pod is ready",
	"deletion":           "pod deletion",
	"delivery":           "event delivery",
	"write":              "write latency",
	"events_missed":      "missed events",
	"watches_ended":      "watches ended by the server",
	"achieved_rate":      "rate achieved",
	"api_call":           "API call latency",
	"etcd_request":       "etcd request latency",
	"foreign_cpu":        "CPU of other programs",
	"api_calls_over_slo": "kinds of API call past their SLO",
	"queued":             "time queued by flow control",
	"pod_cpu":            "CPU of each pod",
}

var (
	// partWords are for the parts of any other name.
	partWords = map[string]string{"apiserver": "API server", "apiservers": "API servers", "cpu": "CPU", "cri": "CRI", "startup": "start-up"}
	// unitWords are by the last part of a name.
	unitWords = map[string]string{"ms": "ms", "seconds": "s", "cores": "cores", "millicores": "millicores", "mib": "MiB", "bytes": "bytes"}
	// spokenUnits are for those that a result writes as symbols.
	spokenUnits = map[string]string{"1/s": "per second", "B": "bytes"}
	percentile  = regexp.MustCompile(`^p(\d\d)$`)
)

// inWords turns startup_p99_ms into "pod start-up, 99th percentile" and "ms".
func inWords(figure result.Figure) (title, unit string) {
	parts := strings.Split(figure.Name, "_")
	suffix := unitWords[parts[len(parts)-1]]
	if suffix != "" && len(parts) > 1 {
		parts = parts[:len(parts)-1]
	}
	statistic := ""
	if match := percentile.FindStringSubmatch(parts[len(parts)-1]); match != nil && len(parts) > 1 {
		parts = parts[:len(parts)-1]
		statistic = ", " + match[1] + "th percentile"
		if match[1] == "50" {
			statistic = ", median"
		}
	}
	subject := figureWords[strings.Join(parts, "_")]
	for i, part := range parts {
		parts[i] = cmp.Or(partWords[part], part)
	}
	subject = cmp.Or(subject, strings.Join(parts, " "))
	if suffix == "s" && strings.HasSuffix(subject, "CPU") {
		subject += " time"
	}
	return subject + statistic, cmp.Or(spokenUnits[figure.Unit], figure.Unit, suffix)
}

// inSentence is a figure's title for the middle of a sentence: "pod start-up (median)".
func inSentence(figure result.Figure) string {
	title, _ := inWords(figure)
	if subject, statistic, found := strings.Cut(title, ", "); found {
		return subject + " (" + statistic + ")"
	}
	return title
}

func withUnit(value float64, figure result.Figure) string {
	_, unit := inWords(figure)
	return strings.TrimSpace(result.FormatValue(value) + " " + unit)
}

// againstLimit reads "Pod start-up (median) came to 5813 ms, above the limit of 3000 ms". The figure must have a value and a limit.
func againstLimit(figure result.Figure) string {
	side := "within"
	switch {
	case figure.Breach() != nil && figure.Worse == result.Lower:
		side = "below"
	case figure.Breach() != nil:
		side = "above"
	}
	value, limit := withUnit(*figure.Value, figure), withUnit(*figure.Limit, figure)
	return fmt.Sprintf("%s came to %s, %s the limit of %s", capitalized(inSentence(figure)), value, side, limit)
}

// plainBreaches puts a tester's sentences about limits into the page's words.
func plainBreaches(message string, figures []result.Figure) string {
	for _, figure := range figures {
		if breach := figure.Breach(); breach != nil && figure.Value != nil {
			message = strings.ReplaceAll(message, breach.Error(), againstLimit(figure))
		}
	}
	return message
}

var figureNameLike = regexp.MustCompile(`\b[a-z0-9]+(_[a-z0-9]+)+\b`)

// plainNames puts titles for the names of these figures, in a sentence that was written for the terminal.
func plainNames(text string, figures []result.Figure) string {
	return figureNameLike.ReplaceAllStringFunc(plainBreaches(text, figures), func(name string) string {
		at := slices.IndexFunc(figures, func(figure result.Figure) bool { return figure.Name == name })
		if at < 0 {
			return name
		}
		return inSentence(figures[at])
	})
}

func (j *job) inPlainWords(text string) string {
	var figures []result.Figure
	if len(j.settled()) > 0 {
		figures = slices.Clone(j.lastSettled().Figures)
	}
	for _, g := range j.gate {
		figures = append(figures, g.figure)
	}
	return plainNames(text, figures)
}

// sentences joins those that are not empty.
func sentences(texts ...string) string {
	texts = lists.Filter(texts, func(text string) bool { return text != "" })
	for i := range len(texts) - 1 {
		if !strings.HasSuffix(texts[i], ".") {
			texts[i] += "."
		}
	}
	return strings.Join(texts, " ")
}

// listed reads "a", "a and b" or "a, b and c".
func listed(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " and " + words[last]
}

func clip(text string) string { return clipTo(text, maxWhy) }

func clipTo(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}

func allOf(count int) string {
	if count == 2 {
		return "Both"
	}
	return fmt.Sprintf("All %d", count)
}

// lastRuns reads "the last run", or "the last 3 runs".
func lastRuns(count int) string {
	return english.Agree(count, "the last run", fmt.Sprintf("the last %d runs", count))
}

func unix(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}

func capitalized(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}
