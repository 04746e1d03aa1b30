package artifacts

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// An entry is a file or a folder, named from the folder that was listed.
type entry struct {
	name  string
	isDir bool
	size  int64
}

// A query says which part of a folder to list. The disk, where listing is cheap, may give more.
type query struct {
	// from keeps the names that do not sort before it.
	from string
	// onePage stops after a single call, which gives at most pageSize entries.
	onePage bool
}

// pageSize is the most names that GCS and S3 give in one call.
const pageSize = 1000

// A store is a tree of files under slash-separated keys: the disk, or a bucket.
type store interface {
	// children lists one folder. One that does not exist is empty.
	children(ctx context.Context, dir string, q query) ([]entry, error)
	// files lists the files at any depth under a folder.
	files(ctx context.Context, dir string) ([]entry, error)
	// open fails with fs.ErrNotExist if there is no such file.
	open(ctx context.Context, key string) (io.ReadCloser, error)
	// load gives a whole file and its version. It fails as open does.
	load(ctx context.Context, key string) (data []byte, version string, err error)
	// replace writes a file in one step, or fails with errChanged if it is no longer that version. "" is that of no file.
	replace(ctx context.Context, key, version string, data []byte) error
	// stamp changes when a finished run's folder is replaced. It is empty where that does not happen.
	stamp(dir string) string
	// address is what a person would type to reach a key.
	address(key string) string
	Close() error
}

// disk is the store whose keys are absolute paths.
type disk struct{}

func (disk) children(_ context.Context, dir string, _ query) ([]entry, error) {
	found, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var entries []entry
	for _, e := range found {
		isDir := e.IsDir()
		if e.Type()&fs.ModeSymlink != 0 {
			info, err := os.Stat(path.Join(dir, e.Name()))
			isDir = err == nil && info.IsDir()
		}
		entries = append(entries, entry{name: e.Name(), isDir: isDir})
	}
	return entries, err
}

func (disk) files(_ context.Context, dir string) ([]entry, error) {
	var entries []entry
	var unreadable error
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil {
			unreadable = errors.Join(unreadable, err)
		} else if !e.IsDir() {
			if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
				entries = append(entries, entry{name: name, size: info.Size()})
			}
		}
		return nil
	})
	return entries, errors.Join(err, unreadable)
}

// stamp is needed because local runs are numbered from 1 again once their folder has been emptied.
func (disk) stamp(dir string) string {
	info, err := os.Stat(filepath.Join(dir, finishedFile))
	if err != nil {
		return "missing"
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size())
}

func (disk) open(_ context.Context, key string) (io.ReadCloser, error) {
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(key); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("not a plain file")
	}
	return os.Open(key)
}

func (disk) address(key string) string { return key }
func (disk) Close() error              { return nil }

// tooLarge is the limit, in bytes, that a file went past.
type tooLarge int64

func (limit tooLarge) Error() string { return fmt.Sprintf("larger than the limit of %d MB", limit>>20) }

// cappedReader fails past a limit, where io.LimitReader would make a long file look like a cut one.
type cappedReader struct {
	io.Reader
	read, limit int64
}

func (r *cappedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.read += int64(n)
	if r.read > r.limit {
		return 0, tooLarge(r.limit)
	}
	return n, err
}

var gzipMagic = []byte{0x1f, 0x8b}

// stream gives what parse makes of a file. Prow can store any file compressed under its plain name, and only GCS undoes that.
func stream[T any](ctx context.Context, s store, key string, limit int64, parse func(io.Reader) (T, error)) (parsed T, err error) {
	file, err := s.open(ctx, key)
	if err != nil {
		return parsed, err
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	var content io.Reader = buffered
	if head, _ := buffered.Peek(len(gzipMagic)); bytes.Equal(head, gzipMagic) {
		content, err = gzip.NewReader(buffered)
		if err != nil {
			return parsed, err
		}
	}
	return parse(&cappedReader{Reader: content, limit: limit})
}
