// Package english makes the words of a message agree with its numbers.
package english

import "fmt"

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
