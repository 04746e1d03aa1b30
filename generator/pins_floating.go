package generator

import "github.com/prowgrid/prowgrid/generator/internal/command/floating"

// FloatingInput is something that one release's jobs take from a moving place.
type FloatingInput = floating.Input

// FloatingListing is all that can change under the release branches.
type FloatingListing struct {
	Floating []FloatingInput `json:"floating"`
	// Frozen is false if an edit to the spec reaches the releases too.
	Frozen bool `json:"frozen"`
}

// Floating lists what no pin holds, by what it is and then by release, newest first.
func (p *Project) Floating() FloatingListing {
	return FloatingListing{Floating: floating.Find(p.plan), Frozen: p.plan.Spec.FrozenReleases.On()}
}
