package schedule

import (
	"math"
	"slices"
)

// overGoalPrice is what passing the goal costs, in jobs already running.
const overGoalPrice = 8

// A dial is the week as jobs of one period see it. Such a job adds the same to every period of the week,
// so the dial stays exact without being folded again.
type dial struct {
	period int
	all    *pool
	faces  map[*pool]*face
	// starts is the most jobs that begin in each minute.
	starts []int32
	// windows is scratch space for bestStart.
	windows []int64
}

// A face is one pool's load on a dial.
type face struct {
	most, sum, pressure []int32
	goal, periods       int32
	// price is what one more job costs in each minute.
	price []int64
}

func newDial(p *placer, period int) *dial {
	starts, _ := p.starts.fold(period)
	return &dial{period: period, all: p.all, faces: map[*pool]*face{}, starts: starts, windows: make([]int64, period)}
}

func (d *dial) face(p *pool) *face {
	if f := d.faces[p]; f != nil {
		return f
	}
	f := &face{goal: int32(p.goal()), periods: int32(week / d.period), pressure: make([]int32, d.period), price: make([]int64, d.period)}
	f.most, f.sum = p.fold(d.period)
	for pressures := range slices.Chunk(p.pressure[:], d.period) {
		for m, pressure := range pressures {
			f.pressure[m] = max(f.pressure[m], pressure)
		}
	}
	f.add(0, d.period, 0)
	d.faces[p] = f
	return f
}

func (f *face) add(from, to int, n int32) {
	for m := from; m < to; m++ {
		f.most[m] += n
		f.sum[m] += n * f.periods
		over := int64(max(0, f.most[m]+1-f.goal))
		f.price[m] = int64(f.sum[m]) + overGoalPrice*over*int64(f.periods)*int64(1+f.pressure[m])
	}
}

func (d *dial) add(t task, n int32) {
	end := t.Start + t.length
	for _, f := range []*face{d.face(d.all), d.face(t.cluster)} {
		f.add(t.Start, min(end, d.period), n)
		f.add(0, end-d.period, n)
	}
	d.starts[t.Start] += n
}

// bestStart picks the cheapest start among the minutes in which few jobs begin.
func (d *dial) bestStart(t task) int {
	fewest := slices.Min(d.starts)
	// Once no minute is free, insisting on the very emptiest would leave no choice.
	crowded := 2*fewest + 1
	all := d.face(d.all).price
	cluster := d.face(t.cluster).price
	var window int64
	for m := range t.length {
		window += all[m] + cluster[m]
	}
	cheapest := int64(math.MaxInt64)
	end := t.length
	for m, starts := range d.starts {
		d.windows[m] = window
		if window < cheapest && starts < crowded {
			cheapest = window
		}
		window += all[end] + cluster[end] - all[m] - cluster[m]
		end++
		if end == d.period {
			end = 0
		}
	}
	return d.breakTie(t, cheapest, fewest, crowded)
}

// breakTie picks, among equally cheap starts, the one farthest from other starts. Within a quiet stretch
// it keeps to whole runs from the stretch's beginning, so that no gap is left too short to use.
func (d *dial) breakTie(t task, cheapest int64, fewest, crowded int32) int {
	edge := slices.IndexFunc(d.windows, func(window int64) bool { return window != cheapest })
	stride := t.length
	if edge < 0 {
		edge = 0
		stride = 1
	}
	var ties []int
	next := 0
	for n := range d.period {
		m := edge + n
		if m >= d.period {
			m -= d.period
		}
		if d.windows[m] != cheapest {
			next = 0
		} else if n >= next && d.starts[m] < crowded {
			ties = append(ties, m)
			next = n + stride
		}
	}
	return d.roomiest(ties, fewest)
}

// roomiest picks the minute in which the fewest jobs begin, and of those the first that is farthest from a busier one.
func (d *dial) roomiest(minutes []int, fewest int32) int {
	best, mostRoom := minutes[0], -1
	// The minutes come in order, so those of one quiet stretch share the search for its ends.
	var before, after int
	for _, m := range minutes {
		if m <= before || m >= after {
			before, after = d.nearestBusy(m, -1, fewest), d.nearestBusy(m, 1, fewest)
		}
		room := min(m-before, after-m)
		if d.starts[m] < d.starts[best] || d.starts[m] == d.starts[best] && room > mostRoom {
			best, mostRoom = m, room
		}
	}
	return best
}

// nearestBusy steps from a minute to one in which more than the fewest jobs begin, for one turn of the dial at most.
func (d *dial) nearestBusy(from, step int, fewest int32) int {
	m := from
	for m != from+step*d.period && d.starts[wrap(m, d.period)] <= fewest {
		m += step
	}
	return m
}
