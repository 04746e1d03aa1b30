package held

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

// A cleanupOnKill acts if this process is killed outright.
//
// It is a shell that waits for the end of a pipe which only we hold open, and then runs the script that we last gave it.
type cleanupOnKill struct {
	script   string
	shell    *exec.Cmd
	lifeline io.Closer

	// What there is to clean up. Call update after a change.
	dir string
	// call is the process of the call in progress, and record the folder of its run.
	call   int
	record string
	// down is the command that removes what outlives a call.
	down []string
}

// startCleanupOnKill keeps its script in dir, which it removes last.
func startCleanupOnKill(dir string) (*cleanupOnKill, error) {
	c := &cleanupOnKill{script: filepath.Join(dir, "on-kill.sh"), dir: dir}
	if err := c.update(); err != nil {
		return nil, err
	}
	c.shell = exec.Command("/bin/sh", "-c", `cat; . "$0"`, c.script)
	// In a session of its own, it outlives a signal to our whole group.
	c.shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var err error
	c.lifeline, err = c.shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	return c, c.shell.Start()
}

func (c *cleanupOnKill) update() error {
	var lines []string
	if c.record != "" {
		const aborted = `{"timestamp": %s, "passed": false, "result": "ABORTED"}\n`
		finished := shellword.Quote(filepath.Join(c.record, "finished.json"))
		lines = append(lines, fmt.Sprintf(`[ -e %[1]s ] || printf %s "$(date +%%s)" >%[1]s`, finished, shellword.Quote(aborted)))
	}
	if c.call != 0 {
		const stopAndWait = `kill -TERM %[1]d; n=0; while [ $((n += 1)) -le 120 ] && kill -0 %[1]d; do sleep 1; done`
		lines = append(lines, fmt.Sprintf(stopAndWait, c.call))
	}
	if c.down != nil {
		lines = append(lines, shellword.Join(c.down))
	}
	lines = append(lines, shellword.Join([]string{"rm", "-rf", c.dir}))
	return result.WriteFile(c.script, []byte(strings.Join(lines, "\n")+"\n"))
}

// cancel ends the shell, which does nothing.
func (c *cleanupOnKill) cancel() error {
	err := c.shell.Process.Kill()
	// It reports the kill, and closes the pipe.
	_ = c.shell.Wait()
	return err
}
