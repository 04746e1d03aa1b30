//go:build linux

package local

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
)

// settings are the deployer's flags, as typed.
type settings struct {
	flags *pflag.FlagSet
	// shape holds the flags that every deployer takes.
	shape *clusterflags.Flags

	version, binDir, repoRoot     string
	runtimeVersion, runtimeBinDir string
	systemd                       bool
	port                          int
}

func newSettings() *settings {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.SortFlags = false
	s := &settings{flags: f}
	f.StringVar(&s.version, "kubernetes-version", parts.DefaultVersion, "the `RELEASE` to run, of those that setup has installed")
	f.StringVar(&s.binDir, "kubernetes-bin-dir", "", "run the Kubernetes programs in `DIR` instead")
	f.StringVar(&s.repoRoot, "repo-root", ".", "the Kubernetes checkout, `DIR`, that --build builds and --up then runs")
	f.StringVar(&s.runtimeVersion, "runtime-version", "", "the `RELEASE` of containerd 2 to run, of those that setup has installed")
	f.StringVar(&s.runtimeBinDir, "runtime-bin-dir", "", "look for the runtime's programs and the CNI plugins in `DIR` before PATH")
	f.BoolVar(&s.systemd, "systemd", false, "take over this machine: run the node as systemd units, with no namespaces")
	f.IntVar(&s.port, "apiserver-port", 0, "the API's `PORT` on 127.0.0.1 (default: any free one)")
	s.shape = clusterflags.Add(f)
	return s
}

// spec checks the flags, reports all their problems at once, and gives the part of the cluster's spec that they settle.
func (s *settings) spec() (*cluster.Spec, error) {
	componentSettings, err := s.shape.Check()
	problems := []error{err}
	refuseIf := func(wrong bool, flag, why string) {
		if wrong {
			problems = append(problems, fmt.Errorf("--%s=%s: %s", flag, s.flags.Lookup(flag).Value, why))
		}
	}
	refuseIf(s.port < 0 || s.port > 65535, "apiserver-port", "must be from 0 to 65535")
	refuseIf(s.port != 0 && s.systemd, "apiserver-port", "with --systemd the API is at the node's own address; leave it out")
	refuseIf(s.shape.Nodes > 1 && s.systemd, "nodes", "with --systemd the machine itself is the one node; pass one of them")
	refuseIf(s.binDir != "" && s.flags.Changed("kubernetes-version"),
		"kubernetes-version", "--kubernetes-bin-dir also chooses the programs; pass one of them")
	refuseIf(s.runtimeVersion != "" && s.runtimeBinDir != "",
		"runtime-version", "--runtime-bin-dir also chooses the programs; pass one of them")
	refuseIf(s.runtimeVersion != "" && s.shape.Runtime != clusterflags.Containerd,
		"runtime-version", "only containerd installs by version; pass --runtime-bin-dir")
	s.version, err = parts.ParseVersion(s.version)
	problems = append(problems, err)
	spec := &cluster.Spec{Timeout: s.shape.UpTimeout, FakeNodes: s.shape.FakeNodes, Settings: componentSettings}
	return spec, errors.Join(problems...)
}

// findParts locates the cluster's programs. The runtime is empty if there is no real node.
func (s *settings) findParts(runtime string) (parts.Set, error) {
	need := parts.Need{Version: s.version, BinDir: s.binDir, Runtime: runtime, RuntimeBinDir: s.runtimeBinDir}
	if runtime != "" && s.runtimeVersion != "" {
		dir, err := parts.InstalledContainerd(s.runtimeVersion)
		if err != nil {
			return parts.Set{}, err
		}
		need.RuntimeBinDir = dir
	}
	return parts.Find(need)
}
