// Package english writes numbers and durations as people do.
package english

import (
	"fmt"
	"strings"
	"time"
)

// Count gives "1 job" or "2 jobs".
func Count(n int, noun string) string {
	return fmt.Sprintf("%d %s", n, Agree(n, noun, noun+"s"))
}

// Agree picks the word that goes with n, such as "is" or "are".
func Agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Duration gives "2h" and "1h30m" where Go would add zeros. Go can read it back.
func Duration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
