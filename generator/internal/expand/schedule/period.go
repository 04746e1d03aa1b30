package schedule

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

var days = regexp.MustCompile(`^(\d{1,4})([dw])$`)

// ParsePeriod reads a Go duration, or whole days or weeks such as 7d.
func ParsePeriod(text string) (time.Duration, error) {
	match := days.FindStringSubmatch(text)
	if match == nil {
		return time.ParseDuration(text)
	}
	n, err := strconv.Atoi(match[1])
	if match[2] == "w" {
		n *= 7
	}
	return time.Duration(n) * 24 * time.Hour, err
}

// FormatPeriod writes a duration as people do: 8h, not 8h0m0s.
func FormatPeriod(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
