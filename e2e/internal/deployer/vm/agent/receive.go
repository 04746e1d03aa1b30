//go:build linux

package agent

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// A Receiver is the near end. It writes what the agent sends, over as many connections as it takes.
type Receiver struct {
	// Dir is where files go. Nothing is written outside it.
	Dir string
	// Take, if set, is offered each file first. Those for which it returns true are not written.
	Take           func(path string, content []byte) (bool, error)
	Stdout, Stderr io.Writer

	// Have belongs in the next Request.
	Have map[string]FileState
	// Failure is how the job ended, once Receive has returned nil.
	Failure string
}

// Receive reads one connection's events. It gives io.ErrUnexpectedEOF if they end early.
func (r *Receiver) Receive(stream io.Reader) error {
	if r.Have == nil {
		r.Have = map[string]FileState{}
	}
	root, err := os.OpenRoot(r.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	events := gob.NewDecoder(stream)
	for {
		var event Event
		err := events.Decode(&event)
		switch {
		case errors.Is(err, io.EOF):
			return io.ErrUnexpectedEOF
		case err != nil:
			return fmt.Errorf("reading from the machine: %w", err)
		case event.Done:
			r.Failure = event.Failure
			return nil
		case event.Path == "":
			continue
		}
		if err := r.write(root, event); err != nil {
			return fmt.Errorf("bringing back %s: %w", event.Path, err)
		}
		if IsLog(event.Path) || !event.More {
			r.Have[event.Path] = event.State
		}
	}
}

func (r *Receiver) write(root *os.Root, event Event) error {
	// A closed pipe, as after `| head`, must not end the run.
	switch event.Path {
	case Stdout:
		_, _ = r.Stdout.Write(event.Data)
		return nil
	case Stderr:
		_, _ = r.Stderr.Write(event.Data)
		return nil
	}
	if r.Take != nil && event.Offset == 0 && !event.More {
		if taken, err := r.Take(event.Path, event.Data); taken || err != nil {
			return err
		}
	}
	if err := root.MkdirAll(filepath.Dir(event.Path), 0o755); err != nil {
		return err
	}
	if IsLog(event.Path) {
		return writePiece(root, event.Path, event)
	}
	// A reader must never see half a result.
	partial := event.Path + ".arriving"
	if err := writePiece(root, partial, event); err != nil || event.More {
		return err
	}
	return root.Rename(partial, event.Path)
}

func writePiece(root *os.Root, path string, event Event) error {
	file, err := root.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(event.Data, event.Offset)
	return errors.Join(err, file.Truncate(event.State.Size), file.Close())
}
