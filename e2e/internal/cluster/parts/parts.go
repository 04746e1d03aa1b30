// Package parts finds the programs that a local cluster is made of, and installs those that are missing.
package parts

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// DefaultVersion is the Kubernetes release used unless another is asked for.
const DefaultVersion = "1.34.3"

var (
	controlPlanePrograms = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"}
	nodePrograms         = []string{"kubelet", "kube-proxy"}

	versionPattern = regexp.MustCompile(`^1\.\d+\.\d+$`)
)

// Need says which parts a cluster takes.
type Need struct {
	Version string // of the installed set; BinDir overrides it
	BinDir  string
	// Runtime is that of the real node, or empty if there is none.
	Runtime string
	// RuntimeBinDir is searched for the runtime's programs and the CNI plugins before the machine is.
	RuntimeBinDir string
}

// Set is where the parts are.
type Set struct {
	Programs map[string]string // absolute paths, by name or by role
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
	dir := need.BinDir
	remedy := "build them there, or leave out --kubernetes-bin-dir"
	if dir == "" {
		prefix, err := installDir(need.Version)
		if err != nil {
			return Set{}, err
		}
		dir = filepath.Join(prefix, "bin")
		remedy = "run `kubetest2-local setup --kubernetes-version=" + need.Version + "`"
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Set{}, err
	}
	var problems []string
	names := KubernetesPrograms(need.Runtime != "")
	if missing := missingFrom(dir, names); len(missing) > 0 {
		problems = append(problems, fmt.Sprintf("%s not found in %s: %s", strings.Join(missing, ", "), dir, remedy))
	}
	for _, name := range names {
		set.Programs[name] = filepath.Join(dir, name)
	}
	if need.Runtime != "" {
		missing, err := set.findSystem(need.Runtime, need.RuntimeBinDir)
		if err != nil {
			return Set{}, err
		}
		problems = append(problems, explainMissing(missing)...)
	}
	if len(problems) > 0 {
		return Set{}, fmt.Errorf("missing programs: %s", strings.Join(problems, "; "))
	}
	return set, nil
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
		dir := filepath.Dir(path)
		if err == nil && len(missingFrom(dir, []string{"initdb", "psql", "pg_isready", "pg_config"})) == 0 {
			return dir, nil
		}
	}
	return "", fmt.Errorf("missing programs: PostgreSQL's server and client not found: run `kubetest2-local setup` as root")
}
