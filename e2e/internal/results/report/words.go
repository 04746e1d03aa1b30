package report

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/english"
)

// figureWords has what a figure measures, by its name without the percentile and the unit.
var figureWords = map[string]string{
	"startup":       "pod start-up",
	"scheduling":    "pod scheduling",
	"launch":        "pod launch on its node",
	"ready":         "time until a pod is ready",
	"deletion":      "pod deletion",
	"delivery":      "event delivery",
	"write":         "write latency",
	"events_missed": "missed events",
	"watches_ended": "watches ended by the server",
	"pod_cpu":       "CPU of each pod",
}

var (
	// partWords are for the parts of any other name.
	partWords = map[string]string{"apiserver": "API server", "apiservers": "API servers", "cpu": "CPU", "cri": "CRI", "startup": "start-up"}
	// unitWords are by the last part of a name.
	unitWords  = map[string]string{"ms": "ms", "seconds": "s", "cores": "cores", "millicores": "millicores", "mib": "MiB", "bytes": "bytes"}
	percentile = regexp.MustCompile(`^p(\d\d)$`)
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
	return subject + statistic, cmp.Or(figure.Unit, suffix)
}

// sentences joins those that are not empty.
func sentences(texts ...string) string {
	texts = filter(texts, func(text string) bool { return text != "" })
	for i := range len(texts) - 1 {
		if !strings.HasSuffix(texts[i], ".") {
			texts[i] += "."
		}
	}
	return strings.Join(texts, " ")
}

func clip(text string) string {
	if runes := []rune(text); len(runes) > maxWhy {
		return string(runes[:maxWhy]) + "…"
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
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}
