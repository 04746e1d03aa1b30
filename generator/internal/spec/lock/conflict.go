package lock

import "strings"

// side is whose a line is, in a file that may hold git's conflict markers.
type side int

const (
	// neither is a marker, or a line of the common ancestor.
	neither side = 0
	ours    side = 1
	theirs  side = 2
	both         = ours | theirs
)

// readConflicts gives each line's side, and the texts that only one side has.
func readConflicts(lines []string) (sides []side, disputed map[string]bool) {
	sides = make([]side, len(lines))
	holders := map[string]side{}
	current := both
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, "<<<<<<<"):
			current = ours
		case strings.HasPrefix(line, "|||||||"):
			current = neither
		case strings.HasPrefix(line, "======="):
			current = theirs
		case strings.HasPrefix(line, ">>>>>>>"):
			current = both
		default:
			sides[i] = current
			holders[line] |= current
		}
	}
	disputed = map[string]bool{}
	for line, holder := range holders {
		if holder != both {
			disputed[line] = true
		}
	}
	return sides, disputed
}
