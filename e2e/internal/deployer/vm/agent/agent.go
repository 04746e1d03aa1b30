//go:build linux

package agent

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"time"
)

const (
	outputPeriod = 200 * time.Millisecond
	// Files are looked at less often, since the machine is being measured.
	filePeriod = 2 * time.Second
)

// Main is `kubetest2-local agent`. args follow Command.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout io.Writer) error {
	switch {
	case len(args) == 1 && args[0] == "serve":
		return serve(ctx, stdin, stdout)
	case len(args) == 2 && args[0] == "supervise":
		return job(args[1]).supervise(ctx)
	case len(args) == 2 && args[0] == "stop-all":
		return stopAll(ctx, args[1])
	}
	return fmt.Errorf("%s is for kubetest2-vm's own use", Command)
}

func serve(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	var request Request
	if err := json.NewDecoder(stdin).Decode(&request); err != nil {
		return err
	}
	if request.Protocol != Protocol {
		return errors.New("kubetest2-local and kubetest2-vm are of different releases: give --prowgrid-bin-dir programs of the same one")
	}
	s := &sender{events: gob.NewEncoder(stdout), sent: map[string]FileState{}}
	maps.Copy(s.sent, request.Have)
	var failure string
	if request.Job != "" {
		var err error
		failure, err = s.follow(ctx, request)
		if err != nil {
			return err
		}
	}
	if err := s.sendFolders(request.Folders); err != nil {
		return err
	}
	return s.events.Encode(Event{Done: true, Failure: failure})
}

// follow starts the job if need be, and sends its output and files until it ends.
func (s *sender) follow(ctx context.Context, request Request) (failure string, err error) {
	j := job(request.Job)
	if err := j.start(request); err != nil {
		return "", err
	}
	if request.Stop {
		if err := j.askToStop(); err != nil {
			return "", err
		}
	}
	var filesSent time.Time
	for {
		// Asked first, so that output written just before the end is still sent.
		running, err := j.running()
		if err != nil {
			return "", err
		}
		for _, path := range []string{Stdout, Stderr} {
			if err := s.sendFile(path, filepath.Join(request.Job, path)); err != nil {
				return "", err
			}
		}
		if !running {
			return j.failure(), nil
		}
		if time.Since(filesSent) > filePeriod {
			if err := s.sendFolders(request.Folders); err != nil {
				return "", err
			}
			// An empty event fails once nobody reads, which ends this process.
			if err := s.events.Encode(Event{}); err != nil {
				return "", err
			}
			filesSent = time.Now()
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-time.After(outputPeriod):
		}
	}
}
