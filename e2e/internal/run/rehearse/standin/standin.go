// Package standin is the programs that take the place of cloud tools and deployers in a rehearsed pod.
// Each is a script that runs `prowgrid stand-in NAME`, which records the call.
package standin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/internal/shellword"
)

// Where a pod has them.
const (
	Dir         = "/prowgrid/stand-ins"
	OwnDir      = "/prowgrid/own"
	ProgramsDir = "/prowgrid/bin"
	CallsDir    = "/prowgrid/calls"
)

const (
	// Command is the subcommand of prowgrid that the scripts run.
	Command = "stand-in"
	// ImageEntrypoint stands in for the command of a container that leaves it to its image.
	ImageEntrypoint = "image-entrypoint"

	// KubeconfigVariable names the cluster that a load job's tester runs against.
	KubeconfigVariable = "PROWGRID_REHEARSAL_KUBECONFIG"
	// FullLoadVariable is set to keep a tester's flags as they are.
	FullLoadVariable = "PROWGRID_REHEARSAL_FULL_LOAD"
	// LoadUser takes the place of a tester's --as. It is the only user whom a job may act as.
	LoadUser = "prowgrid-rehearsal-load"
)

// Effect is what became of a call's work.
type Effect string

const (
	// Recorded work was not done.
	Recorded Effect = "recorded"
	// Helped calls did no work of the job's own: they ran another command, or supplied a program.
	Helped Effect = "helped"
	// RanTester is for a deployer whose tester ran for real.
	RanTester Effect = "ran-tester"
)

// A Call is one use of a stand-in.
type Call struct {
	Argv   []string `json:"argv"`
	Effect Effect   `json:"effect"`
	Notes  []string `json:"notes,omitempty"`
}

// Command is the call as a shell would take it.
func (c Call) Command() string { return shellword.Join(c.Argv) }

// A response is what a stand-in does about a call.
type response struct {
	effect Effect
	notes  []string
	// output is printed, and then exec, if set, takes this process's place.
	output string
	exec   []string
	env    []string
}

// Install writes a script into dir for each of our stand-ins that is not to be real, and for each program in the user's folder.
func Install(dir, own string, real []string) error {
	names := slices.Sorted(maps.Keys(behaviours))
	for _, name := range real {
		if behaviours[name] == nil {
			return fmt.Errorf("--real=%s: only these have stand-ins: %s", name, strings.Join(names, ", "))
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(real, name) })
	if own != "" {
		entries, err := os.ReadDir(own)
		if err != nil {
			return fmt.Errorf("--stand-ins: %w", err)
		}
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range names {
		script := fmt.Sprintf("#!/bin/sh\nexec %s/prowgrid %s %s \"$@\"\n", ProgramsDir, Command, shellword.Quote(name))
		if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755); err != nil {
			return err
		}
	}
	return nil
}

// Serve is the stand-in for argv[0], inside a pod. If it runs another program in its place, it does not return.
// commandOf names the command that prowgrid would run with some arguments, as in "pin check".
func Serve(argv []string, commandOf func(args []string) string, stdout, stderr io.Writer) error {
	if _, err := os.Stat(CallsDir); err != nil || len(argv) == 0 {
		return errors.New("stand-in is for the pods of `prowgrid rehearse`")
	}
	answer, err := respond(argv, commandOf)
	if err != nil {
		return err
	}
	call := Call{Argv: argv, Effect: answer.effect, Notes: answer.notes}
	if call.Effect == Recorded {
		fmt.Fprintln(stderr, "stand-in: would run:", call.Command())
	}
	if err := call.save(); err != nil {
		return err
	}
	fmt.Fprint(stdout, answer.output)
	if len(answer.exec) == 0 {
		return nil
	}
	return replaceProcess(answer.exec, answer.env)
}

func respond(argv []string, commandOf func(args []string) string) (response, error) {
	own := path.Join(OwnDir, argv[0])
	if _, err := os.Stat(own); err == nil {
		return response{effect: Recorded, exec: append([]string{own}, argv[1:]...)}, nil
	}
	if argv[0] == prowgrid && needsNetwork(commandOf(argv[1:]), argv) {
		return record(argv)
	}
	behave := behaviours[argv[0]]
	if behave == nil {
		return response{}, fmt.Errorf("there is no stand-in for %s", argv[0])
	}
	return behave(argv)
}

func (c Call) save() error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	// The names sort in the order of the calls.
	name := fmt.Sprintf("%d-%d.json", time.Now().UnixNano(), os.Getpid())
	return os.WriteFile(path.Join(CallsDir, name), data, 0o644)
}

// ReadCalls gives the calls that a pod left in dir, in order.
func ReadCalls(dir string) ([]Call, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	calls := make([]Call, len(entries))
	for i, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		if json.Unmarshal(data, &calls[i]) != nil {
			// It was killed as it wrote. It must not count as work that was done.
			calls[i] = Call{Argv: []string{"(a stand-in that was killed)"}, Effect: Recorded}
		}
	}
	return calls, nil
}
