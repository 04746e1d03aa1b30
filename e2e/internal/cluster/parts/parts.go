// Package parts finds the programs that a local cluster is made of, and installs those that are missing.
package parts

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// DefaultVersion is the Kubernetes release used unless another is asked for.
const DefaultVersion = "1.34.3"

var (
	controlPlanePrograms = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"}
	nodePrograms         = []string{"kubelet", "kube-proxy"}

	// systemPrograms are what a node needs of the machine, each with its Debian package.
	systemPrograms = []struct{ name, debian string }{
		{"containerd", "containerd"},
		{"containerd-shim-runc-v2", "containerd"},
		{"ctr", "containerd"},
		{"runc", "runc"},
		{"iptables", "iptables"},
	}
	cniDirs    = []string{"/usr/lib/cni", "/opt/cni/bin", "/usr/libexec/cni"}
	cniPlugins = []string{"bridge", "host-local", "loopback"}

	versionPattern = regexp.MustCompile(`^1\.\d+\.\d+$`)
)

// Need says which parts a cluster takes.
type Need struct {
	Version string // of the installed set; BinDir overrides it
	BinDir  string
	Node    bool
}

// Set is where the parts are.
type Set struct {
	Programs map[string]string // absolute paths, by name
	CNIDir   string
}

// ParseVersion accepts 1.34.3 and v1.34.3, and gives the former.
func ParseVersion(text string) (string, error) {
	version := strings.TrimPrefix(text, "v")
	if !versionPattern.MatchString(version) {
		return "", fmt.Errorf("--kubernetes-version=%q is not a whole release number, such as %s", text, DefaultVersion)
	}
	return version, nil
}

// CacheDir holds the installed Kubernetes sets and the built images.
func CacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder to keep Kubernetes and images in: %w", err)
	}
	return filepath.Join(dir, "prowgrid"), nil
}

func installDir(version string) (string, error) {
	cache, err := CacheDir()
	return filepath.Join(cache, "kubernetes", version), err
}

// KubernetesPrograms names the programs that come from a Kubernetes build.
func KubernetesPrograms(node bool) []string {
	if node {
		return slices.Concat(controlPlanePrograms, nodePrograms)
	}
	return slices.Clone(controlPlanePrograms)
}

// Find locates every part, or names all that are missing and how to get them.
func Find(need Need) (Set, error) {
	set := Set{Programs: map[string]string{}}
	dir, remedy := need.BinDir, "build them there, or leave out --kubernetes-bin-dir"
	if dir == "" {
		prefix, err := installDir(need.Version)
		if err != nil {
			return Set{}, err
		}
		dir, remedy = filepath.Join(prefix, "bin"), "run `kubetest2-local setup --kubernetes-version="+need.Version+"`"
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Set{}, err
	}
	var problems []string
	names := KubernetesPrograms(need.Node)
	if missing := missingFrom(dir, names); len(missing) > 0 {
		problems = append(problems, fmt.Sprintf("%s not found in %s: %s", strings.Join(missing, ", "), dir, remedy))
	}
	for _, name := range names {
		set.Programs[name] = filepath.Join(dir, name)
	}
	if need.Node {
		if missing, _ := set.findSystem(); len(missing) > 0 {
			problems = append(problems, strings.Join(missing, ", ")+" not found: run `kubetest2-local setup` as root, or pass --control-plane-only")
		}
	}
	if len(problems) > 0 {
		return Set{}, fmt.Errorf("missing programs: %s", strings.Join(problems, "; "))
	}
	return set, nil
}

// findSystem adds the machine's own programs, and gives those it lacks with their Debian packages.
func (s *Set) findSystem() (missing, packages []string) {
	for _, program := range systemPrograms {
		if path, ok := lookSystem(program.name); ok {
			s.Programs[program.name] = path
		} else {
			missing, packages = append(missing, program.name), append(packages, program.debian)
		}
	}
	if i := slices.IndexFunc(cniDirs, func(dir string) bool { return len(missingFrom(dir, cniPlugins)) == 0 }); i >= 0 {
		s.CNIDir = cniDirs[i]
	} else {
		missing, packages = append(missing, "the CNI plugins"), append(packages, "containernetworking-plugins")
	}
	return missing, slices.Compact(packages)
}

// lookSystem also tries the sbin folders, which cron and some sudo settings leave off PATH.
func lookSystem(name string) (string, bool) {
	for _, candidate := range []string{name, "/usr/sbin/" + name, "/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, true
		}
	}
	return "", false
}

func missingFrom(dir string, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, err := exec.LookPath(filepath.Join(dir, name))
		return err == nil
	})
}

// PostgresDir is the folder of the machine's PostgreSQL programs.
func PostgresDir() (string, error) {
	// Debian keeps them off PATH, a folder a major version.
	servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	slices.Reverse(servers)
	if path, err := exec.LookPath("postgres"); err == nil {
		servers = append(servers, path)
	}
	for _, server := range servers {
		path, err := filepath.EvalSymlinks(server)
		if dir := filepath.Dir(path); err == nil && len(missingFrom(dir, []string{"initdb", "psql", "pg_isready", "pg_config"})) == 0 {
			return dir, nil
		}
	}
	return "", fmt.Errorf("missing programs: PostgreSQL's server and client not found: run `kubetest2-local setup` as root")
}

// Privileged says whether this process may make namespaces and mounts, as a node must. Root in an ordinary container may not.
func Privileged() bool {
	const capSysAdmin = 21
	status, err := os.ReadFile("/proc/self/status")
	if err != nil || os.Geteuid() != 0 {
		return false
	}
	for line := range strings.Lines(string(status)) {
		if mask, ok := strings.CutPrefix(line, "CapEff:"); ok {
			caps, err := strconv.ParseUint(strings.TrimSpace(mask), 16, 64)
			return err == nil && caps&(1<<capSysAdmin) != 0
		}
	}
	return false
}
