//go:build linux

package local

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
)

// desk is a working folder with a store of its own, from which a test runs the real program.
// When the test ends, nothing that the program made may be left.
type desk struct {
	*testing.T
	dir     string
	program []string
	user    *syscall.Credential

	processes []process.ID
	cgroups   []string
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	// Short enough for sockets, and awkward for a shell.
	dir, err := os.MkdirTemp("", "it's a $desk")
	d := &desk{T: t, dir: dir, program: []string{clustertest.Deployer(t)}}
	d.check(err)
	t.Cleanup(func() {
		for _, r := range d.records() {
			t.Errorf("the cluster of run %q is left", r.RunID)
			d.check(d.store().remove(context.Background(), r))
		}
		d.nothingLeft()
		d.check(os.RemoveAll(dir))
	})
	return d
}

func (d *desk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) path(name string) string { return filepath.Join(d.dir, name) }
func (d *desk) store() store            { return store(d.path("state")) }

func (d *desk) write(name, content string) {
	d.Helper()
	d.check(os.MkdirAll(filepath.Dir(d.path(name)), 0o755))
	// A file that is open for writing while another test forks cannot be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	d.check(os.WriteFile(d.path(name), []byte(content), 0o755))
}

func (d *desk) read(name string) string {
	content, _ := os.ReadFile(d.path(name))
	return string(content)
}

// tester installs a shell script as a tester. In it, `eventually COMMAND` retries for two minutes.
// An argument that is JSON is what the tester says it needs.
func (d *desk) tester(name, body string) {
	d.write("kubetest2-tester-"+name, `#!/bin/sh
if [ "$1" = --help ]; then
  case $2 in {*) echo "$2" >"$PROWGRID_NEEDS_FILE"; esac
  exit 0
fi
set -eu
eventually() { for _ in $(seq 600); do "$@" 2>last-error && return; sleep 0.2; done; cat last-error >&2; return 1; }
`+body)
}

// hangingPrograms is a flag for a Kubernetes whose programs start at once and never serve.
func (d *desk) hangingPrograms() string {
	for _, name := range parts.KubernetesPrograms(true) {
		d.write("hanging/"+name, "#!/bin/sh\necho still loading\necho \"$@\" >\"$0.args\"\nexec sleep 600\n")
	}
	return "--kubernetes-bin-dir=hanging"
}

// job is a call that has been started.
type job struct {
	*desk
	cmd    *exec.Cmd
	output string
	ended  chan struct{}
}

func (d *desk) start(args ...string) *job {
	d.Helper()
	output, err := os.CreateTemp(d.dir, "output")
	d.check(err)
	defer output.Close()
	ctx, cancel := context.WithTimeout(d.Context(), 8*time.Minute)
	d.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, d.program[0], slices.Concat(d.program[1:], args)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.dir, output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: d.user}
	cmd.Env = append(os.Environ(), "PROWGRID_STATE_DIR="+string(d.store()), "ARTIFACTS=", "KUBETEST2_RUN_DIR=", "PROW_JOB_ID=",
		"KUBECACHEDIR="+d.path("kubectl-cache"), "PATH="+d.dir+":"+os.Getenv("PATH"))
	if d.user != nil {
		cmd.Env = append(cmd.Env, "HOME="+d.dir)
	}
	d.check(cmd.Start())
	j := &job{desk: d, cmd: cmd, output: filepath.Base(output.Name()), ended: make(chan struct{})}
	go func() { _ = cmd.Wait(); close(j.ended) }()
	return j
}

// exits waits for the call, and checks its status and that it said each of wants.
func (j *job) exits(status int, wants ...string) {
	j.Helper()
	<-j.ended
	if j.cmd.ProcessState.ExitCode() != status {
		j.Fatalf("%q: %s, want %d\n%s", j.cmd.Args, j.cmd.ProcessState, status, j.read(j.output))
	}
	j.has(j.output, wants...)
}

func (d *desk) has(file string, wants ...string) {
	d.Helper()
	for _, want := range wants {
		if text := d.read(file); !strings.Contains(text, want) {
			d.Errorf("no %q in %s:\n%s", want, file, text)
		}
	}
}

// reaches waits until the call has caused a file to be written.
func (j *job) reaches(file string) {
	j.Helper()
	for j.read(file) == "" {
		select {
		case <-j.ended:
			j.Fatalf("%q ended before %s was written:\n%s", j.cmd.Args, file, j.read(j.output))
		case <-time.After(20 * time.Millisecond):
		}
	}
	j.takeStock()
}

func (d *desk) eventually(what string, done func() bool) {
	d.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (d *desk) records() []*record {
	if _, err := os.Stat(string(d.store())); err != nil {
		return nil
	}
	records, err := d.store().list(func(err error) { d.Error(err) })
	d.check(err)
	return records
}

// takeStock notes the clusters' processes, pods included, and their cgroups.
func (d *desk) takeStock() {
	for _, r := range d.records() {
		for _, pid := range family(r.Supervisor.PID) {
			d.processes = append(d.processes, process.Identify(pid))
		}
		for _, group := range r.Cgroups {
			d.cgroups = append(d.cgroups, group.Dir)
		}
	}
}

// family is a process and its descendants.
func family(pid int) []int {
	children := map[int][]int{}
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, file := range statuses {
		status, _ := os.ReadFile(file)
		_, rest, _ := bytes.Cut(status, []byte("\nPPid:"))
		var parent int
		if _, err := fmt.Sscan(string(rest), &parent); err == nil && parent > 0 {
			child, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			children[parent] = append(children[parent], child)
		}
	}
	all := []int{pid}
	for i := 0; i < len(all); i++ {
		all = append(all, children[all[i]]...)
	}
	return all
}

// component finds a program among the processes of this desk's clusters.
func (d *desk) component(name string) int {
	d.Helper()
	for _, id := range d.processes {
		if comm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", id.PID)); id.Alive() && string(comm) == name+"\n" {
			return id.PID
		}
	}
	d.Fatalf("no %s runs", name)
	return 0
}

func (d *desk) nothingLeft() {
	d.Helper()
	for _, id := range d.processes {
		if id.Alive() {
			d.Errorf("process %d is left", id.PID)
		}
	}
	folders, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range folders {
		if dir, _ := os.Readlink(link); strings.HasPrefix(dir, string(d.store())) {
			d.Errorf("%s is left, in %s", filepath.Dir(link), dir)
		}
	}
	for _, dir := range d.cgroups {
		if _, err := os.Stat(dir); err == nil {
			d.Errorf("cgroup %s is left", dir)
		}
	}
}

func (d *desk) noKeysIn(dir string) {
	d.Helper()
	d.check(filepath.WalkDir(d.path(dir), func(file string, entry fs.DirEntry, err error) error {
		// An uploader follows links.
		if err != nil || entry.IsDir() || entry.Name() == "kubectl" {
			return err
		}
		content, err := os.ReadFile(file)
		if bytes.Contains(content, []byte("PRIVATE KEY")) || bytes.Contains(content, []byte("client-key-data")) {
			d.Errorf("%s holds a key", file)
		}
		return err
	}))
}
