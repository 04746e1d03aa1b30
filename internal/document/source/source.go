// Package source reads a project's input files, with edits that are not yet written laid over them.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileSize bounds an input file.
const MaxFileSize = 16 << 20

// ErrTooLarge is returned for a file above MaxFileSize.
var ErrTooLarge = fmt.Errorf("the file is larger than the limit of %d MiB", MaxFileSize>>20)

// Files is a project folder. Names are relative to Dir, with forward slashes.
type Files struct {
	Dir string
	// Overlay stands in for files on disk; nil content is a removed file.
	Overlay map[string][]byte
}

// Path is where a name is on disk.
func (f Files) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.Dir, filepath.FromSlash(name))
}

// RealPath is one spelling for a path: absolute, with the links resolved in the part of it that exists.
func RealPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(RealPath(filepath.Dir(path)), filepath.Base(path))
}

// Read returns a file's bytes as they are stored.
func (f Files) Read(name string) ([]byte, error) {
	if content, ok := f.Overlay[name]; ok {
		if content == nil {
			return nil, fs.ErrNotExist
		}
		return content, nil
	}
	info, err := os.Stat(f.Path(name))
	if err != nil {
		return nil, Cause(err)
	}
	// Opening a pipe or a device could wait for ever.
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(f.Path(name))
	if err != nil {
		return nil, Cause(err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if len(content) > MaxFileSize {
		return nil, ErrTooLarge
	}
	return content, Cause(err)
}

// Text returns a file as Decode does, or "" if it cannot be read.
func (f Files) Text(name string) string {
	content, err := f.Read(name)
	if err != nil {
		return ""
	}
	return string(Decode(content))
}

// Cause drops the path from an error, for a message that names the file already.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

// ToUTF8 decodes a file by its byte order mark, which it drops. A file without one is left as it is.
func ToUTF8(content []byte) []byte {
	content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content) // what is invalid becomes U+FFFD, and is reported as that
	return content
}

// Decode turns a file as editors save it into UTF-8 with LF line ends.
func Decode(content []byte) []byte {
	content = ToUTF8(content)
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(content, []byte("\r"), []byte("\n"))
}

// YAML lists the YAML files directly in a folder, sorted. A folder that does not exist holds none.
func (f Files) YAML(dir string) ([]string, error) {
	entries, err := os.ReadDir(f.Path(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, Cause(err)
	}
	var names []string
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if _, laidOver := f.Overlay[name]; !laidOver && !entry.IsDir() && IsYAML(name) {
			names = append(names, name)
		}
	}
	for name, content := range f.Overlay {
		if content != nil && path.Dir(name) == dir && IsYAML(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// IsYAML tells a YAML file from the hidden, lock and backup files that editors leave beside it.
func IsYAML(name string) bool {
	base := path.Base(name)
	ext := strings.ToLower(path.Ext(base))
	return (ext == ".yaml" || ext == ".yml") && !strings.ContainsAny(base[:1], ".#~")
}

// Stem is a file's name without its folder and extension.
func Stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
