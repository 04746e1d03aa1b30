// Package lock keeps the choices that must not move when the spec grows: start times, pairwise cells and frozen releases.
package lock

import (
	"errors"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// File is where the lock is kept.
const File = spec.MatrixDir + "/grid.lock"

// Lock is a set of choices.
type Lock struct {
	// Cells maps a pairwise grid to its cells, each a value by axis.
	Cells map[string][]map[string]string
	// Starts maps a periodic to its start.
	Starts map[string]Start
	// Files lists what the project wrote, so that it removes that and nothing else.
	Files []string
	// Folders stands in a lock that lists no files, for those outside the default folders.
	Folders []string
	// Frozen maps a release branch to its jobs as they must stay.
	Frozen map[string]*Frozen
	// MasterPins holds the images that frozen releases keep, though master moves on.
	MasterPins map[MasterPin]spec.Text
	// GridOf maps a periodic to its grid, under whose heading its start is written. It is not read back.
	GridOf map[string]string
}

// Start is when in each period a job starts.
type Start struct{ Period, Offset time.Duration }

// New returns a lock with no choices.
func New() *Lock {
	return &Lock{
		Cells:      map[string][]map[string]string{},
		Starts:     map[string]Start{},
		Frozen:     map[string]*Frozen{},
		MasterPins: map[MasterPin]spec.Text{},
		GridOf:     map[string]string{},
	}
}

// AllFolders lists the folders that the project wrote to.
func (l *Lock) AllFolders() []string {
	folders := slices.Clone(l.Folders)
	for _, name := range l.Files {
		folders = append(folders, path.Dir(name))
	}
	slices.Sort(folders)
	return slices.Compact(folders)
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
	lines := strings.Split(string(source.Decode(content)), "\n")
	sides, disputed := readConflicts(lines)
	for i, line := range lines {
		pos := diag.Pos{File: File, Line: int32(i + 1), Col: 1}
		words := strings.Fields(line)
		switch {
		case len(words) == 0, words[0][0] == '#', sides[i] == neither:
		case words[0] == "apiVersion" && len(words) == 2:
			if words[1] != spec.APIVersion {
				problems.Add(diag.Error(pos, diag.CheckLock, "apiVersion is %q, and this prowgrid reads %s", words[1], spec.APIVersion).
					Hintf("upgrade prowgrid if the file comes from a newer one"))
				return l
			}
		case !l.add(words, pos, disputed[line]):
			problems.Add(diag.Error(pos, diag.CheckLock, "cannot read this line").
				Hintf("a line is `start JOB PERIOD OFFSET` or `cell GRID AXIS=VALUE...`; delete it, and generate chooses again"))
		}
	}
	return l
}

func (l *Lock) add(words []string, pos diag.Pos, disputed bool) bool {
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
	case words[0] == "file" && len(words) == 2:
		name, err := url.PathUnescape(words[1])
		if err == nil {
			l.Files = append(l.Files, name)
		}
		return err == nil
	case words[0] == "folder" && len(words) == 2:
		folder, err := url.PathUnescape(words[1])
		if err == nil {
			l.Folders = append(l.Folders, folder)
		}
		return err == nil
	case words[0] == "frozen" && len(words) >= 5:
		return l.addFrozen(words[1], words[2:], pos, disputed)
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
