package output

import (
	"bytes"
	"fmt"
	"io"

	"github.com/aymanbagabas/go-udiff"

	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// WriteDiff shows changes as a unified diff.
func WriteDiff(w io.Writer, changes []Change) {
	for _, change := range changes {
		from := "a/" + change.Name
		to := "b/" + change.Name
		if change.Old == nil {
			from = "/dev/null"
		}
		if change.New == nil {
			to = "/dev/null"
		}
		old := string(withoutCarriageReturns(change.Old))
		diff, err := udiff.ToUnified(from, to, old, udiff.Lines(old, string(change.New)), udiff.DefaultContextLines)
		if err != nil {
			diff = fmt.Sprintf("%s and %s differ\n", from, to)
		}
		fmt.Fprint(w, plaintext.Lines(diff))
	}
}

// OnlyLineEnds is true if the file differs only by the CRLF line ends that git gives a checkout on Windows.
func (c Change) OnlyLineEnds() bool {
	return c.Old != nil && c.New != nil && bytes.Equal(withoutCarriageReturns(c.Old), c.New)
}

func withoutCarriageReturns(content []byte) []byte {
	return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
}
