package run

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

// A guard cleans up if this process is killed outright.
//
// It is a shell that waits for the end of a pipe which only we hold open, and then runs the script that we last gave it.
type guard struct {
	script   string
	shell    *exec.Cmd
	lifeline io.Closer

	// What there is to clean up. Call update after a change.
	dir string
	// deployer is the call in progress, and record the folder of its run.
	deployer int
	record   string
	// down is the command that removes what outlives a call.
	down []string
}

// startGuard keeps its script in dir, which it removes last.
func startGuard(dir string) (*guard, error) {
	g := &guard{script: filepath.Join(dir, "on-kill.sh"), dir: dir}
	if err := g.update(); err != nil {
		return nil, err
	}
	g.shell = exec.Command("/bin/sh", "-c", `cat; . "$0"`, g.script)
	// In a session of its own, it outlives a signal to our whole group.
	g.shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var err error
	g.lifeline, err = g.shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	return g, g.shell.Start()
}

func (g *guard) update() error {
	var lines []string
	if g.record != "" {
		const aborted = `{"timestamp": %s, "passed": false, "result": "ABORTED"}\n`
		finished := shellword.Quote(filepath.Join(g.record, "finished.json"))
		lines = append(lines, fmt.Sprintf(`[ -e %[1]s ] || printf %s "$(date +%%s)" >%[1]s`, finished, shellword.Quote(aborted)))
	}
	if g.deployer != 0 {
		const stopAndWait = `kill -TERM %[1]d; n=0; while [ $((n += 1)) -le 120 ] && kill -0 %[1]d; do sleep 1; done`
		lines = append(lines, fmt.Sprintf(stopAndWait, g.deployer))
	}
	if g.down != nil {
		lines = append(lines, shellword.Join(g.down))
	}
	lines = append(lines, shellword.Join([]string{"rm", "-rf", g.dir}))
	return result.WriteFile(g.script, []byte(strings.Join(lines, "\n")+"\n"))
}

// release ends the guard, which does nothing.
func (g *guard) release() error {
	err := g.shell.Process.Kill()
	// It reports the kill, and closes the pipe.
	_ = g.shell.Wait()
	return err
}
