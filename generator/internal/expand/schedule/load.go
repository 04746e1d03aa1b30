// Package schedule picks start times for periodic jobs so that few run at once, and speaks cron.
// It decides in whole numbers alone, so that every machine picks the same times.
package schedule

import (
	"slices"
	"time"
)

// Unplaced is the Start of a job that has none yet.
const Unplaced = -1

// A Job runs once a Period, for up to its Timeout.
type Job struct {
	Name, Cluster   string
	Period, Timeout time.Duration
	// Start is in minutes into the period, or Unplaced.
	Start int
}

// Fixed is load that is not ours to place.
type Fixed struct {
	Cluster string
	// Starts are minutes of the week.
	Starts  []int
	Timeout time.Duration
}

// Peak is the most jobs that run at once over the week, each for its timeout.
// Jobs with no known start, being unplaced or of a period that cron cannot keep, count at their average.
func Peak(jobs []Job, fixed []Fixed) int {
	var l load
	const parts = 1 << 20
	var drifting int64
	for _, job := range jobs {
		if job.placed() {
			l.add(job.Start, minutes(job.Period), minutes(job.Timeout), 1)
		} else if job.Period > 0 {
			drifting += parts * int64(minutes(job.Timeout)) / int64(minutes(job.Period))
		}
	}
	for _, f := range fixed {
		l.addFixed(f)
	}
	return l.peak() + int((drifting+parts-1)/parts)
}

func (j Job) placed() bool { return j.Start != Unplaced && CronCanKeep(j.Period) }

// minutes rounds up, to one at least.
func minutes(d time.Duration) int { return int(max(0, d-1)/time.Minute) + 1 }

func wrap(minute, period int) int { return (minute%period + period) % period }

// A load is the number of jobs that run in each minute of the week. It is held as the change
// from each minute to the next, so that adding a run costs the same however long it is.
type load struct{ change [week]int32 }

// add counts n jobs that run for length minutes, from start minutes into each period.
func (l *load) add(start, period, length int, n int32) {
	l.change[0] += n * int32(length/period)
	length %= period
	for from := wrap(start, period); from < week; from += period {
		l.change[from] += n
		to := from + length
		if to >= week {
			l.change[0] += n
			to -= week
		}
		l.change[to] -= n
	}
}

func (l *load) addFixed(f Fixed) {
	for _, start := range f.Starts {
		l.add(start, week, minutes(f.Timeout), 1)
	}
}

// fold lays the week's periods over each other: for each minute of one, the most jobs, and their sum.
func (l *load) fold(period int) (most, sum []int32) {
	most = make([]int32, period)
	sum = make([]int32, period)
	var running int32
	for changes := range slices.Chunk(l.change[:], period) {
		for m, change := range changes {
			running += change
			most[m] = max(most[m], running)
			sum[m] += running
		}
	}
	return most, sum
}

func (l *load) peak() int {
	most, _ := l.fold(hour)
	return int(slices.Max(most))
}
