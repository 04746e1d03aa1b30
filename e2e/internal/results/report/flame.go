package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const (
	// flamesBudget is about how many bytes the flame graphs may take together, and frameSize what one frame does beside its name.
	flamesBudget = 700_000
	frameSize    = 24
	maxFrames    = 8000
)

// A flameView is one component's profiles of one kind, on both sides.
type flameView struct {
	Name      string   `json:"name"`
	Title     string   `json:"title"`
	Unit      string   `json:"unit"`
	Functions []string `json:"functions"`
	// A frame is its depth, its place in Functions, and its costs in A and in B.
	Frames [][4]float64 `json:"frames"`
}

func flameName(component, kind string) string { return component + " " + kind }

func componentWords(component string) string { return cmp.Or(partWords[component], component) }

// flames gives a graph for each profile that both sides have, and says why others are missing.
func (t *trialResults) flames(sides [2]int) (views []flameView, missing []string) {
	read := t.readProfiles(sides)
	views = []flameView{}
	for _, key := range read.Keys() {
		title := componentWords(key.Component) + map[string]string{result.CPUProfile: " CPU", result.HeapProfile: " heap"}[key.Kind]
		if lack := read[key].Lack("only one side has a profile"); lack != nil {
			missing = append(missing, clip(fmt.Sprintf("There is no flame graph of the %s: %v.", title, lack)))
			continue
		}
		view := newFlameView(read[key].Sides, flamesBudget/len(read))
		view.Name = flameName(key.Component, key.Kind)
		view.Title = title
		views = append(views, view)
	}
	if len(read) == 0 {
		missing = append(missing, "These runs have no profiles, so no function is named. "+
			"To take them in every run, give the tester --profile=apiserver,kubelet,scheduler, after --.")
	}
	return views, missing
}

func (t *trialResults) readProfiles(sides [2]int) profiles.Sets {
	sets := profiles.Sets{}
	for i, run := range t.Runs {
		side := slices.Index(sides[:], run.Side)
		if side < 0 || t.results[i] == nil || !t.results[i].Finished {
			continue
		}
		for _, profile := range t.results[i].Profiles {
			sets.Add(side, t.Artifacts(run), profile)
		}
	}
	return sets
}

// newFlameView keeps fewer frames until they fit.
func newFlameView(both [2][]*profiles.Summary, budget int) flameView {
	for most := maxFrames; ; most /= 2 {
		view := flameView{Unit: both[0][0].Unit}
		places := map[string]int{}
		size := 0
		for _, frame := range profiles.Flame(both[0], both[1], most) {
			if _, known := places[frame.Function]; !known {
				places[frame.Function] = len(view.Functions)
				view.Functions = append(view.Functions, frame.Function)
				size += len(frame.Function)
			}
			size += frameSize
			view.Frames = append(view.Frames, [4]float64{float64(frame.Depth), float64(places[frame.Function]), rounded(frame.A), rounded(frame.B)})
		}
		if size <= budget || most == 0 {
			return view
		}
	}
}
