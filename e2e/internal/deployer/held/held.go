// Package held has kubetest2-local hold a cluster up for as long as this program keeps a pipe open.
// So the cluster goes even if this program is killed.
package held

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// A Cluster is up until Stop.
type Cluster struct {
	// Env holds the variables that a tester would get.
	Env map[string]string
	// Artifacts is the deployer's folder; the components log to cluster-logs in it.
	Artifacts string

	log   string
	pipe  io.Closer
	ended chan struct{}
	// exit is how the deployer ended.
	exit error
}

// script reports a tester's environment, then waits for the end of the pipe.
const script = `cd "$(dirname "$0")"
env -0 >env.partial && mv env.partial env
exec cat <&3
`

// Start runs the deployer with flags, and returns once the cluster is up. It writes into dir, which must be empty.
func Start(ctx context.Context, deployer string, flags []string, dir string) (*Cluster, error) {
	c := &Cluster{Artifacts: filepath.Join(dir, "artifacts"), log: filepath.Join(dir, "deployer.log"), ended: make(chan struct{})}
	if err := c.launch(ctx, deployer, flags, dir); err != nil {
		return nil, err
	}
	var env []byte
	for env == nil {
		select {
		case <-c.ended:
			c.pipe.Close()
			return nil, fmt.Errorf("the local cluster did not start:\n%s", c.said())
		case <-time.After(50 * time.Millisecond):
			env, _ = os.ReadFile(filepath.Join(dir, "env")) // It is missing until the cluster is up.
		}
	}
	c.Env = map[string]string{}
	for entry := range strings.SplitSeq(string(env), "\x00") {
		name, value, _ := strings.Cut(entry, "=")
		c.Env[name] = value
	}
	return c, nil
}

func (c *Cluster) launch(ctx context.Context, deployer string, flags []string, dir string) error {
	scriptFile := filepath.Join(dir, "hold.sh")
	if err := os.WriteFile(scriptFile, []byte(script), 0o600); err != nil {
		return err
	}
	log, err := os.Create(c.log)
	if err != nil {
		return err
	}
	defer log.Close()
	farEnd, pipe, err := os.Pipe()
	if err != nil {
		return err
	}
	defer farEnd.Close()

	steps := []string{
		"--up", "--down", "--artifacts=" + c.Artifacts, "--rundir=" + filepath.Join(dir, "run"), "--pre-test-cmd=sh,$PROWGRID_HOLD_SCRIPT",
	}
	cmd := exec.CommandContext(ctx, deployer, append(steps, flags...)...)
	cmd.Env = append(os.Environ(), "PROWGRID_HOLD_SCRIPT="+scriptFile, "PATH="+filepath.Dir(deployer)+":"+os.Getenv("PATH"))
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.ExtraFiles = []*os.File{farEnd}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		return errors.Join(err, pipe.Close())
	}
	c.pipe = pipe
	go func() {
		c.exit = cmd.Wait()
		close(c.ended)
	}()
	return nil
}

// Alive is false once the deployer has ended.
func (c *Cluster) Alive() bool {
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

// Stop returns when the cluster has gone.
func (c *Cluster) Stop() error {
	c.pipe.Close()
	<-c.ended
	if c.exit != nil {
		return fmt.Errorf("kubetest2-local: %w\n%s", c.exit, c.said())
	}
	return nil
}

func (c *Cluster) said() []byte {
	text, _ := os.ReadFile(c.log) // It only adds to another error.
	return bytes.TrimSpace(text)
}
