package rehearse

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// A workFolder is what one pod writes to. Any user may, since a job chooses its own.
type workFolder struct{ dir string }

func (w workFolder) output() string { return filepath.Join(w.dir, "output") }
func (w workFolder) calls() string  { return filepath.Join(w.dir, "calls") }

func newWorkFolder(scratch string) (workFolder, error) {
	dir, err := os.MkdirTemp(scratch, "job-")
	work := workFolder{dir}
	for _, folder := range []string{work.output(), work.calls()} {
		if err == nil {
			err = errors.Join(os.Mkdir(folder, 0o777), os.Chmod(folder, 0o777))
		}
	}
	return work, err
}

// copyPlainFiles copies what a pod wrote. A link of the pod's would lead to a file of this machine, and a pipe would never end.
func copyPlainFiles(from, to string) error {
	root, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o755)
		case entry.Type().IsRegular():
			return copyFile(root, name, filepath.Join(to, name))
		}
		return nil
	})
}

func copyFile(root *os.Root, name, to string) error {
	// The pod may still be running, and have made it a pipe since.
	source, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
