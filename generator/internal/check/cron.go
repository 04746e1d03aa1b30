package check

import (
	"strconv"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/expand/schedule"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const cron = "cron"

const week = 7 * 24 * time.Hour

// checkCron finds lines that Prow accepts, and that start a job far more often than they seem to.
func checkCron(s *subject) {
	line := s.Cron()
	if line == nil || s.Every > 0 {
		return
	}
	runs, err := schedule.RunsPerWeek(line.Text)
	fields := strings.Fields(line.Text)
	if err != nil || len(fields) < 5 {
		return
	}
	// Seconds may come first.
	fields = fields[len(fields)-5:]
	minute, hour, day := fields[0], fields[1], fields[2]
	var slip string
	switch {
	case isEvery(minute) || minute == "0-59":
		slip = "in every minute that its other fields allow"
	case stepOf(minute) > 0 && (stepOf(hour) > 1 || isNumber(hour)):
		slip = "several times within each of its hours"
	case isEvery(hour) && (stepOf(day) > 1 || isNumber(day)):
		slip = "in every hour of its days"
	case stepOf(minute) > 60:
		slip = "every hour, since a step starts anew each hour"
	case stepOf(hour) > 24:
		slip = "every day, since a step starts anew each day"
	default:
		return
	}
	s.report(line, diag.Warning(line.Pos, cron, "%q starts the job %s: %.0f times a week", line.Text, slip, runs).
		Hintf("give the period instead, such as every: 6h, and a start time is chosen for you"))
}

func isEvery(field string) bool { return field == "*" || field == "?" || field == "*/1" }

func isNumber(field string) bool {
	_, err := strconv.Atoi(field)
	return err == nil
}

// stepOf gives the 6 of */6, and 0 for a field with no step.
func stepOf(field string) int {
	_, text, _ := strings.Cut(field, "/")
	step, _ := strconv.Atoi(text)
	return step
}

// longestGap is the longest time between two starts of a cron line. Where its weeks differ, it is the mean.
func longestGap(line string) time.Duration {
	starts, _ := schedule.Starts(line)
	if len(starts) == 0 {
		runs, _ := schedule.RunsPerWeek(line)
		if runs == 0 {
			return 0
		}
		return time.Duration(float64(week) / runs).Round(time.Minute)
	}
	previous := starts[len(starts)-1] - int(week.Minutes())
	longest := 0
	for _, start := range starts {
		longest = max(longest, start-previous)
		previous = start
	}
	return time.Duration(longest) * time.Minute
}
