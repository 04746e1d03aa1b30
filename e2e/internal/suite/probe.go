package suite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/internal/contract"
)

const probePatience = 2 * time.Minute

// ErrRefused marks arguments that a tester did not accept.
var ErrRefused = errors.New("checking the arguments")

// A Probed is a tester that has accepted its arguments.
type Probed struct {
	Path  string
	Usage string
	// Needs is nil for a tester that is not one of prowgrid's.
	Needs *Needs
}

// Probe has a tester parse its arguments, with --help as kubetest2 does, so that a typo is found before a cluster is made.
// The program is a path, or a name on PATH.
func Probe(ctx context.Context, program string, args []string) (Probed, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return Probed{}, err
	}
	needsFile, err := os.CreateTemp("", "prowgrid-needs-")
	if err != nil {
		return Probed{}, err
	}
	defer os.Remove(needsFile.Name())
	defer needsFile.Close()

	ctx, cancel := context.WithTimeoutCause(ctx, probePatience, fmt.Errorf("it did not answer --help within %s", probePatience))
	defer cancel()
	var stdout, stderr bytes.Buffer
	tester := exec.CommandContext(ctx, path, append([]string{"--help"}, args...)...)
	tester.Env = append(os.Environ(), contract.NeedsFileVariable+"="+needsFile.Name())
	tester.Stdout = &stdout
	tester.Stderr = &stderr
	tester.WaitDelay = time.Second
	if err := tester.Run(); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return Probed{}, fmt.Errorf("%w of %s: %w\n%s", ErrRefused, program, err, strings.TrimSpace(stderr.String()))
	}
	needs, err := readJSON[Needs](needsFile.Name())
	return Probed{Path: path, Usage: stdout.String(), Needs: needs}, err
}
