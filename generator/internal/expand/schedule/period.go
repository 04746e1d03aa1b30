package schedule

import (
	"regexp"
	"strconv"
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
