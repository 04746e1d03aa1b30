//go:build linux

package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/remote"
)

// leastFreeKiB holds the programs, etcd's data and a few images.
const leastFreeKiB = 2 << 20

// neededControllers are those of cgroups without which a kubelet does not start.
const neededControllers = "cpu memory pids"

// handedDown lists, on cgroup v2, the controllers that the root gives to the cgroups below it.
const handedDown = "/sys/fs/cgroup/cgroup.subtree_control"

// inspectScript changes nothing. Its arguments are programs to look for, by name or by path.
const inspectScript = `
echo "system=$(uname -s)"
echo "processor=$(uname -m)"
df -Pk /var/lib | { read -r _; read -r _ _ _ free _; echo "free=$free"; }
sed -n 's/^CapEff:[[:space:]]*/capabilities=/p' /proc/self/status || true
if [ -w /var/lib ]; then echo writable=yes; fi
for controller in ` + neededControllers + `; do
	if grep -qsw $controller /sys/fs/cgroup/cgroup.controllers || grep -q " cgroup .*[ ,]$controller[ ,]" /proc/self/mounts; then
		echo "cgroup $controller=yes"
	fi
	if [ -f ` + handedDown + ` ] && ! grep -qw $controller ` + handedDown + `; then echo "withheld $controller=yes"; fi
done
if grep -qw overlay /proc/filesystems || modprobe --dry-run overlay 2>/dev/null; then echo overlay=yes; fi
if [ -d /run/systemd/system ]; then echo systemd=yes; fi
for program; do
	if [ -x "$(command -v "$program")" ]; then echo "has $program=yes"; fi
done`

// facts are what inspectScript prints, by name.
type facts map[string]string

func readFacts(ctx context.Context, client *remote.Client, programs ...string) (facts, error) {
	output, err := client.Output(ctx, inspectScript, programs...)
	if err != nil {
		return nil, fmt.Errorf("looking at the machine: %w", err)
	}
	found := facts{}
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		found[name] = value
	}
	return found, nil
}

// placesOf says where to look for a program. A network plugin is never on PATH, where iproute2 has a bridge of its own.
func placesOf(name string) []string {
	if !slices.Contains(parts.CNIPlugins, name) {
		return []string{name}
	}
	var places []string
	for _, dir := range parts.CNIDirs {
		places = append(places, dir+"/"+name)
	}
	return places
}

func (f facts) has(program string) bool {
	return slices.ContainsFunc(placesOf(program), func(place string) bool { return f["has "+place] != "" })
}

// arch is in Go's words, or empty if the cluster does not run on this processor.
func (f facts) arch() string {
	return map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[f["processor"]]
}

// inspect says all that the machine lacks, and records what it is.
// It gives the programs to copy. Unless it is handed them, it gathers them once it knows the architecture.
func (d *vmDeployer) inspect(ctx context.Context, programs *payload) (*payload, error) {
	r := d.machine
	places := []string{"iptables"}
	for _, name := range d.runtimeProgramNames() {
		places = append(places, placesOf(name)...)
	}
	found, err := readFacts(ctx, d.ssh, places...)
	if err != nil {
		return nil, err
	}
	// A user's own machine keeps the cluster in namespaces, so that it is left as it was.
	r.Systemd = r.VM != nil && found["systemd"] != ""
	lacks := d.lacks(found)
	if found["system"] != "Linux" || found.arch() == "" || found.arch() != d.wantedArch(found) {
		return nil, d.refuse(lacks)
	}
	if programs == nil {
		programs, err = d.gather(ctx, found.arch())
		if err != nil {
			return nil, errors.Join(d.refuse(lacks), err)
		}
	}
	libraries, err := d.missingLibraries(ctx, programs)
	if err := errors.Join(d.refuse(append(lacks, libraries...)), err); err != nil {
		return nil, err
	}
	r.Arch = found.arch()
	return programs, nil
}

// refuse gives nil if the machine lacks nothing.
func (d *vmDeployer) refuse(lacks []string) error {
	if len(lacks) == 0 {
		return nil
	}
	return fmt.Errorf("the machine at %s lacks:\n  - %s", d.machine.Login.Address, strings.Join(lacks, "\n  - "))
}

func (d *vmDeployer) wantedArch(found facts) string {
	if d.machine.VM != nil {
		return cmp.Or(d.arch, d.machine.Arch, d.cloudArch())
	}
	return cmp.Or(d.arch, found.arch())
}

func (d *vmDeployer) lacks(found facts) []string {
	var lacks []string
	if found["system"] != "Linux" {
		return []string{"Linux: it runs " + found["system"]}
	}
	switch wanted := d.wantedArch(found); {
	case found.arch() == "":
		lacks = append(lacks, "an amd64 or arm64 processor: it has "+found["processor"])
	case wanted != found.arch():
		lacks = append(lacks, fmt.Sprintf("an %s processor: pass --arch=%s", wanted, found.arch()))
	}
	if free, err := strconv.Atoi(found["free"]); err == nil && free < leastFreeKiB {
		lacks = append(lacks, fmt.Sprintf("%d MiB free in /var/lib: it has %d", leastFreeKiB>>10, free>>10))
	}
	if found["writable"] == "" {
		lacks = append(lacks, "a /var/lib that can be written to")
	}
	if d.cluster.ControlPlaneOnly {
		return lacks
	}
	if capabilities, err := strconv.ParseUint(found["capabilities"], 16, 64); err != nil || capabilities&(1<<unix.CAP_SYS_ADMIN) == 0 {
		lacks = append(lacks, "the right to make namespaces, which root in a container may not have")
	}
	for controller := range strings.FieldsSeq(neededControllers) {
		if found["cgroup "+controller] == "" {
			lacks = append(lacks, "the "+controller+" cgroup controller: mount it, or enable it in the kernel's command line")
		} else if found["withheld "+controller] != "" && !d.machine.Systemd {
			lacks = append(lacks, fmt.Sprintf("the %s controller below the root cgroup: write +%[1]s to %s", controller, handedDown))
		}
	}
	if found["overlay"] == "" {
		lacks = append(lacks, "overlayfs: install the kernel's overlay module")
	}
	if !found.has("iptables") {
		lacks = append(lacks, "iptables: install it with the machine's package manager")
	}
	if missing := d.missingRuntimePrograms(found); len(missing) > 0 {
		lacks = append(lacks, strings.Join(missing, ", ")+": pass --runtime-version to download them, or put them in --runtime-bin-dir")
	}
	return lacks
}

// missingRuntimePrograms names what is neither on the machine nor to be copied there.
func (d *vmDeployer) missingRuntimePrograms(found facts) []string {
	if d.runtimeVersion != "" {
		return nil
	}
	copied := d.programsInRuntimeDir()
	available := func(name string) bool { return found.has(name) || copied[name] != "" }
	var missing []string
	for _, choices := range d.runtimeNeeds() {
		if !slices.ContainsFunc(choices, available) {
			missing = append(missing, choices[len(choices)-1])
		}
	}
	return missing
}
