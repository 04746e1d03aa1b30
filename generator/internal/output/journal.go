package output

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// A write of several files leaves a journal in the project's folder while it lasts, so that the next command can mend a kill.
// While files are staged the journal has its first name, and the next command undoes the write.
// Once all are staged it has its second, and the next command finishes the write.
const (
	stagingJournal = ".prowgrid-staging"
	movingJournal  = ".prowgrid-moving"
)

// journal names paths relative to the project's folder, which may be moved before the next command runs.
type journal struct {
	Files []stagedFile `json:"files"`
	// Folders are those that the write makes, outermost first.
	Folders []string `json:"folders"`

	// root is the project's folder, with its links resolved.
	root string
}

// stagedFile holds the paths of a file, its new content and a copy of its old. The last two are "" where there is none.
type stagedFile struct {
	Path   string `json:"path"`
	Staged string `json:"staged"`
	Backup string `json:"backup"`
}

func (j *journal) full(path string) string {
	if path == "" {
		return ""
	}
	return filepath.Join(j.root, path)
}

// begin writes the journal under its first name.
func (j *journal) begin() error {
	content, err := json.Marshal(j)
	if err != nil {
		return err
	}
	return writeNew(j.full(stagingJournal), content, 0o644)
}

// end removes what is left of the staging, and the journal last. Most has been moved, so failing to find it is usual.
func (j *journal) end() {
	for _, file := range j.Files {
		_ = os.Remove(j.full(file.Staged))
		_ = os.Remove(j.full(file.Backup))
	}
	removeEmpty(lists.Map(j.Folders, j.full))
	_ = os.Remove(j.full(stagingJournal))
	_ = os.Remove(j.full(movingJournal))
}

// readJournal returns nil if the project has no such journal.
func readJournal(dir, name string) (*journal, error) {
	root := source.RealPath(dir)
	j := &journal{root: root}
	content, err := source.Files{Dir: root}.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// A kill while the journal was written leaves it cut short, with nothing staged yet.
	if err := json.Unmarshal(content, j); err != nil && name == movingJournal {
		return nil, err
	}
	for _, file := range j.Files {
		if !file.isStagedBeside(file.Staged) || !file.isStagedBeside(file.Backup) {
			return nil, errors.New("prowgrid did not write it")
		}
	}
	return j, nil
}

func (f stagedFile) isStagedBeside(path string) bool {
	return path == "" || filepath.Dir(path) == filepath.Dir(f.Path) && strings.HasPrefix(filepath.Base(path), stagedPrefix)
}

// Interrupted reports whether a command was moving files in when it was killed, or is doing so now.
func Interrupted(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, movingJournal))
	return err == nil
}

// finishJournal finishes or undoes a killed write. The caller holds the project's lock.
func finishJournal(dir string) error {
	for _, name := range []string{movingJournal, stagingJournal} {
		j, err := readJournal(dir, name)
		if j != nil && name == movingJournal {
			err = j.finish()
		}
		if err != nil {
			return fmt.Errorf("cannot finish what a killed command began: %w; to leave the files as they are, delete %s",
				err, filepath.Join(dir, name))
		}
		if j != nil {
			j.end()
		}
	}
	return nil
}

// finish makes the moves that are left. It refuses if one of their files has been edited since.
func (j *journal) finish() error {
	var left []stagedFile
	for _, file := range j.Files {
		// A staged file that is gone has been moved in, and a file to remove that is gone has been removed.
		if _, err := os.Lstat(j.full(cmp.Or(file.Staged, file.Path))); err != nil {
			continue
		}
		if !sameContent(j.full(file.Path), j.full(file.Backup)) {
			return fmt.Errorf("%s has been changed since", file.Path)
		}
		left = append(left, file)
	}
	for _, file := range left {
		if err := move(j.full(file.Staged), j.full(file.Path)); err != nil {
			return fmt.Errorf("%s: %w", file.Path, source.Cause(err))
		}
	}
	return nil
}

// sameContent is also true where neither file exists.
func sameContent(a, b string) bool {
	first, firstErr := os.ReadFile(a)
	second, secondErr := os.ReadFile(b)
	return (firstErr == nil) == (secondErr == nil) && bytes.Equal(first, second)
}
