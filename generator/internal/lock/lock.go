// Package lock keeps the choices that must not move when the spec grows: start times and pairwise cells.
package lock

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/job"
	"github.com/prowgrid/prowgrid/generator/internal/source"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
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
}

// Start is when in each period a job starts.
type Start struct{ Period, Offset time.Duration }

// New returns a lock with no choices.
func New() *Lock { return &Lock{map[string][]map[string]string{}, map[string]Start{}} }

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
	l, inBase := New(), false
	for i, line := range strings.Split(string(source.Decode(content)), "\n") {
		pos, words := diag.Pos{File: File, Line: int32(i + 1), Col: 1}, strings.Fields(line)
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
		axes := map[string]string{}
		for _, word := range words[2:] {
			axis, value, ok := strings.Cut(word, "=")
			if !ok {
				return false
			}
			axes[axis] = value
		}
		l.Cells[words[1]] = append(l.Cells[words[1]], axes)
		return true
	}
	return false
}

// Bytes writes the lock: sorted, a line a choice.
func (l *Lock) Bytes() []byte {
	var lines []string
	for grid, cells := range l.Cells {
		for _, axes := range cells {
			line := "cell " + grid
			for _, axis := range slices.Sorted(maps.Keys(axes)) {
				line += " " + axis + "=" + axes[axis]
			}
			lines = append(lines, line+"\n")
		}
	}
	for name, start := range l.Starts {
		lines = append(lines, fmt.Sprintf("start %s %s %s\n", name, job.FormatPeriod(start.Period), job.FormatPeriod(start.Offset)))
	}
	slices.Sort(lines)
	return []byte(header + "apiVersion " + spec.APIVersion + "\n" + strings.Join(slices.Compact(lines), ""))
}
