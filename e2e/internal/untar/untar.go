// Package untar unpacks archives.
package untar

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Files writes an archive's regular files into dir, and nothing outside it.
func Files(archive io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return Each(archive, func(name string, content io.Reader) error { return save(root, name, content) })
}

// Each visits an archive's regular files.
func Each(archive io.Reader, visit func(name string, content io.Reader) error) error {
	entries := tar.NewReader(archive)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		if err := visit(header.Name, entries); err != nil {
			return err
		}
	}
}

func save(root *os.Root, path string, content io.Reader) error {
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := root.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
