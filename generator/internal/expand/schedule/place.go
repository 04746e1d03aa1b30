package schedule

import (
	"cmp"
	"slices"
)

// Second thoughts are for small grids, where one job too many is a large share of the peak.
const (
	maxRounds = 60
	maxMoves  = 8000
)

// A pool is the jobs whose peak matters together: all of them, or those of one build cluster.
type pool struct {
	load
	jobMinutes int64
	// pressure grows on the minutes that stay too busy from round to round, to drive jobs out of them.
	pressure [week]int32
	// excess is how far the peak stood above the goal after the last round.
	excess int
}

// least is the lower bound of the peak.
func (p *pool) least() int { return int((p.jobMinutes + week - 1) / week) }

// goal is tighter than the tenth that a grid may be over, since placed jobs cannot make way for later ones.
func (p *pool) goal() int { return p.least() + p.least()/20 }

// A task is a job to place, in minutes.
type task struct {
	*Job
	cluster *pool
	period  int
	// length leaves out the whole periods of a long timeout, which weigh the same wherever the job starts.
	length int
}

type placer struct {
	all      *pool
	clusters map[string]*pool
	starts   load
	tasks    []task
}

// Place gives each unplaced job the start at which the fewest others run, overall and in its cluster,
// and a minute of its own while any is free. Placed jobs stay, and the order of the input does not matter.
// A job whose period cron cannot keep is left as it is.
func Place(jobs []Job, fixed []Fixed) {
	if !slices.ContainsFunc(jobs, func(j Job) bool { return j.Start == Unplaced && CronCanKeep(j.Period) }) {
		return
	}
	p := newPlacer(jobs, fixed)
	best := make([]int, len(p.tasks))
	leastExcess := -1
	for round := 0; round <= min(maxRounds, maxMoves/len(p.tasks)) && leastExcess != 0; round++ {
		p.placeAll()
		if excess := p.review(); leastExcess < 0 || excess < leastExcess {
			leastExcess = excess
			for i, t := range p.tasks {
				best[i] = t.Start
			}
		}
	}
	for i, t := range p.tasks {
		t.Start = best[i]
	}
}

func newPlacer(jobs []Job, fixed []Fixed) *placer {
	p := &placer{all: &pool{}, clusters: map[string]*pool{}}
	for _, job := range jobs {
		if job.Start == Unplaced && CronCanKeep(job.Period) && p.clusters[job.Cluster] == nil {
			p.clusters[job.Cluster] = &pool{}
		}
	}
	// The load of a cluster that gains no job counts only towards the whole.
	others := &pool{}
	pools := func(cluster string) [2]*pool { return [2]*pool{p.all, cmp.Or(p.clusters[cluster], others)} }
	for _, f := range fixed {
		for _, pool := range pools(f.Cluster) {
			pool.addFixed(f)
			pool.jobMinutes += int64(len(f.Starts)) * int64(minutes(f.Timeout))
		}
		p.starts.addFixed(Fixed{Starts: f.Starts})
	}
	for i, job := range jobs {
		if !CronCanKeep(job.Period) {
			continue
		}
		period := minutes(job.Period)
		length := minutes(job.Timeout)
		for _, pool := range pools(job.Cluster) {
			pool.jobMinutes += int64(week/period) * int64(length)
			if job.placed() {
				pool.add(job.Start, period, length, 1)
			} else {
				pool.change[0] += int32(length / period)
			}
		}
		if job.placed() {
			p.starts.add(job.Start, period, 1, 1)
		} else {
			p.tasks = append(p.tasks, task{&jobs[i], p.clusters[job.Cluster], period, length % period})
		}
	}
	// Rare and short jobs come last: they fit the gaps that the others leave.
	slices.SortFunc(p.tasks, func(a, b task) int {
		if order := cmp.Or(a.period-b.period, b.length-a.length); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Timeout, b.Timeout))
	})
	return p
}

// placeAll moves each task to its best start, given where the others are now.
func (p *placer) placeAll() {
	var d *dial
	for _, t := range p.tasks {
		if t.Start != Unplaced && p.all.excess == 0 && t.cluster.excess == 0 {
			continue
		}
		if d == nil || d.period != t.period {
			d = newDial(p, t.period)
		}
		if t.Start != Unplaced {
			p.count(d, t, -1)
		}
		t.Start = d.bestStart(t)
		p.count(d, t, 1)
	}
}

func (p *placer) count(d *dial, t task, n int32) {
	d.add(t, n)
	p.all.add(t.Start, t.period, t.length, n)
	t.cluster.add(t.Start, t.period, t.length, n)
	p.starts.add(t.Start, t.period, 1, n)
}

// review raises the pressure on minutes that are over their pool's goal, and scores how far over they are.
func (p *placer) review() int {
	// The whole counts for more than any one cluster.
	excess := 2 * p.all.review()
	for _, cluster := range p.clusters {
		excess += cluster.review()
	}
	return excess
}

func (p *pool) review() int {
	p.excess = 0
	running := 0
	goal := p.goal()
	for m, change := range p.change[:] {
		running += int(change)
		if running > goal {
			p.pressure[m]++
			p.excess = max(p.excess, running-goal)
		}
	}
	return p.excess
}
