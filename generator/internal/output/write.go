// Package output changes files all or nothing, one command at a time.
package output

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// A staged file has no YAML extension, so that neither Prow nor prowgrid reads one that a kill left behind.
const stagedPrefix = ".prowgrid-staged-"

// Change replaces a file. Old is nil for a new file, and New for one to remove.
type Change struct {
	Name     string
	Old, New []byte
}

// Changes compares wanted files with those on disk, and returns what differs, sorted by name. nil content removes a file.
func Changes(dir string, wanted map[string][]byte) ([]Change, error) {
	var changes []Change
	for name, content := range wanted {
		old, err := os.ReadFile(source.Files{Dir: dir}.Path(name))
		if errors.Is(err, fs.ErrNotExist) {
			old = nil
		} else if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", name, source.Cause(err))
		}
		if (old == nil) != (content == nil) || !bytes.Equal(old, content) {
			changes = append(changes, Change{name, old, content})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Name, b.Name) })
	return changes, nil
}

// Apply makes the changes in order. Each file is first written whole beside its place, and only then are all moved in;
// if anything fails, what was there is put back. After a kill, the next Lock finishes or undoes the write.
func Apply(dir string, changes []Change) error {
	if len(changes) == 0 {
		return nil
	}
	j, err := newJournal(dir, changes)
	if err != nil {
		return nothingChanged(changes[0].Name, err)
	}
	defer j.end()
	if err := j.begin(); err != nil {
		return nothingChanged(stagingJournal, err)
	}
	for i, file := range j.Files {
		if err := j.stage(file, changes[i]); err != nil {
			return nothingChanged(changes[i].Name, err)
		}
	}
	if err := os.Rename(j.full(stagingJournal), j.full(movingJournal)); err != nil {
		return nothingChanged(movingJournal, err)
	}
	for i, file := range j.Files {
		err := move(j.full(file.Staged), j.full(file.Path))
		if err == nil {
			continue
		}
		if undoErr := j.undo(i); undoErr != nil {
			return fmt.Errorf("cannot write %s: %w; and cannot undo the files before it: %w", changes[i].Name, source.Cause(err), undoErr)
		}
		return nothingChanged(changes[i].Name, err)
	}
	return nil
}

func nothingChanged(name string, err error) error {
	return fmt.Errorf("cannot write %s: %w; nothing was changed", name, source.Cause(err))
}

func newJournal(dir string, changes []Change) (*journal, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	root := source.RealPath(dir)
	j := &journal{root: root}
	relative := func(path string) string {
		path, _ = filepath.Rel(root, path) // both are absolute
		return path
	}
	for _, change := range changes {
		path := target(source.Files{Dir: dir}.Path(change.Name), change)
		for _, folder := range missingFolders(filepath.Dir(path)) {
			j.Folders = lists.AppendNew(j.Folders, relative(folder))
		}
		file := stagedFile{Path: relative(path)}
		if change.New != nil {
			file.Staged = stagedName(file.Path)
		}
		if change.Old != nil {
			file.Backup = stagedName(file.Path)
		}
		j.Files = append(j.Files, file)
	}
	return j, nil
}

// target is the file that a change acts on. Writing goes through a symbolic link; removing takes the link.
func target(path string, change Change) string {
	if change.New != nil {
		return source.RealPath(path)
	}
	return filepath.Join(source.RealPath(filepath.Dir(path)), filepath.Base(path))
}

func stagedName(beside string) string {
	return filepath.Join(filepath.Dir(beside), stagedPrefix+rand.Text())
}

func (j *journal) stage(file stagedFile, change Change) error {
	path := j.full(file.Path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if file.Staged != "" {
		if err := writeNew(j.full(file.Staged), change.New, mode); err != nil {
			return err
		}
	}
	if file.Backup != "" {
		return writeNew(j.full(file.Backup), change.Old, mode)
	}
	return nil
}

func writeNew(path string, content []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err := file.Write(content); err != nil {
		_ = file.Close()
		return err
	}
	return errors.Join(file.Chmod(mode), file.Sync(), file.Close())
}

// move puts a staged file at path, or removes path if there is none.
func move(staged, path string) error {
	if staged == "" {
		return os.Remove(path)
	}
	return os.Rename(staged, path)
}

// undo puts back the first files, which have been moved in.
func (j *journal) undo(count int) error {
	// After a kill from here on, the next command must not finish the write.
	err := os.Rename(j.full(movingJournal), j.full(stagingJournal))
	for _, file := range j.Files[:count] {
		err = errors.Join(err, move(j.full(file.Backup), j.full(file.Path)))
	}
	return err
}
