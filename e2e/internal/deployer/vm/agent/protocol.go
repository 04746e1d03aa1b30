//go:build linux

// Package agent is kubetest2-vm's far end. It is a part of kubetest2-local, which is copied to the machine anyway.
//
// A job runs apart from the SSH session that started it, so a dropped connection does not end it.
// The near end sends a Request and reads Events. After a drop it sends the Request again, with what it has so far.
package agent

import (
	"os"
	"strings"
)

// Command is the first argument with which kubetest2-local acts as the agent.
const Command = "agent"

const inJobVariable = "PROWGRID_AGENT_JOB"

// InJob reports whether this process was started by the agent, and so is driven by kubetest2-vm.
func InJob() bool { return os.Getenv(inJobVariable) != "" }

// Protocol changes whenever the two ends could misread each other.
const Protocol = 1

// A Request is the agent's input, as JSON. Users' text travels here, and so never meets a shell.
type Request struct {
	Protocol int
	// Job is the folder of a job. The job is started unless the folder exists, and is followed to its end.
	// With no job, the files are sent once.
	Job  string
	Argv []string
	Env  []string
	// Stop asks the job to end.
	Stop bool
	// Folders maps a name, which begins each Event's Path, to a folder whose files are sent as they change.
	Folders map[string]string
	// Have is what the near end has of each file.
	Have map[string]FileState
}

// A job's output is sent as two growing files with these paths.
const (
	Stdout = "/stdout.log"
	Stderr = "/stderr.log"
)

// FileState tells whether a file has changed, and whether it has only grown.
type FileState struct {
	Size     int64
	Modified int64
	// Ending is a checksum of the last bytes before Size.
	Ending uint32
}

// An Event is a piece of a file, or the end. Events are sent with gob.
type Event struct {
	Path   string
	Offset int64
	Data   []byte
	// State is what the near end has once it has written this piece.
	State FileState
	// More is true until a file's last piece.
	More bool

	Done bool
	// Failure is how the job ended, if not well.
	Failure string
}

// IsLog is true of a file that is sent as it grows. Any other is sent whole each time that it changes.
func IsLog(path string) bool { return strings.HasSuffix(path, ".log") }
