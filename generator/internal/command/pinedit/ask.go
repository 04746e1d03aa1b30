package pinedit

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin/provider"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

// Few enough to stay under the providers' rate limits.
const lookupsAtOnce = 8

// A question is about one pin. One with no kind gets the zero answer.
type question struct {
	kind provider.Kind
	pin  provider.Pinned
}

// identity is the same for questions that have the same answer.
func (q question) identity() [3]string {
	if q.kind.FollowsRelease() {
		return [3]string{provider.Identity(q.kind), q.pin.Image, q.pin.Release}
	}
	return [3]string{provider.Identity(q.kind), q.pin.Image}
}

type answer struct {
	image string
	err   error
}

// askAll answers questions side by side, each once however many pins ask it.
func askAll(ctx context.Context, questions []question, ask func(*provider.Client, question) answer) []*answer {
	client := provider.NewClient(ctx)
	answers := make([]*answer, len(questions))
	asked := map[[3]string]*answer{}
	var asking errgroup.Group
	asking.SetLimit(lookupsAtOnce)
	for i, q := range questions {
		switch {
		case q.kind == nil:
			answers[i] = &answer{}
		case asked[q.identity()] != nil:
			answers[i] = asked[q.identity()]
		default:
			answers[i] = &answer{}
			asked[q.identity()] = answers[i]
			asking.Go(func() error {
				*answers[i] = ask(client, q)
				return nil
			})
		}
	}
	// Each failure is in its answer.
	_ = asking.Wait()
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
	pins = slices.DeleteFunc(slices.Clone(pins), func(p *pin.Pin) bool { return p.Reason.Value != "" || p.Source == nil })
	states := map[string]State{}
	var questions []question
	for _, p := range pins {
		state := StateOf(p)
		if family != "" {
			state.Family = familyFor(state.Family, family)
		}
		states[p.Name] = state
		questions = append(questions, question{p.Source.Kind().Following(state.Family), p.Pinned()})
	}
	answers := askAll(ctx, questions, func(client *provider.Client, q question) answer {
		image, err := q.kind.Newest(ctx, client, q.pin)
		return answer{image, err}
	})
	for i, p := range pins {
		state := states[p.Name]
		state.Image = answers[i].image
		states[p.Name] = state
	}
	reportFailures(pins, answers, problems)
	return states, nil
}

// reportFailures also says how to move the pins whose look-ups worked, if any did.
func reportFailures(pins []*pin.Pin, answers []*answer, problems *diag.List) {
	skips := ""
	anyWorked := false
	for i, p := range pins {
		if answers[i].err == nil {
			anyWorked = true
		} else {
			skips += " --skip " + shellword.Quote(p.Name)
		}
	}
	for i, p := range pins {
		if answers[i].err == nil {
			continue
		}
		problem := diag.Error(p.Source.Pos, diag.CheckPin, "cannot update %s: %v", p.Name, answers[i].err)
		if anyWorked {
			problem = problem.Hintf("to move the other pins, add%s", skips)
		}
		problems.Add(problem)
	}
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
		questions[i] = question{p.Source.Kind(), p.Pinned()}
		if p.Source == nil {
			questions[i].kind = provider.Guess(p.Image.Value)
		}
	}
	answers := askAll(ctx, questions, func(client *provider.Client, q question) answer {
		return answer{err: q.kind.Check(ctx, client, q.pin)}
	})
	standings := make([]Standing, len(pins))
	for i, q := range questions {
		err := answers[i].err
		switch {
		case q.kind == nil:
			standings[i] = Standing{NoSource, "it has no source, and its form does not say where it lives"}
		case err == nil:
			standings[i] = Standing{Status: OK}
		case errors.Is(err, provider.ErrGone):
			standings[i] = Standing{Gone, err.Error()}
		case errors.Is(err, provider.ErrDeprecated):
			standings[i] = Standing{Deprecated, err.Error()}
		default:
			standings[i] = Standing{Unasked, err.Error()}
		}
	}
	return standings
}
