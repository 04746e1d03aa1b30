package output

import (
	"fmt"
	"io"

	"github.com/aymanbagabas/go-udiff"
)

// WriteDiff shows changes as a unified diff.
func WriteDiff(w io.Writer, changes []Change) {
	for _, change := range changes {
		from, to := "a/"+change.Name, "b/"+change.Name
		if change.Old == nil {
			from = "/dev/null"
		}
		if change.New == nil {
			to = "/dev/null"
		}
		old := string(change.Old)
		diff, err := udiff.ToUnified(from, to, old, udiff.Lines(old, string(change.New)), udiff.DefaultContextLines)
		if err != nil {
			diff = fmt.Sprintf("%s and %s differ\n", from, to)
		}
		fmt.Fprint(w, diff)
	}
}
