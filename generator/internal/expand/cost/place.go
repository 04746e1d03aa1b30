package cost

import (
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/expand/schedule"
	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
)

// Place gives each job that has a period its cron: the locked start if its period is the same, else where the fewest run.
// It returns the starts to lock.
func Place(jobs []*job.Job, locked map[string]lock.Start) map[string]lock.Start {
	var ours []*job.Job
	var plan []schedule.Job
	unplaced := false
	for _, j := range jobs {
		if j.Every == 0 {
			continue
		}
		start := schedule.Unplaced
		if known, ok := locked[j.Name]; ok && known.Period == j.Every {
			start = int(known.Offset / time.Minute)
		}
		unplaced = unplaced || start == schedule.Unplaced
		ours = append(ours, j)
		plan = append(plan, schedule.Job{Name: j.Name, Cluster: j.Cluster(), Period: j.Every, Timeout: j.Timeout, Start: start})
	}
	if unplaced {
		var fixed []schedule.Fixed
		for _, j := range jobs {
			if load, ok := fixedLoad(j); ok {
				fixed = append(fixed, load)
			}
		}
		schedule.Place(plan, fixed)
	}
	starts := make(map[string]lock.Start, len(ours))
	for i, j := range ours {
		j.StartAt(plan[i].Start)
		starts[j.Name] = lock.Start{Period: j.Every, Offset: time.Duration(plan[i].Start) * time.Minute}
	}
	return starts
}
