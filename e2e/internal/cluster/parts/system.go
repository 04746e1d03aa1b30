package parts

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/runtime"
)

var (
	iptables = runtime.Program{Role: "iptables", Names: []string{"iptables"}, Debian: "iptables"}
	// CNIDirs are where machines keep their plugins. One of them must hold all of CNIPlugins.
	CNIDirs    = []string{"/usr/lib/cni", "/opt/cni/bin", "/usr/libexec/cni"}
	CNIPlugins = []string{"bridge", "host-local", "loopback"}
)

const supplyRuntime = "pass --runtime-bin-dir=DIR, with the programs of the runtime's release archive or of your own build"

type missingPart struct {
	name string
	// debian is the package that has it, if there is one.
	debian string
}

// findSystem adds the programs that a node needs beside Kubernetes, and gives those that it cannot find.
func (s *Set) findSystem(runtimeName, binDir string) (missing []missingPart, err error) {
	programs := runtime.ByName[runtimeName].Programs()
	pluginDirs := CNIDirs
	if binDir != "" {
		binDir, err = filepath.Abs(binDir)
		if err != nil {
			return nil, err
		}
		// Falling back on the machine's daemon would measure another runtime than the one asked for.
		if daemon := programs[0].Names; len(missingFrom(binDir, daemon)) > 0 {
			return nil, fmt.Errorf("--runtime-bin-dir=%s holds no program named %s, which --runtime=%s needs", binDir, daemon[0], runtimeName)
		}
		pluginDirs = append([]string{binDir}, CNIDirs...)
	}
	for _, program := range append(programs, iptables) {
		if path, ok := findProgram(binDir, program.Names); ok {
			s.Programs[program.Role] = path
		} else {
			missing = append(missing, missingPart{program.Names[len(program.Names)-1], program.Debian})
		}
	}
	if i := slices.IndexFunc(pluginDirs, func(dir string) bool { return len(missingFrom(dir, CNIPlugins)) == 0 }); i >= 0 {
		s.CNIDir = pluginDirs[i]
	} else {
		missing = append(missing, missingPart{"the CNI plugins", "containernetworking-plugins"})
	}
	return missing, nil
}

// findProgram looks in the folder, on PATH, then in the sbin folders, which cron and some sudo settings leave off PATH.
func findProgram(binDir string, names []string) (string, bool) {
	const onPath = ""
	for _, dir := range []string{binDir, onPath, "/usr/sbin", "/sbin"} {
		for _, name := range names {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return path, true
			}
		}
	}
	return "", false
}

func explainMissing(missing []missingPart) (problems []string) {
	var packaged, unpackaged []string
	for _, part := range missing {
		if part.debian == "" {
			unpackaged = append(unpackaged, part.name)
		} else {
			packaged = append(packaged, part.name)
		}
	}
	if len(unpackaged) > 0 {
		problems = append(problems, strings.Join(unpackaged, ", ")+" not found: "+supplyRuntime)
	}
	if len(packaged) > 0 {
		problems = append(problems, strings.Join(packaged, ", ")+" not found: run `kubetest2-local setup` as root, or pass --control-plane-only")
	}
	return problems
}

// HasRuntime reports whether a node could run the runtime with what is on this machine.
func HasRuntime(name, binDir string) bool {
	if runtime.ByName[name] == nil {
		return false
	}
	set := Set{Programs: map[string]string{}}
	missing, err := set.findSystem(name, binDir)
	return err == nil && len(missing) == 0
}

// Privileged says whether this process may make namespaces and mounts, as a node must. Root in an ordinary container may not.
func Privileged() bool {
	const capSysAdmin = 21
	return os.Geteuid() == 0 && hasCapability(capSysAdmin)
}

// MayLowerOOMScore says whether this process may protect another from the kernel's OOM killer.
func MayLowerOOMScore() bool {
	const capSysResource = 24
	return hasCapability(capSysResource)
}

func hasCapability(bit uint) bool {
	status, _ := os.ReadFile("/proc/self/status") // Without it, this is not Linux.
	for line := range strings.Lines(string(status)) {
		var effective uint64
		if _, err := fmt.Sscanf(line, "CapEff: %x", &effective); err == nil {
			return effective&(1<<bit) != 0
		}
	}
	return false
}
