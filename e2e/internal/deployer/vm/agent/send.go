//go:build linux

package agent

import (
	"encoding/gob"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	pieceSize  = 1 << 20
	endingSize = 512
)

// sender sends what has changed since it last looked.
type sender struct {
	events *gob.Encoder
	sent   map[string]FileState
}

func (s *sender) sendFolders(folders map[string]string) error {
	for name, folder := range folders {
		err := fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
			if errors.Is(err, fs.ErrNotExist) { // Not yet made, or removed meanwhile.
				return nil
			}
			// A name with a leading dot is a result that is still being written.
			if err != nil || !entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
				return err
			}
			return s.sendFile(filepath.Join(name, path), filepath.Join(folder, path))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sender) sendFile(path, source string) error {
	file, err := os.Open(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	modified := info.ModTime().UnixNano()
	before, known := s.sent[path]
	if known && before.Size == info.Size() && before.Modified == modified {
		return nil
	}
	var offset int64
	if IsLog(path) && before.Size <= info.Size() && before.Ending == ending(file, before.Size) {
		offset = before.Size
	}
	for more := true; more; {
		data := make([]byte, min(pieceSize, info.Size()-offset))
		count, err := file.ReadAt(data, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		end := offset + int64(count)
		more = err == nil && end < info.Size()
		state := FileState{Size: end, Modified: modified, Ending: ending(file, end)}
		if err := s.events.Encode(Event{Path: path, Offset: offset, Data: data[:count], State: state, More: more}); err != nil {
			return err
		}
		s.sent[path] = state
		offset = end
	}
	return nil
}

// ending sums the last bytes before size. If they cannot be read the sum differs, and the file is sent whole.
func ending(file *os.File, size int64) uint32 {
	data := make([]byte, min(size, endingSize))
	count, _ := file.ReadAt(data, size-int64(len(data)))
	return crc32.ChecksumIEEE(data[:count])
}
