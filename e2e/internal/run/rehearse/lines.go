package rehearse

import (
	"errors"
	"slices"
	"strings"
)

// appendNew adds a line once, however many jobs or containers give rise to it.
func appendNew(lines []string, line string) []string {
	if slices.Contains(lines, line) {
		return lines
	}
	return append(lines, line)
}

func joinLines(problems []string) error {
	if len(problems) == 0 {
		return nil
	}
	return errors.New(strings.Join(problems, "\n"))
}
