package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const (
	// flamesBudget is about how many bytes the flame graphs may take together, and frameSize what one frame does beside its name.
	flamesBudget = 700_000
	frameSize    = 24
	maxFrames    = 8000
	// maxProfiles is how many of a side's profiles of one kind are read.
	maxProfiles = 12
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

type profileKind struct{ component, kind string }

func flameName(component, kind string) string { return component + " " + kind }

func componentWords(component string) string { return cmp.Or(partWords[component], component) }

// flames gives a graph for each profile that both sides have, and says why others are missing.
func (t *trialResults) flames(sides [2]int) (views []flameView, missing []string) {
	read, problems := t.readProfiles(sides)
	inOrder := slices.SortedFunc(maps.Keys(read), func(a, b profileKind) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.component, b.component))
	})
	views = []flameView{}
	for _, key := range inOrder {
		title := componentWords(key.component) + map[string]string{result.CPUProfile: " CPU", result.HeapProfile: " heap"}[key.kind]
		if len(read[key][0]) == 0 || len(read[key][1]) == 0 {
			missing = append(missing, clip(fmt.Sprintf("There is no flame graph of the %s: %s.", title, cmp.Or(problems[key], "only one side has a profile"))))
			continue
		}
		view := newFlameView(read[key], flamesBudget/len(read))
		view.Name = flameName(key.component, key.kind)
		view.Title = title
		views = append(views, view)
	}
	if len(read) == 0 {
		missing = append(missing, "These runs have no profiles, so no function is named. "+
			"To take them in every run, give the tester --profile=apiserver,kubelet,scheduler, after --.")
	}
	return views, missing
}

func (t *trialResults) readProfiles(sides [2]int) (read map[profileKind][2][]*profiles.Summary, problems map[profileKind]string) {
	read = map[profileKind][2][]*profiles.Summary{}
	problems = map[profileKind]string{}
	for i, run := range t.Runs {
		side := slices.Index(sides[:], run.Side)
		if side < 0 || t.results[i] == nil || !t.results[i].Finished {
			continue
		}
		for _, profile := range t.results[i].Profiles {
			key := profileKind{profile.Component, profile.Kind}
			both := read[key]
			if len(both[side]) == maxProfiles {
				continue
			}
			if summary, err := profiles.Read(t.Artifacts(run), profile); err != nil {
				problems[key] = err.Error()
			} else {
				both[side] = append(both[side], summary)
			}
			read[key] = both
		}
	}
	return read, problems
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
