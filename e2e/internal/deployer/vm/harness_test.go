//go:build linux

package vm

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/vmtest"
	"github.com/prowgrid/prowgrid/internal/cloudtest"
)

// TestMain makes the test binary kubetest2-vm when it is run by that name, which saves linking the cloud SDKs twice.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "kubetest2-vm" {
		os.Exit(Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

const patience = 10 * time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A user has a home, a state folder and artifacts of its own, and downloads only from a mirror on loopback.
type user struct {
	t      *testing.T
	dir    string
	env    []string
	mirror *vmtest.Mirror
	// flags go before those of each call.
	flags []string
}

func newUser(t *testing.T) *user {
	t.Helper()
	u := &user{t: t, dir: t.TempDir(), mirror: vmtest.StartMirror(t)}
	self, err := os.Executable()
	must(t, err)
	must(t, os.Mkdir(u.path("bin"), 0o755))
	must(t, os.Symlink(self, u.path("bin", "kubetest2-vm")))
	u.env = []string{
		"HOME=" + u.dir, "PROWGRID_STATE_DIR=" + u.path("state"), "ARTIFACTS=" + u.path("artifacts"), "GOPROXY=off",
		"PATH=" + u.path("bin") + ":" + os.Getenv("PATH"),
	}
	u.flags = []string{"--download-mirror=" + u.mirror.URL}
	return u
}

func (u *user) path(names ...string) string {
	return filepath.Join(append([]string{u.dir}, names...)...)
}

func (u *user) write(name, content string) string {
	u.t.Helper()
	must(u.t, os.MkdirAll(filepath.Dir(u.path(name)), 0o755))
	must(u.t, os.WriteFile(u.path(name), []byte(content), 0o755))
	return u.path(name)
}

func (u *user) artifact(name string) string {
	text, _ := os.ReadFile(u.path("artifacts", name)) // A missing file reads as empty, which no test expects.
	return string(text)
}

// withStubs gives the user scripts in place of programs, for tests that end before a cluster would start.
func (u *user) withStubs() *user {
	for _, name := range append(parts.KubernetesPrograms(true), localProgram) {
		u.write("stubs/"+name, "#!/bin/sh\n# "+name+"\nexit 1\n")
	}
	u.flags = append(u.flags, "--prowgrid-bin-dir="+u.path("stubs"))
	return u
}

const (
	testAMI     = "ami-0123456789abcdef0"
	testAMIName = "linux-20260803-x86_64"
	testOwner   = "111122223333"
	testSSMPath = "/aws/service/linux/20260803/ami-id"
)

func testImages() *cloudtest.Cloud {
	deprecated := time.Now().AddDate(-1, 0, 0)
	return &cloudtest.Cloud{
		GCE:        []cloudtest.GCEImage{{Project: "os-cloud", Name: "linux-1"}, {Project: "os-cloud", Name: "fedora-coreos-1"}},
		Parameters: map[string]string{testSSMPath: testAMI},
		AMIs: []cloudtest.AMI{
			{ID: testAMI, Name: testAMIName, Owner: testOwner, Architecture: "x86_64", RootDevice: "/dev/xvda", Deprecated: &deprecated},
			{ID: "ami-0fffffffffffffff0", Name: testAMIName, Owner: "999999999999", Architecture: "x86_64", RootDevice: "/dev/sda1"},
		},
	}
}

// inCloud points the user at a loopback cloud, and gives it the flags for a VM there.
func (u *user) inCloud(name string, boot vmtest.Boot, faults vmtest.Faults) *vmtest.Cloud {
	cloud := (&vmtest.Cloud{Boot: boot, Images: testImages(), Faults: faults}).Start(u.t)
	u.env = append(u.env, cloud.Env()...)
	u.flags = slices.Concat(u.flags, cloud.Flags(name), []string{"--cloud=" + name, "--machine-type=large"})
	if name == onGCE {
		u.flags = append(u.flags, "--gcp-zone=us-central1-b", "--image=linux-1", "--image-project=os-cloud")
	} else {
		u.flags = append(u.flags, "--image="+testAMI)
	}
	return cloud
}

// A call is a command that has been started.
type call struct {
	t       *testing.T
	command *exec.Cmd
	log     string
	ended   chan struct{}
}

func (u *user) start(args ...string) *call {
	u.t.Helper()
	return u.startCommand(slices.Concat([]string{u.path("bin", "kubetest2-vm")}, u.flags, args)...)
}

func (u *user) startCommand(argv ...string) *call {
	u.t.Helper()
	log, err := os.CreateTemp(u.dir, "log-")
	must(u.t, err)
	defer log.Close()
	c := &call{t: u.t, command: exec.Command(argv[0], argv[1:]...), log: log.Name(), ended: make(chan struct{})}
	c.command.Dir = u.dir
	c.command.Env = u.env
	c.command.Stdout = log
	c.command.Stderr = log
	c.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(u.t, c.command.Start())
	go func() {
		_ = c.command.Wait() // expect reads the status.
		close(c.ended)
	}()
	u.t.Cleanup(func() {
		if !c.hasEnded() {
			c.signal(syscall.SIGKILL)
		}
		<-c.ended
	})
	return c
}

func (c *call) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

func (c *call) signal(signal syscall.Signal) { _ = syscall.Kill(-c.command.Process.Pid, signal) } // What counts is how it ends.

func (c *call) output() string {
	text, err := os.ReadFile(c.log)
	must(c.t, err)
	return string(text)
}

// await waits for something to come true while the call runs.
func (c *call) await(what string, happened func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		over := c.hasEnded() || time.Now().After(deadline)
		if happened() {
			return
		}
		if over {
			c.t.Fatalf("never saw %s:\n%s", what, c.output())
		}
	}
}

// killed is the status of a call that a signal ended.
const killed = -1

// expect waits for the end, checks the status and that each text was printed, and gives the output.
func (c *call) expect(status int, texts ...string) string {
	c.t.Helper()
	select {
	case <-c.ended:
	case <-time.After(4 * patience):
		c.t.Fatalf("it never ended:\n%s", c.output())
	}
	output := c.output()
	if got := c.command.ProcessState.ExitCode(); got != status {
		c.t.Fatalf("exit status %d, want %d:\n%s", got, status, output)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			c.t.Errorf("missing %q in:\n%s", text, output)
		}
	}
	return output
}

// leavesNothing checks for VMs, leases and records, and for keys where they could be published.
func (u *user) leavesNothing(cloud *vmtest.Cloud) {
	u.t.Helper()
	if cloud != nil && len(cloud.Left()) > 0 {
		u.t.Errorf("left behind: %v", cloud.Left())
	}
	if records, _ := filepath.Glob(u.path("state", "*machine-*")); len(records) > 0 {
		u.t.Errorf("left on record: %v", records)
	}
	for _, folder := range []string{"artifacts", "_rundir"} {
		_ = filepath.WalkDir(u.path(folder), func(path string, entry fs.DirEntry, err error) error { // Either may not exist.
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			text, err := os.ReadFile(path)
			if err != nil || bytes.Contains(text, []byte("PRIVATE KEY")) || bytes.Contains(text, []byte("client-key-data")) {
				u.t.Errorf("%s holds a key, or cannot be read: %v", path, err)
			}
			return nil
		})
	}
}
