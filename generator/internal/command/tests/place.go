package tests

import (
	"math/big"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
)

// A Place is where some tests run. Tests that every job treats alike share one.
type Place struct {
	// Jobs is filled in only when it is asked for, since a large grid has millions of pairs of test and job.
	Jobs []string `json:"jobs"`
	// Never gives, by axis, the values on which no periodic runs the tests although their list holds them.
	Never map[string][]string `json:"never,omitempty"`

	tests int
	// running are the lanes that select the tests, and listing those whose list holds them.
	running, listing []*lane
	// periodics and others count the jobs that run the tests. unread counts the periodics that may.
	periodics, others, unread int
	// limits say Never in words, as "cri: containerd only".
	limits []limit
}

type limit struct {
	axis int
	text string
}

func (p *Place) isUnsure() bool { return p.periodics == 0 && p.unread > 0 }

func (p *Place) nameJobs() {
	if p.Jobs != nil {
		return
	}
	p.Jobs = []string{}
	for _, l := range p.running {
		for _, j := range l.jobs {
			p.Jobs = append(p.Jobs, j.Name)
		}
	}
	slices.Sort(p.Jobs)
	p.Jobs = slices.Compact(p.Jobs)
}

// What a lane does with a test.
const (
	notListed byte = iota
	passedOver
	selected
	cannotTell
)

// places finds each test's place.
type places struct {
	lanes []*lane
	all   []*Place
	// byVerdicts has, as its key, what each lane does with the tests.
	byVerdicts map[string]*Place
	verdicts   []byte
	axes       []axis
	// valuesOf has, for each lane, a bit for each value of an axis that one of its periodics has.
	valuesOf []big.Int
}

type axis struct {
	name   string
	values []string
	// firstBit is that of the first value.
	firstBit int
}

func newPlaces(lanes []*lane) *places {
	p := &places{lanes: lanes, byVerdicts: map[string]*Place{}, verdicts: make([]byte, len(lanes)), valuesOf: make([]big.Int, len(lanes))}
	var periodics []*job.Job
	for _, l := range lanes {
		periodics = append(periodics, l.periodics...)
	}
	p.axes = sharedAxes(periodics)
	for i, l := range lanes {
		for _, j := range l.periodics {
			for _, a := range p.axes {
				p.valuesOf[i].SetBit(&p.valuesOf[i], a.firstBit+slices.Index(a.values, j.Value(a.name)), 1)
			}
		}
	}
	return p
}

// sharedAxes lists the axes that all the jobs span, with their values in the spec's order.
func sharedAxes(jobs []*job.Job) []axis {
	if len(jobs) == 0 {
		return nil
	}
	var axes []axis
	bits := 0
	for _, spanned := range jobs[0].Grid.Axes {
		a := axis{spanned.Name.Value, spanned.Names(), bits}
		for _, j := range jobs {
			if value := j.Value(a.name); !slices.Contains(a.values, value) {
				a.values = append(a.values, value)
			}
		}
		if !slices.Contains(a.values, "") {
			axes = append(axes, a)
			bits += len(a.values)
		}
	}
	return axes
}

func (p *places) of(test *row) *Place {
	for i, l := range p.lanes {
		p.verdicts[i] = l.verdictOn(test)
	}
	place := p.byVerdicts[string(p.verdicts)]
	if place == nil {
		place = p.newPlace()
		p.byVerdicts[string(p.verdicts)] = place
		p.all = append(p.all, place)
	}
	place.tests++
	return place
}

func (l *lane) verdictOn(test *row) byte {
	for _, in := range test.places {
		switch {
		case in.list != l.list:
		case l.picked == nil && !test.pending:
			return cannotTell
		case l.picked != nil && l.picked[in.index]:
			return selected
		default:
			return passedOver
		}
	}
	return notListed
}

func (p *places) newPlace() *Place {
	place := &Place{}
	var values [cannotTell + 1]big.Int
	for i, l := range p.lanes {
		verdict := p.verdicts[i]
		values[verdict].Or(&values[verdict], &p.valuesOf[i])
		if verdict != notListed {
			place.listing = append(place.listing, l)
		}
		if verdict == cannotTell {
			place.unread += len(l.periodics)
		}
		if verdict == selected {
			place.running = append(place.running, l)
			place.periodics += len(l.periodics)
			place.others += len(l.jobs) - len(l.periodics)
		}
	}
	if place.periodics > 0 {
		for i, a := range p.axes {
			place.addLimit(i, a, &values)
		}
	}
	return place
}

// addLimit says on which values of an axis the tests run, or do not, whichever is shorter.
func (p *Place) addLimit(index int, a axis, values *[cannotTell + 1]big.Int) {
	var on, unsure, never []string
	for i, value := range a.values {
		has := func(verdict byte) bool { return values[verdict].Bit(a.firstBit+i) == 1 }
		switch {
		case has(selected):
			on = append(on, value)
		case has(cannotTell):
			unsure = append(unsure, value)
		case has(passedOver):
			never = append(never, value)
		}
	}
	if len(never) == 0 {
		return
	}
	if p.Never == nil {
		p.Never = map[string][]string{}
	}
	p.Never[a.name] = never
	text := "never on " + strings.Join(never, ", ")
	if len(on) <= len(never) && len(unsure) == 0 {
		text = strings.Join(on, ", ") + " only"
	}
	p.limits = append(p.limits, limit{index, a.name + ": " + text})
}
