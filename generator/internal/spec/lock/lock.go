// Package lock keeps the choices that must not move when the spec grows: start times, pairwise cells and frozen releases.
package lock

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// File is where the lock is kept.
const File = spec.MatrixDir + "/grid.lock"

const header = `# Written by prowgrid generate; commit it. These choices stay put when the spec grows.
# After a merge conflict here, run generate again.
`

// Lock is a set of choices.
type Lock struct {
	// Cells maps a pairwise grid to its cells, each a value by axis.
	Cells map[string][]map[string]string
	// Starts maps a periodic to its start.
	Starts map[string]Start
	// Folders lists where generated files are, besides the default folders, so that they are found after the spec moves them.
	Folders []string
	// Frozen maps a release branch to its jobs as they must stay.
	Frozen map[string]*Frozen
}

// Start is when in each period a job starts.
type Start struct{ Period, Offset time.Duration }

// New returns a lock with no choices.
func New() *Lock {
	return &Lock{Cells: map[string][]map[string]string{}, Starts: map[string]Start{}, Frozen: map[string]*Frozen{}}
}

// Load reads the lock, if there is one.
func Load(files source.Files, problems *diag.List) *Lock {
	content, err := files.Read(File)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		problems.Add(diag.Error(diag.Pos{File: File}, diag.CheckLock, "cannot read the file: %v", err))
	}
	return Parse(content, problems)
}

// Parse reads a lock. Of a git conflict it keeps both sides, and the first where they choose differently.
func Parse(content []byte, problems *diag.List) *Lock {
	l := New()
	inBase := false
	for i, line := range strings.Split(string(source.Decode(content)), "\n") {
		pos := diag.Pos{File: File, Line: int32(i + 1), Col: 1}
		words := strings.Fields(line)
		switch {
		case len(words) == 0, words[0][0] == '#':
		case strings.HasPrefix(line, "|||||||"):
			inBase = true
		case strings.HasPrefix(line, "<<<<<<<"), strings.HasPrefix(line, "======="), strings.HasPrefix(line, ">>>>>>>"):
			inBase = false
		case inBase:
		case words[0] == "apiVersion" && len(words) == 2:
			if words[1] != spec.APIVersion {
				problems.Add(diag.Error(pos, diag.CheckLock, "apiVersion is %q, and this prowgrid reads %s", words[1], spec.APIVersion).
					Hintf("upgrade prowgrid if the file comes from a newer one"))
				return l
			}
		case !l.add(words):
			problems.Add(diag.Error(pos, diag.CheckLock, "cannot read this line").
				Hintf("a line is `start JOB PERIOD OFFSET` or `cell GRID AXIS=VALUE...`; delete it, and generate chooses again"))
		}
	}
	return l
}

func (l *Lock) add(words []string) bool {
	switch {
	case words[0] == "start" && len(words) == 4:
		period, periodErr := time.ParseDuration(words[2])
		offset, offsetErr := time.ParseDuration(words[3])
		if periodErr != nil || offsetErr != nil || offset < 0 || offset >= period || offset%time.Minute != 0 {
			return false
		}
		if _, chosen := l.Starts[words[1]]; !chosen {
			l.Starts[words[1]] = Start{period, offset}
		}
		return true
	case words[0] == "cell" && len(words) >= 2:
		axes, ok := parseAxes(words[2:])
		if ok {
			l.Cells[words[1]] = append(l.Cells[words[1]], axes)
		}
		return ok
	case words[0] == "folder" && len(words) == 2:
		folder, err := url.PathUnescape(words[1])
		if err == nil {
			l.Folders = append(l.Folders, folder)
		}
		return err == nil
	case words[0] == "frozen" && len(words) >= 5:
		return l.addFrozen(words[1], words[2:])
	}
	return false
}

func parseAxes(words []string) (map[string]string, bool) {
	axes := map[string]string{}
	for _, word := range words {
		axis, value, ok := strings.Cut(word, "=")
		if !ok {
			return nil, false
		}
		axes[axis] = value
	}
	return axes, true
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

// Bytes writes the lock: sorted, a line a choice.
func (l *Lock) Bytes() []byte {
	var lines []string
	for grid, cells := range l.Cells {
		for _, axes := range cells {
			lines = append(lines, "cell "+grid+formatAxes(axes)+"\n")
		}
	}
	for name, start := range l.Starts {
		lines = append(lines, fmt.Sprintf("start %s %s %s\n", name, job.FormatPeriod(start.Period), job.FormatPeriod(start.Offset)))
	}
	for _, folder := range l.Folders {
		lines = append(lines, "folder "+Word(folder)+"\n")
	}
	for release, frozen := range l.Frozen {
		lines = append(lines, frozen.lines(release)...)
	}
	slices.Sort(lines)
	return []byte(header + "apiVersion " + spec.APIVersion + "\n" + strings.Join(slices.Compact(lines), ""))
}
