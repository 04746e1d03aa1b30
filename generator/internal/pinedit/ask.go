package pinedit

import (
	"context"
	"errors"
	"sync"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/pin"
	"github.com/prowgrid/prowgrid/generator/internal/pin/lookup"
)

// Few enough to stay under the providers' rate limits.
const lookupsAtOnce = 8

// sourceOf gives where a pin's images come from, following this family. It is nil if the pin has no source.
func sourceOf(p *pin.Pin, family string) lookup.Source {
	switch s := p.Source; {
	case s == nil:
	case s.GCE != nil:
		return lookup.GCE{Project: s.GCE.Project.Value, Family: family, Filter: s.GCE.Filter.Value, Exclude: s.GCE.Exclude.Value}
	case s.SSM != nil:
		return lookup.SSM{Parameter: family, Region: s.SSM.Region.Value}
	case s.AMI != nil:
		return lookup.AMI{Name: family, Owner: s.AMI.Owner.Value, Region: s.AMI.Region.Value, Architecture: s.AMI.Architecture.Value}
	case s.Registry != nil:
		return lookup.Registry{Repository: s.Registry.Repository.Value, Tag: family}
	}
	return nil
}

type question struct {
	source lookup.Source
	image  string
}

type answer struct {
	image string
	err   error
}

// askAll answers questions side by side, each once however many pins ask it. One with no source gets the zero answer.
func askAll(ctx context.Context, questions []question, ask func(*lookup.Client, question) answer) map[question]*answer {
	client, answers := lookup.NewClient(ctx), map[question]*answer{}
	turns := make(chan struct{}, lookupsAtOnce)
	var asking sync.WaitGroup
	for _, q := range questions {
		if answers[q] != nil {
			continue
		}
		a := &answer{}
		if answers[q] = a; q.source != nil {
			turns <- struct{}{}
			asking.Go(func() {
				*a = ask(client, q)
				<-turns
			})
		}
	}
	asking.Wait()
	return answers
}

// Newest gives the state to which each pin would move, leaving out those set by hand and those with no source.
// With a family, the pins follow that instead, each for its own architecture. Failed look-ups go to problems.
func Newest(ctx context.Context, pins []*pin.Pin, family string, problems *diag.List) (map[string]State, error) {
	if family != "" && len(pins) > 0 {
		if err := checkOneFamily(pins); err != nil {
			return nil, err
		}
	}
	states, questions := map[string]State{}, make([]question, len(pins))
	for i, p := range pins {
		if state := StateOf(p); state.Reason == "" && p.Source != nil {
			if family != "" {
				state.Family = familyFor(state.Family, family)
			}
			states[p.Name], questions[i] = state, question{sourceOf(p, state.Family), state.Image}
		}
	}
	answers := askAll(ctx, questions, func(client *lookup.Client, q question) (a answer) {
		a.image, a.err = q.source.Newest(ctx, client, q.image)
		return a
	})
	for i, p := range pins {
		if state, asked := states[p.Name]; asked {
			a := answers[questions[i]]
			if a.err != nil {
				problems.Add(diag.Error(p.Source.Pos, diag.CheckPin, "cannot update %s: %v", p.Name, a.err))
			}
			state.Image = a.image
			states[p.Name] = state
		}
	}
	return states, nil
}

// A Status is what is known of a pin's image.
type Status string

// The statuses.
const (
	OK         Status = "ok"
	Gone       Status = "gone"
	Deprecated Status = "deprecated"
	Unasked    Status = "could-not-ask"
	NoSource   Status = "no-source"
)

// A Standing is a status, and the provider's reason for it.
type Standing struct {
	Status Status
	Detail string
}

// Check asks about each pin's image.
func Check(ctx context.Context, pins []*pin.Pin) []Standing {
	questions := make([]question, len(pins))
	for i, p := range pins {
		questions[i] = question{sourceOf(p, StateOf(p).Family), p.Image.Value}
		if p.Source == nil {
			questions[i].source = lookup.Guess(p.Image.Value)
		}
	}
	answers := askAll(ctx, questions, func(client *lookup.Client, q question) answer {
		return answer{err: q.source.Check(ctx, client, q.image)}
	})
	standings := make([]Standing, len(pins))
	for i, q := range questions {
		switch err := answers[q].err; {
		case q.source == nil:
			standings[i] = Standing{NoSource, "it has no source, and its form does not say where it lives"}
		case err == nil:
			standings[i] = Standing{Status: OK}
		case errors.Is(err, lookup.ErrGone):
			standings[i] = Standing{Gone, err.Error()}
		case errors.Is(err, lookup.ErrDeprecated):
			standings[i] = Standing{Deprecated, err.Error()}
		default:
			standings[i] = Standing{Unasked, err.Error()}
		}
	}
	return standings
}
