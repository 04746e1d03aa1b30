//go:build linux

package vmtest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/sandbox"
	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/remote"
)

const sshd = "/usr/sbin/sshd"

// sshPort is inside the machine's own network namespace. It is not 22, so that a mistake could not reach the host's sshd.
const sshPort = "2222"

const sshdConfig = `ListenAddress 127.0.0.1:` + sshPort + `
HostKey /run/machine/host_key
AuthorizedKeysFile /run/machine/authorized_keys
PasswordAuthentication no
UsePAM no
StrictModes no
PidFile none
`

// bootScript is the machine's first process. It takes its folder, then the cgroups to join.
// The machine shares the host's files, so it hides every place in which a program that was never copied could be found.
const bootScript = `
[ $$ = 1 ]
folder=$1
shift
for cgroup; do echo 0 >"$cgroup/cgroup.procs"; done
mount --make-rprivate /
mount -t proc proc /proc
mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/sshd /run/machine
mount --bind "$folder" /run/machine
mount --bind /run/machine/passwd /etc/passwd
mount --bind /run/machine/disk /var/lib
mount -o remount,bind,noexec /var/lib
for hidden in /root /home /tmp /var/tmp /opt /usr/local /usr/lib/cni /usr/libexec/cni /usr/lib/postgresql; do
	[ ! -d $hidden ] || mount -t tmpfs tmpfs $hidden
done
for program in containerd containerd-shim-runc-v2 runc crun conmon; do
	for hidden in /usr/bin/$program /usr/sbin/$program; do
		[ ! -f $hidden ] || mount --bind /dev/null $hidden
	done
done
ip link set lo up
. /run/machine/imitation
` + sshd + ` -D -e -f /run/machine/sshd_config &
wait`

// RequireNamespaces skips the test where no machine can be made of namespaces.
func RequireNamespaces(t testing.TB) {
	t.Helper()
	if !parts.Privileged() {
		clustertest.Unavailable(t, "an sshd in namespaces needs root")
	}
	for _, program := range []string{sshd, "ip"} {
		if _, err := exec.LookPath(program); err != nil {
			clustertest.Unavailable(t, "install openssh-server and iproute2: "+err.Error())
		}
	}
}

// A NamespaceMachine is an sshd with its own mounts, network, processes and cgroups. Like COS, it runs nothing in /var/lib.
// It has no systemd, no container runtime and no sudo: its user is root under another name.
type NamespaceMachine struct {
	*child
	// HostKey is as in known_hosts.
	HostKey string

	dir     string
	cgroups sandbox.Cgroups
}

// InNamespaces is a Boot.
func InNamespaces(guest Guest) (Machine, error) { return Plain.Boot(guest) }

// startInNamespaces starts a machine, and does not wait for its sshd.
func startInNamespaces(guest Guest, imitation Imitation) (_ *NamespaceMachine, err error) {
	m := &NamespaceMachine{}
	m.dir, err = os.MkdirTemp("", "prowgrid-machine-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, m.cgroups.Remove(), os.RemoveAll(m.dir))
		}
	}()
	m.HostKey, err = remote.NewKey(m.path("host_key"))
	if err != nil {
		return nil, err
	}
	passwd := "sshd:*:65533:65534::/run/sshd:/bin/false\nroot:*:0:0::/root:/bin/sh\n" + guest.User + ":*:0:0::/home:/bin/sh\n"
	err = errors.Join(
		os.Mkdir(m.Disk(), 0o755),
		os.WriteFile(m.path("passwd"), []byte(passwd), 0o644),
		os.WriteFile(m.path("imitation"), []byte(imitation), 0o644),
		os.WriteFile(m.path("sshd_config"), []byte(sshdConfig), 0o644),
		os.WriteFile(m.path("authorized_keys"), []byte(guest.PublicKey+"\n"), 0o644),
	)
	if err != nil {
		return nil, err
	}
	cgroups, err := m.makeCgroups()
	if err != nil {
		return nil, err
	}
	console, err := os.Create(m.path("console"))
	if err != nil {
		return nil, err
	}
	defer console.Close()
	command := exec.Command("sh", append([]string{"-euc", bootScript, "sh", m.dir}, cgroups...)...)
	command.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
	command.Dir = "/"
	command.Stdout = console
	command.Stderr = console
	m.child, err = startChild(command, sandbox.CloneFlags)
	return m, err
}

// makeCgroups gives the machine cgroups that hold any which its cluster makes, so that deleting it removes those too.
func (m *NamespaceMachine) makeCgroups() (toJoin []string, err error) {
	m.cgroups, err = sandbox.PlanCgroups(filepath.Base(m.dir))
	if err != nil {
		return nil, err
	}
	if err := m.cgroups.Create(); err != nil {
		return nil, err
	}
	if !m.cgroups.Unified() {
		for _, group := range m.cgroups {
			toJoin = append(toJoin, group.Dir)
		}
		return toJoin, nil
	}
	// On cgroup v2, only a cgroup without processes can hand controllers down.
	top := m.cgroups[0].Dir
	available, err := os.ReadFile(filepath.Join(top, "cgroup.controllers"))
	if err != nil {
		return nil, err
	}
	enable := "+" + strings.Join(strings.Fields(string(available)), " +")
	leaf := filepath.Join(top, "sshd")
	return []string{leaf}, errors.Join(os.WriteFile(filepath.Join(top, "cgroup.subtree_control"), []byte(enable), 0), os.Mkdir(leaf, 0o755))
}

func (m *NamespaceMachine) path(name string) string { return filepath.Join(m.dir, name) }

// Disk is the machine's /var/lib, as the test sees it.
func (m *NamespaceMachine) Disk() string { return m.path("disk") }

// Dial implements Machine.
func (m *NamespaceMachine) Dial() (connection net.Conn, err error) {
	network, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", m.command.Process.Pid))
	if err != nil {
		return nil, err
	}
	defer network.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		// The thread is never unlocked, so it ends with this goroutine and nothing else runs in the machine's network.
		runtime.LockOSThread()
		err = unix.Setns(int(network.Fd()), unix.CLONE_NEWNET)
		if err == nil {
			connection, err = net.Dial("tcp", "127.0.0.1:"+sshPort)
		}
	}()
	<-done
	return connection, err
}

// Console implements Machine.
func (m *NamespaceMachine) Console() []byte {
	text, _ := os.ReadFile(m.path("console")) // A machine that is gone has none.
	return text
}

// Stop implements Machine.
func (m *NamespaceMachine) Stop() error {
	m.kill()
	return errors.Join(m.cgroups.Remove(), os.RemoveAll(m.dir))
}

// A Host is a machine that a user owns, and can reach by SSH.
type Host struct {
	*NamespaceMachine
	Link                *Link
	KeyFile, KnownHosts string
}

// StartHost starts one in namespaces, waits for its sshd, and stops it when the test ends.
func StartHost(t testing.TB, imitation Imitation) *Host {
	t.Helper()
	RequireNamespaces(t)
	dir := t.TempDir()
	host := &Host{Link: NewLink(t), KeyFile: filepath.Join(dir, "key"), KnownHosts: filepath.Join(dir, "known_hosts")}
	publicKey, err := remote.NewKey(host.KeyFile)
	must(t, err)
	host.NamespaceMachine, err = startInNamespaces(Guest{User: "me", PublicKey: publicKey}, imitation)
	must(t, err)
	t.Cleanup(func() { must(t, host.Stop()) })
	host.Link.LeadTo(host.NamespaceMachine)
	must(t, os.WriteFile(host.KnownHosts, fmt.Appendf(nil, "[127.0.0.1]:%d %s\n", host.Link.Port(), host.HostKey), 0o600))
	for host.Running() {
		if connection, err := host.Dial(); err == nil {
			connection.Close()
			return host
		}
		time.Sleep(20 * time.Millisecond)
	}
	t.Fatalf("the machine did not start:\n%s", host.Console())
	return nil
}

// Flags lead kubetest2-vm to the host.
func (h *Host) Flags() []string {
	return []string{fmt.Sprintf("--host=me@127.0.0.1:%d", h.Link.Port()), "--ssh-key=" + h.KeyFile, "--ssh-known-hosts=" + h.KnownHosts}
}
