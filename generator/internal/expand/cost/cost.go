// Package cost works out what periodics cost a week, places their starts, and holds them to budgets.
// Other jobs run when changes come, so they are not counted.
package cost

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/expand/schedule"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const week = 7 * 24 * time.Hour

// Cost is a week's use, if each run lasts until its timeout.
type Cost struct {
	RunsPerWeek     float64 `json:"runsPerWeek"`
	JobHoursPerWeek float64 `json:"jobHoursPerWeek"`
}

// Plus adds two costs.
func (c Cost) Plus(other Cost) Cost {
	return Cost{c.RunsPerWeek + other.RunsPerWeek, c.JobHoursPerWeek + other.JobHoursPerWeek}
}

// Rounded keeps one decimal.
func (c Cost) Rounded() Cost { return Cost{round(c.RunsPerWeek), round(c.JobHoursPerWeek)} }

func round(figure float64) float64 { return math.Round(figure*10) / 10 }

// Figure writes a number with at most one decimal.
func Figure(figure float64) string { return strconv.FormatFloat(round(figure), 'f', -1, 64) }

func (c Cost) String() string {
	return fmt.Sprintf("%s runs and at most %s job-hours a week", Figure(c.RunsPerWeek), Figure(c.JobHoursPerWeek))
}

// OfBody is the cost of a job as it is written. A schedule that cannot be read costs nothing: Prow's loader refuses it.
func OfBody(body *tree.Node, timeout time.Duration) Cost {
	var runs float64
	if cron := body.Get("cron"); cron != nil {
		runs, _ = schedule.RunsPerWeek(cron.Text)
	} else if interval := intervalOf(body); interval > 0 {
		runs = float64(week) / float64(interval)
	}
	return Cost{runs, runs * timeout.Hours()}
}

func intervalOf(body *tree.Node) time.Duration {
	interval, _ := time.ParseDuration(cmp.Or(body.Get("interval"), body.Get("minimum_interval")).String())
	return interval
}

// Of is the cost of jobs together.
func Of(jobs ...*job.Job) Cost {
	var total Cost
	for _, j := range jobs {
		if j.Every == 0 {
			total = total.Plus(OfBody(j.Body, j.Timeout))
			continue
		}
		runs := float64(week) / float64(j.Every)
		total = total.Plus(Cost{runs, runs * j.Timeout.Hours()})
	}
	return total
}

// Peak is the most jobs running at once. One whose starts drift, as an interval's do, may meet any other, so it always counts.
func Peak(jobs []*job.Job) int {
	var fixed []schedule.Fixed
	drifting := 0
	for _, j := range jobs {
		if load, ok := fixedLoad(j); ok {
			fixed = append(fixed, load)
		} else if Of(j).RunsPerWeek > 0 {
			drifting++
		}
	}
	return schedule.Peak(nil, fixed) + drifting
}

func fixedLoad(j *job.Job) (schedule.Fixed, bool) {
	cron := j.Body.Get("cron")
	if cron == nil {
		return schedule.Fixed{}, false
	}
	starts, weekly := schedule.Starts(cron.Text)
	return schedule.Fixed{Cluster: j.Cluster(), Starts: starts, Timeout: j.Timeout}, weekly
}

// Share is the jobs that have one value of an axis, and their cost.
type Share struct {
	Value string
	Jobs  []*job.Job
	Cost  Cost
}

// By splits jobs by an axis, the kind or the grid, dearest first. Jobs that lack the axis have the value "".
func By(key string, jobs []*job.Job) []Share {
	var shares []Share
	for _, group := range lists.GroupBy(jobs, func(j *job.Job) string { return j.Value(key) }) {
		shares = append(shares, Share{Value: group[0].Value(key), Jobs: group, Cost: Of(group...)})
	}
	slices.SortStableFunc(shares, func(a, b Share) int { return cmp.Compare(b.Cost.JobHoursPerWeek, a.Cost.JobHoursPerWeek) })
	return shares
}
