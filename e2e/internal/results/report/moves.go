package report

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// sharedMoves names each move once, the commonest first.
func sharedMoves(points []changePoint) []move {
	var moves []move
	jobsWith := map[move]int{}
	for _, t := range points {
		for _, m := range movedBetween(*t.good, *t.bad) {
			if jobsWith[m] == 0 {
				moves = append(moves, m)
			}
			jobsWith[m]++
		}
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(jobsWith[b], jobsWith[a]) })
	for i, m := range moves {
		if jobsWith[m] < len(points) {
			moves[i].Note = fmt.Sprintf("(in %d of %d jobs)", jobsWith[m], len(points))
		}
	}
	return moves
}

// movedBetween names each change once. A new image shows in a pin, in the flags that carry it, and in the tester's parameters.
func movedBetween(good, bad artifacts.ProwRun) []move {
	var moves []move
	for _, pin := range differing("pin", good.Pins, bad.Pins) {
		// A pin that only one run recorded is not known to have changed.
		if pin.from != "" && pin.to != "" && !slices.ContainsFunc(moves, pin.follows) {
			moves = append(moves, pin)
		}
	}
	pins := slices.Clone(moves)
	inPod := append(differing("flag", good.Flags, bad.Flags), differing("pod", good.Pod, bad.Pod)...)
	for _, m := range append(recordedMoves(good, bad), inPod...) {
		named := slices.ContainsFunc(moves, func(known move) bool {
			return known.Kind == "parameter" && "--"+known.Name == m.Name
		})
		isBuild := m.from != "" && m.from == good.Kubernetes && m.to == bad.Kubernetes
		if !named && !isBuild && !slices.ContainsFunc(pins, m.follows) {
			moves = append(moves, m)
		}
	}
	return moves
}

// recordedMoves compares what the tester recorded. One that broke off may not have seen the cluster.
func recordedMoves(good, bad artifacts.ProwRun) []move {
	if good.Partial || bad.Partial || good.Parameters == nil || bad.Parameters == nil {
		return nil
	}
	before := &result.Result{Parameters: good.Parameters, Cluster: good.Cluster}
	after := &result.Result{Parameters: bad.Parameters, Cluster: bad.Cluster}
	facts := compare.Facts(before)
	moves := differing("parameter", facts, compare.Facts(after))
	// A result names every parameter, so one that is new comes of a newer tester and not of a choice.
	moves = lists.Filter(moves, func(m move) bool {
		_, had := facts[m.Name]
		return had
	})
	return append(moves, differing("setting", compare.Settings(before), compare.Settings(after))...)
}

// follows reports whether a pin's change is the whole of this one.
func (m move) follows(pin move) bool {
	// A node reports containerd://2.1.4 for a pin of v2.1.4.
	return strings.ReplaceAll(m.from, strings.TrimPrefix(pin.from, "v"), strings.TrimPrefix(pin.to, "v")) == m.to
}

// differing says nothing if one of the runs recorded no values of the kind.
func differing(kind string, from, to map[string]string) []move {
	if len(from) == 0 || len(to) == 0 {
		return nil
	}
	all := maps.Clone(from)
	maps.Copy(all, to)
	var moves []move
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if from[name] == to[name] {
			continue
		}
		text := describeChange(cmp.Or(clip(from[name]), "(none)"), cmp.Or(clip(to[name]), "(none)"))
		moves = append(moves, move{Kind: kind, Name: clip(name), Text: text, from: from[name], to: to[name]})
	}
	return moves
}

var namePart = regexp.MustCompile(`[-/:@ ]|[^-/:@ ]+`)

// describeChange shortens long values to the part that changed, as git does for a rename: "cos-129-{19506 → 19600}-amd64".
func describeChange(before, after string) string {
	const short = 12
	from, to := namePart.FindAllString(before, -1), namePart.FindAllString(after, -1)
	var head, tail string
	for len(from) > 1 && len(to) > 1 && from[0] == to[0] {
		head += from[0]
		from = from[1:]
		to = to[1:]
	}
	for len(from) > 1 && len(to) > 1 && from[len(from)-1] == to[len(to)-1] {
		tail = from[len(from)-1] + tail
		from = from[:len(from)-1]
		to = to[:len(to)-1]
	}
	if len(head)+len(tail) < short {
		return before + " → " + after
	}
	return fmt.Sprintf("%s{%s → %s}%s", head, strings.Join(from, ""), strings.Join(to, ""), tail)
}
