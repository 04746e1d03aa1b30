// Package runtime configures a container runtime for a node. Each runtime is one file.
package runtime

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Runtime is a container runtime that the kubelet reaches through CRI.
type Runtime interface {
	// Programs are what it needs. Its daemon is the first.
	Programs() []Program
	// Socket is its usual address. The kubelet and cAdvisor choose their source of statistics by it.
	Socket() string
	// Configure writes its files, and gives the arguments and the variables of its daemon.
	Configure(Node) (args, env []string, err error)
	// Mirror has it look for the images of a registry, such as docker.io, in the node's own registry first.
	Mirror(node Node, registry string) error
}

// ByName holds the runtimes, under the names that --runtime takes.
var ByName = map[string]Runtime{"containerd": containerd{}, "crio": crio{}}

// OCI is the role of the program that starts containers.
const OCI = "oci-runtime"

// A Program is one that a runtime needs.
type Program struct {
	// Role is its key in Node.Programs.
	Role string
	// Names are the programs that will do, the best first.
	Names []string
	// Debian is the package that has it, if there is one.
	Debian string
}

// Node is the place that a runtime is configured for.
type Node struct {
	ConfigDir, DataDir, RunDir string
	// Programs holds the path of each role.
	Programs     map[string]string
	CNIConfigDir string
	CNIPluginDir string
	PauseImage   string
	// MirrorAddress is the node's registry, which has docker.io/library/busybox as ADDRESS/docker.io/library/busybox.
	MirrorAddress string
	// Systemd is true where systemd manages cgroups.
	Systemd bool
	// MayLowerOOMScore is true for a process with CAP_SYS_RESOURCE, which root in a container often lacks.
	MayLowerOOMScore bool
}

// CgroupDriver is the name that the kubelet and the runtimes share.
func (n Node) CgroupDriver() string {
	if n.Systemd {
		return "systemd"
	}
	return "cgroupfs"
}

func (n Node) path(name string) string { return filepath.Join(n.ConfigDir, name) }

func (n Node) write(name, content string) error {
	return errors.Join(
		os.MkdirAll(filepath.Dir(n.path(name)), 0o700),
		os.WriteFile(n.path(name), []byte(content), 0o600),
	)
}

// OCIVersion names the OCI runtime, as in "runc 1.1.5".
func (n Node) OCIVersion(ctx context.Context) (string, error) {
	program := n.Programs[OCI]
	out, err := exec.CommandContext(ctx, program, "--version").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s --version: %w: %s", program, err, out)
	}
	firstLine, _, _ := strings.Cut(string(out), "\n")
	return strings.Replace(firstLine, " version ", " ", 1), nil
}
