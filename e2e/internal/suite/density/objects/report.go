package objects

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
)

// ReadyCase fails, naming them, while some objects are not ready.
const ReadyCase = "Every object ready"

// Report puts the objects so far into the result. It gives a line of progress, or "" once all are ready.
func (l *Load) Report(out *result.Result) string {
	l.board.mu.Lock()
	defer l.board.mu.Unlock()
	lines := l.board.measured
	if lines == nil {
		return ""
	}
	wanted := map[string]int{}
	took := map[string]measure.Samples{}
	for _, line := range lines {
		kind := figureKind(line.resource.Kind)
		wanted[kind]++
		if !line.readyAt.IsZero() {
			took[kind] = append(took[kind], line.readyAt.Sub(line.sent))
		}
	}
	delete(wanted, podKind)
	// A kind whose objects are all shared was made before the load.
	out.Gate = slices.DeleteFunc(out.Gate, func(name string) bool {
		kind, _, isOfKind := strings.Cut(name, "_ready_p")
		return isOfKind && wanted[kind] == 0 && slices.Contains(l.survey.Kinds, kind)
	})
	late := behind(lines)
	figures := []result.Figure{
		result.Measured("objects_wanted", "", result.Neither, float64(len(lines))),
		result.Measured("objects_ready", "", result.Neither, float64(len(lines)-len(late))),
	}
	for _, kind := range slices.Sorted(maps.Keys(wanted)) {
		figures = append(figures, measure.Latencies(kind+"_ready", took[kind].OutOf(wanted[kind], "objects"), 0)...)
	}
	if len(late) == 0 {
		out.Check(ReadyCase, nil, figures...)
		return ""
	}
	count := fmt.Sprintf("%d of %d objects are ready", len(lines)-len(late), len(lines))
	out.Check(ReadyCase, fmt.Errorf("%s\n%s", count, describe(late)), figures...)
	return count + "; next is " + late[0].String()
}
