package rehearse

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
)

// A desk is a copy of testdata/project, which is also the repository team/app. Its branch "change" is a pull request.
type desk struct {
	*testing.T
	dir string
	// scratch is TMPDIR and the clusters' state, both of which a rehearsal must leave empty.
	scratch string
}

func newDesk(t *testing.T) *desk {
	d := &desk{T: t, dir: t.TempDir()}
	// Not t.TempDir, whose name would be too long for the cluster's sockets.
	scratch, err := os.MkdirTemp("", "scratch")
	d.check(err)
	t.Cleanup(func() { d.check(os.RemoveAll(scratch)) })
	d.scratch = scratch
	d.check(os.CopyFS(d.dir, os.DirFS("testdata/project")))
	d.prowgrid("generate").exits(0)
	d.shell(`git init -q -b main . && git add . && git commit -qm start
git checkout -qb change && echo the pull >from-pull && git add . && git commit -qm pull
git checkout -q main && echo the base >from-base && git add . && git commit -qm base`)
	return d
}

func (d *desk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) shell(script string) {
	d.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = d.dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	if out, err := cmd.CombinedOutput(); err != nil {
		d.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (d *desk) has(file string, parts ...string) {
	d.Helper()
	content, err := os.ReadFile(filepath.Join(d.dir, file))
	d.check(err)
	d.contains(file, string(content), parts...)
}

func (d *desk) contains(what, text string, parts ...string) {
	d.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			d.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func (d *desk) leftNothing() {
	d.Helper()
	left, err := filepath.Glob(filepath.Join(d.scratch, "*-*"))
	d.check(err)
	if len(left) > 0 {
		d.Errorf("the rehearsal left %s", left)
	}
}

type command struct {
	*desk
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

func (d *desk) prowgrid(args ...string) *command {
	c := &command{desk: d, cmd: exec.Command(clustertest.Prowgrid(d), args...)}
	c.cmd.Dir = d.dir
	c.cmd.Env = append(os.Environ(), "TMPDIR="+d.scratch, "PROWGRID_STATE_DIR="+d.scratch)
	c.cmd.Stdout = &c.stdout
	c.cmd.Stderr = &c.stderr
	return c
}

func (d *desk) rehearse(args ...string) *command {
	c := d.prowgrid(append([]string{"rehearse"}, args...)...)
	c.cmd.Env = append(c.cmd.Env, UtilitiesVariable+"="+clustertest.ProwUtilities(d))
	return c
}

func (c *command) exits(status int, says ...string) *command {
	c.Helper()
	if c.cmd.Process == nil {
		c.check(c.cmd.Start())
	}
	_ = c.cmd.Wait() // The status is checked next.
	said := c.stdout.String() + c.stderr.String()
	if got := c.cmd.ProcessState.ExitCode(); got != status {
		c.Fatalf("%s exited %d, want %d:\n%s", c.cmd, got, status, said)
	}
	c.contains("the output", said, says...)
	return c
}

func (c *command) results() map[string]Result {
	c.Helper()
	var report Report
	c.check(json.Unmarshal(c.stdout.Bytes(), &report))
	byName := map[string]Result{}
	for _, result := range report.Jobs {
		byName[result.Name] = result
	}
	return byName
}
