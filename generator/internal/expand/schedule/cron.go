package schedule

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/robfig/cron/v3"
)

// Lengths in minutes. The week begins on Sunday at 00:00 UTC, as cron's does.
const (
	hour = 60
	day  = 24 * hour
	week = 7 * day
)

// CronCanKeep reports whether a cron line can fire at even gaps of this period:
// whole minutes that divide an hour, whole hours that divide a day, or one week.
func CronCanKeep(period time.Duration) bool {
	if period <= 0 || period%time.Minute != 0 {
		return false
	}
	p := int64(period / time.Minute)
	return hour%p == 0 || p%hour == 0 && day%p == 0 || p == week
}

// Cron gives the five fields, in UTC, that fire start minutes into each period. CronCanKeep must hold.
func Cron(period time.Duration, start int) string {
	p := minutes(period)
	start = wrap(start, p)
	switch {
	case p <= hour:
		return steps(start, p, hour) + " * * * *"
	case p <= day:
		return fmt.Sprintf("%d %s * * *", start%hour, steps(start/hour, p/hour, day/hour))
	}
	return fmt.Sprintf("%d %d * * %d", start%hour, start%day/hour, start/day)
}

func steps(first, step, limit int) string {
	switch step {
	case 1:
		return "*"
	case limit:
		return fmt.Sprint(first)
	}
	return fmt.Sprintf("%d-%d/%d", first, limit-1, step)
}

var parser = cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

// parse reads a line as Prow's horologium does.
func parse(line string) (cron.Schedule, error) {
	parsed, err := parser.Parse("TZ=UTC " + line)
	if err != nil {
		return nil, fmt.Errorf("cron %q: %w", line, err)
	}
	return parsed, nil
}

// Starts gives the minutes of the week at which a cron line fires, in order.
// It reports false if the line is invalid, or if its weeks are not all alike.
func Starts(line string) ([]int, bool) {
	parsed, _ := parse(line)
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, false
	}
	var starts []int
	for weekday, share := range weekdayShares(spec) {
		if share == 0 {
			continue
		}
		if share != 1 {
			return nil, false
		}
		for m := range day {
			if has(spec.Hour, m/hour) && has(spec.Minute, m%hour) {
				starts = append(starts, weekday*day+m)
			}
		}
	}
	return starts, true
}

// RunsPerWeek is how often a cron line fires in an average week. Prow starts a job once a minute at most.
func RunsPerWeek(line string) (float64, error) {
	parsed, err := parse(line)
	if err != nil {
		return 0, err
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		from := time.Unix(0, 0)
		return week / max(1, parsed.Next(from).Sub(from).Minutes()), nil
	}
	days := 0.0
	for _, share := range weekdayShares(spec) {
		days += share
	}
	return days * float64(bits.OnesCount64(spec.Hour&^starBit)*bits.OnesCount64(spec.Minute&^starBit)), nil
}

// starBit is how the parser marks a field that was written as *.
const starBit = 1 << 63

func has(field uint64, value int) bool { return field&(1<<value) != 0 }

// weekdayShares gives, for each weekday, the share of such days on which the schedule fires.
func weekdayShares(spec *cron.SpecSchedule) (shares [7]float64) {
	weeks := 1461 // the calendar repeats after 28 years
	if spec.Dom&spec.Month&starBit != 0 {
		weeks = 1
	}
	for n := range 7 * weeks {
		date := time.Date(2001, 1, 1+n, 0, 0, 0, 0, time.UTC)
		byDate := has(spec.Dom, date.Day())
		byWeekday := has(spec.Dow, int(date.Weekday()))
		// Cron takes either day field when both are restricted.
		either := (spec.Dom|spec.Dow)&starBit == 0
		if has(spec.Month, int(date.Month())) && (byDate && byWeekday || either && (byDate || byWeekday)) {
			shares[date.Weekday()]++
		}
	}
	for i := range shares {
		shares[i] /= float64(weeks)
	}
	return shares
}
