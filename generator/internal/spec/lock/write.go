package lock

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/english"
)

const header = `# Written by prowgrid generate; commit it. These choices stay put when the spec grows.
# After a merge conflict here, run generate again.
`

// line is a fact, and its place in the file.
type line struct {
	// grid is "" for a fact of the whole project.
	grid string
	// about is the same for the lines that stand together, as those of one job do.
	about string
	text  string
}

// Bytes writes the lock: sorted, a line a fact. git merges two edits only if an untouched line stands between them,
// so each grid has a heading, and each job a paragraph.
func (l *Lock) Bytes() []byte {
	lines := l.lines()
	slices.SortFunc(lines, func(a, b line) int {
		return cmp.Or(cmp.Compare(a.grid, b.grid), cmp.Compare(a.about, b.about), cmp.Compare(a.text, b.text))
	})
	out := []byte(header + "apiVersion " + spec.APIVersion + "\n")
	var last line
	for _, next := range slices.Compact(lines) {
		if next.grid != last.grid {
			out = append(out, "\n# "+next.grid+"\n\n"...)
		} else if next.about != last.about {
			out = append(out, '\n')
		}
		out = append(out, next.text...)
		last = next
	}
	return out
}

func (l *Lock) lines() []line {
	var lines []line
	for grid, cells := range l.Cells {
		for _, axes := range cells {
			lines = append(lines, line{grid: grid, text: "cell " + grid + formatAxes(axes) + "\n"})
		}
	}
	for name, start := range l.Starts {
		text := fmt.Sprintf("start %s %s %s\n", name, english.Duration(start.Period), english.Duration(start.Offset))
		lines = append(lines, line{grid: l.GridOf[name], about: name, text: text})
	}
	for _, name := range l.Files {
		lines = append(lines, line{about: name, text: "file " + Word(name) + "\n"})
	}
	for _, folder := range l.Folders {
		lines = append(lines, line{text: "folder " + Word(folder) + "\n"})
	}
	for release, frozen := range l.Frozen {
		lines = append(lines, frozen.lines(release)...)
	}
	for pin, image := range l.MasterPins {
		lines = append(lines, line{about: pin.Release + " " + pin.Name, text: pin.Line(image.Value)})
	}
	return lines
}

func formatAxes(axes map[string]string) string {
	var text strings.Builder
	for _, axis := range slices.Sorted(maps.Keys(axes)) {
		text.WriteString(" " + axis + "=" + axes[axis])
	}
	return text.String()
}

// Word makes any text one word of a line. url.PathUnescape gives the text back.
func Word(text string) string {
	var word strings.Builder
	for _, r := range text {
		if r == '%' || unicode.IsSpace(r) || !unicode.IsPrint(r) {
			word.WriteString(url.PathEscape(string(r)))
		} else {
			word.WriteRune(r)
		}
	}
	return word.String()
}
