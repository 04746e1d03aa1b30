// Package output changes files all or nothing, one command at a time.
package output

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/source"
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
// if anything fails, what was there is put back. After a kill each file is the old one or the new one.
func Apply(dir string, changes []Change) error {
	var t transaction
	defer t.discard()
	for _, change := range changes {
		if err := t.stage(source.Files{Dir: dir}.Path(change.Name), change); err != nil {
			return fmt.Errorf("cannot write %s: %w; nothing was changed", change.Name, source.Cause(err))
		}
	}
	for i, file := range t.files {
		if err := move(file.staged, file.path); err != nil {
			if undoErr := t.undo(i); undoErr != nil {
				return fmt.Errorf("cannot write %s: %w; and cannot undo the files before it: %w", changes[i].Name, source.Cause(err), undoErr)
			}
			return fmt.Errorf("cannot write %s: %w; nothing was changed", changes[i].Name, source.Cause(err))
		}
	}
	t.madeDirs = nil
	return nil
}

type transaction struct {
	files    []stagedFile
	madeDirs []string
	swept    map[string]bool
}

// stagedFile holds the paths of a file, its new content and a copy of its old. The last two are "" where there is none.
type stagedFile struct{ path, staged, backup string }

func (t *transaction) stage(path string, change Change) (err error) {
	// Writing goes through a symbolic link; removing takes the link.
	if target, err := filepath.EvalSymlinks(path); err == nil && change.New != nil {
		path = target
	}
	dir, mode := filepath.Dir(path), fs.FileMode(0o644)
	if err := t.makeDir(dir); err != nil {
		return err
	}
	t.sweep(dir)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	t.files = append(t.files, stagedFile{path: path})
	file := &t.files[len(t.files)-1]
	if change.New != nil {
		file.staged, err = writeBeside(dir, change.New, mode)
	}
	if err == nil && change.Old != nil {
		file.backup, err = writeBeside(dir, change.Old, mode)
	}
	return err
}

func (t *transaction) makeDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := t.makeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	t.madeDirs = append(t.madeDirs, dir)
	return os.Mkdir(dir, 0o755)
}

func (t *transaction) sweep(dir string) {
	if t.swept == nil {
		t.swept = map[string]bool{}
	}
	// One folder can have several spellings.
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir, _ = filepath.Abs(resolved)
	}
	if !t.swept[dir] {
		t.swept[dir] = true
		Sweep(dir)
	}
}

// Sweep removes what a killed command staged in a folder. The caller holds the project's lock.
func Sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), stagedPrefix) {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // harmless if it stays
		}
	}
}

func writeBeside(dir string, content []byte, mode fs.FileMode) (string, error) {
	file, err := os.CreateTemp(dir, stagedPrefix)
	if err != nil {
		return "", err
	}
	if _, err = file.Write(content); err != nil {
		_ = file.Close()
		return file.Name(), err
	}
	return file.Name(), errors.Join(file.Chmod(mode), file.Sync(), file.Close())
}

// move puts a staged file at path, or removes path if there is none.
func move(staged, path string) error {
	if staged == "" {
		return os.Remove(path)
	}
	return os.Rename(staged, path)
}

func (t *transaction) undo(count int) (err error) {
	for _, file := range t.files[:count] {
		err = errors.Join(err, move(file.backup, file.path))
	}
	return err
}

// discard removes what is left of the staging. Most of it has been moved, so failing to find it is usual.
func (t *transaction) discard() {
	for _, file := range t.files {
		_ = os.Remove(file.staged)
		_ = os.Remove(file.backup)
	}
	for _, dir := range slices.Backward(t.madeDirs) {
		_ = os.Remove(dir)
	}
}
